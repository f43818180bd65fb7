#include <omp.h>

#include "tests/models/fixture.h"

static const char *const domains[] = {"interval", "square", "cube"};

/* With s = x1 + 2 x2 + 3 x3 and a = e^(y x1), u = sin s solves the equation with the source
 * e^(y x1) (|grad s|^2 sin s - y cos s). Gives the largest error at a vertex, at y = 1/2. */
static double manufactured_error(size_t dimension, size_t cells, bool exponential) {
    static const char *const sums[] = {"x1", "x1 + 2*x2", "x1 + 2*x2 + 3*x3"};
    static const int slopes[] = {1, 5, 14};
    const char *s = sums[dimension - 1];
    char keys[512];
    snprintf(keys, sizeof keys,
             "type: diffusion, domain: %s, cells: %zu, coefficient: {%s}, boundary: sin(%s), "
             "source: exp(x1/2) * (%d*sin(%s) - cos(%s)/2)",
             domains[dimension - 1], cells,
             exponential ? "form: exp, mean: 0, modes: x1" : "mean: 1, modes: [2*exp(x1/2) - 2]", s,
             slopes[dimension - 1], s, s);
    fixture f = open_model(keys, 1);
    assert_true(f.model.qoi_is_field);
    assert_near((double)f.model.qois, pow((double)cells + 1, (double)dimension), 0);
    const double *u = solve_at(&f, (double[]){0.5});
    double error = 0;
    for (size_t v = 0; v < f.model.qois; v++) {
        double sum = 0;
        for (size_t d = 1, rest = v; d <= dimension; d++, rest /= cells + 1)
            sum += (double)(d * (rest % (cells + 1))) / (double)cells;
        assert_true(isfinite(u[v]));
        error = fmax(error, fabs(u[v] - sin(sum)));
    }
    close_model(&f);
    return error;
}

static void the_error_falls_with_the_square_of_the_cell_size(void **state) {
    (void)state;
    for (size_t dimension = 1; dimension <= 3; dimension++)
        for (int exponential = 0; exponential < 2; exponential++)
            assert_near(log2(manufactured_error(dimension, 8, exponential) /
                             manufactured_error(dimension, 16, exponential)),
                        2, 0.1);
}

/* With a constant a, the vertex values in one dimension are exact: u = x (1 - x) / (2 a) + 3 x. */
static void outputs_match_a_closed_form(void **state) {
    (void)state;
    fixture f =
        open_model("type: diffusion, domain: interval, cells: 4, coefficient: {mean: 1.5, modes: [1]}, "
                   "source: 1, boundary: 3*x1, observe: {points: [0, 0.25, 0.375, 1]}, "
                   "qoi: {integrals: 1, points: 0.5}",
                   1);
    const double *u = solve_at(&f, (double[]){0.5});
    const double quarter = 3.0 / 64 + 0.75, half = 1.0 / 16 + 1.5;
    const double want[] = {0, quarter, (quarter + half) / 2, 3, half, 2.5 / 64 + 1.5};
    assert_int_equal(f.outputs, SBIP_COUNT(want));
    for (size_t i = 0; i < SBIP_COUNT(want); i++) assert_near(u[i], want[i], 1e-14);
    assert_string_equal(f.model.qoi_names[0], "u(0.5)");
    assert_false(f.model.qoi_is_field);
    close_model(&f);
}

/* x1 x2 x3 + x2 is harmonic and lies in the space, so it is found exactly, between vertices too. */
static void a_trilinear_solution_is_exact(void **state) {
    (void)state;
    fixture f = open_model("type: diffusion, domain: cube, cells: 3, gauss_points: 3, coefficient: 2, "
                           "boundary: x1*x2*x3 + x2, qoi: {points: [0.2, 0.5, 0.9], integrals: [x1^4]}",
                           1);
    const double *u = solve_at(&f, (double[]){0});
    assert_near(u[0], 0.59, 1e-14);
    assert_near(u[1], 1.0 / 24 + 1.0 / 10, 1e-14);
    close_model(&f);
}

static void a_list_of_modes_may_be_short_or_long(void **state) {
    (void)state;
    const char *keys = "type: diffusion, domain: interval, cells: 2, source: 8, qoi: {points: 0.5}, "
                       "coefficient: {mean: 1, modes: [0.25, 0.5]}";
    fixture f = open_model(keys, 1);
    assert_near(*solve_at(&f, (double[]){1}), 1 / 1.25, 1e-15);
    close_model(&f);
    f = open_model(keys, 3);
    assert_near(*solve_at(&f, (double[]){1, -1, 1}), 1 / 0.75, 1e-15);
    assert_true(!f.model.ignores[0] && !f.model.ignores[1] && f.model.ignores[2]);
    close_model(&f);
}

static void set_up_does_not_depend_on_the_threads(void **state) {
    (void)state;
    const char *keys =
        "type: diffusion, domain: square, cells: 30, gauss_points: 5, source: x1, boundary: x2^2, "
        "coefficient: {mean: 2 + x1*x2, modes: [sin(9*x1)/2, (x2 < 0.4)*x1]}";
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    fixture alone = open_model(keys, 2);
    omp_set_num_threads(3);
    fixture shared = open_model(keys, 2);
    omp_set_num_threads(threads);
    const double y[] = {0.3, -0.7};
    assert_memory_equal(solve_at(&alone, y), solve_at(&shared, y), alone.outputs * sizeof(double));
    close_model(&alone);
    close_model(&shared);
}

static sbip_posedness check_coefficient(const char *coefficient, double lower, double upper) {
    char keys[256];
    snprintf(keys, sizeof keys,
             "type: diffusion, domain: interval, cells: 4, gauss_points: 1, source: 1, coefficient: {%s}",
             coefficient);
    fixture f = open_model_on(keys, 2, lower, upper);
    const sbip_posedness posedness = check_model(&f);
    close_model(&f);
    return posedness;
}

static void the_least_coefficient_is_exact_for_any_range(void **state) {
    (void)state;
    const char *sloped = "mean: 2, modes: [x1, -x1]";
    assert_near(check_coefficient(sloped, -1, 1).coercivity, 0.25, 1e-14);
    assert_near(check_coefficient(sloped, 5, 6).coercivity, 1.125, 1e-13);
    assert_near(check_coefficient("form: exp, mean: -1, modes: [x1, -x1]", -2, 2).coercivity, exp(-4.5),
                1e-15);

    const sbip_posedness negative = check_coefficient(sloped, 0, 4);
    assert_int_equal(negative.verdict, SBIP_ILL_POSED);
    assert_contains(negative.reason, "-1.5 at x = (0.875) for y = (0, 4)");
    /* 1 - 0.7 - 0.3 is positive in floating point. */
    assert_int_equal(check_coefficient("mean: 1, modes: [0.7, 0.3]", -1, 1).verdict, SBIP_ILL_POSED);
}

static void an_overflowing_coefficient_is_a_failure_of_the_solve(void **state) {
    (void)state;
    fixture f = open_model("type: diffusion, domain: interval, cells: 4, source: 1, qoi: {points: 0.5}, "
                           "coefficient: {form: exp, mean: 0, modes: 1000}",
                           1);
    double u = 0;
    assert_fails(f.model.solve(f.workspace, 1, (double[]){1}, &u, &err), SBIP_FAILED, "y = (1)");
    close_model(&f);
}

static void mistakes_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"cells: 1, coefficient: 1, source: 1", "cells"},
        {"cells: 100000000, coefficient: 1, source: 1", "1e+16 cells need"},
        {"cells: 4, coefficient: 1", "source"},
        {"cells: 4, source: 1", "coefficient"},
        {"cells: 4, coefficient: {mean: j}, source: 1", "unknown name j"},
        {"cells: 4, coefficient: 1, source: x3", "unknown name x3"},
        {"cells: 4, coefficient: {mean: 1, form: log}, source: 1", "affine"},
        {"cells: 4, coefficient: {mean: 1, modes: 1/(j - 2)}, source: 1", "j = 2"},
        {"cells: 4, coefficient: 1, source: sqrt(0.5 - x1)", "source: sqrt(0.5 - x1) is not finite at x"},
        {"cells: 4, coefficient: 1, boundary: 1/x1", "not finite at x = (0, 0)"},
        {"cells: 4, coefficient: 1, source: 1, observe: {points: [[0.5, 1.01]]}", "(0.5, 1.01) lies outside"},
        {"cells: 4, coefficient: 1, source: 1, observe: {points: [0.1, 0.2, 0.3]}", "2 coordinates"},
        {"cells: 4, coefficient: 1, source: 1, qoi: {integral: 1}", "integrals"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        char keys[256];
        snprintf(keys, sizeof keys, "type: diffusion, domain: square, %s", cases[i][0]);
        assert_refused(keys, 2, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_falls_with_the_square_of_the_cell_size),
        cmocka_unit_test(outputs_match_a_closed_form),
        cmocka_unit_test(a_trilinear_solution_is_exact),
        cmocka_unit_test(a_list_of_modes_may_be_short_or_long),
        cmocka_unit_test(set_up_does_not_depend_on_the_threads),
        cmocka_unit_test(the_least_coefficient_is_exact_for_any_range),
        cmocka_unit_test(an_overflowing_coefficient_is_a_failure_of_the_solve),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
