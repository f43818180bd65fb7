/* The baselines against closed forms, and their diagnostics against series whose mixing is known. */
#include <gsl/gsl_cdf.h>

#include "core/binned.h"
#include "core/random.h"
#include "inference/chains/mixing.h"
#include "tests/inference/solve.h"

/* y1 is N(0.6, 0.4^2) cut off at the box, and y2 keeps its prior. */
#define CUT_NORMAL                                                                                           \
    "model: {type: formula, observe: [y1 + 0*y2], qoi: [y2^2]}\nparameters: 2\ndata: [0.6]\nnoise: {std: "   \
    "0.4}\n"

static double cut_mass(void) { return gsl_cdf_ugaussian_P(1) - gsl_cdf_ugaussian_P(-4); }
static double cut_mean(void) { return 0.6 + 0.4 * (exp(-8) - exp(-0.5)) / sqrt(2 * M_PI) / cut_mass(); }

static const char *const methods[] = {"mc", "qmc", "mcmc"};

static void each_baseline_meets_a_tolerance(void **state) {
    (void)state;
    for (size_t m = 0; m < 3; m++) {
        const run r = solve(CUT_NORMAL "method: {type: %s, tolerance: 5e-3}", methods[m]);
        assert_int_equal(r.result->outcome, SBIP_CONVERGED);
        assert_near(r.result->parameters.mean[0], cut_mean(), r.result->parameters.error[0]);
        assert_near(r.result->parameters.std[1], sqrt(1.0 / 3), r.result->parameters.std_error[1]);
        assert_near(r.result->parameters.mean[1], 0, 5e-3);
        assert_near(r.result->covariance[1], 0, 5e-3);
        assert_near(r.result->qoi.mean[0], 1.0 / 3, r.result->qoi.error[0]);
        if (m < 2)
            assert_near(r.result->log_evidence, log(0.2 * sqrt(2 * M_PI) * cut_mass()),
                        r.result->log_evidence_error);
        else
            assert_true(isnan(r.result->log_evidence));
        finish(r);
    }
}

static void standard_errors_are_the_scatter_between_seeds(void **state) {
    (void)state;
    enum { SEEDS = 48 };
    for (size_t m = 0; m < 3; m += 2) {
        double square = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            const run r = solve(CUT_NORMAL "method: {type: %s, samples: 8000, seed: %d, max_solves: 12000}",
                                methods[m], seed);
            assert_int_equal(r.result->outcome, SBIP_FIXED);
            assert_int_equal(r.result->diagnostics.samples, 8000);
            square += pow((r.result->parameters.mean[0] - cut_mean()) * r.result->diagnostics.coverage /
                              r.result->parameters.error[0],
                          2);
            finish(r);
        }
        assert_near(sqrt(square / SEEDS), 1, 0.35);
    }
}

/* Well inside the box, (E w)^2 / E w^2 = s sqrt(pi) for a deviation s. */
static void the_effective_size_is_that_of_the_weights(void **state) {
    (void)state;
    const run r = solve("model: {type: formula, observe: [y1]}\nparameters: 1\ndata: [0]\nnoise: {std: "
                        "0.1}\nmethod: {type: qmc, samples: 50001}");
    assert_int_equal(r.result->solves, 50001);
    assert_near(r.result->diagnostics.min_ess / 50001, 0.1 * sqrt(M_PI), 1e-3);
    finish(r);
}

static void chains_follow_a_thin_slanted_posterior(void **state) {
    (void)state;
    const run r = solve("model: {type: linear, matrix: [[1, 1, 0], [1, -1, 0], [0, 1, 1]]}\nparameters: "
                        "3\ndata: [0.5, 0.1, 0]\n"
                        "noise: {std: [1e-6, 0.1, 1e-3]}\nmethod: {type: mcmc, samples: 60000}");
    for (size_t j = 0; j < 3; j++) {
        assert_near(r.result->parameters.mean[j], ((double[]){0.3, 0.2, -0.2})[j], 3e-3);
        assert_near(r.result->parameters.std[j], 0.05, 3e-3);
    }
    assert_true(r.result->diagnostics.min_ess > 3000);
    finish(r);
}

static void assert_refused(const char *yaml, sbip_status status, const char *cause) {
    const run r = try_run(yaml, NULL, NULL);
    assert_int_equal(r.status, status);
    assert_contains(r.error.message, cause);
    finish(r);
}

static void a_given_count_does_not_excuse_a_bad_sample(void **state) {
    (void)state;
#define NEEDLE                                                                                               \
    "model: {type: formula, observe: [y1, y2, y3]}\nparameters: 3\ndata: [0.1, 0.2, 0.3]\nnoise: {std: "     \
    "0.01}\n"
    assert_refused(NEEDLE "method: {type: mc, samples: 20000}", SBIP_NOT_CONVERGED, "collapsed");
    assert_refused(NEEDLE "method: {type: qmc, samples: 20000}", SBIP_NOT_CONVERGED, "collapsed");
    assert_refused("model: {type: formula, observe: [y1^2]}\nparameters: 1\ndata: [0.3]\nnoise: {std: "
                   "0.002}\nmethod: {type: mcmc, samples: 200000}",
                   SBIP_NOT_CONVERGED, "not mixed");
    /* The mode at y1 < 0 lies 12.5 above the other, and holds 98% of the mass. */
    assert_refused(
        "model: {type: formula, observe: [50*(y1^2-0.25), 5*(y1<0), (y1>0)*y2*300, (y1>0)*y3*300, "
        "(y1>0)*y4*300]}\n"
        "parameters: 4\ndata: [0, 0, 0, 0, 0]\nnoise: {std: 1}\nmethod: {type: mcmc, samples: 100000}",
        SBIP_NOT_CONVERGED, "not mixed");
    assert_refused(NEEDLE "method: {type: mc, samples: 2000, max_solves: 1000}", SBIP_BAD_INPUT,
                   "at least 2000 solves");
    assert_refused(NEEDLE "method: {samples: 2000}", SBIP_BAD_INPUT, "method.samples");
    assert_refused(NEEDLE "method: {type: mcmc, level: 2}", SBIP_BAD_INPUT, "method.level");
}

static void the_digits_do_not_depend_on_the_threads(void **state) {
    (void)state;
    for (size_t m = 0; m < 3; m++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml, CUT_NORMAL "method: {type: %s, samples: 600000}", methods[m]);
        const run one = try_run(yaml, NULL, &(sbip_control){.threads = 1}),
                  three = try_run(yaml, NULL, &(sbip_control){.threads = 3});
        assert_memory_equal(one.result->covariance, three.result->covariance, 4 * sizeof(double));
        assert_near(one.result->diagnostics.min_ess, three.result->diagnostics.min_ess, 0);
        finish(one);
        finish(three);
    }
}

enum { CHAINS = 8, LENGTH = 8192, VALUES = CHAINS * LENGTH };

/* Autoregressive chains, seen through a map with a heavy tail. The first is shifted and stretched. */
static sbip_mixing mixing_of(double rho, double shift, double stretch) {
    static double values[VALUES], scores[VALUES];
    static size_t order[2 * VALUES];
    sbip_random random = {.seed = 5};
    double x = 0;
    for (size_t i = 0; i < VALUES; i++) {
        x = rho * x + sqrt(1 - rho * rho) * sbip_random_normal(&random);
        values[i] = sinh(3 * (i < LENGTH ? shift + stretch * x : x));
    }
    return sbip_measure_ranked_mixing((sbip_traces){CHAINS, LENGTH, values}, scores, order);
}

static void ranked_diagnostics_know_an_autoregression(void **state) {
    (void)state;
    for (int tenths = 0; tenths <= 8; tenths += 4) {
        const double rho = tenths / 10.0;
        const sbip_mixing mixing = mixing_of(rho, 0, 1);
        assert_near(mixing.ess / VALUES * (1 + rho) / (1 - rho), 1, 0.1);
        assert_near(mixing.rhat, 1, 2e-3);
    }
    assert_true(mixing_of(0.5, 1, 1).rhat > 1.04);
    assert_true(mixing_of(0.5, 0, 4).rhat > 1.04);
}

static void tiles_of_random_numbers_are_normal_and_independent(void **state) {
    (void)state;
    enum { TILES = 4096, COUNT = TILES * SBIP_LANES };
    static sbip_lanes tiles[TILES];
    sbip_random_normals(&(sbip_random){.seed = 1}, TILES, tiles);
    const double *z = (const double *)tiles;
    for (size_t lag = 0; lag <= SBIP_LANES; lag++) {
        double product = 0, square = 0;
        for (size_t i = lag; i < COUNT; i++) {
            product += z[i] * z[i - lag] / COUNT;
            square += pow(z[i] * z[i - lag], 2) / COUNT;
        }
        assert_near(product, lag ? 0 : 1, 0.015);
        assert_near(square, lag ? 1 : 3, 0.1);
    }
}

static void bins_keep_small_terms_beside_large_ones(void **state) {
    (void)state;
    sbip_binned sum = {0};
    for (int i = 0; i < 1000; i++) {
        const double terms[] = {1e18, 0.7, 0x1p-130, -1e18, -0.7, 0};
        for (size_t k = 0; k < 6; k++) sbip_binned_add(&sum, terms[k]);
    }
    assert_near(sbip_binned_value(&sum) * 0x1p130, 1000, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_baseline_meets_a_tolerance),
        cmocka_unit_test(standard_errors_are_the_scatter_between_seeds),
        cmocka_unit_test(the_effective_size_is_that_of_the_weights),
        cmocka_unit_test(chains_follow_a_thin_slanted_posterior),
        cmocka_unit_test(a_given_count_does_not_excuse_a_bad_sample),
        cmocka_unit_test(the_digits_do_not_depend_on_the_threads),
        cmocka_unit_test(ranked_diagnostics_know_an_autoregression),
        cmocka_unit_test(tiles_of_random_numbers_are_normal_and_independent),
        cmocka_unit_test(bins_keep_small_terms_beside_large_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
