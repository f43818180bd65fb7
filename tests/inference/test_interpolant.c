/* What an interpolant of the model can lose or invent, against a plain midpoint rule. */
#include "core/random.h"
#include "tests/inference/solve.h"

/* One observation of `curve`, on a range. */
static void assert_right(run r, double (*curve)(double), double lower, double upper, double datum,
                         double noise) {
    enum { POINTS = 200000 };
    double mass = 0, moment = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const double k = lower + (upper - lower) * ((double)i + 0.5) / POINTS,
                     weight = exp(-pow((curve(k) - datum) / noise, 2) / 2) / POINTS;
        mass += weight;
        moment += weight * k;
    }
    assert_near(r.result->log_evidence, log(mass), 1e-3);
    assert_near(r.result->parameters.mean[0], moment / mass, 1e-3 * (upper - lower) / 2);
    finish(r);
}

static double decay(double k) { return exp(-k); }

#define REST "parameters: [{name: k, range: [%.17g, %.17g]}]\ndata: [%.17g]\nnoise: {std: %.17g}\n"

/* Under a = e^k, u(1/2) = e^-k. The likelihood levels off a few deviations below the datum, on most of the
 * range. */
static void a_faint_plateau_keeps_its_mass(void **state) {
    (void)state;
    sbip_random random = {.seed = 2};
    for (size_t trial = 0; trial < 40; trial++) {
        const double lower = -1 - 5 * sbip_random_uniform(&random),
                     upper = 1 + 7 * sbip_random_uniform(&random),
                     noise = 0.1 + 0.2 * sbip_random_uniform(&random),
                     datum = noise * (2.5 + 2 * sbip_random_uniform(&random));
        const run r = solve("model: {type: %s}\n" REST "method: {max_solves: 20000}",
                            trial % 4 ? "diffusion, domain: interval, cells: 2, source: 8, coefficient: "
                                        "{mean: 0, modes: [1], form: exp}, "
                                        "observe: {points: [0.5]}"
                                      : "formula, observe: exp(-k)",
                            lower, upper, datum, noise);
        assert_right(r, decay, lower, upper, datum, noise);
    }
}

static double dip(double k) { return exp(-1 - k / 5 - exp(-pow((k - 0.61) / 0.005, 2))); }

/* Both are analytic, and look constant or linear at the first nodes. */
static void a_thin_feature_of_an_analytic_model_is_found(void **state) {
    (void)state;
    const char *const rates[] = {"-k*x", "-x*(1 + k/5 + exp(-((k - 0.61)/0.005)^2))"};
    for (size_t i = 0; i < 2; i++) {
        const double upper = i ? 1 : 1000, datum = i ? 0.25 : 0.4, noise = i ? 0.05 : 0.15;
        const run r = solve(
            "model: {type: ode, states: {x: {initial: 1, rate: %s}}, observe: {at: 1, values: x}}\n" REST,
            rates[i], 0.0, upper, datum, noise);
        assert_right(r, i ? dip : decay, 0, upper, datum, noise);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faint_plateau_keeps_its_mass),
        cmocka_unit_test(a_thin_feature_of_an_analytic_model_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
