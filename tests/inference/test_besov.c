/* Besov priors: the prior's definition, the MAP point's optimality, and each sampler against quadrature. */
#include <gsl/gsl_sf_erf.h>

#include "inference/besov/mixture.h"
#include "inference/besov/transform.h"
#include "problem/besov.h"
#include "problem/problem.h"
#include "tests/inference/solve.h"

#define PRIOR(count, shape) "parameters: {count: " #count ", besov: {" shape "}}\n"

/* 64 values at 24 points. Some coefficients are tied by the data, and most are weak. */
#define BLURRED                                                                                              \
    "model: {type: linear, blur: {std: 0.03, points: 24}}\n"                                                 \
    "data: [0, 0.1, 0.6, 0.9, 1, 1, 0.8, 0.3, 0, 0, -0.1, -0.3, -0.5, -0.6, -0.3, 0, 0.1, 0.2, 0.5, 0.5, "   \
    "0.3, 0.1, 0, 0]\n"

static sbip_status try_read(const char *yaml, const sbip_model *model, sbip_problem **problem,
                            sbip_error *error) {
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    const sbip_status status = sbip_problem_new(settings, model, problem, error);
    sbip_settings_free(settings);
    return status;
}

static void the_prior_is_that_of_its_definition(void **state) {
    (void)state;
    sbip_problem *problem;
    assert_ok(
        try_read("model: {type: linear, blur: {std: 0.1}}\n" PRIOR(8, "s: 2, p: 1, wavelet: db2, scale: 3"),
                 NULL, &problem, &err));
    const sbip_besov *besov = problem->prior.besov;
    /* W (1, ..., 8), by hand from the db2 filter. */
    double z[] = {12.72792206, -4.38134140, 0.36602540, -3.83012702, 0, 0, 0, -2.82842712}, f[8], scratch[8];
    for (size_t h = 0; h < 8; h++) z[h] *= (h < 2 ? 1 : h < 4 ? pow(2, 1.5) : 8) / sqrt(8);
    sbip_besov_synthesise(besov, z, f, scratch);
    for (size_t i = 0; i < 8; i++) assert_near(f[i], 3 * (double)(i + 1), 1e-7);

    double variance[8] = {0};
    for (size_t h = 0; h < 8; h++) {
        sbip_besov_basis(besov, h, f, scratch);
        for (size_t i = 0; i < 8; i++) variance[i] += 2 * f[i] * f[i];
    }
    for (size_t i = 0; i < 8; i++) assert_near(sbip_prior_unit(&problem->prior, i), sqrt(variance[i]), 1e-13);
    sbip_problem_free(problem);
}

static void the_transform_holds_far_in_the_tail(void **state) {
    (void)state;
    const double places[] = {1e-3, 0.4, -0.999, 1.7, 7.99, -8.5, 31, 45, 300};
    sbip_arena arena = {0};
    sbip_transform laplace, normal, cubic;
    assert_ok(sbip_transform_init(&laplace, 1, &arena, &err));
    assert_ok(sbip_transform_init(&normal, 2, &arena, &err));
    assert_ok(sbip_transform_init(&cubic, 3, &arena, &err));
    for (const double *u = places; u < places + SBIP_COUNT(places); u++) {
        double z, slope;
        sbip_transform_apply(&laplace, 1, u, &z, &slope);
        assert_near(z, copysign(gsl_sf_log_erfc(fabs(*u) / M_SQRT2), *u), 1e-10 * (1 + *u * *u));
        assert_near(slope / gsl_sf_hazard(fabs(*u)), 1, 1e-8);
        sbip_transform_apply(&normal, 1, u, &z, &slope);
        assert_near(z, *u, 1e-10);
        assert_near(slope, 1, 1e-8);
        sbip_transform_apply(&cubic, 1, u, &z, &slope);
        assert_near(sbip_transform_invert(&cubic, z, &slope), *u, 1e-8);
    }
    sbip_arena_free(&arena);
}

/* Differentiating exp(-|z|^p / p) = E exp(-tau z^2 / 2) gives E(tau | z) = |z|^(p - 2). */
static void precisions_have_their_exact_mean(void **state) {
    (void)state;
    enum { COUNT = 1 << 14 };
    static double z[COUNT], tau[COUNT];
    const double cases[][2] = {{1, 0.5}, {1, -6}, {1.2, 0.8}, {1.5, -1.9}, {1.9, 5}};
    sbip_random random = {0};
    for (size_t c = 0; c < SBIP_COUNT(cases); c++) {
        const double p = cases[c][0], size = fabs(cases[c][1]);
        for (size_t h = 0; h < COUNT; h++) z[h] = cases[c][1];
        sbip_draw_precisions(p, COUNT, z, &random, tau);
        double mean = 0;
        for (size_t h = 0; h < COUNT; h++) mean += tau[h] / COUNT;
        assert_near(mean, pow(size, p - 2), 4 * sqrt((2 - p) * pow(size, p - 4) / COUNT));
    }
}

/* ---- Two coefficients, whose posterior a fine grid gives. Haar makes f = (z0 + z1, z0 - z1). ---- */

typedef struct {
    double p, row[2], datum, noise;
} pair;

typedef struct {
    double mean[2], std[2];
    double below[2]; /* the mass of f_0 below each end of a band */
} exact;

static exact integrate_pair(const pair *c, const double ends[2]) {
    enum { STEPS = 600 };
    const double reach = 12 * pow(c->p, -1.0);
    double prior[STEPS], place[STEPS], mass = 0;
    for (size_t a = 0; a < STEPS; a++) {
        place[a] = reach * ((2 * (double)a + 1) / STEPS - 1);
        prior[a] = exp(-pow(fabs(place[a]), c->p) / c->p);
    }
    exact sums = {0};
    for (size_t a = 0; a < STEPS; a++)
        for (size_t b = 0; b < STEPS; b++) {
            const double f[] = {place[a] + place[b], place[a] - place[b]};
            const double misfit = (c->row[0] * f[0] + c->row[1] * f[1] - c->datum) / c->noise;
            const double weight = prior[a] * prior[b] * exp(-misfit * misfit / 2);
            mass += weight;
            for (size_t i = 0; i < 2; i++) {
                sums.mean[i] += weight * f[i];
                sums.std[i] += weight * f[i] * f[i];
                sums.below[i] += weight * (f[0] < ends[i]);
            }
        }
    for (size_t i = 0; i < 2; i++) {
        sums.mean[i] /= mass;
        sums.std[i] = sqrt(sums.std[i] / mass - sums.mean[i] * sums.mean[i]);
        sums.below[i] /= mass;
    }
    return sums;
}

static void check_against_quadrature(const char *method) {
    const pair cases[] = {{1, {1, 0.2}, 3, 1}, {1.5, {1, 0.2}, 3, 0.7}, {4, {1, 0.2}, 2, 0.5}};
    for (const pair *c = cases; c < cases + SBIP_COUNT(cases); c++) {
        const run r = solve("model: {type: linear, matrix: [[%g, %g]], qoi: [[1, -2]]}\ndata: [%g]\n"
                            "noise: {std: %g}\n" PRIOR(2, "s: 1, p: %g") "method: {type: %s, samples: 48000}",
                            c->row[0], c->row[1], c->datum, c->noise, c->p, method);
        const sbip_summary *f = &r.result->parameters;
        const exact want = integrate_pair(c, (double[]){r.result->band[0], r.result->band[2]});
        for (size_t i = 0; i < 2; i++) {
            assert_true(f->error[i] < 0.04 * want.std[i]);
            assert_near(f->mean[i], want.mean[i], f->error[i]);
            assert_near(f->std[i], want.std[i], f->std_error[i]);
            assert_near(want.below[i], i ? 0.975 : 0.025, 0.01);
        }
        assert_near(r.result->qoi.mean[0], want.mean[0] - 2 * want.mean[1], r.result->qoi.error[0]);
        assert_true(isnan(r.result->log_evidence));
        finish(r);
    }
}

static void rto_matches_quadrature(void **state) {
    (void)state;
    check_against_quadrature("rto");
}

static void gibbs_matches_quadrature(void **state) {
    (void)state;
    check_against_quadrature("gibbs");
}

/* ---- Many coefficients ---- */

/* f = (z0 + z1, z0 - z1) has the covariance 2 I, and the model ignores f_1. */
static void the_closed_form_is_the_textbook_s(void **state) {
    (void)state;
    const run r = solve("model: {type: linear, matrix: [[1, 0], [1, 0]], qoi: [[1, 1]]}\ndata: [1, 3]\n"
                        "noise: {std: 1}\n" PRIOR(2, "s: 1, p: 2") "method: {tolerance: 1e-12}");
    assert_near(r.result->parameters.mean[0], 1.6, 1e-12);
    assert_near(r.result->map[0], 1.6, 1e-12);
    assert_near(r.result->covariance[0], 0.4, 1e-12);
    assert_near(r.result->covariance[1], 0, 1e-12);
    assert_near(r.result->band[3], 1.959963984540054 * M_SQRT2, 1e-12);
    assert_near(r.result->qoi.std[0], sqrt(2.4), 1e-12);
    assert_near(r.result->log_evidence, -(10 - 6.4 + log(5)) / 2, 1e-12);
    finish(r);
}

/* Less noise ties more coefficients than there are data. Just past p = 2, Gibbs goes by slices. */
static void samplers_match_the_closed_form(void **state) {
    (void)state;
    const char *const methods[] = {"gibbs", "gibbs", "rto"};
    for (int little = 0; little < 2; little++) {
        const double noise = little ? 1e-6 : 0.1;
        const run want = solve(BLURRED PRIOR(64, "s: 1.5, p: 2, wavelet: db3") "noise: {std: %g}", noise);
        for (size_t m = 0; m < SBIP_COUNT(methods); m++) {
            const run r =
                solve(BLURRED PRIOR(64, "s: 1.5, p: %s, wavelet: db3") "noise: {std: %g}\n"
                                                                       "method: {type: %s, samples: 2400}",
                      m == 1 ? "2.000000001" : "2", noise, methods[m]);
            assert_contains(r.result->route, m == 0 ? "mixture" : m == 1 ? "slice" : "RTO");
            assert_true(r.result->diagnostics.min_ess > 600);
            const sbip_summary *f = &r.result->parameters;
            for (size_t i = 0; i < 64; i++) {
                assert_near(f->mean[i], want.result->parameters.mean[i], 1.25 * f->error[i]);
                assert_near(f->std[i], want.result->parameters.std[i], 1.25 * f->std_error[i]);
                assert_near(r.result->map[i], want.result->map[i], 1e-6);
            }
            finish(r);
        }
        finish(want);
    }
}

/* The derivative of the potential along a signal, which a central difference gives exactly. */
static double slope_along(const run *r, const double *signal) {
    double potential[2], y[64];
    for (size_t side = 0; side < 2; side++) {
        sbip_solution *solution;
        for (size_t i = 0; i < 64; i++) y[i] = r->result->map[i] + (side ? 1e-3 : -1e-3) * signal[i];
        assert_ok(sbip_forward(r->problem, 64, y, &solution, &err));
        potential[side] = solution->potential;
        sbip_solution_free(solution);
    }
    return (potential[1] - potential[0]) / 2e-3;
}

static void the_map_point_is_optimal(void **state) {
    (void)state;
    const double cases[][2] = {{1, 0.02}, {1, 0.001}, {1.3, 0.02}, {5, 0.05}};
    for (size_t c = 0; c < SBIP_COUNT(cases); c++) {
        const double p = cases[c][0];
        char yaml[1024];
        snprintf(yaml, sizeof yaml,
                 BLURRED PRIOR(64, "s: 1.5, p: %g, wavelet: db2") "noise: {std: %g}\n"
                                                                  "method: {type: gibbs, samples: 32}",
                 p, cases[c][1]);
        const run r = try_run(yaml, NULL, NULL);
        size_t zeros = 0;
        for (size_t h = 0; h < 64; h++) {
            double wavelet[64], scratch[64], product = 0, square = 0;
            sbip_besov_basis(r.problem->prior.besov, h, wavelet, scratch);
            for (size_t i = 0; i < 64; i++) {
                product += wavelet[i] * r.result->map[i];
                square += wavelet[i] * wavelet[i];
            }
            const double z = product / square, pull = -slope_along(&r, wavelet);
            zeros += p == 1 && fabs(z) < 1e-12;
            /* The condition, in the form that does not magnify rounding errors. */
            if (p > 2)
                assert_near(pull, copysign(pow(fabs(z), p - 1), z), 1e-6);
            else if (p > 1)
                assert_near(z, copysign(pow(fabs(pull), 1 / (p - 1)), pull), 1e-6);
            else
                assert_near(pull, fabs(z) < 1e-12 ? 0 : copysign(1, z), (fabs(z) < 1e-12) + 1e-6);
        }
        assert_true(p > 1 || zeros >= 64 - 24);
        finish(r);
    }
}

/* Pairs of Haar coefficients nearly tie here, which leaves a valley with a slope of 1e-8. */
static void the_map_point_is_found_along_a_level_valley(void **state) {
    (void)state;
    static char yaml[20000];
    char *end =
        stpcpy(yaml, "model: {type: linear, blur: {std: 0.01, points: 1024}}\nnoise: {relative: 0.02}\n"
                     "parameters: {count: 2048, besov: {s: 1, p: 1, wavelet: haar, scale: 1}}\n"
                     "method: {type: gibbs, samples: 32}\ndata: {truth: [");
    for (int j = 0; j < 2048; j++)
        end += snprintf(end, 16, "%.3f%s", 0.7 * sin(1 + 2.3 * j), j < 2047 ? "," : "]}");
    const run r = try_run(yaml, NULL, NULL);
    assert_true(r.result->diagnostics.samples >= 32);
    finish(r);
}

static void threads_do_not_change_the_digits(void **state) {
    (void)state;
#define NOISY BLURRED PRIOR(64, "s: 2, p: 1.4") "noise: {std: 0.05}\n"
    const char *const problems[] = {NOISY "method: {tolerance: 5e-3}",
                                    NOISY "method: {type: rto, samples: 2000}"};
    for (size_t k = 0; k < SBIP_COUNT(problems); k++) {
        const run one = try_run(problems[k], NULL, &(sbip_control){.threads = 1}),
                  three = try_run(problems[k], NULL, &(sbip_control){.threads = 3});
        assert_int_equal(one.result->outcome, k ? SBIP_FIXED : SBIP_CONVERGED);
        assert_memory_equal(one.result->parameters.mean, three.result->parameters.mean, 64 * sizeof(double));
        assert_memory_equal(one.result->parameters.error, three.result->parameters.error,
                            64 * sizeof(double));
        assert_memory_equal(one.result->band, three.result->band, 128 * sizeof(double));
        finish(one);
        finish(three);
    }
}

static sbip_status shifted(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)user, (void)err;
    for (size_t i = 0; i < count; i++) {
        f[2 * i] = y[i] + 10;
        f[2 * i + 1] = 2 * y[i] - 7;
    }
    return SBIP_OK;
}

static void a_caller_s_model_may_have_a_constant(void **state) {
    (void)state;
    const sbip_model model = {SBIP_MODEL_VERSION, 1, 1, 1, .is_linear = true, .solve = shifted};
    const run r = try_run(PRIOR(1, "s: 1, p: 2") "data: [13]\nnoise: {std: 1}", &model, NULL);
    assert_int_equal(r.status, SBIP_OK);
    assert_near(r.result->parameters.mean[0], 1.5, 1e-12);
    assert_near(r.result->qoi.mean[0], -4, 1e-12);
    assert_near(r.result->qoi.std[0], M_SQRT2, 1e-12);
    finish(r);
}

static void without_data_the_draws_are_the_prior_s(void **state) {
    (void)state;
    for (int m = 0; m < 2; m++) {
        const run r = solve("model: {type: linear, matrix: [[1, 0]], qoi: [[0.5, 0.5]]}\n" PRIOR(
                                2, "s: 1, p: 1") "method: {type: %s, samples: 20000}",
                            m ? "rto" : "gibbs");
        assert_near(r.result->qoi.std[0], M_SQRT2, r.result->qoi.std_error[0]);
        assert_near(r.result->parameters.std[1], 2, r.result->parameters.std_error[1]);
        finish(r);
    }
}

/* A blur of deviation s damps the first harmonic by exp(-2 pi^2 s^2), also across the ends. */
static void the_blur_is_gaussian_and_periodic(void **state) {
    (void)state;
    sbip_problem *problem;
    sbip_solution *solution;
    double y[32];
    for (size_t j = 0; j < 32; j++) y[j] = 1 + sin(2 * M_PI * ((double)j + 0.5) / 32);
    assert_ok(try_read("model: {type: linear, blur: {std: 0.2, points: 5}}\n" PRIOR(32, "s: 2, p: 1"), NULL,
                       &problem, &err));
    assert_ok(sbip_forward(problem, 32, y, &solution, &err));
    for (size_t i = 0; i < 5; i++)
        assert_near(solution->g[i], 1 + exp(-0.08 * M_PI * M_PI) * sin(2 * M_PI * ((double)i + 0.5) / 5),
                    1e-14);
    sbip_solution_free(solution);
    sbip_checks *checks;
    assert_ok(sbip_check(problem, &checks, &err));
    assert_int_equal(checks->posedness.verdict, SBIP_WELL_POSED);
    assert_true(isnan(checks->truncation.operator_bound[0]));
    sbip_checks_free(checks);
    sbip_problem_free(problem);
}

/* ---- What is refused, and what falls short ---- */

#define SMALL "model: {type: linear, matrix: [[1, 0]]}\ndata: [1]\nnoise: {std: 0.1}\n"

static void bad_problems_name_their_cause(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {SMALL PRIOR(24, "s: 1, p: 1"), "a power of two, such as 16 or 32"},
        {SMALL PRIOR(16384, "s: 1, p: 1"), "8192"},
        {SMALL PRIOR(2, "s: 1, p: 0.5"), "at least 1"},
        {SMALL PRIOR(2, "s: 0, p: 1"), "must be positive"},
        {SMALL PRIOR(2, "s: 1, p: 1, scale: -1"), "must be positive"},
        {SMALL PRIOR(2, "s: 1, p: 1, wavelet: db11"), "db11"},
        {"model: {type: formula, observe: [y1^2]}\n" PRIOR(2, "s: 1, p: 1"), "needs a linear model"},
        {"model: {type: linear, blur: {std: 3}}\nparameters: 2", "share of the signal's length"},
        {"model: {type: linear, blur: {std: 0.1}, matrix: [[1]]}\nparameters: 1", "not both"},
    };
    sbip_problem *problem;
    for (size_t c = 0; c < SBIP_COUNT(cases); c++)
        assert_fails(try_read(cases[c][0], NULL, &problem, &err), SBIP_BAD_INPUT, cases[c][1]);

    sbip_settings *settings;
    sbip_document *document;
    assert_ok(sbip_settings_parse(SMALL PRIOR(2, "s: 1, p: 1"), &settings, &err));
    assert_fails(sbip_study("truncation", settings, NULL, NULL, &document, &err), SBIP_BAD_INPUT, "Besov");
    sbip_settings_free(settings);
}

static void runs_that_cannot_succeed_say_so(void **state) {
    (void)state;
    const struct {
        const char *yaml, *cause;
        sbip_status status;
    } cases[] = {
        {SMALL PRIOR(2, "s: 1, p: 1") "method: {type: mcmc}", "does not apply", SBIP_BAD_INPUT},
        {SMALL PRIOR(2, "s: 1, p: 1") "method: {level: 2}", "no grid", SBIP_BAD_INPUT},
        {SMALL PRIOR(2, "s: 1, p: 1") "method: {samples: 100}", "gibbs or rto", SBIP_BAD_INPUT},
        {SMALL PRIOR(2, "s: 1, p: 1, scale: 1e20"), "double precision", SBIP_BAD_INPUT},
        {SMALL "parameters: 2\nmethod: {type: rto}", "Besov prior", SBIP_BAD_INPUT},
        {SMALL "parameters: 2\nmethod: {type: gibbs}", "Besov prior", SBIP_BAD_INPUT},
        {SMALL PRIOR(2, "s: 1, p: 1") "method: {tolerance: 1e-7}", "would take about", SBIP_NOT_CONVERGED},
        {BLURRED PRIOR(64, "s: 1, p: 30") "noise: {std: 0.01}\nmethod: {type: rto, samples: 800}",
         "not mixed", SBIP_NOT_CONVERGED},
    };
    for (size_t c = 0; c < SBIP_COUNT(cases); c++) {
        const run r = try_run(cases[c].yaml, NULL, NULL);
        assert_int_equal(r.status, cases[c].status);
        assert_contains(r.error.message, cases[c].cause);
        assert_true(!r.result || r.result->diagnostics.samples < 100000);
        finish(r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prior_is_that_of_its_definition),
        cmocka_unit_test(the_transform_holds_far_in_the_tail),
        cmocka_unit_test(precisions_have_their_exact_mean),
        cmocka_unit_test(rto_matches_quadrature),
        cmocka_unit_test(gibbs_matches_quadrature),
        cmocka_unit_test(the_closed_form_is_the_textbook_s),
        cmocka_unit_test(samplers_match_the_closed_form),
        cmocka_unit_test(the_map_point_is_optimal),
        cmocka_unit_test(the_map_point_is_found_along_a_level_valley),
        cmocka_unit_test(threads_do_not_change_the_digits),
        cmocka_unit_test(a_caller_s_model_may_have_a_constant),
        cmocka_unit_test(without_data_the_draws_are_the_prior_s),
        cmocka_unit_test(the_blur_is_gaussian_and_periodic),
        cmocka_unit_test(bad_problems_name_their_cause),
        cmocka_unit_test(runs_that_cannot_succeed_say_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
