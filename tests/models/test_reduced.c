/* The reduced basis, against the full model. */
#include "tests/models/fixture.h"

enum { POINTS = 37, UNKNOWNS = 120, MODES = 3 };

/* ---- Problems ---- */

static fixture open_square(const char *outputs, size_t parameters) {
    text keys = {0};
    append(&keys,
           "type: diffusion, domain: square, cells: 48, source: 10*x1, boundary: x2, "
           "coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)*cos(j*pi*x2)/j^3}, %s",
           outputs);
    const fixture f = open_model(keys.chars, parameters);
    sbip_arena_free(&keys.arena);
    return f;
}

static const char *const POINT_VALUES = "observe: {points: [[0.3, 0.4], [0.7, 0.9]]}, qoi: {integrals: [x1]}";

static fixture open_definite(void) { return open_square(POINT_VALUES, MODES); }
static fixture open_field(void) { return open_square("observe: {points: [[0.5, 0.5]]}", MODES); }

/* A tridiagonal matrix, whose diagonal has the sign `flip` in its second half and carries the modes. */
static fixture open_chain(double flip, double skew) {
    const size_t n = UNKNOWNS;
    text keys = {0};
    double *a = take_doubles(&keys.arena, (MODES + 1) * n * n);
    for (size_t i = 0; i < n; i++) {
        a[i * n + i] = 2 * i < n ? 4 : 4 * flip;
        if (i > 0) a[i * n + i - 1] = -1 - skew;
        if (i > 0) a[(i - 1) * n + i] = -1 + skew;
        for (size_t j = 1; j <= MODES; j++) a[j * n * n + i * n + i] = 0.3 * sin(0.37 * (double)(i * j));
    }
    append_system(&keys, n, MODES, a);
    for (size_t i = 0; i < n; i++) append(&keys, "%s%g", i ? ", " : ", observe: [[", cos((double)i));
    for (size_t i = 0; i < n; i++) append(&keys, "%s%g", i ? ", " : "]], qoi: [[", 1 / (double)(i + 1));
    append(&keys, "]]");
    const fixture f = open_model(keys.chars, MODES);
    sbip_arena_free(&keys.arena);
    return f;
}

static fixture open_indefinite(void) { return open_chain(-1, 0); }
static fixture open_unsymmetric(void) { return open_chain(1, 0.6); }

static fixture (*const problems[])(void) = {open_definite, open_field, open_indefinite, open_unsymmetric};

/* ---- A reduction, with points to try it on ---- */

typedef struct {
    fixture full;
    sbip_reduction *reduction;
    double *y, *truth; /* POINTS rows of each */
    double scale;      /* the largest output */
} trial;

static trial start(fixture full) {
    trial t = {.full = full};
    sbip_random random = {.seed = 7};
    t.y = take_doubles(&t.full.arena, POINTS * full.box.count);
    t.truth = take_doubles(&t.full.arena, POINTS * full.outputs);
    for (size_t i = 0; i < POINTS * full.box.count; i++) t.y[i] = draw(&random, -1, 1);
    assert_ok(full.model.solve(full.workspace, POINTS, t.y, t.truth, &err));
    for (size_t i = 0; i < POINTS * full.outputs; i++) t.scale = fmax(t.scale, fabs(t.truth[i]));
    assert_ok(full.model.reduce(full.model.state, &t.reduction, &err));
    return t;
}

static void finish(trial *t) {
    t->reduction->model.destroy(t->reduction->model.state);
    close_model(&t->full);
}

static const double *point(const trial *t, size_t i) { return t->y + i * t->full.box.count; }

static const double *grow(trial *t, size_t threads, size_t count, const double *y) {
    double *f = take_doubles(&t->full.arena, count * t->full.outputs);
    assert_ok(t->reduction->grow(t->reduction->model.state, threads, count, y, f, &err));
    return f;
}

static const double *call(trial *t, sbip_function *function, size_t count, const double *y) {
    const sbip_model *model = &t->reduction->model;
    double *f = take_doubles(&t->full.arena, count * t->full.outputs);
    void *workspace = NULL;
    assert_ok(model->open(model->state, &workspace, &err));
    assert_ok(function(workspace, count, y, f, &err));
    model->close(workspace);
    return f;
}

static const double *solve(trial *t, size_t count, const double *y) {
    return call(t, t->reduction->model.solve, count, y);
}

/* The largest relative error in the first `count` rows; NaN if there is one. */
static double error_of(const trial *t, size_t count, const double *f) {
    double worst = 0;
    for (size_t i = 0; i < count * t->full.outputs && !isnan(worst); i++)
        if (!(fabs(f[i] - t->truth[i]) <= worst)) worst = fabs(f[i] - t->truth[i]);
    return worst / t->scale;
}

static double grow_greedily(trial *t, size_t steps) {
    if (t->reduction->size == 0) grow(t, 1, 1, t->y);
    for (size_t step = 0; step < steps; step++) {
        const double *indicator = call(t, t->reduction->indicate, POINTS, t->y);
        size_t worst = 0;
        for (size_t i = 1; i < POINTS; i++)
            if (indicator[i] > indicator[worst]) worst = i;
        grow(t, 1, 1, point(t, worst));
    }
    return error_of(t, POINTS, solve(t, POINTS, t->y));
}

/* ---- Tests ---- */

static void snapshots_are_reproduced(void **state) {
    (void)state;
    for (size_t k = 0; k < SBIP_COUNT(problems); k++) {
        trial t = start(problems[k]());
        assert_near(error_of(&t, 3, grow(&t, 2, 3, t.y)), 0, 1e-13);
        assert_near(error_of(&t, 3, solve(&t, 3, t.y)), 0, 1e-11);
        const size_t size = t.reduction->size;
        grow(&t, 1, 1, t.y);
        assert_near(error_of(&t, 3, solve(&t, 3, t.y)), 0, 1e-11);
        assert_in_range(t.reduction->size, size, size + MODES);
        finish(&t);
    }
}

static void error_falls_with_growth(void **state) {
    (void)state;
    for (size_t k = 0; k < SBIP_COUNT(problems); k++) {
        trial t = start(problems[k]());
        const double first = grow_greedily(&t, 0), middle = grow_greedily(&t, 5);
        assert_near(middle, 0, first / 30);
        assert_near(grow_greedily(&t, 14), 0, t.full.model.qoi_is_field ? 1e-6 : 1e-9);
        finish(&t);
    }
}

/* A snapshot holds x, x' and the adjoints, so at a distance h the outputs are wrong by h^2 times h. */
static void output_errors_are_products(void **state) {
    (void)state;
    trial t = start(open_unsymmetric());
    grow(&t, 1, 1, (const double[MODES]){0});
    double error[2];
    for (size_t k = 0; k < 2; k++) {
        const double h = k ? 0.004 : 0.04, y[MODES] = {h, -h, h};
        error[k] = fabs(*solve(&t, 1, y) - *solve_at(&t.full, y));
    }
    assert_true(log10(error[0] / error[1]) > 2.7);
    finish(&t);
}

static void indicator_estimates_the_error_of_the_field(void **state) {
    (void)state;
    trial t = start(open_square("gauss_points: 2", 2));
    const size_t n = t.full.outputs;
    double least = INFINITY;
    for (size_t round = 0; round < 4; round++) {
        grow_greedily(&t, 5);
        const double *indicator = call(&t, t.reduction->indicate, POINTS, t.y), *f = solve(&t, POINTS, t.y);
        for (size_t i = 0; i < POINTS; i++) {
            double squares = 0;
            for (size_t k = i * n; k < (i + 1) * n; k++) squares += pow(f[k] - t.truth[k], 2);
            const double error = sqrt(squares / (double)n);
            if (error < 1e-12) continue;
            assert_near(log(indicator[i] / error), 0, log(4));
            least = fmin(least, error);
        }
    }
    assert_near(least, 0, 1e-10);
    finish(&t);
}

static void jacobian_matches_differences(void **state) {
    (void)state;
    for (size_t k = 0; k < SBIP_COUNT(problems); k++) {
        trial t = start(problems[k]());
        grow(&t, 1, 2, t.y);
        const sbip_model *model = &t.reduction->model;
        double y[MODES] = {0.3, -0.6, 0.8}, g[2], jacobian[2 * MODES];
        void *workspace = NULL;
        assert_ok(model->open(model->state, &workspace, &err));
        assert_ok(model->linearise(workspace, y, g, jacobian, &err));
        model->close(workspace);
        assert_near(g[0], *solve(&t, 1, y), 1e-12 * t.scale);
        for (size_t j = 0; j < MODES; j++) {
            const double h = 1e-4;
            y[j] += h;
            const double *above = solve(&t, 1, y);
            y[j] -= 2 * h;
            const double *below = solve(&t, 1, y);
            y[j] += h;
            for (size_t i = 0; i < model->observations; i++)
                assert_near(jacobian[i * MODES + j], (above[i] - below[i]) / (2 * h), 1e-7 * t.scale);
        }
        finish(&t);
    }
}

static void digits_depend_on_neither_threads_nor_batch(void **state) {
    (void)state;
    for (size_t k = 0; k < SBIP_COUNT(problems); k++) {
        trial one = start(problems[k]()), three = start(problems[k]());
        const size_t outputs = one.full.outputs, row = outputs * sizeof(double);
        assert_memory_equal(grow(&one, 1, 7, one.y), grow(&three, 3, 7, one.y), 7 * row);
        const double *f = solve(&one, POINTS, one.y);
        const double *indicator = call(&one, one.reduction->indicate, POINTS, one.y);
        for (size_t i = 0; i < POINTS; i++) {
            assert_memory_equal(f + i * outputs, solve(&three, 1, point(&one, i)), row);
            assert_memory_equal(indicator + i, call(&three, three.reduction->indicate, 1, point(&one, i)),
                                sizeof(double));
        }
        finish(&one);
        finish(&three);
    }
}

/* The snapshot at 0 spans e1 and e2. On them A(y) is diag(1, 1 - y), yet det A = y^2 + y - 1 is 1 at y = 1.
 */
static void singular_projection_is_survived(void **state) {
    (void)state;
    trial t = start(open_model_on("type: linear-system, mean: [[1, 0, 0], [0, 1, 0], [0, 0, -1]], "
                                  "modes: [[[0, 0, 0], [1, -1, 1], [0, -1, 0]]], rhs: [1, 0, 0], "
                                  "observe: [[1, 0, 0]], qoi: [[2, 0, 0]]",
                                  1, -0.1, 0.1));
    grow(&t, 1, 1, (const double[]){0});
    assert_int_equal(t.reduction->size, 2);
    const double y[] = {1, 1 - 1e-12, 1 + 1e-6};
    const double *f = solve(&t, 3, y), *indicator = call(&t, t.reduction->indicate, 3, y);
    for (size_t i = 0; i < 3; i++) {
        assert_near(f[2 * i], *solve_at(&t.full, y + i), 1);
        assert_near(log10(indicator[i]), -1, 1.5);
    }
    finish(&t);
}

static void values_are_finite_where_the_matrix_is_not_definite(void **state) {
    (void)state;
    trial t = start(open_definite());
    grow(&t, 1, 3, t.y);
    const double y[2 * MODES] = {40, 0, 0, 0.5, 0.5, 0.5}, *f = solve(&t, 2, y);
    for (size_t i = 0; i < t.full.outputs; i++) assert_true(isfinite(f[i]));
    assert_memory_equal(f + t.full.outputs, solve(&t, 1, y + MODES), t.full.outputs * sizeof *f);
    finish(&t);
}

static void many_parameters_share_few_derivatives(void **state) {
    (void)state;
    trial t = start(open_square(POINT_VALUES, 60));
    assert_near(grow_greedily(&t, 0), 0, 1e-2);
    assert_in_range(t.reduction->size, 2, 30);
    assert_near(grow_greedily(&t, 6), 0, 1e-6);
    finish(&t);
}

static void a_small_system_is_exhausted(void **state) {
    (void)state;
    trial t = start(open_model("type: linear-system, mean: [[0, 2], [3, 0]], modes: [[[1, 0], [0, 1]]], "
                               "rhs: [1, 2]",
                               1));
    assert_near(grow_greedily(&t, 3), 0, 1e-14);
    assert_int_equal(t.reduction->size, 2);
    finish(&t);
}

static void a_zero_solution_needs_no_vectors(void **state) {
    (void)state;
    trial t = start(open_model("type: diffusion, domain: interval, cells: 8, source: 0, "
                               "coefficient: {mean: 1, modes: x1/2}",
                               1));
    grow(&t, 1, 2, t.y);
    assert_int_equal(t.reduction->size, 0);
    assert_near(solve(&t, 1, t.y)[4], 0, 0);
    assert_near(*call(&t, t.reduction->indicate, 1, t.y), 0, 0);
    finish(&t);
}

static void the_reduction_describes_itself(void **state) {
    (void)state;
    trial t = start(open_definite());
    const sbip_model *model = &t.reduction->model;
    assert_true(t.reduction->snapshot_cost > t.full.model.cost);
    assert_string_equal(model->qoi_names[0], t.full.model.qoi_names[0]);
    grow(&t, 1, 1, t.y);
    const double cost = model->cost;
    grow(&t, 1, 2, point(&t, 1));
    assert_true(0 < cost && cost < model->cost && model->cost < t.full.model.cost);
    finish(&t);

    fixture curved = open_model("type: diffusion, domain: interval, cells: 8, source: 1, "
                                "coefficient: {mean: 0, modes: x1, form: exp}",
                                1);
    assert_null(curved.model.reduce);
    close_model(&curved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(snapshots_are_reproduced),
        cmocka_unit_test(error_falls_with_growth),
        cmocka_unit_test(output_errors_are_products),
        cmocka_unit_test(indicator_estimates_the_error_of_the_field),
        cmocka_unit_test(jacobian_matches_differences),
        cmocka_unit_test(digits_depend_on_neither_threads_nor_batch),
        cmocka_unit_test(singular_projection_is_survived),
        cmocka_unit_test(values_are_finite_where_the_matrix_is_not_definite),
        cmocka_unit_test(many_parameters_share_few_derivatives),
        cmocka_unit_test(a_small_system_is_exhausted),
        cmocka_unit_test(a_zero_solution_needs_no_vectors),
        cmocka_unit_test(the_reduction_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
