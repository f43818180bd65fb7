/* What every model promises, and the keys of the models that are given by matrices. */
#include "tests/models/fixture.h"

enum { PARAMETERS = 3 };

#define FIELD "modes: 0.4*cos(j*x1)/j}, source: 5*x1, boundary: 1 + x1, "
#define MODES "modes: [[[0.5, 0], [0, 0]], [[0, 0.3], [0.3, 0]], [[0, 0], [0, 0.2]]], rhs: [1, 2]"

/* Between them, these take each way of assembling, and both ways to the Jacobian. */
static const char *const models[] = {
    "type: formula, observe: [exp(y1*y2), y3^2], qoi: y1",
    "type: linear, matrix: [[1, 2, 3], [0, -1, 0.1]], qoi: [0.3, 0, 1]",
    "type: linear-system, mean: [[3, 1], [1, 2]], " MODES,
    "type: linear-system, mean: [[-3, 1], [1, -2]], " MODES,
    "type: linear-system, mean: [[1, 4], [1, -2]], " MODES,
    "type: linear-system, mean: [[1, 4], [1, -2]], observe: [[1, 0], [0, 1], [1, 1], [1, -1]], " MODES,
    "type: diffusion, domain: interval, cells: 11, coefficient: {mean: 1, " FIELD
    "observe: {points: [0.3, 0.5]}",
    "type: diffusion, domain: interval, cells: 11, coefficient: {form: exp, mean: 1, " FIELD
    "observe: {points: [0.1, 0.3, 0.5, 0.7]}",
    "type: diffusion, domain: square, cells: 5, coefficient: {form: exp, mean: x2, " FIELD
    "observe: {integrals: x1}",
    "type: diffusion, domain: cube, cells: 11, coefficient: {mean: 1, " FIELD "observe: {integrals: x1}",
    "type: diffusion, domain: cube, cells: 11, coefficient: {form: exp, mean: 0, " FIELD
    "observe: {integrals: x1}",
};

static void a_point_has_the_same_digits_in_any_batch(void **state) {
    (void)state;
    enum { POINTS = 37 };
    double y[POINTS * PARAMETERS];
    sbip_random random = {0};
    for (size_t i = 0; i < SBIP_COUNT(y); i++) y[i] = i % 7 ? draw(&random, -1, 1) : 0;
    for (size_t m = 0; m < SBIP_COUNT(models); m++) {
        fixture f = open_model(models[m], PARAMETERS);
        double *together = take_doubles(&f.arena, POINTS * f.outputs);
        void *other = NULL;
        assert_ok(f.model.open(f.model.state, &other, &err));
        assert_ok(f.model.solve(other, POINTS, y, together, &err));
        f.model.close(other);
        for (size_t i = 0; i < POINTS; i += 3)
            assert_memory_equal(solve_at(&f, y + i * PARAMETERS), together + i * f.outputs,
                                f.outputs * sizeof(double));
        assert_true(f.model.cost > 0);
        close_model(&f);
    }
}

static void compare_with_differences(fixture *f, double *y) {
    const double step = 1e-5;
    double g[4], jacobian[4 * PARAMETERS];
    assert_ok(f->model.linearise(f->workspace, y, g, jacobian, &err));
    for (size_t j = 0; j < PARAMETERS; j++) {
        const double *at = solve_at(f, y);
        y[j] -= step;
        const double *before = solve_at(f, y);
        y[j] += 2 * step;
        const double *after = solve_at(f, y);
        y[j] -= step;
        for (size_t i = 0; i < f->model.observations; i++) {
            assert_near(g[i], at[i], 1e-13);
            assert_near(jacobian[i * PARAMETERS + j], (after[i] - before[i]) / (2 * step), 1e-8);
        }
    }
}

static void jacobians_match_differences(void **state) {
    (void)state;
    for (size_t m = 1; m < SBIP_COUNT(models); m++) {
        fixture f = open_model(models[m], PARAMETERS);
        compare_with_differences(&f, (double[]){0.3, -0.8, 0.5});
        compare_with_differences(&f, (double[]){-0.9, 0, 0.1});
        close_model(&f);
    }
}

static void every_starter_is_a_well_posed_problem(void **state) {
    (void)state;
    size_t type = 0;
    for (; sbip_model_entry(type); type++) {
        sbip_settings *settings = NULL;
        sbip_problem *problem = NULL;
        sbip_checks *checks = NULL;
        assert_contains(sbip_model_entry(type)->starter, sbip_model_entry(type)->name);
        if (needs_preparation(sbip_model_entry(type)->name)) continue;
        assert_ok(sbip_settings_parse(sbip_model_entry(type)->starter, &settings, &err));
        assert_ok(sbip_problem_new(settings, NULL, &problem, &err));
        assert_ok(sbip_check(problem, &checks, &err));
        sbip_checks_free(checks);
        sbip_problem_free(problem);
        sbip_settings_free(settings);
    }
    assert_true(type >= 4);
    assert_refused("type: difusion", 1, "'diffusion'");
}

static void matrix_models_match_closed_forms(void **state) {
    (void)state;
    const double y[] = {1, -1, 0.5};
    /* For the systems, Cramer's rule. */
    const double want[][3] = {{0.5, 1.05, 0.8},
                              {0.7 / 6.86, 6.3 / 6.86, 0.7 / 6.86},
                              {-3.3 / 4.26, -5.7 / 4.26, -3.3 / 4.26},
                              {9.3 / 5.44, -2.3 / 5.44, 9.3 / 5.44}};
    for (size_t m = 0; m < SBIP_COUNT(want); m++) {
        fixture f = open_model(models[m + 1], PARAMETERS);
        for (size_t i = 0; i < 3; i++) assert_near(solve_at(&f, y)[i], want[m][i], 1e-14);
        close_model(&f);
    }
}

static void only_a_long_solution_is_a_field(void **state) {
    (void)state;
    for (size_t n = 64; n <= 65; n++) {
        text keys = {0};
        double *matrices = take_doubles(&keys.arena, 2 * n * n);
        for (size_t i = 0; i < n; i++) matrices[i * n + i] = 1;
        append_system(&keys, n, 1, matrices);
        fixture f = open_model(keys.chars, 1);
        assert_int_equal(f.model.qoi_is_field, n > 64);
        assert_true(f.model.ignores[0]);
        close_model(&f);
        sbip_arena_free(&keys.arena);
    }
}

static void a_broken_factorisation_names_its_point(void **state) {
    (void)state;
    double x[3 * 4];
    fixture f =
        open_model("type: linear-system, mean: [[1, 0], [0, 1]], modes: [[[2, 0], [0, 0]]], rhs: [1, 1]", 1);
    assert_fails(f.model.solve(f.workspace, 3, (double[]){0, -0.75, -1}, x, &err), SBIP_BAD_INPUT,
                 "not definite at y = (-0.75)");
    close_model(&f);
    f = open_model("type: linear-system, mean: [[1, 1], [0, 1]], modes: [[[2, 0], [0, 0]]], rhs: [1, 1]", 1);
    assert_fails(f.model.solve(f.workspace, 2, (double[]){0, -0.5}, x, &err), SBIP_BAD_INPUT,
                 "singular at y = (-0.5)");
    assert_fails(f.model.solve(f.workspace, 2, (double[]){0, -0.75}, x, &err), SBIP_BAD_INPUT,
                 "centre and y = (-0.75)");
    /* Outside the prior, the other sign proves nothing about the prior. */
    assert_near(solve_at(&f, (double[]){-2})[1], 1, 0);
    close_model(&f);
}

static void wrong_shapes_are_named(void **state) {
    (void)state;
    assert_refused("type: linear, matrix: [[1, 2]]", 3, "1 x 2");
    assert_refused("type: linear-system, mean: [[1, 2]], " MODES, 1, "mean: the matrix is 1 x 2");
    assert_refused("type: linear-system, mean: 1, " MODES, 1, "2 x 2, but must be 1 x 1");
    assert_refused("type: linear-system, mean: [[1, 0], [0, 1]], " MODES, 4, "the list has 3");
    assert_refused("type: linear-system, mean: [[1, 0], [0, 1]], qoi: [1, 2, 3], " MODES, 1, "2 unknowns");
    assert_refused("type: linear-system, mean: 1, modes: [1], rhs: [1, 2]", 1, "2 values");
    assert_refused("type: linear-system, mean: 1, modes: A.mtx, rhs: 1", 1, "A{j}.mtx");
    assert_refused("type: linear-system, mean: 1, modes: 'absent{j}/A{j}.mtx', rhs: 1", 1, "absent1/A1.mtx");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_has_the_same_digits_in_any_batch),
        cmocka_unit_test(jacobians_match_differences),
        cmocka_unit_test(every_starter_is_a_well_posed_problem),
        cmocka_unit_test(matrix_models_match_closed_forms),
        cmocka_unit_test(only_a_long_solution_is_a_field),
        cmocka_unit_test(a_broken_factorisation_names_its_point),
        cmocka_unit_test(wrong_shapes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
