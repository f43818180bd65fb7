/* Integrands and posteriors that fool adaptive rules, each with a closed form. */
#include "tests/inference/solve.h"

static void assert_mean(const char *formula, size_t parameters, const char *method, double exact) {
    const run r = solve("model: {type: formula, qoi: ['%s']}\nparameters: %zu\nmethod: {%s}", formula,
                        parameters, method);
    const double error = fabs(r.result->qoi.mean[0] - exact),
                 rms = hypot(r.result->qoi.mean[0], r.result->qoi.std[0]);
    if (!(error <= r.result->tolerance * rms && error <= r.result->qoi.error[0] + 1e-15 * rms))
        fail_msg("%s: %.17g +- %g, but is %.17g", formula, r.result->qoi.mean[0], r.result->qoi.error[0],
                 exact);
    finish(r);
}

static void terms_that_the_first_nodes_miss(void **state) {
    (void)state;
    assert_mean("sin(pi*y1)^2+y2^2*y3^2", 3, "tolerance: 1e-8, type: smolyak, rule: clenshaw-curtis",
                0.5 + 1.0 / 9);
    assert_mean("sin(pi*y1)^2+y2^2*y3^2", 3, "tolerance: 1e-6, type: smolyak, rule: leja, max_solves: 5000",
                0.5 + 1.0 / 9);
    assert_mean("y1*y2*y3*y4*y5", 5, "tolerance: 1e-10", 0);
    assert_mean("exp(y1+y2/2+y3/4)+0.001*(y4*y5*y6)^2", 6, "tolerance: 1e-7",
                sinh(1) * 2 * sinh(0.5) * 4 * sinh(0.25) + 0.001 / 27);
    assert_mean("1e-3*y1+exp(y700)", 700, "tolerance: 1e-10", sinh(1));
}

static void kinks_jumps_and_singular_ends(void **state) {
    (void)state;
    assert_mean("y1>0.3", 1, "tolerance: 1e-9", 0.35);
    assert_mean("log(1+y1)", 1, "tolerance: 1e-8", M_LN2 - 1);
    assert_mean("(y1-0.1)^2+y2^2<0.3", 2, "tolerance: 1e-3", M_PI * 0.3 / 4);
    assert_mean("max(0,y1+y2-0.3)", 2, "tolerance: 1e-6", pow(1.7, 3) / 24);
    assert_mean("y1+y2+y3+y4+y5>3", 5, "tolerance: 1e-2", 1.0 / 120);
}

/* On a smooth integrand the reported error is sharp, and a weak kink under it still shows in that error. */
static void a_grid_reports_an_error_near_its_true_one(void **state) {
    (void)state;
    const double smooth = sinh(1) * 2 * sinh(0.5) * 4 * sinh(0.25) * 8 * sinh(0.125);
    const run r = solve("model: {type: formula, qoi: [exp(y1+y2/2+y3/4+y4/8)]}\nparameters: 4\n"
                        "method: {type: smolyak, tolerance: 1e-6}");
    assert_near(r.result->qoi.mean[0], smooth, r.result->qoi.error[0]);
    assert_true(r.result->error < 1e-7);
    finish(r);
    for (int trial = 0; trial < 24; trial++) {
        const double place = fmod(trial * M_SQRT2, 1.8) - 0.9, weight = pow(10, -3 - trial % 6);
        char formula[128];
        snprintf(formula, sizeof formula, "exp(y1+y2/2+y3/4+y4/8)+%.17g*abs(y%d-(%.17g))", weight,
                 1 + trial % 4, place);
        assert_mean(formula, 4, "type: smolyak, tolerance: 1e-6", smooth + weight * (1 + place * place) / 2);
    }
}

static void needles_and_rare_events(void **state) {
    (void)state;
    assert_mean("1+100*exp(-(y1-0.3)^2/2e-7)", 1, "tolerance: 1e-6", 1 + 50 * sqrt(M_PI * 2e-7));
    assert_mean("(y1>0.9)*(y2>0.9)*(y3>0.9)*(y4>0.6)*(y5<2)", 5, "tolerance: 0.05", pow(0.05, 3) * 0.2);
    assert_mean("3", 4, "tolerance: 1e-12, max_solves: 10000", 3);
}

static void outputs_of_any_size(void **state) {
    (void)state;
    assert_mean("1e250*exp(y1+y2+y3)", 3, "tolerance: 1e-8", 1e250 * pow(sinh(1), 3));
    assert_mean("1e-250*exp(y1+y2+y3)", 3, "tolerance: 1e-8", 1e-250 * pow(sinh(1), 3));
    assert_mean("exp(600*y1)", 1, "tolerance: 1e-8", sinh(600) / 600);
    /* Tiny under the posterior alone. */
    const run r = solve("model: {type: formula, observe: [y1], qoi: [exp(420*y1)]}\nparameters: 1\ndata: "
                        "[-0.9]\nnoise: {std: 0.002}\nmethod: {max_solves: 2e6}");
    assert_near(r.result->qoi.mean[0] / exp(-378 + 0.84 * 0.84 / 2), 1, 2e-3);
    finish(r);
}

/* With G = y^2 and small noise s, each of the 2^J modes holds s sqrt(2 pi) / (4 sqrt d) per dimension, to a
 * factor 1 + 3 s^2 / (8 d^2). */
static void every_mode_is_found(void **state) {
    (void)state;
    for (size_t budget = 2000; budget <= 10000000; budget *= 5000) {
        const run r = solve("model: {type: formula, observe: [y1^2, y2^2, y3^2]}\nparameters: 3\ndata: "
                            "[0.25, 0.25, 0.25]\nnoise: {std: 1e-3}\n"
                            "method: {tolerance: 1e-2, max_solves: %zu}",
                            budget);
        assert_near(r.result->log_evidence, 3 * log(1e-3 * sqrt(2 * M_PI)), 1e-2);
        for (size_t j = 0; j < 3; j++) assert_near(r.result->parameters.mean[j], 0, 1e-2);
        finish(r);
    }
}

static void more_modes_than_maps_give_no_verdict(void **state) {
    (void)state;
    const run r = try_run(
        "model: {type: formula, observe: [y1^2, y2^2, y3^2, y4^2, y5^2, y6^2, y7^2]}\nparameters: 7\n"
        "data: [0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25]\nnoise: {std: 0.01}\nmethod: {tolerance: 0.05}",
        NULL, NULL);
    assert_int_equal(r.status, SBIP_NOT_CONVERGED);
    assert_contains(r.result->advice, "modes");
    finish(r);
}

/* A notch takes G back through the datum at 0.6 +- 0.005, with slope 200: two modes of 1/200 the mass each.
 */
static void a_narrow_mode_is_found_among_other_parameters(void **state) {
    (void)state;
    const run r = solve("model: {type: formula, observe: ['min(y1+0.2, 200*abs(y1-0.6)-1)', y2, y3, y4, y5, "
                        "y6, y7, y8, y9, y10]}\n"
                        "parameters: 10\ndata: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]\nnoise: {std: 0.05}");
    assert_near(r.result->log_evidence, 10 * log(0.05 * sqrt(M_PI / 2)) + log(1.01), 1e-3);
    finish(r);
}

/* y1 is observed through g, and eleven other parameters as they are. */
static void assert_plateau(const char *formula, double (*g)(double), bool is_normal, double datum,
                           double noise) {
    enum { STEPS = 100000 };
    const double reach = is_normal ? 8 : 1;
    double sum = 0;
    for (size_t i = 0; i < STEPS; i++) {
        const double y = reach * (2 * ((double)i + 0.5) / STEPS - 1);
        sum +=
            exp(-pow((g(y) - datum) / noise, 2) / 2) * (is_normal ? exp(-y * y / 2) / sqrt(2 * M_PI) : 0.5);
    }
    const double other = is_normal ? noise / hypot(1, noise) : noise * sqrt(M_PI / 2);
    for (int seed = 0; seed < 3; seed++) {
        const run r =
            solve("model: {type: formula, observe: [%s, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12]}\n"
                  "parameters: {count: 12%s}\ndata: [%g, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]\n"
                  "noise: {std: %g}\nmethod: {seed: %d}",
                  formula, is_normal ? ", normal: {}" : "", datum, noise, seed);
        assert_near(r.result->log_evidence, log(sum * 2 * reach / STEPS) + 11 * log(other), 1e-3);
        finish(r);
    }
}

static double steep(double y) { return tanh(36 * (y + 0.015)); }
static double level(double y) { return tanh(8 * y); }

/* The middle of the first plateau lies on the mode's slope. On the second, the prior leads every descent
 * away. */
static void a_faint_plateau_is_found_among_other_parameters(void **state) {
    (void)state;
    assert_plateau("tanh(36*(y1+0.015))", steep, false, 0.8, 0.044);
    assert_plateau("tanh(8*y1)", level, true, 0.8, 0.048);
}

static sbip_status decay(void *workspace, size_t count, const double *y, double *f, sbip_error *error) {
    (void)workspace, (void)error;
    for (size_t i = 0; i < 4 * count; i++)
        f[i] = y[i / 4 * 2] * exp(-y[i / 4 * 2 + 1] * (double)(1 << i % 4) / 2);
    return SBIP_OK;
}

/* A costly model gets few descents, and they end on the plateau of fast decay. */
static void a_pilot_leads_to_the_mode_that_the_descents_missed(void **state) {
    (void)state;
    const sbip_model model = {
        .version = SBIP_MODEL_VERSION, .parameters = 2, .observations = 4, .solve = decay};
    const run r = try_run("parameters: [{range: [0, 10]}, {range: [0.001, 100]}]\nnoise: {std: 0.15}\n"
                          "data: [0.77880078, 0.60653066, 0.36787944, 0.13533528]",
                          &model, NULL);
    assert_near(r.result->map[0], 1, 1e-4);
    assert_near(r.result->map[1], 0.5, 1e-4);
    finish(r);
}

static sbip_status threshold(void *workspace, size_t count, const double *y, double *f, sbip_error *error) {
    (void)workspace, (void)error;
    for (size_t i = 0; i < count; i++) f[i] = tanh(147.5 * (y[i] - 0.3454));
    return SBIP_OK;
}

/* The first descents end on the plateau, which keeps a map that is 7,000 times as wide as the peak's. With
 * y = atanh(G) / k, Z is the noise's mean of 1 / (2 k (1 - G^2)). */
static void a_wide_map_takes_nothing_from_a_narrow_one(void **state) {
    (void)state;
    const sbip_model model = {
        .version = SBIP_MODEL_VERSION, .parameters = 1, .observations = 1, .solve = threshold};
    const run r =
        try_run("parameters: 1\ndata: [0.957]\nnoise: {std: 1e-3}\nmethod: {tolerance: 1e-4}", &model, NULL);
    const double gap = 1 - 0.957 * 0.957, bend = 1e-6 * (1 + 3 * 0.957 * 0.957) / (gap * gap);
    assert_int_equal(r.status, SBIP_OK);
    assert_near(r.result->log_evidence, log(1e-3 * sqrt(2 * M_PI) * (1 + bend) / (2 * 147.5 * gap)), 1e-4);
    finish(r);
}

/* G is linear wherever the first posterior points fall. Its slope is 6 past 2.5 deviations. */
static void an_interpolant_does_not_hide_a_kink_in_the_tail(void **state) {
    (void)state;
    for (int seed = 0; seed < 3; seed++) {
        const run r = solve("model: {type: formula, observe: ['y1+5*max(y1-0.5,0)']}\nparameters: 1\ndata: "
                            "[0]\nnoise: {std: 0.2}\n"
                            "method: {max_solves: 20000, seed: %d}",
                            seed);
        const double mass = 1 - erfc(5 / M_SQRT2) / 2 - erfc(2.5 / M_SQRT2) / 2 * 5 / 6;
        assert_near(r.result->log_evidence, log(0.2 * sqrt(M_PI / 2) * mass), 1e-3);
        finish(r);
    }
}

static void the_map_point_is_exact_at_any_noise(void **state) {
    (void)state;
    for (int digits = -8; digits <= 8; digits += 8) {
        const run r = solve("model: {type: formula, observe: [y1, y2+y1^2]}\nparameters: 2\ndata: [0.3, "
                            "0.6]\nnoise: {std: [1e%d, 1e%d]}\nmethod: {tolerance: 0.1}",
                            digits, digits < 0 ? 0 : digits);
        assert_near(r.result->map[0], 0.3, 1e-7);
        assert_near(r.result->map[1], 0.51, 1e-7);
        finish(r);
    }
}

/* y2 - y1^2 + y3 / 10 is a shear of y2, and stays inside the box, so y1 and y3 keep their priors. */
static void a_thin_curved_ridge(void **state) {
    (void)state;
    const run r = solve(
        "model: {type: formula, observe: [y2-y1^2+y3/10]}\nparameters: 3\ndata: [-0.5]\nnoise: {std: 1e-5}");
    assert_near(r.result->log_evidence, log(1e-5 * sqrt(M_PI / 2)), 1e-3);
    assert_near(r.result->parameters.mean[1], 1.0 / 3 - 0.5, 1e-3);
    assert_near(r.result->parameters.std[0], sqrt(1.0 / 3), 3e-3);
    finish(r);
}

/* Each y_j is pressed on its face: Phi = 5000 + 1e4 t + 5000 t^2, with t = 1 - y_j. */
static void data_beyond_the_model_give_a_corner_and_a_misfit(void **state) {
    (void)state;
    const run r = solve("model: {type: formula, observe: [y1, y2, y3, y4, y5]}\nparameters: 5\ndata: [2, 2, "
                        "2, 2, 2]\nnoise: {std: 0.01}\n"
                        "method: {tolerance: 1e-4}");
    assert_near(r.result->log_evidence, 5 * (-5000 + log((1 - 1e-4 + 3e-8) / 2e4)), 1e-4);
    assert_near(r.result->parameters.mean[4], 1 - 1e-4, 1e-6);
    assert_near(r.result->map[2], 1, 0);
    assert_near(r.result->misfit, 5e4, 1e-6);
    assert_near(r.result->misfit_expected, 5, 0);
    assert_near(r.result->misfit_probability, 0, 1e-300);
    finish(r);
}

static void what_cannot_be_reached_is_said(void **state) {
    (void)state;
    const char *const problems[] = {
        "model: {type: linear, matrix: [[1]]}\nparameters: 1\ndata: [[0.1], [0.7]]\nnoise: {std: "
        "1e-8}\nmethod: {max_solves: 1000}",
        "model: {type: formula, qoi: [y1+y2+y3+y4+y5+y6>0.3]}\nparameters: 6\nmethod: {tolerance: 1e-8, "
        "max_solves: 30000}",
        "model: {type: formula, qoi: [1/sqrt(1+y1)]}\nparameters: 1\nmethod: {tolerance: 1e-6, max_solves: "
        "100000}",
        "model: {type: formula, observe: [y1, y2, y3]}\nparameters: 3\ndata: [0.31, 0.2, 0.1]\nnoise: {std: "
        "1e-4}\nmethod: {type: smolyak, max_solves: 20000}"};
    for (size_t p = 0; p < sizeof problems / sizeof *problems; p++) {
        const run r = try_run(problems[p], NULL, NULL);
        assert_int_equal(r.status, SBIP_NOT_CONVERGED);
        assert_false(r.result->error <= r.result->tolerance);
        assert_contains(r.result->advice, "method.");
        finish(r);
    }
}

/* The first QoI's error holds its true one, which rounding has made far larger than 1e-9. */
static void assert_rounding_is_counted(const char *model, double exact) {
    char yaml[512];
    snprintf(yaml, sizeof yaml, "model: {%s}\nparameters: 1\nmethod: {tolerance: 1e-9}", model);
    run r = try_run(yaml, NULL, NULL);
    assert_int_equal(r.status, SBIP_NOT_CONVERGED);
    assert_contains(r.result->advice, "rounding");
    assert_near(r.result->qoi.mean[0], exact, r.result->qoi.error[0]);
    finish(r);
    r = solve("model: {%s}\nparameters: 1\nmethod: {tolerance: 1e-3}", model);
    assert_near(r.result->qoi.mean[0], exact, r.result->qoi.error[0]);
    finish(r);
}

/* At the worst, these rods' rounding would be 1e-8 of u(1/2). With a = 1 + c cos(2 pi x), u(1/2) is the
 * integral of (1/2 - x) / a. */
static void a_fine_mesh_is_not_refused_for_rounding_that_it_lacks(void **state) {
    (void)state;
    for (int tenths = 0; tenths <= 3; tenths += 3) {
        const run r =
            solve("model: {type: diffusion, domain: interval, cells: 20000, source: {mean: 1, modes: [0.5]},"
                  " coefficient: 1 + 0.%d*cos(2*pi*x1), qoi: {points: [0.5]}}\nparameters: 1\nmethod: "
                  "{tolerance: 2e-9}",
                  tenths);
        double exact = 0;
        for (int cell = 0; cell < 10000; cell++) {
            const double x = (cell + 0.5) / 20000;
            exact += (0.5 - x) / (1 + 0.1 * tenths * cos(2 * M_PI * x)) / 20000;
        }
        assert_near(r.result->qoi.mean[0], exact, 2e-9 * exact);
        finish(r);
    }
}

static void rounding_in_a_nearly_singular_model_is_counted(void **state) {
    (void)state;
    assert_rounding_is_counted(
        "type: linear-system, mean: [[0.1, 0.3], [0.3, 0.90000000001]], qoi: [[0, 1]], "
        "rhs: {mean: [0, 1e-11], modes: [[0, 1e-12]]}",
        1);
    /* sin(pi x) is an eigenvector of linear elements, and the reaction lies 1e-5 past its eigenvalue. */
    const double cells = 200, t = M_PI / cells, value = 12 * pow(cells * sin(t / 2), 2) / (2 + cos(t));
    char rod[300];
    snprintf(
        rod, sizeof rod,
        "type: diffusion, domain: interval, cells: %g, gauss_points: 5, coefficient: 1, reaction: %.17g, "
        "source: {mean: sin(pi*x1), modes: [sin(pi*x1)/2]}, qoi: {points: [0.5]}",
        cells, -value - 1e-5);
    assert_rounding_is_counted(rod, -1e5 * value / (M_PI * M_PI));

    /* G = 1 + y / 10 but for rounding, so the posterior's mean is 0. */
    const run r =
        try_run("model: {type: linear-system, mean: [[0.1, 0.3], [0.3, 0.90000000001]], observe: [[0, 1]], "
                "qoi: [[0, 0]], rhs: {mean: [0, 1e-11], modes: [[0, 1e-12]]}}\n"
                "parameters: 1\ndata: [1]\nnoise: {std: 0.01}\nmethod: {tolerance: 1e-6}",
                NULL, NULL);
    assert_int_equal(r.status, SBIP_NOT_CONVERGED);
    assert_near(r.result->parameters.mean[0], 0, r.result->parameters.error[0]);
    assert_near(r.result->log_evidence, log(0.05 * sqrt(2 * M_PI)), r.result->log_evidence_error);
    finish(r);
}

/* By t = 100 a unit flux has made u(1) the integral of 1 / a. The good conductor's rows nearly sum to 0. */
static void rounding_in_time_steps_is_counted(void **state) {
    (void)state;
    const char *const rod =
        "type: diffusion, domain: interval, cells: 100, coefficient: '1 + 1e7*(x1 > 0.5)*(1 + x1)', "
        "flux: {right: {mean: 1, modes: [0.5]}}, ";
    const double exact = 0.5 + log((1 + 2e7) / (1 + 1.5e7)) / 1e7;
    char model[400];
    snprintf(model, sizeof model, "%stime: {initial: 0, steps: 50, at: [100]}, qoi: {points: [1]}", rod);
    assert_rounding_is_counted(model, exact);

    /* The errors decay with the solution, here to e^-20. */
    finish(
        solve("model: {type: diffusion, domain: interval, cells: 100, coefficient: {mean: 1, modes: [0.01]}, "
              "time: {initial: sin(pi*x1), steps: 200, at: [0.1, 2]}, qoi: {points: [0.5]}}\nparameters: "
              "1\nmethod: {tolerance: 1e-8}"));
}

static void a_value_that_is_not_finite_names_its_place(void **state) {
    (void)state;
    const run r = try_run("model: {type: formula, observe: [a, log(b)]}\nparameters: [{name: a}, {name: b, "
                          "range: [-0.1, 1]}]\ndata: [0, 0]\nnoise: {std: 1}",
                          NULL, NULL);
    assert_int_equal(r.status, SBIP_FAILED);
    assert_null(r.result);
    assert_contains(r.error.message, "observation 2 is not finite (NaN) at a = ");
    assert_contains(r.error.message, ", b = -0.0");
    finish(r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_that_the_first_nodes_miss),
        cmocka_unit_test(kinks_jumps_and_singular_ends),
        cmocka_unit_test(a_grid_reports_an_error_near_its_true_one),
        cmocka_unit_test(needles_and_rare_events),
        cmocka_unit_test(outputs_of_any_size),
        cmocka_unit_test(every_mode_is_found),
        cmocka_unit_test(more_modes_than_maps_give_no_verdict),
        cmocka_unit_test(a_narrow_mode_is_found_among_other_parameters),
        cmocka_unit_test(a_faint_plateau_is_found_among_other_parameters),
        cmocka_unit_test(a_pilot_leads_to_the_mode_that_the_descents_missed),
        cmocka_unit_test(a_wide_map_takes_nothing_from_a_narrow_one),
        cmocka_unit_test(an_interpolant_does_not_hide_a_kink_in_the_tail),
        cmocka_unit_test(the_map_point_is_exact_at_any_noise),
        cmocka_unit_test(a_thin_curved_ridge),
        cmocka_unit_test(data_beyond_the_model_give_a_corner_and_a_misfit),
        cmocka_unit_test(what_cannot_be_reached_is_said),
        cmocka_unit_test(a_fine_mesh_is_not_refused_for_rounding_that_it_lacks),
        cmocka_unit_test(rounding_in_time_steps_is_counted),
        cmocka_unit_test(rounding_in_a_nearly_singular_model_is_counted),
        cmocka_unit_test(a_value_that_is_not_finite_names_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
