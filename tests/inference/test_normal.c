/* Normal priors, against closed forms and a plain trapezoidal rule. */
#include <smolyak-bip/quadrature.h>

#include "core/random.h"
#include "tests/inference/solve.h"

typedef struct {
    const char *observe, *data;
    double (*potential)(double a, double b);
} likelihood;

static double squares(double r1, double r2, double std) { return (r1 * r1 + r2 * r2) / (2 * std * std); }
static double smooth(double a, double b) {
    return squares(a + 0.05 * a * a * a + 0.2 * b - 0.2, exp(b / 2) - 1.1, 0.3);
}
static double two_modes(double a, double b) { return squares(a * a - 4, b - a / 4, 0.3); }
static double kink(double a, double b) { return squares(fabs(a) + b - 1, b, 0.3); }
static double far_out(double a, double b) { return squares(a + 0.01 * b * b - 9, 0, 0.3); }

static const likelihood likelihoods[] = {
    {"y1+0.05*y1^3+0.2*y2, exp(y2/2)", "0.2, 1.1", smooth},
    {"y1^2, y2-y1/4", "4, 0", two_modes},
    {"abs(y1)+y2, y2", "1, 0", kink},
    {"y1+0.01*y2^2", "9", far_out},
};

typedef struct {
    const char *yaml;
    double mean[2], std[2], correlation; /* a std of 0: uniform on [-1, 1] */
} prior;

static const prior priors[] = {
    {"{count: 2, normal: {mean: [0.2, -0.1], std: [1, 0.5]}}", {0.2, -0.1}, {1, 0.5}, 0},
    {"{count: 2, normal: {covariance: [[1, 0.4], [0.4, 0.25]]}}", {0, 0}, {1, 0.5}, 0.8},
    {"[{normal: {mean: 0.2}}, {}]", {0.2, 0}, {1, 0}, 0},
};

/* log Z, and the means and deviations of y1, y2 and exp(y2). */
typedef struct {
    double log_evidence, mean[3], std[3], covariance;
} truth;

static truth integrate_plainly(const likelihood *l, const prior *p) {
    enum { ACROSS = 4000, ALONG = 800 };
    double sums[8] = {0};
    const double reach = p->std[1] > 0 ? 8 : 1, rho = p->correlation;
    for (size_t i = 0; i < ACROSS; i++)
        for (size_t k = 0; k < ALONG; k++) {
            const double a = 24 * ((double)i + 0.5) / ACROSS - 12,
                         b = reach * (2 * ((double)k + 0.5) / ALONG - 1);
            const double z = (a - p->mean[0]) / p->std[0],
                         t = ((b - p->mean[1]) / p->std[1] - rho * z) / sqrt(1 - rho * rho);
            const double second =
                p->std[1] > 0 ? exp(-t * t / 2) / (p->std[1] * sqrt(2 * M_PI * (1 - rho * rho))) : 0.5;
            const double w = exp(-l->potential(a, b) - z * z / 2) * second / (p->std[0] * sqrt(2 * M_PI));
            if (!(w > 1e-60)) continue;
            const double terms[] = {1, a, b, exp(b), a * a, b * b, exp(2 * b), a * b};
            for (size_t s = 0; s < 8; s++) sums[s] += w * terms[s];
        }
    truth t = {.log_evidence = log(sums[0] * 48 * reach / ACROSS / ALONG)};
    for (size_t c = 0; c < 3; c++) {
        t.mean[c] = sums[1 + c] / sums[0];
        t.std[c] = sqrt(sums[4 + c] / sums[0] - t.mean[c] * t.mean[c]);
    }
    t.covariance = sums[7] / sums[0] - t.mean[0] * t.mean[1];
    return t;
}

static void assert_meets(const likelihood *l, const prior *p, const truth *t, const char *method,
                         double tolerance) {
    const run r = solve("model: {type: formula, observe: [%s], qoi: [exp(y2)]}\nparameters: %s\ndata: [%s]\n"
                        "noise: {std: 0.3}\nmethod: {%s, tolerance: %g}",
                        l->observe, p->yaml, l->data, method, tolerance);
    if (!isnan(r.result->log_evidence)) assert_near(r.result->log_evidence, t->log_evidence, tolerance);
    for (size_t c = 0; c < 3; c++) {
        const sbip_summary *got = c < 2 ? &r.result->parameters : &r.result->qoi;
        const double unit = c == 2 ? hypot(t->mean[2], t->std[2]) : p->std[c] > 0 ? p->std[c] : 1;
        assert_near(got->mean[c % 2], t->mean[c], tolerance * unit);
        assert_near(got->std[c % 2], t->std[c], 3 * tolerance * unit);
    }
    assert_near(r.result->covariance[1], t->covariance, 3 * tolerance);
    finish(r);
}

static void every_method_meets_its_tolerance_under_every_prior(void **state) {
    (void)state;
    for (const prior *p = priors; p < priors + 3; p++)
        for (const likelihood *l = likelihoods; l < likelihoods + 4; l++) {
            const truth t = integrate_plainly(l, p);
            assert_meets(l, p, &t, "type: auto", 1e-4);
            if (l->potential != kink) assert_meets(l, p, &t, "max_solves: 3000", 1e-3);
            if (l->potential != smooth) continue;
            assert_meets(l, p, &t, "type: smolyak", 1e-3);
            assert_meets(l, p, &t, "type: mc", 1e-2);
            assert_meets(l, p, &t, "type: qmc", 2e-3);
            assert_meets(l, p, &t, "type: mcmc", 1e-2);
        }
}

/* One standard normal parameter, observed as g(rate * y). */
typedef struct {
    double (*g)(double), (*qoi)(double), rate, data, noise;
} curve;

static void assert_follows(const curve *c, run r) {
    enum { STEPS = 56000 };
    double sums[5] = {0};
    for (size_t i = 0; i < STEPS; i++) {
        const double y = 28 * ((double)i + 0.5) / STEPS - 14, q = c->qoi(y);
        const double w = exp(-squares(c->g(c->rate * y) - c->data, c->noise * y, c->noise));
        const double terms[] = {1, y, y * y, q, q * q};
        for (size_t s = 0; s < 5; s++) sums[s] += w * terms[s];
    }
    const double mean = sums[1] / sums[0], qoi = sums[3] / sums[0], unit = sqrt(sums[4] / sums[0]);
    assert_near(r.result->log_evidence, log(sums[0] * 28 / STEPS / sqrt(2 * M_PI)), 1e-3);
    assert_near(r.result->parameters.mean[0], mean, 1e-3);
    assert_near(r.result->parameters.std[0], sqrt(sums[2] / sums[0] - mean * mean), 3e-3);
    assert_near(r.result->qoi.mean[0], qoi, 1e-3 * unit);
    assert_near(r.result->qoi.std[0], sqrt(unit * unit - qoi * qoi), 3e-3 * unit);
    finish(r);
}

static double square(double y) { return y * y; }
static double decay(double y) { return exp(-2 * y); }
static double ramp(double y) { return fmax(y - 4, 0); }
static double bump(double y) { return exp(-4 * square(y - 5)); }

static void mass_in_the_tails_is_found(void **state) {
    (void)state;
    static const struct {
        const char *observe, *qoi;
        int budget;
        curve curve;
    } cases[] = {
        {"exp(y1)", "y1^2", 10000000, {exp, square, 1, 3000, 300}},
        {"sin(3*y1)", "y1^2", 10000000, {sin, square, 3, 0.5, 0.05}},
        {"exp(-2*y1)", "y1^2", 10000000, {exp, square, -2, 0.8, 0.8}},
        {"exp(2*y1)", "exp(-2*y1)", 3000, {exp, decay, 2, 0.1, 0.05}},
        {"max(y1-4,0)", "y1^2", 30000, {ramp, square, 1, 1, 0.2}},
        {"exp(-4*(y1-5)^2)", "y1^2", 30000, {bump, square, 1, 1, 0.15}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_follows(
            &cases[i].curve,
            solve("model: {type: formula, observe: ['%s'], qoi: ['%s']}\nparameters: {count: 1, normal: {}}\n"
                  "data: [%g]\nnoise: {std: %g}\nmethod: {max_solves: %d}",
                  cases[i].observe, cases[i].qoi, cases[i].curve.data, cases[i].curve.noise,
                  cases[i].budget));
}

static double rod_rate;
static double rod_middle(double y) { return exp(-rod_rate * y) / 8; }

/* The rod's middle is at exp(-s y) / 8 exactly. Far out, a polynomial lacks that plateau, or turns back. */
static void a_lognormal_rod_is_right_through_its_interpolant(void **state) {
    (void)state;
    sbip_random random = {.seed = 7};
    for (size_t i = 0; i < 24; i++) {
        rod_rate = 0.4 + 1.6 * sbip_random_uniform(&random);
        const double data = rod_middle(7 * sbip_random_uniform(&random) - 3.5),
                     noise = data * pow(0.03, sbip_random_uniform(&random));
        assert_follows(
            &(curve){rod_middle, rod_middle, 1, data, noise},
            solve("model: {type: diffusion, domain: interval, cells: 16, source: 1, coefficient: {mean: 0, "
                  "modes: [%.17g], form: exp}, observe: {points: [0.5]}, qoi: {points: [0.5]}}\n"
                  "parameters: {count: 1, normal: {}}\ndata: [%.17g]\nnoise: {std: %.17g}\n"
                  "method: {max_solves: 3000}",
                  rod_rate, data, noise));
    }
}

/* One map leaves this posterior's curved tail too thin. The evidence is from plain importance sampling on the
 * closed form of the rod's finite elements, with a standard error of 7.5e-4. */
static void a_thin_tail_gets_a_map_of_its_own(void **state) {
    (void)state;
    const run r =
        solve("model: {type: diffusion, domain: interval, cells: 32, source: 1, qoi: {points: [0.5]},"
              " coefficient: {mean: 0, modes: sin(j*pi*x1)/j, form: exp}, observe: {points: [0.2, 0.4, 0.6, "
              "0.8]}}\n"
              "parameters: {count: 8, normal: {}}\ndata: [0.06, 0.09, 0.1, 0.07]\nnoise: {std: 0.003}");
    assert_near(r.result->log_evidence, -7.33447, 1e-3 + 3 * 7.5e-4);
    finish(r);
}

/* The posterior is N(0, 1/2), or without data N(0, 1). */
static void a_tail_event_is_never_called_impossible(void **state) {
    (void)state;
    static const char *const tails[] = {
        ", observe: [y1]}\ndata: [0]\nnoise: {std: 1}\nmethod: {max_solves: 3000}",
        "}\nmethod: {type: smolyak, max_solves: 20000}", "}\nmethod: {type: qmc, max_solves: 20000}"};
    for (size_t i = 0; i < 3; i++) {
        char yaml[300];
        snprintf(yaml, sizeof yaml,
                 "parameters: {count: 1, normal: {}}\nmodel: {type: formula, qoi: [y1>3.9]%s", tails[i]);
        const run r = try_run(yaml, NULL, NULL);
        const double chance = erfc(i ? 3.9 / M_SQRT2 : 3.9) / 2;
        if (r.status == SBIP_OK)
            assert_near(r.result->qoi.mean[0], chance, 1e-3 * sqrt(chance));
        else
            assert_int_equal(r.status, SBIP_NOT_CONVERGED);
        finish(r);
    }
}

/* With prior N(1, 4) and three rows of mean 2 and noise 0.5, the posterior has the precision 1/4 + 12. */
static void a_linear_model_gets_its_closed_form_however_far_the_data_lie(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        const double mean = i ? 800 : 2;
        const run r = solve("model: {type: linear, matrix: [[1, 0]], qoi: [[2, 1]]}\nparameters: {count: 2, "
                            "normal: {mean: 1, std: 2}}\n"
                            "data: [[%g], [%g], [%g]]\nnoise: {std: 0.5}\nmethod: {tolerance: 1e-7}",
                            mean - 1, mean, mean + 1);
        const double centre = (0.25 + 12 * mean) / 12.25;
        assert_near(r.result->parameters.mean[0], centre, 1e-11);
        assert_near(r.result->map[0], centre, 1e-11);
        assert_near(r.result->qoi.mean[0], 2 * centre + 1, 1e-10);
        assert_near(r.result->qoi.std[0], sqrt(4 / 12.25 + 4), 1e-12);
        assert_near(r.result->log_evidence, -4 - log(49) / 2 - pow(mean - 1, 2) / (2 * (4 + 1.0 / 12)), 1e-8);
        assert_true(r.result->solves < 12);
        finish(r);
    }
}

#define CURVED                                                                                               \
    "model: {type: formula, observe: [y1+0.3*y1^2+0.2*y2, exp(y2/2)+0.1*y3, y3+y1*y2, y4-y1]}\nparameters: " \
    "{count: 4, normal: {std: 0.3}}\ndata: [0.2, 1.1, 0.1, 0]\n"

static void the_cost_does_not_grow_as_the_noise_falls(void **state) {
    (void)state;
    for (size_t budget = 2000; budget < 100000000; budget *= 5000) {
        size_t first = 0;
        for (int digits = 2; digits <= 6; digits += 2) {
            const run r = solve(CURVED "noise: {std: 1e-%d}\nmethod: {tolerance: 1e-5, max_solves: %zu}",
                                digits, budget);
            if (!first) first = r.result->solves;
            assert_true(r.result->solves <= 2 * first);
            finish(r);
        }
    }
}

/* Phi = (exp(y) - 3)^2 / 2 has the curvature exp(y) (2 exp(y) - 3), of which Gauss and Newton see exp(2 y).
 */
static void laplace_has_the_whole_curvature_at_the_mode(void **state) {
    (void)state;
    const run r = solve("model: {type: formula, observe: [exp(y1)], qoi: [y1^2]}\nparameters: {count: 1, "
                        "normal: {}}\ndata: [3]\n"
                        "noise: {std: 1}\nmethod: {type: laplace}");
    const double y = r.result->map[0], curvature = 1 + exp(y) * (2 * exp(y) - 3);
    assert_true(r.result->is_approximation && r.result->outcome == SBIP_FIXED);
    assert_near(y + exp(y) * (exp(y) - 3), 0, 1e-6);
    assert_near(r.result->covariance[0] * curvature, 1, 1e-5);
    assert_near(r.result->log_evidence, -(pow(exp(y) - 3, 2) + y * y + log(curvature)) / 2, 1e-5);
    assert_near(r.result->qoi.std[0], 2 * y / sqrt(curvature), 1e-5);
    finish(r);
}

/* Without the acceptance step the chains would give the Laplace approximation, whose mean is the mode. */
static void crank_nicolson_corrects_the_laplace_approximation_in_many_dimensions(void **state) {
    (void)state;
    double sums[2] = {0};
    for (int i = -900; i < 900; i++) {
        const double y = i / 100.0;
        for (size_t k = 0; k < 2; k++) sums[k] += pow(y, (double)k) * exp(-(pow(exp(y) - 1, 2) + y * y) / 2);
    }
    char sum[600] = "y1";
    for (int j = 2; j <= 100; j++) snprintf(sum + strlen(sum), 8, "+y%d", j);
    const run r = solve("model: {type: formula, observe: [exp((%s)/10)], qoi: [(%s)/10]}\nparameters: "
                        "{count: 100, normal: {}}\n"
                        "data: [1]\nnoise: {std: 1}\nmethod: {type: mcmc, samples: 60000}",
                        sum, sum);
    assert_near(r.result->qoi.mean[0], sums[1] / sums[0], r.result->qoi.error[0]);
    assert_true(fabs(sums[1] / sums[0]) > 4 * r.result->qoi.error[0] &&
                r.result->diagnostics.acceptance_rate > 0.5);
    finish(r);
}

static void prior_moments_of_a_lognormal_are_right_by_each_rule(void **state) {
    (void)state;
    static const char *const methods[] = {"tolerance: 1e-7",
                                          "type: smolyak, rule: weighted-leja, tolerance: 1e-7", "level: 22",
                                          "level: 17, rule: weighted-leja"};
    for (size_t i = 0; i < 4; i++) {
        const run r = solve("model: {type: formula, qoi: [exp(y1)*y2]}\nparameters: [{normal: {mean: 1, std: "
                            "1}}, {range: [0, 2]}]\nmethod: {%s%s}",
                            methods[i],
                            i == 2   ? ", rule: gauss-legendre"
                            : i == 3 ? ", weights: [1, 5]"
                                     : "");
        assert_near(r.result->qoi.mean[0] / exp(1.5), 1, 3e-7);
        assert_near(r.result->qoi.std[0] / sqrt(exp(4) * 4 / 3 - exp(3)), 1, 1e-6);
        assert_near(r.result->parameters.std[0], 1, 1e-12);
        finish(r);
    }
}

static sbip_status exponential(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)user, (void)err;
    for (size_t i = 0; i < count; i++) f[i] = exp(y[2 * i] / 2 + y[2 * i + 1]);
    return SBIP_OK;
}

static void the_engine_takes_normal_dimensions_in_their_own_units(void **state) {
    (void)state;
    sbip_grid *grid;
    double y[6], value;
    assert_ok(sbip_grid_new("gauss-hermite", 1, 2, NULL, &grid, &err));
    assert_int_equal(sbip_grid_size(grid), 3);
    sbip_grid_nodes(grid, 0, 3, y);
    assert_near(y[2], sqrt(3), 1e-14);
    assert_near(sbip_grid_weights(grid)[2], 1.0 / 6, 1e-15);
    sbip_grid_free(grid);
    const sbip_options options = {.tolerance = 1e-9, .rules = (const char *[]){"weighted-leja", NULL}};
    assert_ok(sbip_integrate(2, 1, exponential, NULL, &options, &value, NULL, NULL, &err));
    assert_near(value, exp(0.125) * sinh(1), 2e-9);
    sbip_interpolant *interpolant;
    assert_ok(sbip_interpolant_new(2, 1, exponential, NULL, &options, &interpolant, &err));
    assert_ok(sbip_interpolant_evaluate(interpolant, 1, (double[]){2.5, -0.25}, &value, &err));
    assert_near(value, M_E, 1e-7);
    sbip_interpolant_free(interpolant);
}

static void assert_stops(const char *yaml, sbip_status status, const char *cause) {
    sbip_settings *settings;
    sbip_problem *problem = NULL;
    sbip_result *result = NULL;
    sbip_error error;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    sbip_status got = sbip_problem_new(settings, NULL, &problem, &error);
    if (got == SBIP_OK) got = sbip_run(problem, NULL, &result, &error);
    assert_int_equal(got, status);
    assert_contains(error.message, cause);
    finish((run){.problem = problem, .result = result});
    sbip_settings_free(settings);
}

static void what_cannot_be_done_is_refused_with_its_cause(void **state) {
    (void)state;
#define PLAIN "model: {type: formula, observe: [y1+y2]}\nnoise: {std: 0.1}\n"
    assert_stops(PLAIN "data: [0]\nparameters: {count: 2, normal: {covariance: [[1, 2], [2, 1]]}}",
                 SBIP_BAD_INPUT, "positive definite");
    assert_stops(PLAIN "data: [0]\nparameters: {count: 2, normal: {std: [1, 0]}}", SBIP_BAD_INPUT,
                 "must be positive");
    assert_stops(PLAIN "data: [0]\nparameters: {count: 2, normal: {mean: [1, 2, 3]}}", SBIP_BAD_INPUT,
                 "one per parameter");
    assert_stops(PLAIN "data: [0]\nparameters: [{normal: {}, range: [0, 1]}, {}]", SBIP_BAD_INPUT,
                 "not both");
    assert_stops(PLAIN "data: [0]\nparameters: 2\nmethod: {level: 2, rule: gauss-hermite}", SBIP_BAD_INPUT,
                 "is for normal parameters");
    assert_stops(PLAIN "data: [500]\nparameters: {count: 2, normal: {}}", SBIP_NOT_CONVERGED,
                 "widen the prior");
    assert_stops(PLAIN "data: [0]\nparameters: 2\nmethod: {type: laplace}", SBIP_NOT_CONVERGED,
                 "not close to a normal");
    assert_stops("model: {type: diffusion, domain: interval, cells: 8, source: 1, coefficient: {mean: 1, "
                 "modes: [1e-3]}}\n"
                 "parameters: {count: 1, normal: {}}",
                 SBIP_BAD_INPUT, "use form: exp");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_meets_its_tolerance_under_every_prior),
        cmocka_unit_test(a_linear_model_gets_its_closed_form_however_far_the_data_lie),
        cmocka_unit_test(the_cost_does_not_grow_as_the_noise_falls),
        cmocka_unit_test(laplace_has_the_whole_curvature_at_the_mode),
        cmocka_unit_test(crank_nicolson_corrects_the_laplace_approximation_in_many_dimensions),
        cmocka_unit_test(prior_moments_of_a_lognormal_are_right_by_each_rule),
        cmocka_unit_test(mass_in_the_tails_is_found),
        cmocka_unit_test(a_lognormal_rod_is_right_through_its_interpolant),
        cmocka_unit_test(a_thin_tail_gets_a_map_of_its_own),
        cmocka_unit_test(a_tail_event_is_never_called_impossible),
        cmocka_unit_test(the_engine_takes_normal_dimensions_in_their_own_units),
        cmocka_unit_test(what_cannot_be_done_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
