/* Whole runs against closed forms, by each route. */
#include <stdatomic.h>
#include <unistd.h>

#include "tests/inference/solve.h"

/* G = (a + b, a - b, b) is linear, and the ranges reach over 20 deviations past the mean, so the posterior is
 * Gaussian. With Gamma^-1 = 1e4 [2 -1 0; -1 2 0; 0 0 3] / 3 and two rows, its precision is 2e4 diag(2/3, 3).
 */
static void correlated_noise_and_repeats_give_the_gaussian_posterior(void **state) {
    (void)state;
    const run r = solve("model: {type: formula, observe: [a+b, a-b, b], qoi: [a+2*b]}\n"
                        "parameters: [{name: a, range: [0, 4]}, {name: b, range: [-1, 2]}]\n"
                        "data: [[2.51, 1.51, 0.5], [2.49, 1.49, 0.5]]\n"
                        "noise: {covariance: [[2e-4, 1e-4, 0], [1e-4, 2e-4, 0], [0, 0, 1e-4]]}\n"
                        "method: {tolerance: 1e-8}");
    const double variance[] = {3 / 4e4, 1 / 6e4}, scatter = 2.0 / 3;
    const double log_evidence = log(2 * M_PI * sqrt(variance[0] * variance[1]) / 12) - scatter;
    assert_near(r.result->log_evidence, log_evidence, 1e-8);
    assert_near(r.result->log_marginal_likelihood, log_evidence - log(pow(2 * M_PI, 3) * 3e-12), 1e-8);
    for (size_t j = 0; j < 2; j++) {
        assert_near(r.result->parameters.mean[j], j ? 0.5 : 2, 1e-8);
        assert_near(r.result->map[j], j ? 0.5 : 2, 1e-9);
        assert_near(r.result->covariance[3 * j], variance[j], 1e-10);
    }
    assert_near(r.result->covariance[1], 0, 1e-10);
    assert_near(r.result->qoi.std[0], sqrt(variance[0] + 4 * variance[1]), 1e-7);
    assert_near(r.result->misfit, 2 * scatter, 1e-9);
    finish(r);
}

/* The partial sums of y are observed, so y_j is the difference of two independent normals. */
static void assert_chain(const run r, size_t count, double noise, const char *route) {
    const double tolerance = r.result->tolerance;
    assert_contains(r.result->route, route);
    assert_near(r.result->log_evidence, (double)count * log(noise * sqrt(M_PI / 2)), tolerance);
    for (size_t j = 0; j < count; j++) {
        assert_near(r.result->parameters.mean[j], 0.1, tolerance);
        assert_near(r.result->parameters.std[j], noise * (j ? M_SQRT2 : 1), 3 * tolerance);
        if (j) assert_near(r.result->covariance[j * count + j - 1], -noise * noise, 9 * tolerance * noise);
    }
    finish(r);
}

static void every_route_finds_a_correlated_posterior(void **state) {
    (void)state;
    const char *const four = "{type: formula, observe: [y1, y1+y2, y1+y2+y3, y1+y2+y3+y4]}\nparameters: "
                             "4\ndata: [0.1, 0.2, 0.3, 0.4]";
    const char *const two = "{type: formula, observe: [y1, y1+y2]}\nparameters: 2\ndata: [0.1, 0.2]";
    assert_chain(solve("model: %s\nnoise: {std: 0.01}", four), 4, 0.01, "Sobol");
    assert_chain(solve("model: %s\nnoise: {std: 1e-5}\nmethod: {tolerance: 1e-8}", four), 4, 1e-5,
                 "scaled to the posterior");
    assert_chain(solve("model: %s\nnoise: {std: 0.01}\nmethod: {max_solves: 500}", four), 4, 0.01,
                 "interpolant");
    assert_chain(solve("model: %s\nnoise: {std: 0.01}\nmethod: {tolerance: 1e-9}", two), 2, 0.01,
                 "subdivision");
    assert_chain(solve("model: %s\nnoise: {std: 0.09}\nmethod: {type: smolyak, tolerance: 1e-7}", two), 2,
                 0.09, "gauss-patterson");
}

static void a_fixed_level_is_the_plain_quadrature(void **state) {
    (void)state;
    /* Level 1 is Simpson's rule on each axis: weights 1/6 at the ends, and 1 - 2/3 at the centre. */
    const run r = solve("model: {type: formula, observe: [y1], qoi: [exp(y2)]}\nparameters: 2\ndata: "
                        "[1]\nnoise: {std: 1}\nmethod: {level: 1}");
    const double centre = exp(-0.5), evidence = (1 + exp(-2)) / 6 + centre * 2 / 3;
    assert_int_equal(r.result->outcome, SBIP_FIXED);
    assert_int_equal(r.result->solves, 5);
    assert_near(r.result->log_evidence, log(evidence), 1e-15);
    assert_near(r.result->parameters.mean[0], (1 - exp(-2)) / 6 / evidence, 1e-15);
    assert_near(r.result->qoi.mean[0], 1 + centre * (cosh(1) - 1) / 3 / evidence, 1e-15);
    assert_true(isnan(r.result->error));
    finish(r);

    const run negative = try_run("model: {type: formula, observe: [y1^2+y2^2+y3^2+y4^2]}\nparameters: "
                                 "4\ndata: [0]\nnoise: {std: 0.1}\nmethod: {level: 1}",
                                 NULL, NULL);
    assert_int_equal(negative.status, SBIP_NOT_CONVERGED);
    assert_true(isnan(negative.result->log_evidence));
    assert_contains(negative.result->advice, "level");
    finish(negative);
}

/* With a = 1 + y / 2 everywhere, u = x (1 - x) / (2 a) at the vertices. Observing u(1/2) makes 1 / a nearly
 * normal: s = 1 / a has the density N(0.8, 0.008^2) / s^2. */
static void a_field_on_an_interpolant_has_its_closed_form(void **state) {
    (void)state;
    const run r =
        solve("model: {type: diffusion, domain: interval, cells: 200, source: 1, coefficient: {mean: 1, "
              "modes: [0.5]}, observe: {points: [0.5]}}\n"
              "parameters: 1\ndata: [0.1]\nnoise: {std: 0.001}\nmethod: {tolerance: 1e-6, max_solves: 2000}");
    assert_contains(r.result->route, "interpolant");
    double sums[3] = {0};
    for (int i = -400; i <= 400; i++)
        for (int power = 0; power < 3; power++)
            sums[power] += exp(-pow(i / 40.0, 2) / 2) * pow(0.8 + 0.008 * i / 40, power - 2);
    const double mean = sums[1] / sums[0], std = sqrt(sums[2] / sums[0] - mean * mean);
    assert_near(r.result->log_evidence, log(sums[0] * 0.008 / 40), 1e-6);
    for (size_t i = 0; i <= 200; i++) {
        const double shape = (double)(i * (200 - i)) / 8e4;
        assert_near(r.result->qoi.mean[i], shape * mean, 1e-7);
        assert_near(r.result->qoi.std[i], shape * std, 3e-7);
    }
    finish(r);
}

#define ROD                                                                                                  \
    "model: {type: diffusion, domain: interval, cells: 32, source: 100*x1, coefficient: {mean: 1, modes: "   \
    "0.5*sin(j*pi*x1)/j^2},"                                                                                 \
    " observe: {points: [0.25, 0.5, 0.75]}}\nparameters: 6\ndata: [3.94, 6.35, 5.73]\nnoise: {std: 0.02}\n"

static void stand_ins_agree_with_the_model(void **state) {
    (void)state;
    const run direct = solve(ROD "method: {tolerance: 3e-3}");
    const struct {
        int budget;
        const char *route;
    } cheaper[] = {{2000, "interpolant"}, {60, "reduced basis"}};
    for (size_t i = 0; i < 2; i++) {
        const run r = solve(ROD "method: {tolerance: 3e-3, max_solves: %d}", cheaper[i].budget);
        assert_contains(r.result->route, cheaper[i].route);
        assert_in_range(r.result->solves, 1, cheaper[i].budget);
        assert_near(r.result->log_evidence, direct.result->log_evidence,
                    r.result->log_evidence_error + direct.result->log_evidence_error);
        for (size_t j = 0; j < 6; j++)
            assert_near(r.result->parameters.mean[j], direct.result->parameters.mean[j],
                        r.result->parameters.error[j] + direct.result->parameters.error[j]);
        for (size_t k = 0; k < r.result->qoi.count; k++)
            assert_near(r.result->qoi.mean[k], direct.result->qoi.mean[k],
                        r.result->qoi.error[k] + direct.result->qoi.error[k]);
        finish(r);
    }
    finish(direct);
}

static void the_digits_do_not_depend_on_the_threads(void **state) {
    (void)state;
    const char *const problems[] = {
        ROD "method: {tolerance: 1e-2}",
        ROD "method: {tolerance: 1e-2, max_solves: 2000}",
        ROD "method: {tolerance: 1e-2, max_solves: 60}",
        ROD "method: {level: 2, max_solves: 100000}",
        "model: {type: formula, observe: ['abs(y1-y2)'], qoi: [y1>0.2]}\nparameters: 2\ndata: [0.3]\nnoise: "
        "{std: 0.2}",
        "model: {type: formula, observe: [exp(y1), y2^2, y3+y1], qoi: [y2]}\nparameters: 3\ndata: [1.2, 0.3, "
        "0]\nnoise: {std: 1e-3}\nmethod: {tolerance: 1e-7}"};
    for (size_t p = 0; p < sizeof problems / sizeof *problems; p++) {
        const run one = try_run(problems[p], NULL, &(sbip_control){.threads = 1}),
                  three = try_run(problems[p], NULL, &(sbip_control){.threads = 3});
        assert_int_equal(one.status, three.status);
        assert_int_equal(one.result->solves, three.result->solves);
        assert_memory_equal(&one.result->log_evidence, &three.result->log_evidence, sizeof(double));
        assert_memory_equal(one.result->covariance, three.result->covariance,
                            one.result->parameters.count * sizeof(double));
        assert_memory_equal(one.result->qoi.std, three.result->qoi.std,
                            one.result->qoi.count * sizeof(double));
        finish(one);
        finish(three);
    }
}

typedef struct {
    atomic_size_t solves;
    size_t interrupt_after;
    volatile sig_atomic_t stop;
} counter;

/* G = exp(y) in three dimensions, and the QoI is y1. */
static sbip_status exponentials(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    counter *c = user;
    for (size_t i = 0; i < 4 * count; i++) f[i] = i % 4 < 3 ? exp(y[i / 4 * 3 + i % 4]) : y[i / 4 * 3];
    if (atomic_fetch_add(&c->solves, count) + count > c->interrupt_after) c->stop = 1;
    return SBIP_OK;
}

static run run_exponentials(counter *c, double cost, const char *method) {
    const sbip_model model = {.version = SBIP_MODEL_VERSION,
                              .parameters = 3,
                              .observations = 3,
                              .qois = 1,
                              .cost = cost,
                              .state = c,
                              .solve = exponentials};
    char yaml[256];
    snprintf(yaml, sizeof yaml, "parameters: 3\ndata: [1.5, 1, 0.8]\nnoise: {std: 0.02}\nmethod: {%s}",
             method);
    return try_run(yaml, &model, &(sbip_control){.threads = 1, .stop = &c->stop});
}

/* Z is the product of E[1 / G] over G ~ N(d, s^2), which is (1 + (s/d)^2 + 3 (s/d)^4 + ...) / d. */
static double log_evidence_of_exponentials(void) {
    double sum = 0;
    for (const double *d = (const double[]){1.5, 1, 0.8, 0}; *d > 0; d++) {
        const double x = pow(0.02 / *d, 2);
        sum += log(0.02 * sqrt(M_PI / 2) * (1 + x * (1 + 3 * x * (1 + 5 * x))) / *d);
    }
    return sum;
}

/* Some of these budgets end just as the interpolant is ready for its audit. */
static void a_budget_that_ends_before_the_audit_ends_the_run(void **state) {
    (void)state;
    alarm(600);
    for (size_t budget = 110; budget < 180; budget++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml,
                 "{model: {type: formula, observe: exp(y1/2+y2/4+y3/9+y4/16+y5/25+y6/36)}, parameters: 6, "
                 "data: 1.1, noise: {std: 0.002}, method: {tolerance: 0.05, max_solves: %zu}}",
                 budget);
        const run r = try_run(yaml, NULL, NULL);
        assert_in_range(r.result->solves, 1, budget);
        if (r.status != SBIP_OK) assert_contains(r.result->advice, "max_solves");
        finish(r);
    }
    alarm(0);
}

static void no_budget_is_overdrawn_and_none_gives_a_false_verdict(void **state) {
    (void)state;
    size_t converged = 0;
    for (size_t budget = 1; budget < 20000; budget += 1 + budget / 2) {
        counter c = {.interrupt_after = SIZE_MAX};
        char method[64];
        snprintf(method, sizeof method, "max_solves: %zu, type: %s", budget, budget % 3 ? "auto" : "smolyak");
        const run r = run_exponentials(&c, 0, method);
        assert_non_null(r.result);
        assert_int_equal(r.result->solves, c.solves);
        assert_in_range(r.result->solves, 0, budget);
        converged += r.status == SBIP_OK;
        if (r.status == SBIP_OK) {
            assert_near(r.result->log_evidence, log_evidence_of_exponentials(), 1e-3);
            assert_near(r.result->map[0], log(1.5), 1e-7);
        } else {
            assert_contains(r.result->advice, "max_solves");
        }
        finish(r);
    }
    assert_true(converged >= 5);
}

static void an_interrupt_keeps_the_best_result(void **state) {
    (void)state;
    for (size_t after = 0; after < 1000000; after = 1 + 7 * after) {
        counter c = {.interrupt_after = after};
        const run r = run_exponentials(&c, 10, "max_solves: 1e8, tolerance: 1e-14");
        assert_int_equal(r.status, SBIP_NOT_CONVERGED);
        assert_int_equal(r.result->outcome, SBIP_UNCONVERGED);
        if (c.stop) assert_contains(r.result->advice, "interrupted");
        if (after > 100000)
            assert_near(r.result->log_evidence, log_evidence_of_exponentials(),
                        fmax(r.result->log_evidence_error, 1e-10));
        finish(r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correlated_noise_and_repeats_give_the_gaussian_posterior),
        cmocka_unit_test(every_route_finds_a_correlated_posterior),
        cmocka_unit_test(a_fixed_level_is_the_plain_quadrature),
        cmocka_unit_test(a_field_on_an_interpolant_has_its_closed_form),
        cmocka_unit_test(stand_ins_agree_with_the_model),
        cmocka_unit_test(the_digits_do_not_depend_on_the_threads),
        cmocka_unit_test(a_budget_that_ends_before_the_audit_ends_the_run),
        cmocka_unit_test(no_budget_is_overdrawn_and_none_gives_a_false_verdict),
        cmocka_unit_test(an_interrupt_keeps_the_best_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
