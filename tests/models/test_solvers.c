/* Each solver against LAPACK, on random sparse matrices. */
#include <lapacke.h>

#include "core/vector.h"
#include "problems/operator/system.h"
#include "tests/models/fixture.h"

enum { MOST = 40 };

typedef struct {
    size_t size, below, above;
    uint64_t seed;
} shape;

static void list_places(const void *source, sbip_pattern_builder *builder) {
    const shape *s = source;
    sbip_random random = {.seed = s->seed};
    for (size_t i = 0; i < s->size; i++)
        for (size_t k = 0; k < s->size; k++)
            if (k + s->below >= i && k <= i + s->above && sbip_random_uniform(&random) < 0.4)
                sbip_pattern_note(builder, i, k);
}

/* A symmetric matrix is made definite. Any other has a weak diagonal, so that it needs pivoting. */
static void draw_entries(const sbip_pattern *pattern, sbip_random *random, double *entries) {
    for (size_t e = 0; e < pattern->entries; e++) entries[e] = draw(random, -1, 1);
    for (size_t i = 0; pattern->symmetric && i < pattern->size; i++)
        entries[sbip_pattern_find(pattern, i, i)] += (double)pattern->size + 1;
}

static void compare_with_lapack(const sbip_pattern *pattern, const double *entries, bool transposed,
                                const double *b, const double *x, double sign) {
    const int n = (int)pattern->size;
    double dense[MOST * MOST], want[MOST], want_sign = 1, inverse_condition = 0, largest = 0;
    int pivots[MOST];
    sbip_pattern_densify(pattern, entries, dense);
    memcpy(want, b, pattern->size * sizeof *b);
    assert_int_equal(LAPACKE_dgetrf(LAPACK_ROW_MAJOR, n, n, dense, n, pivots), 0);
    LAPACKE_dgetrs(LAPACK_ROW_MAJOR, transposed ? 'T' : 'N', n, 1, dense, n, pivots, want, 1);
    LAPACKE_dgecon(LAPACK_ROW_MAJOR, '1', n, dense, n, n, &inverse_condition);
    for (int i = 0; i < n; i++) {
        want_sign *= copysign(1, dense[i * n + i]) * (pivots[i] == i + 1 ? 1 : -1);
        largest = fmax(largest, fabs(want[i]));
    }
    assert_near(sign, want_sign, 0);
    for (int i = 0; i < n; i++) assert_near(x[i], want[i], 1e-14 * largest / inverse_condition);
}

static void solve_random_tile(sbip_factor *factor, sbip_random *random, bool transposed) {
    static double entries[SBIP_LANES][MOST * MOST], b[SBIP_LANES][MOST], tile[MOST * MOST * SBIP_LANES];
    double x_tile[MOST * SBIP_LANES], x[MOST];
    const sbip_pattern *pattern = factor->plan->pattern;
    const size_t width = factor->width;
    for (size_t lane = 0; lane < width; lane++) {
        draw_entries(pattern, random, entries[lane]);
        for (size_t e = 0; e < pattern->entries; e++) tile[e * width + lane] = entries[lane][e];
        for (size_t i = 0; i < pattern->size; i++)
            x_tile[i * width + lane] = b[lane][i] = draw(random, -1, 1);
    }
    assert_ok(sbip_factorise(factor, tile, &err));
    assert_ok(sbip_substitute(factor, transposed, x_tile, &err));
    for (size_t lane = 0; lane < width; lane++) {
        for (size_t i = 0; i < pattern->size; i++) x[i] = x_tile[i * width + lane];
        compare_with_lapack(pattern, entries[lane], transposed, b[lane], x, factor->sign[lane]);
    }

    /* A zero row in the last lane, or a negative pivot, breaks that lane alone. */
    for (size_t e = pattern->start[pattern->size - 1]; e < pattern->entries; e++)
        tile[e * width + width - 1] = pattern->symmetric ? -1 : 0;
    assert_ok(sbip_factorise(factor, tile, &err));
    for (size_t lane = 0; lane < width; lane++) assert_int_equal(factor->sign[lane] == 0, lane == width - 1);
}

static void exercise(const sbip_solver *solver, size_t width) {
    const bool is_dense = solver == &sbip_lapack_cholesky || solver == &sbip_lapack_lu;
    static const shape shapes[] = {{1, 0, 0, 1},  {2, 1, 1, 2},  {7, 7, 7, 3},         {20, 0, 3, 4},
                                   {20, 2, 0, 5}, {33, 2, 5, 6}, {MOST, MOST, MOST, 7}};
    for (size_t i = 0; i < SBIP_COUNT(shapes); i++) {
        if (is_dense && shapes[i].below + 1 < shapes[i].size) continue;
        sbip_arena arena = {0};
        sbip_pattern pattern;
        sbip_plan plan = {.solver = solver, .pattern = &pattern, .ceiling = INFINITY};
        sbip_factor factor;
        sbip_random random = {.stream = i};
        assert_ok(sbip_pattern_build(shapes[i].size, solver->symmetric, list_places, &shapes[i], &arena,
                                     &pattern, &err));
        assert_ok(solver->analyse(&plan, SIZE_MAX, &arena, &err));
        assert_non_null(plan.analysis);
        assert_ok(sbip_factor_open(&plan, width, &arena, &factor, &err));
        solve_random_tile(&factor, &random, false);
        solve_random_tile(&factor, &random, true);
        sbip_factor_close(&factor);
        sbip_plan_free(&plan);
        sbip_arena_free(&arena);
    }
}

static void definite_solvers_match_lapack(void **state) {
    (void)state;
    exercise(&sbip_lane_ldl, 1);
    exercise(&sbip_lane_ldl, SBIP_LANES);
    exercise(&sbip_lapack_cholesky, 1);
    exercise(&sbip_cholmod, 1);
}

static void general_solvers_match_lapack(void **state) {
    (void)state;
    exercise(&sbip_lane_band, 1);
    exercise(&sbip_lane_band, SBIP_LANES);
    exercise(&sbip_lapack_lu, 1);
    exercise(&sbip_umfpack, 1);
}

static void assert_chosen(size_t size, bool symmetric, const sbip_solver *solver) {
    sbip_arena arena = {0};
    sbip_pattern pattern;
    sbip_plan plan;
    assert_ok(sbip_pattern_plain(size, symmetric, true, &arena, &pattern, &err));
    assert_ok(sbip_plan_new(&pattern, 0, &arena, &plan, &err));
    assert_string_equal(plan.solver->name, solver->name);
    sbip_plan_free(&plan);
    sbip_arena_free(&arena);
}

static void the_pattern_chooses_the_solver(void **state) {
    (void)state;
    assert_chosen(10, true, &sbip_lane_ldl);
    assert_chosen(10, false, &sbip_lane_band);
    assert_chosen(300, true, &sbip_lapack_cholesky);
    assert_chosen(300, false, &sbip_lapack_lu);
}

/* Every fourth coordinate is 0, which a lone point skips. */
static void assert_same_digits_alone(const char *keys, size_t parameters, const sbip_solver *solver) {
    fixture f = open_model(keys, parameters);
    const sbip_system *system = f.model.state;
    assert_ptr_equal(system->plan.solver, solver);
    assert_in_range(system->least_tile, 2, SBIP_LANES);
    double *y = take_doubles(&f.arena, SBIP_LANES * parameters);
    double *tile = take_doubles(&f.arena, SBIP_LANES * f.outputs);
    sbip_random random = {0};
    for (size_t i = 0; i < SBIP_LANES * parameters; i++) y[i] = i % 4 ? draw(&random, -1, 1) : 0;
    assert_ok(f.model.solve(f.workspace, SBIP_LANES, y, tile, &err));
    for (size_t i = 0; i < SBIP_LANES; i++)
        assert_memory_equal(solve_at(&f, y + i * parameters), tile + i * f.outputs, f.outputs * sizeof *tile);
    close_model(&f);
}

static void a_point_has_the_same_digits_alone_as_in_a_tile(void **state) {
    (void)state;
    enum { SIZE = 9, TERMS = 3 };
    static const char *const domains[] = {"interval", "square", "cube"};
    for (size_t i = 0; i < 2 * SBIP_COUNT(domains); i++) {
        text keys = {0};
        append(&keys,
               "type: diffusion, domain: %s, cells: 7, gauss_points: 3, source: 1 + x1, boundary: sin(3*x1),"
               "coefficient: {mean: 1.1, modes: (x1 < 2/j)*sin(5*j*x1)/j^2/2, form: %s},"
               "observe: {integrals: [x1^2]}",
               domains[i / 2], i % 2 ? "exp" : "affine");
        assert_same_digits_alone(keys.chars, 7, &sbip_lane_ldl);
        sbip_arena_free(&keys.arena);
    }
    double matrices[(TERMS + 1) * SIZE * SIZE];
    sbip_random random = {0};
    for (size_t i = 0; i < SBIP_COUNT(matrices); i++)
        matrices[i] = draw(&random, -1, 1) / (i < SIZE * SIZE ? 1 : 300);
    text keys = {0};
    append_system(&keys, SIZE, TERMS, matrices);
    assert_same_digits_alone(keys.chars, TERMS, &sbip_lane_band);
    sbip_arena_free(&keys.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definite_solvers_match_lapack),
        cmocka_unit_test(general_solvers_match_lapack),
        cmocka_unit_test(the_pattern_chooses_the_solver),
        cmocka_unit_test(a_point_has_the_same_digits_alone_as_in_a_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
