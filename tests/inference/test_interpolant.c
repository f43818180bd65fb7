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

/* Each half of the rod has its own a = e^k. A polynomial that is centred on the posterior crosses these data
 * again, in slivers near the corners. */
static void no_mode_is_invented_far_from_the_nodes(void **state) {
    (void)state;
    enum { POINTS = 1000 };
    const double cases[][7] = {{-3, 2, -1, 4.6, 0.83, 0.81, 0.18},
                               {-1.3, 4.6, -1.3, 4.1, 0.85, 0.65, 0.22},
                               {-2.3, 5.6, -3.7, 2.8, 0.76, 1.07, 0.27}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const double *c = cases[i];
        const run r = solve(
            "model: {type: diffusion, domain: interval, cells: 4, source: 8, observe: {points: [0.25, 0.75]},"
            " coefficient: {mean: 0, modes: [x1<0.5, x1>0.5], form: exp}}\n"
            "parameters: [{range: [%g, %g]}, {range: [%g, %g]}]\ndata: [%g, %g]\nnoise: {std: %g}\nmethod: "
            "{max_solves: 3000}",
            c[0], c[1], c[2], c[3], c[4], c[5], c[6]);
        double mass = 0;
        for (int k = 0; k < POINTS; k++)
            for (int m = 0; m < POINTS; m++) {
                const double a = exp(c[0] + (c[1] - c[0]) * (k + 0.5) / POINTS),
                             b = exp(c[2] + (c[3] - c[2]) * (m + 0.5) / POINTS);
                mass += exp(
                    -pow(hypot(1 / (a + b) + 0.25 / a - c[4], 1 / (a + b) + 0.25 / b - c[5]) / c[6], 2) / 2);
            }
        assert_near(r.result->log_evidence, log(mass / POINTS / POINTS), 1e-3);
        finish(r);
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
        cmocka_unit_test(no_mode_is_invented_far_from_the_nodes),
        cmocka_unit_test(a_thin_feature_of_an_analytic_model_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
