/* Thin, faint and curved ridges, against a plain rule on a fine grid of the plane. */
#include "tests/inference/solve.h"

/* A pair of parameters. The unit square is mapped onto them, with a density that allows for the prior. */
typedef double pair_density(double s, double t, double *y);

typedef struct {
    double log_evidence, mean[2], std[2];
} truth;

static truth integrate_plainly(pair_density *density, size_t across, size_t along) {
    double sums[5] = {0}, y[2];
    for (size_t i = 0; i < across; i++)
        for (size_t k = 0; k < along; k++) {
            const double w =
                density(((double)i + 0.5) / (double)across, ((double)k + 0.5) / (double)along, y);
            const double terms[] = {1, y[0], y[1], y[0] * y[0], y[1] * y[1]};
            for (size_t s = 0; s < 5; s++) sums[s] += w * terms[s];
        }
    truth t = {.log_evidence = log(sums[0] / (double)(across * along))};
    for (size_t j = 0; j < 2; j++) {
        t.mean[j] = sums[1 + j] / sums[0];
        t.std[j] = sqrt(sums[3 + j] / sums[0] - t.mean[j] * t.mean[j]);
    }
    return t;
}

/* The posterior is that of the pair, as many times over as there are parameters for. */
static void assert_pairs(run r, const truth *t, const double *unit) {
    const size_t count = r.result->parameters.count;
    const double tolerance = r.result->tolerance;
    assert_near(r.result->log_evidence, (double)count / 2 * t->log_evidence, tolerance);
    for (size_t j = 0; j < count; j++) {
        assert_near(r.result->parameters.mean[j], t->mean[j % 2], tolerance * unit[j % 2]);
        assert_near(r.result->parameters.std[j], t->std[j % 2], 3 * tolerance * unit[j % 2]);
    }
}

static double bell(double x, double std) { return exp(-x * x / (2 * std * std)); }
static double normal(double x, double std) { return bell(x, std) / (std * sqrt(2 * M_PI)); }

/* A dose-response curve. Where its slope h is steep, only a thin range of l fits the last dose. */
static double hill(double s, double t, double *y) {
    static const double dose[] = {0.1, 1, 3, 10}, response[] = {95.7, 102.2, 91.5, 65.5};
    y[0] = 0.8 + 0.8 * s;
    y[1] = 0.3 + 9.7 * t;
    double density = 0.8 * normal(y[0], 2);
    for (size_t i = 0; i < 4; i++)
        density *= bell(100 / (1 + exp(y[1] * (log(dose[i]) - M_LN10 * y[0]))) - response[i], 2.2);
    return density;
}

static void a_ridge_where_a_steep_sigmoid_passes_the_data(void **state) {
    (void)state;
    const truth t = integrate_plainly(hill, 800, 2000);
    for (int seed = 0; seed < 8; seed++) {
        const run r =
            solve("model: {type: formula, observe: [100/(1+(0.1/10^l)^h), 100/(1+(1/10^l)^h), "
                  "100/(1+(3/10^l)^h), 100/(1+(10/10^l)^h)]}\n"
                  "parameters: [{name: l, normal: {std: 2}}, {name: h, range: [0.3, 10]}]\n"
                  "data: [95.7, 102.2, 91.5, 65.5]\nnoise: {std: 2.2}\nmethod: {seed: %d, tolerance: %g}",
                  seed, seed % 2 ? 1e-3 : 1e-4);
        assert_pairs(r, &t, (double[]){2, 4.85});
        finish(r);
    }
}

/* Two layers under a unit flux: the temperatures are sums of their resistances. */
static double rod(double first, double second, const double *data, double std) {
    return bell(first / 4 - data[0], std) * bell(first / 2 - data[1], std) *
           bell(first / 2 + second / 4 - data[2], std) * bell((first + second) / 2 - data[3], std);
}

#define ROD                                                                                                  \
    "model: {type: diffusion, domain: interval, cells: 64, flux: {right: 1}, qoi: {points: [1]}, "           \
    "observe: {points: [0.25, 0.5, 0.75, 1]}, coefficient: {mean: 0, modes: [x1<0.5, x1>0.5], form: %s}}\n"

static double wide_rod(double s, double t, double *y) {
    y[0] = 0.8 + 0.5 * s;
    y[1] = pow(100, t);
    return 0.5 * y[1] * log(100) / (99.99 * 99.99) *
           rod(1 / y[0], 1 / y[1], (double[]){0.25052, 0.49895, 0.59061, 0.63995}, 0.02);
}

/* The first Sobol points lack the far plateau in b, and contradict the subdivision, which has it. */
static void routes_that_disagree_go_on_until_they_agree(void **state) {
    (void)state;
    const truth t = integrate_plainly(wide_rod, 200, 2000);
    const run r =
        solve(ROD "parameters: {count: 2, range: [0.01, 100]}\ndata: [0.25052, 0.49895, 0.59061, 0.63995]\n"
                  "noise: {std: 0.02}\nmethod: {tolerance: 1e-4}",
              "affine");
    assert_pairs(r, &t, (double[]){50, 50});
    finish(r);
}

static double lognormal_rod(double s, double t, double *y) {
    y[0] = 2 * s - 0.8;
    y[1] = 18 * t - 2;
    return 36 * normal(y[0], 2) * normal(y[1], 2) *
           rod(exp(-y[0]), exp(-y[1]), (double[]){0.10859, 0.55107, 0.5078, 0.52813}, 0.05);
}

/* At 14 deviations the layers differ by more digits than a factorisation has. */
static void a_model_may_fail_where_the_prior_has_no_mass(void **state) {
    (void)state;
    const truth t = integrate_plainly(lognormal_rod, 200, 400);
    const run r =
        solve(ROD "parameters: {count: 2, normal: {std: 2}}\ndata: [0.10859, 0.55107, 0.5078, 0.52813]\n"
                  "noise: {std: 0.05}\nmethod: {tolerance: 1e-6}",
              "exp");
    assert_pairs(r, &t, (double[]){2, 2});
    finish(r);
}

/* The second moment of exp(4.5 y2) has its mass at 9 deviations. */
static void a_qoi_may_need_the_far_tails(void **state) {
    (void)state;
    const run r = solve(
        "model: {type: formula, observe: [y1], qoi: [exp(4.5*y2)]}\nparameters: {count: 2, normal: {}}\n"
        "data: [0.3]\nnoise: {std: 0.01}");
    assert_near(r.result->qoi.std[0] / exp(4.5 * 4.5), 1, 3e-3);
    finish(r);
}

/* A saturation curve with a lognormal height and rate. */
static double saturation(double s, double t, double *y) {
    y[0] = 6 * s - 2;
    y[1] = 16 * t - 6;
    const double height = exp(y[0]), rate = exp(y[1]), density = 96 * normal(y[0], 1) * normal(y[1], 1);
    y[0] = rate * rate;
    return density * bell(-height * expm1(-rate) - 0.3904, 0.06) *
           bell(-height * expm1(-3 * rate) - 0.8383, 0.06);
}

/* The plateau of high rates has 4e-9 of the mass, and 15% of the QoI's variance. */
static void a_qoi_may_have_its_variance_where_there_is_no_mass(void **state) {
    (void)state;
    const truth t = integrate_plainly(saturation, 600, 800);
    for (int seed = 0; seed < 4; seed++) {
        const run r =
            solve("model: {type: formula, observe: [exp(y1)*(1-exp(-exp(y2))), exp(y1)*(1-exp(-3*exp(y2))), "
                  "y3, y4], "
                  "qoi: [exp(2*y2)]}\nparameters: {count: 4, normal: {}}\ndata: [0.3904, 0.8383, 0.3, 0.3]\n"
                  "noise: {std: [0.06, 0.06, 0.1, 0.1]}\nmethod: {tolerance: 3e-3, seed: %d}",
                  seed);
        assert_near(r.result->qoi.std[0], t.std[0], 3 * 3e-3 * hypot(t.mean[0], t.std[0]));
        finish(r);
    }
}

/* With x = erf(y / sqrt 2), which is uniform. */
static double parabola(double s, double t, double *y) {
    y[0] = 2 * s - 1;
    y[1] = 2 * t - 1;
    return bell((1 - 0.4 * y[0]) * y[1] + 0.63 * y[0] * y[0] - 0.62, 0.01);
}

/* Past 2.2 deviations of y1, the tangent at the mode leads where erf is level, and no secant step returns. */
static void an_arm_of_a_ridge_that_its_map_loses(void **state) {
    (void)state;
    const truth t = integrate_plainly(parabola, 500, 1000);
    for (int seed = 0; seed < 6; seed++) {
        const run r = solve("model: {type: formula, observe: "
                            "['(1-0.4*erf(y1/sqrt(2)))*erf(y2/sqrt(2))+0.63*erf(y1/sqrt(2))^2', y3]}\n"
                            "parameters: {count: 3, normal: {}}\ndata: [0.62, 0]\nnoise: {std: 0.01}\n"
                            "method: {tolerance: 1e-2, seed: %d}",
                            seed);
        assert_near(r.result->log_evidence, t.log_evidence + log(0.01 / hypot(1, 0.01)), 1e-2);
        finish(r);
    }
}

/* The sum of two resistances is known to 4%, and nothing else of them. */
static double series(double s, double t, double *y) {
    y[0] = 2 * s - 1;
    y[1] = 2 * t - 1;
    return bell(1 / (1.3 + y[0]) + 1 / (1.3 + y[1]) - 2.2, 0.08);
}

static void several_curved_ridges_get_a_learnt_mixture(void **state) {
    (void)state;
    const truth t = integrate_plainly(series, 1500, 1500);
    run runs[2];
    for (size_t i = 0; i < 2; i++) {
        runs[i] =
            try_run("model: {type: formula, observe: [1/(1.3+y1)+1/(1.3+y2), 1/(1.3+y3)+1/(1.3+y4), "
                    "1/(1.3+y5)+1/(1.3+y6)]}\nparameters: 6\ndata: [2.2, 2.2, 2.2]\nnoise: {std: 0.08}\n"
                    "method: {tolerance: 3e-3}",
                    NULL, &(sbip_control){.threads = 1 + 2 * i});
        assert_int_equal(runs[i].status, SBIP_OK);
    }
    assert_contains(runs[0].result->route, "learnt mixture");
    assert_pairs(runs[0], &t, (double[]){1, 1});
    assert_memory_equal(runs[0].result->covariance, runs[1].result->covariance, 36 * sizeof(double));
    finish(runs[0]);
    finish(runs[1]);
}

/* The ridge a = 0.87 - 0.4 (b - 1)^2 turns at b = 1, and 6% of the mass lies well past that. */
static void both_branches_of_a_fold_count(void **state) {
    (void)state;
    const double noise = 0.0346, step = 0.002;
    double mass = 0;
    for (int i = 0; i < 2000; i++)
        for (int k = 0; k < 1000; k++) {
            const double b = -1 + step * i, s = step * k;
            const double r[] = {s - 0.86865, sin(3 * s) * exp((s - 0.401 * (b - 1) * (b - 1)) / 2) - 0.77475,
                                0.18 * (b + 0.3 * sin(2.13 * b)) - 0.1938};
            mass += exp(-(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]) / (2 * noise * noise)) * step * step / 120;
        }
    for (int seed = 1; seed <= 3; seed += 2) {
        const run r =
            solve("model: {type: formula, observe: [a + 0.401*(b - 1)^2, sin(3*a + 1.203*(b - 1)^2)*exp(a/2),"
                  " 0.18*(b + 0.3*sin(2.13*b)), c, d, e]}\n"
                  "parameters: [{name: a, range: [-6, 6]}, {name: b, range: [-4, 6]}, {name: c}, {name: d}, "
                  "{name: e}]\n"
                  "data: [0.86865, 0.77475, 0.1938, 0, 0, 0]\nnoise: {std: %g}\nmethod: {tolerance: 0.01, "
                  "seed: %d}",
                  noise, seed);
        assert_near(r.result->log_evidence, log(mass) + 3 * log(noise * sqrt(M_PI / 2)), 0.01);
        finish(r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ridge_where_a_steep_sigmoid_passes_the_data),
        cmocka_unit_test(routes_that_disagree_go_on_until_they_agree),
        cmocka_unit_test(a_model_may_fail_where_the_prior_has_no_mass),
        cmocka_unit_test(a_qoi_may_need_the_far_tails),
        cmocka_unit_test(a_qoi_may_have_its_variance_where_there_is_no_mass),
        cmocka_unit_test(an_arm_of_a_ridge_that_its_map_loses),
        cmocka_unit_test(several_curved_ridges_get_a_learnt_mixture),
        cmocka_unit_test(both_branches_of_a_fold_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
