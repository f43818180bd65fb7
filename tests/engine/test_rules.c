/* The one-dimensional rules, the fixed grids and the Sobol points. */
#include <stdlib.h>

#include "core/random.h"
#include "quadrature/rule.h"
#include "quadrature/sobol.h"
#include "tests/support.h"

static sbip_grid *new_grid(const char *rule, size_t dimension, unsigned level, const double *weights) {
    sbip_grid *grid = NULL;
    assert_ok(sbip_grid_new(rule, dimension, level, weights, &grid, &err));
    return grid;
}

/* The grid's value for prod_j T_degree[j](y_j), less the exact one. Chebyshev polynomials stay of size 1. */
static double chebyshev_error(const sbip_grid *grid, size_t dimension, const size_t *degree) {
    double sum = 0, exact = 1, y[8];
    for (size_t i = 0; i < sbip_grid_size(grid); i++) {
        sbip_grid_nodes(grid, i, 1, y);
        double term = sbip_grid_weights(grid)[i];
        for (size_t j = 0; j < dimension; j++) term *= cos((double)degree[j] * acos(y[j]));
        sum += term;
    }
    for (size_t j = 0; j < dimension; j++) exact *= degree[j] % 2 ? 0 : 1 / (1 - pow((double)degree[j], 2));
    return sum - exact;
}

/* E y^k = (k - 1)!! for even k, and E cos y = exp(-1/2). */
static void the_normal_rules_have_the_normal_moments(void **state) {
    (void)state;
    const sbip_rule_type *const types[] = {&sbip_gauss_hermite, &sbip_normal_leja};
    for (const sbip_rule_type *const *type = types; type < types + 2; type++)
        for (unsigned level = 0; level <= (*type)->max_level; level++) {
            sbip_grid *grid = new_grid((*type)->entry.name, 1, level, NULL);
            double exact = 1, y;
            for (size_t k = 0; k <= (*type)->exactness(level) && k <= 40; exact *= (double)k + 1, k += 2) {
                double moment = 0, wave = 0;
                for (size_t i = 0; i < sbip_grid_size(grid); i++) {
                    sbip_grid_nodes(grid, i, 1, &y);
                    moment += sbip_grid_weights(grid)[i] * pow(y, (double)k);
                    wave += sbip_grid_weights(grid)[i] * cos(y);
                }
                assert_near(moment / exact, 1, 1e-9);
                if (level >= 16) assert_near(wave, exp(-0.5), 1e-14);
            }
            sbip_grid_free(grid);
        }
}

static void each_rule_is_as_exact_as_it_says(void **state) {
    (void)state;
    for (size_t r = 0; sbip_rule_entry(r); r++) {
        const sbip_rule_type *type = NULL;
        assert_ok(sbip_rule_find(sbip_rule_entry(r)->name, &type, &err));
        if (type->is_normal) continue;
        const unsigned top = type == &sbip_clenshaw_curtis ? 10 : type->max_level;
        for (unsigned level = 0; level <= top; level = level < 10 || level == top ? level + 1 : top) {
            sbip_grid *grid = new_grid(type->entry.name, 1, level, NULL);
            assert_int_equal(sbip_grid_size(grid), type->size(level));
            size_t degree = 0;
            for (; degree <= type->exactness(level); degree++)
                assert_near(chebyshev_error(grid, 1, &degree), 0, 2e-13);
            if (level <= 3) assert_true(fabs(chebyshev_error(grid, 1, &degree)) > 1e-7);
            sbip_grid_free(grid);
        }
    }
}

static double largest_node(const char *rule, unsigned level, double below) {
    sbip_grid *grid = new_grid(rule, 1, level, NULL);
    double largest = 0, y;
    for (size_t i = 0; i < sbip_grid_size(grid); i++) {
        sbip_grid_nodes(grid, i, 1, &y);
        if (y < below) largest = fmax(largest, y);
    }
    sbip_grid_free(grid);
    return largest;
}

static void nodes_have_their_known_values(void **state) {
    (void)state;
    assert_near(largest_node("gauss-patterson", 1, 1), sqrt(0.6), 2e-16);
    assert_near(largest_node("gauss-patterson", 2, 1), sqrt((55 + 2 * sqrt(330)) / 99), 4e-16);
    assert_near(largest_node("gauss-legendre", 3, 1), sqrt((3 + 2 * sqrt(1.2)) / 7), 4e-16);
    assert_near(largest_node("clenshaw-curtis", 2, 1), sqrt(0.5), 2e-16);
    assert_near(largest_node("leja", 2, 1), sqrt(1.0 / 3), 2e-16);
}

static void grids_have_the_published_sizes(void **state) {
    (void)state;
    const struct {
        const char *rule;
        size_t dimension, level, size;
    } known[] = {{NULL, 2, 5, 145},
                 {NULL, 3, 1, 7},
                 {NULL, 10, 5, 41265},
                 {NULL, 300, 2, 180601},
                 {"gauss-legendre", 2, 3, 29},
                 {"gauss-legendre", 10, 3, 1581},
                 {"gauss-patterson", 3, 4, 351},
                 {NULL, 10000, 1, 20001}};
    for (size_t i = 0; i < SBIP_COUNT(known); i++) {
        sbip_grid *grid = new_grid(known[i].rule, known[i].dimension, (unsigned)known[i].level, NULL);
        assert_int_equal(sbip_grid_size(grid), known[i].size);
        assert_near(sbip_grid_weight_sum(grid), 1, 1e-10);
        sbip_grid_free(grid);
    }
}

/* Level l is exact up to degree 2 l + 1 in every rule, so a grid promises that degree for each of its
 * indices. */
static void weighted_grids_integrate_what_they_promise(void **state) {
    (void)state;
    sbip_random random = {.seed = 1};
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t dimension = 1 + sbip_random_bits(&random) % 6;
        const unsigned level = (unsigned)(sbip_random_bits(&random) % 6);
        double weights[8], least = INFINITY;
        for (size_t j = 0; j < dimension; j++) {
            weights[j] = trial % 3 ? 1 + 2 * sbip_random_uniform(&random) : 1;
            least = fmin(least, weights[j]);
        }
        size_t degree[8] = {0};
        double budget = level * least;
        for (size_t step = 0; step < 30; step++) {
            const size_t j = sbip_random_bits(&random) % dimension;
            if (weights[j] > budget) continue;
            budget -= weights[j];
            degree[j] += 2;
        }
        sbip_grid *grid = new_grid(sbip_rule_entry(trial % 4)->name, dimension, level, weights);
        assert_near(chebyshev_error(grid, dimension, degree), 0, 1e-12);
        degree[0]++;
        assert_near(chebyshev_error(grid, dimension, degree), 0, 1e-12);
        sbip_grid_free(grid);
    }
}

static void bad_grids_are_refused(void **state) {
    (void)state;
    sbip_grid *grid;
    assert_fails(sbip_grid_new("simpson", 2, 1, NULL, &grid, &err), SBIP_BAD_INPUT, "gauss-patterson");
    assert_fails(sbip_grid_new(NULL, 0, 1, NULL, &grid, &err), SBIP_BAD_INPUT, "dimension is 0");
    assert_fails(sbip_grid_new(NULL, 10001, 1, NULL, &grid, &err), SBIP_BAD_INPUT, "10001");
    assert_fails(sbip_grid_new(NULL, 1, 40, NULL, &grid, &err), SBIP_BAD_INPUT, "level 40");
    assert_fails(sbip_grid_new(NULL, 1000, 9, NULL, &grid, &err), SBIP_BAD_INPUT, "limit");
    assert_fails(sbip_grid_new(NULL, 2, 1, (double[]){1, 0}, &grid, &err), SBIP_BAD_INPUT, "weight 2");
    assert_null(grid);
}

/* Leja's rule adds two nodes a level: the nodes are the whole vectors with sum w_j |k_j| <= level. */
static void a_grid_past_the_limit_is_refused_with_its_size(void **state) {
    (void)state;
    sbip_grid *grid;
    double weights[40];
    assert_fails(sbip_grid_new("leja", 30, 12, NULL, &grid, &err), SBIP_BAD_INPUT,
                 "needs 6325929820185 nodes");
    for (size_t j = 0; j < 40; j++) weights[j] = j % 2 ? 1.5 : 1;
    assert_fails(sbip_grid_new("leja", 40, 12, weights, &grid, &err), SBIP_BAD_INPUT,
                 "needs 2385754557889 nodes");
    for (size_t j = 0; j < 40; j++) weights[j] = j % 2 ? 1.37 : 1;
    assert_fails(sbip_grid_new("leja", 40, 12, weights, &grid, &err), SBIP_BAD_INPUT,
                 "needs about 3.2e+12 nodes");
    assert_fails(sbip_grid_new("gauss-legendre", 10000, 255, NULL, &grid, &err), SBIP_BAD_INPUT,
                 "over 1e+308");
}

/* Every coordinate puts one of the first 2^k points in each of 2^k intervals; the first two form a net. */
static void sobol_points_are_stratified(void **state) {
    (void)state;
    enum { POINTS = 256 };
    sbip_arena arena = {0};
    sbip_sobol sobol;
    assert_ok(sbip_sobol_init(&sobol, SBIP_MAX_DIMENSION, 5, &arena, &err));
    double *rows = sbip_take(&arena, (size_t)POINTS * SBIP_MAX_DIMENSION, sizeof *rows);
    sbip_sobol_rows(&sobol, 3, 0, 45, rows);
    sbip_sobol_rows(&sobol, 3, 45, POINTS - 45, rows + (size_t)45 * SBIP_MAX_DIMENSION);
    for (size_t j = 0; j <= SBIP_MAX_DIMENSION; j++) {
        bool taken[POINTS] = {0};
        for (const double *y = rows; y < rows + (size_t)POINTS * SBIP_MAX_DIMENSION;
             y += SBIP_MAX_DIMENSION) {
            const size_t cell = j < SBIP_MAX_DIMENSION
                                    ? (size_t)(POINTS * (y[j] + 1) / 2)
                                    : 16 * (size_t)(8 * (y[0] + 1)) + (size_t)(8 * (y[1] + 1));
            assert_false(taken[cell]);
            taken[cell] = true;
        }
    }
    sbip_arena_free(&arena);
}

/* For f(y) = y, Owen's scramble leaves n points independent in their intervals: the mean's variance is
 * 1 / (3 n^3), and its distribution is close to normal. A random shift alone would give 1 / (3 n^2). */
static void scrambles_have_the_variance_of_owens(void **state) {
    (void)state;
    enum { POINTS = 512, STREAMS = 2000, DIMENSION = 3 };
    sbip_arena arena = {0};
    sbip_sobol sobol;
    assert_ok(sbip_sobol_init(&sobol, DIMENSION, 0, &arena, &err));
    double rows[POINTS][DIMENSION], second = 0, fourth = 0;
    for (size_t stream = 0; stream < STREAMS; stream++) {
        sbip_sobol_rows(&sobol, stream, 0, POINTS, rows[0]);
        double score = 0;
        for (size_t i = 0; i < POINTS; i++) score += rows[i][stream % DIMENSION] * sqrt(3.0 * POINTS);
        second += pow(score, 2) / STREAMS;
        fourth += pow(score, 4) / STREAMS;
    }
    assert_near(second, 1, 0.25);
    assert_near(fourth / (second * second), 3, 1.5);
    sbip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_is_as_exact_as_it_says),
        cmocka_unit_test(the_normal_rules_have_the_normal_moments),
        cmocka_unit_test(nodes_have_their_known_values),
        cmocka_unit_test(grids_have_the_published_sizes),
        cmocka_unit_test(weighted_grids_integrate_what_they_promise),
        cmocka_unit_test(bad_grids_are_refused),
        cmocka_unit_test(a_grid_past_the_limit_is_refused_with_its_size),
        cmocka_unit_test(sobol_points_are_stratified),
        cmocka_unit_test(scrambles_have_the_variance_of_owens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
