/* The truncation bounds, against what truncation really does. */
#include "problem/problem.h"
#include "tests/models/fixture.h"

enum { TERMS = 3, OBSERVATIONS = 2, SIDE = 7, POINTS = SIDE * SIDE * SIDE };

typedef struct {
    sbip_problem *problem;
    sbip_checks *checks;
    sbip_status status;
} checked;

static checked check_text(const char *yaml) {
    checked c = {0};
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    assert_ok(sbip_problem_new(settings, NULL, &c.problem, &err));
    sbip_settings_free(settings);
    c.status = sbip_check(c.problem, &c.checks, NULL);
    assert_non_null(c.checks);
    return c;
}

static void release(const checked *c) {
    sbip_checks_free(c->checks);
    sbip_problem_free(c->problem);
}

/* Whitened residuals on a grid that includes the prior's corners, with the parameters from `kept` on at 0. */
static void find_residuals(const sbip_problem *problem, size_t kept, double r[POINTS][OBSERVATIONS]) {
    static double y[POINTS][TERMS];
    const sbip_prior *prior = &problem->prior;
    for (size_t i = 0; i < POINTS; i++)
        for (size_t j = 0, rest = i; j < TERMS; j++, rest /= SIDE)
            y[i][j] = j < kept
                          ? prior->lower[j] + 2 * prior->half_width[j] * (double)(rest % SIDE) / (SIDE - 1)
                          : 0;
    void *workspace = NULL;
    assert_int_equal(problem->model.observations + problem->model.qois, OBSERVATIONS + 1);
    static double f[POINTS][OBSERVATIONS + 1];
    assert_ok(problem->model.open(problem->model.state, &workspace, &err));
    assert_ok(problem->model.solve(workspace, POINTS, (double *)y, (double *)f, &err));
    problem->model.close(workspace);
    for (size_t i = 0; i < POINTS; i++) memcpy(r[i], f[i], sizeof r[i]);
    sbip_likelihood_residuals(&problem->likelihood, POINTS, (double *)r, OBSERVATIONS);
}

/* The bounds hold for any prior on the box, so also for equal weights on the grid. */
static void assert_bounds_hold(const checked *c) {
    static double full[POINTS][OBSERVATIONS], cut[POINTS][OBSERVATIONS];
    const double root = sqrt((double)c->problem->likelihood.rows), *centre = full[POINTS / 2];
    find_residuals(c->problem, TERMS, full);
    for (size_t kept = 0; kept < TERMS; kept++) {
        find_residuals(c->problem, kept, cut);
        double z = 0, z_cut = 0, overlap = 0;
        for (size_t i = 0; i < POINTS; i++) {
            const double *r = full[i], *s = cut[i];
            assert_true(hypot(r[0] - s[0], r[1] - s[1]) / root <=
                        c->checks->truncation.observations[kept] + 1e-12);
            assert_true(hypot(r[0] - centre[0], r[1] - centre[1]) / root <=
                        c->checks->truncation.radius + 1e-12);
            const double p = exp(-(r[0] * r[0] + r[1] * r[1]) / 2), q = exp(-(s[0] * s[0] + s[1] * s[1]) / 2);
            z += p;
            z_cut += q;
            overlap += sqrt(p * q);
        }
        assert_true(1 - overlap / sqrt(z * z_cut) <= pow(c->checks->hellinger[kept], 2) + 1e-14);
        assert_true(c->checks->hellinger[kept] <= 1);
    }
}

static void append_model(text *t, size_t type, sbip_random *random) {
    const double a = draw(random, -0.5, 0.5), b = draw(random, -0.1, 0.1), c = draw(random, -0.01, 0.01);
    if (type == 0) append(t, "type: linear, matrix: [[%g, %g, 0], [0.1, 0, %g]], qoi: [1, 0, 0]", a, b, c);
    if (type == 1)
        append(t,
               "type: linear-system, mean: [[2, 0.5], [-1, -1.5]], rhs: [1, 2], qoi: [1, 0], "
               "modes: [[[%g, 0], [0, 0.3]], [[0, %g], [0.1, 0]], [[0, 0], [0, %g]]]",
               a, b, c);
    if (type > 1)
        append(t,
               "type: diffusion, domain: square, cells: 4, source: 8*x2, boundary: %g*x1^2, qoi: {integrals: "
               "1}, "
               "observe: {integrals: [x1, 3*(x2 < 0.5)]}, "
               "coefficient: {form: %s, mean: 1 + x1, modes: [%g + x2/8, %g*cos(3*x1), %g]}",
               draw(random, -1, 1), type == 2 ? "affine" : "exp", a, b, c);
}

static void bounds_hold_on_random_problems(void **state) {
    (void)state;
    size_t informative = 0;
    for (size_t seed = 0; seed < 48; seed++) {
        sbip_random random = {.seed = seed};
        const double lower = draw(&random, -1, 0.4);
        text yaml = {0};
        append(&yaml, "parameters: {count: 3, range: [%g, %g]}\nmodel: {", lower,
               lower + draw(&random, 0.3, 0.9));
        append_model(&yaml, seed % 4, &random);
        append(&yaml, "}\ndata: %s\nnoise: %s",
               seed % 3 ? "[0.3, -0.1]" : "[[0.3, 0.2], [0.1, 0], [0.2, 0.5]]",
               seed % 5 ? "{std: [0.3, 0.6]}" : "{covariance: [[0.2, 0.15], [0.15, 0.3]]}");
        const checked c = check_text(yaml.chars);
        assert_int_equal(c.checks->posedness.verdict, SBIP_WELL_POSED);
        assert_bounds_hold(&c);
        informative += c.checks->hellinger[TERMS - 1] < 0.1;
        release(&c);
        sbip_arena_free(&yaml.arena);
    }
    assert_true(informative >= 36);
}

#define ROD "model: {type: diffusion, domain: interval, cells: 4, source: 1, observe: {points: 0.5}, "

static void operator_bounds_match_closed_forms(void **state) {
    (void)state;
    checked c = check_text(ROD "coefficient: {mean: 2, modes: 1/j^2}}\nparameters: 10");
    double tail = 0;
    for (size_t j = 10; j-- > 0;) {
        tail += pow((double)j + 1, -2);
        assert_near(c.checks->truncation.operator_bound[j], tail, 1e-14);
        assert_true(isnan(c.checks->hellinger[j]));
    }
    assert_near(c.checks->truncation.beyond, M_PI * M_PI / 6 - tail, 0.005);
    release(&c);

    /* These modes live on one cell of 40,000. */
    c = check_text("model: {type: diffusion, domain: square, cells: 200, source: 1, coefficient: {mean: 2, "
                   "modes: (x1 > 0.995)*(abs(x2 - 0.3025) < 0.0025)/j^2}}\nparameters: 10");
    assert_near(c.checks->truncation.beyond, M_PI * M_PI / 6 - tail, 0.005);
    release(&c);

    c = check_text(ROD "coefficient: {form: exp, mean: 0, modes: 1/j}}\nparameters: 2");
    assert_near(c.checks->truncation.operator_bound[1], exp(1.5) - exp(1), 1e-14);
    assert_true(isinf(c.checks->truncation.beyond));
    release(&c);

    c = check_text("model: {type: linear-system, mean: [[9, 0], [0, 9]], rhs: [1, 1], "
                   "modes: [[[1, 0], [0, 0]], [[0, 0], [0, 0.5]]]}\nparameters: {count: 2, range: [1, 3]}");
    assert_near(c.checks->truncation.operator_bound[0], 3, 1e-12);
    assert_near(c.checks->truncation.operator_bound[1], 1.5, 1e-12);
    assert_true(isnan(c.checks->truncation.beyond));
    release(&c);
}

static double bound_for_copies(size_t copies) {
    text yaml = {0};
    append(&yaml,
           "parameters: 1\nnoise: {std: 2}\ndata: {truth: [0], seed: 1}\nmodel: {type: diffusion, cells: 8, "
           "domain: interval, source: 1, coefficient: {mean: 1, modes: x1/2}, observe: {points: [0.3");
    for (size_t i = 1; i < copies; i++) append(&yaml, ", 0.3");
    append(&yaml, "]}}");
    const checked c = check_text(yaml.chars);
    const double bound = c.checks->truncation.observations[0];
    release(&c);
    sbip_arena_free(&yaml.arena);
    return bound;
}

/* Many observations take a route that forms no dense matrix. For copies of one, it is exact too. */
static void copies_of_an_observation_scale_its_bound(void **state) {
    (void)state;
    assert_near(bound_for_copies(9), 3 * bound_for_copies(1), 1e-12);
    assert_near(bound_for_copies(625), 25 * bound_for_copies(1), 1e-10);
}

/* Here y1 = 0 makes the problem singular, so nothing can be said of dropping it. */
static void a_singular_truncation_has_no_bound(void **state) {
    (void)state;
    const char *const models[] = {ROD "coefficient: {mean: 0, modes: [1, 0.1]}}",
                                  "model: {type: linear-system, mean: 0, modes: [1, 0.1], rhs: 1}"};
    for (size_t i = 0; i < SBIP_COUNT(models); i++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml, "%s\nparameters: {count: 2, range: [1, 2]}\ndata: [1]\nnoise: {std: 1}",
                 models[i]);
        const checked c = check_text(yaml);
        assert_int_equal(c.checks->posedness.verdict, SBIP_WELL_POSED);
        assert_true(isnan(c.checks->truncation.observations[0]) && isnan(c.checks->hellinger[0]));
        assert_true(c.checks->truncation.observations[1] > 0 && c.checks->hellinger[1] > 0);
        release(&c);
    }
}

static void an_ill_posed_problem_still_has_its_checks(void **state) {
    (void)state;
    const checked c = check_text(ROD "coefficient: {mean: 1, modes: 1/j}}\nparameters: 2");
    assert_int_equal(c.status, SBIP_BAD_INPUT);
    assert_int_equal(c.checks->posedness.verdict, SBIP_ILL_POSED);
    assert_contains(c.checks->posedness.reason, "y = (-1, -1)");
    release(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_on_random_problems),
        cmocka_unit_test(operator_bounds_match_closed_forms),
        cmocka_unit_test(copies_of_an_observation_scale_its_bound),
        cmocka_unit_test(a_singular_truncation_has_no_bound),
        cmocka_unit_test(an_ill_posed_problem_still_has_its_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
