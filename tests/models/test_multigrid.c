/* The iterative solver, and the direct one behind it, against solutions that are known beforehand. */
#include "problems/operator/system.h"
#include "tests/models/fixture.h"

/* A network of conductances, with one of 1 from each end of every line to the ground. */
typedef struct network {
    size_t side;
    double (*conductance)(size_t i, size_t k, size_t direction);
    bool scrambled; /* links join unknowns at random, so that the graph is no mesh */
    double shift;   /* taken from the diagonal */

    sbip_arena arena;
    sbip_pattern pattern;
    double *entries;
    sbip_plan plan;
    sbip_factor factor;
} network;

enum { SIDE = 16 };

static double uniform(size_t i, size_t k, size_t direction) {
    (void)i, (void)k, (void)direction;
    return 1;
}

static bool in_block(size_t i) { return (i % SIDE / 3 + i / SIDE % SIDE / 3 + i / SIDE / SIDE / 3) % 3 == 0; }

static double with_blocks(size_t i, size_t k, size_t direction) {
    (void)direction;
    return in_block(i) && in_block(k) ? 1e4 : 1;
}

static double with_layers(size_t i, size_t k, size_t direction) {
    (void)i, (void)k;
    return direction == 1 ? 1e4 : 1;
}

static double rough(size_t i, size_t k, size_t direction) {
    sbip_random random = {.seed = i, .stream = k + direction};
    return pow(10, draw(&random, -2, 2));
}

static double very_rough(size_t i, size_t k, size_t direction) { return pow(rough(i, k, direction), 2); }

static size_t size_of(const network *net) { return net->side * net->side * net->side; }

/* The next unknown in a direction, or i itself at the end of a line. */
static size_t neighbour(const network *net, size_t i, size_t direction) {
    const size_t stride = direction == 0 ? 1 : direction == 1 ? net->side : net->side * net->side;
    if (i / stride % net->side == net->side - 1) return i;
    sbip_random random = {.seed = i, .stream = direction};
    return net->scrambled ? sbip_random_bits(&random) % size_of(net) : i + stride;
}

static void list_links(const void *source, sbip_pattern_builder *builder) {
    for (size_t i = 0; i < size_of(source); i++)
        for (size_t d = 0; d < 3; d++) sbip_pattern_note(builder, i, neighbour(source, i, d));
}

static void add_entry(const network *net, size_t i, size_t k, double value) {
    net->entries[sbip_pattern_find(&net->pattern, i, k)] += value;
}

static void factorise_network(network *net) {
    assert_ok(sbip_pattern_build(size_of(net), true, list_links, net, &net->arena, &net->pattern, &err));
    net->entries = take_doubles(&net->arena, net->pattern.entries);
    for (size_t i = 0; i < size_of(net); i++)
        for (size_t d = 0; d < 3; d++) {
            const size_t k = neighbour(net, i, d);
            const double link = k == i ? 1 : net->conductance(i, k, d);
            add_entry(net, i, i, link - net->shift / 3);
            if (k == i) continue;
            add_entry(net, k, k, link);
            add_entry(net, i, k, -link);
        }
    net->plan = (sbip_plan){.solver = &sbip_multigrid, .pattern = &net->pattern};
    assert_ok(sbip_multigrid.analyse(&net->plan, 0, &net->arena, &err));
    assert_ok(sbip_factor_open(&net->plan, 1, &net->arena, &net->factor, &err));
    assert_ok(sbip_factorise(&net->factor, net->entries, &err));
}

static void close_network(network *net) {
    sbip_factor_close(&net->factor);
    sbip_plan_free(&net->plan);
    sbip_arena_free(&net->arena);
}

/* Draws x, of the given size, and recovers it from A x. */
static const double *recover(network *net, double size, double within) {
    const size_t n = size_of(net);
    double *want = take_doubles(&net->arena, n), *x = take_doubles(&net->arena, n);
    sbip_random random = {0};
    for (size_t i = 0; i < n; i++) want[i] = size * draw(&random, 0, 1);
    sbip_pattern_multiply(&net->pattern, net->entries, false, 1, want, x);
    assert_ok(sbip_substitute(&net->factor, false, x, &err));
    for (size_t i = 0; i < n; i++) assert_near(x[i], want[i], within * size);
    return x;
}

static void the_iteration_converges_across_contrasts(void **state) {
    (void)state;
    network nets[] = {
        {.side = SIDE, .conductance = uniform},     {.side = SIDE, .conductance = with_blocks},
        {.side = SIDE, .conductance = with_layers}, {.side = SIDE, .conductance = rough},
        {.side = 3, .conductance = rough},          {.side = 24, .conductance = uniform, .scrambled = true}};
    for (network *net = nets; net < nets + SBIP_COUNT(nets); net++) {
        factorise_network(net);
        recover(net, 1, net->conductance == uniform ? 1e-12 : 1e-10);
        assert_false(net->factor.fell_back);
        close_network(net);
    }
}

static void answers_repeat_at_any_scale(void **state) {
    (void)state;
    network net = {.side = SIDE, .conductance = uniform};
    factorise_network(&net);
    const double *first = recover(&net, 1, 1e-12);
    recover(&net, 0, 0);
    recover(&net, 1e-250, 1e-12);
    recover(&net, 1e250, 1e-12);
    assert_ok(sbip_factorise(&net.factor, net.entries, &err));
    assert_memory_equal(recover(&net, 1, 1e-12), first, size_of(&net) * sizeof *first);
    assert_false(net.factor.fell_back);
    close_network(&net);
}

/* The uniform network's least eigenvalue is 12 sin^2(pi / (4 side + 2)). */
static void an_indefinite_matrix_gets_no_answer(void **state) {
    (void)state;
    const double least = 12 * pow(sin(M_PI / (4 * SIDE + 2)), 2), factors[] = {0.999, 1.001, 3, 1000};
    for (size_t i = 0; i < SBIP_COUNT(factors); i++) {
        network net = {.side = SIDE, .conductance = uniform, .shift = factors[i] * least};
        factorise_network(&net);
        double *x = take_doubles(&net.arena, size_of(&net));
        x[0] = 1;
        if (factors[i] < 1)
            recover(&net, 1, 1e-9);
        else
            assert_fails(sbip_substitute(&net.factor, false, x, &err), SBIP_FAILED, "not positive definite");
        assert_int_equal(*net.factor.sign == 0, factors[i] > 1);
        close_network(&net);
    }
}

/* Random signs on the unknowns keep the matrix definite, but its slowest modes are no longer smooth, and the
 * coarse levels miss them. */
static void a_matrix_that_defeats_the_iteration_is_factorised(void **state) {
    (void)state;
    network net = {.side = SIDE, .conductance = very_rough};
    factorise_network(&net);
    sbip_random random = {0};
    double *sign = take_doubles(&net.arena, size_of(&net));
    for (size_t i = 0; i < size_of(&net); i++) sign[i] = copysign(1, draw(&random, -1, 1));
    for (size_t e = 0; e < net.pattern.entries; e++)
        net.entries[e] *= sign[net.pattern.row[e]] * sign[net.pattern.column[e]];
    assert_ok(sbip_factorise(&net.factor, net.entries, &err));
    recover(&net, 1, 1e-9);
    assert_true(net.factor.fell_back);
    recover(&net, 3, 1e-9);
    close_network(&net);
}

/* With a = 1 + 9999 y on the right half, u has slopes in the ratio a : 1, and Q1 holds it exactly. */
static void a_large_cube_iterates_to_the_exact_solution(void **state) {
    (void)state;
    fixture f = open_model_on("type: diffusion, domain: cube, cells: 32, gauss_points: 2,"
                              "coefficient: {mean: 1, modes: [9999*(x1 > 0.5)]},"
                              "boundary: 'min(x1, 0.5) + max(x1 - 0.5, 0)/1e4',"
                              "qoi: {points: [[0.25, 0.5, 0.4], [0.75, 0.3, 0.5]]}",
                              1, 0, 1);
    assert_true(((const sbip_system *)f.model.state)->plan.solver->iterative);
    const double *u = solve_at(&f, (const double[]){1});
    assert_near(u[0], 0.25, 1e-12);
    assert_near(u[1], 0.5 + 0.25e-4, 1e-12);
    close_model(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_iteration_converges_across_contrasts),
        cmocka_unit_test(answers_repeat_at_any_scale),
        cmocka_unit_test(an_indefinite_matrix_gets_no_answer),
        cmocka_unit_test(a_matrix_that_defeats_the_iteration_is_factorised),
        cmocka_unit_test(a_large_cube_iterates_to_the_exact_solution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
