/* The terms of the diffusion model beyond -div(a grad u), on manufactured solutions. */
#include <stdio.h>
#include <string.h>

#include "quadrature/measure.h"
#include "tests/models/fixture.h"

#define ON_MESH "type: diffusion, domain: '" TEST_SOURCES "/models/meshes/"

enum { MOST_OUTPUTS = 3 };
typedef double answers[MOST_OUTPUTS];

/* The largest error of the outputs at y, for keys with a %d for the resolution, and perhaps a second. */
static double error_at(const char *keys, int resolution, size_t parameters, const double *y,
                       const answers exact) {
    text filled = {0};
    for (const char *mark; (mark = strstr(keys, "%d")); keys = mark + 2)
        append(&filled, "%.*s%d", (int)(mark - keys), keys, resolution);
    append(&filled, "%s", keys);
    fixture f = open_model(filled.chars, parameters);
    sbip_arena_free(&filled.arena);
    const double *outputs = solve_at(&f, y);
    double error = 0;
    assert_in_range(f.outputs, 1, MOST_OUTPUTS);
    for (size_t k = 0; k < f.outputs && k < MOST_OUTPUTS; k++)
        error = fmax(error, fabs(outputs[k] - exact[k]));
    close_model(&f);
    return error;
}

static void assert_second_order(const char *keys, int coarse, size_t parameters, const double *y,
                                const answers exact) {
    const double order =
        log2(error_at(keys, coarse, parameters, y, exact) / error_at(keys, 2 * coarse, parameters, y, exact));
    if (!(fabs(order - 2) < 0.2)) fail_msg("the order is %g for %s", order, keys);
}

static void each_steady_form_converges_at_second_order(void **state) {
    (void)state;
    const double y[] = {0.5, -0.25};
    /* u = sin(pi x1) sin(pi x2), with c = -30 between the first two eigenvalues */
    assert_second_order(
        "type: diffusion, domain: square, cells: %d, coefficient: 1, reaction: {mean: -28, modes: [-4]},"
        "source: (2*pi^2-30)*sin(pi*x1)*sin(pi*x2), qoi: {points: [[0.5, 0.25]], integrals: [1]}",
        16, 1, y, (answers){M_SQRT1_2, 4 / M_PI / M_PI});
    /* u = exp(x1 + x2 - x3), and the sum of a_ik k_i k_k is 2 + 1 + 2 + 2 (0.25 - 0.2 - 0.3) */
    assert_second_order("type: diffusion, domain: cube, cells: %d, coefficient: {a11: {form: exp, mean: 0, "
                        "modes: [log(4)]}, a22: 1, a33: 2,"
                        "a12: {mean: 0, modes: [-1], first: 2}, a13: 0.2, a23: 0.3}, source: "
                        "-4.5*exp(x1+x2-x3), boundary: exp(x1+x2-x3),"
                        "qoi: {integrals: [1]}",
                        6, 2, y, (answers){(M_E - 1) * (M_E - 1) * (1 - 1 / M_E)});
    /* u = y1 exp(x1) cos(x2) + y2 x1^2, with fluxes on two sides */
    assert_second_order("type: diffusion, domain: square, cells: %d, coefficient: {mean: 1.5, modes: [1]}, "
                        "source: {mean: 0, modes: [-4], first: 2},"
                        "boundary: {mean: 0, modes: [exp(x1)*cos(x2), x1^2]}, flux: {right: {mean: 0, modes: "
                        "[2*exp(1)*cos(x2), 4]}, bottom: 0},"
                        "qoi: {points: [[1, 0], [0, 0.5]]}",
                        8, 2, y, (answers){M_E / 2 - 0.25, cos(0.5) / 2});
    /* u = exp(x1) cos(x2) on triangles, and u = exp(x1 + x2 + x3) on tetrahedra */
    assert_second_order(ON_MESH "slab-41.msh', subdivide: %d, coefficient: 1, boundary: exp(x1)*cos(x2),"
                                "flux: {hot end: -cos(x2), curve_9: -exp(x1)*sin(1)}, qoi: {integrals: [1]}",
                        4, 1, y, (answers){(M_E - 1) * sin(1)});
    assert_second_order(ON_MESH
                        "block.msh', subdivide: %d, coefficient: 1, reaction: 3, boundary: exp(x1+x2+x3),"
                        "flux: {right: exp(x1+x2+x3)}, qoi: {integrals: [1]}",
                        4, 1, y, (answers){pow(M_E - 1, 3)});
}

/* The square is sheared and stretched to X = (1.1 x1 + 0.2 x2, x2), where u = exp(X1) cos(X2). The right side
 * has the normal (1, -0.2) / sqrt(1.04). */
#define MOVED                                                                                                \
    "displacement: [0.2*y1*x1 + 0.4*y1*x2, 0], coefficient: 1, boundary: exp(1.1*x1+0.2*x2)*cos(x2), qoi: "  \
    "{integrals: [1]}"

static void a_moved_mesh_converges_at_second_order(void **state) {
    (void)state;
    const answers exact = {expm1(1.1) * (exp(0.2) * (0.2 * cos(1) + sin(1)) - 0.2) / 1.04};
    assert_second_order("type: diffusion, domain: square, cells: %d, flux: {right: "
                        "exp(1.1+0.2*x2)*(cos(x2)+0.2*sin(x2))/sqrt(1.04)}, " MOVED,
                        8, 1, (double[]){0.5}, exact);
    assert_second_order(ON_MESH "slab-22.msh', subdivide: %d, " MOVED, 8, 1, (double[]){0.5}, exact);
    /* A bent map of the interval onto itself leaves u = X (1 - X) / 2. */
    assert_second_order("type: diffusion, domain: interval, cells: %d, displacement: y1*x1*(1-x1), "
                        "coefficient: 1, source: 1, qoi: {integrals: [1]}",
                        16, 1, (double[]){0.5}, (answers){1.0 / 12});
}

static void steps_in_time_converge_at_second_order_between_steps_too(void **state) {
    (void)state;
    const double rate = 1.25 * M_PI * M_PI - 2, times[] = {0.2, 0.0731, 0};
    answers exact;
    for (size_t i = 0; i < 3; i++) exact[i] = 0.5 + exp(-rate * times[i]);
    /* u = y1 + exp(-rate t) sin(pi x1) */
    assert_second_order("type: diffusion, domain: interval, cells: 2000, coefficient: {mean: 1, modes: "
                        "[0.5]}, reaction: -2, source: {mean: 0, modes: [-2]},"
                        "boundary: {mean: 0, modes: [1]}, time: {initial: {mean: sin(pi*x1), modes: [1]}, "
                        "steps: %d, at: [0.2, 0.0731, 0]}, qoi: {points: [0.5]}",
                        40, 1, (double[]){0.5}, exact);
    /* All at once, in space and time: u = exp(-a11 k^2 t) sin(k X1), with X1 = 1.1 x1. */
    const double y = 0.5, k = 2 * M_PI / 1.1;
    assert_second_order(ON_MESH
                        "slab-41-binary.msh', subdivide: %d, displacement: [0.2*y1*x1, 0], coefficient: "
                        "{a11: {mean: 0.05, modes: [0.02]}, a22: 3},"
                        "flux: {bottom: 0, curve_9: 0}, time: {initial: sin(2*pi*x1), "
                        "steps: %d, at: [0.5]}, qoi: {integrals: [sin(2*pi*x1)]}",
                        16, 1, &y, (answers){1.1 / 2 * exp(-0.06 * k * k * 0.5)});
}

/* Crank and Nicolson's step would hand the jump on with its sign flipped. */
static void one_long_step_damps_a_jump(void **state) {
    (void)state;
    assert_near(error_at("type: diffusion, domain: interval, cells: 200, coefficient: 1, time: {initial: 1, "
                         "steps: %d, at: [1e4]}, qoi: {points: [0.005, 0.5]}",
                         1, 1, (double[]){0}, (answers){0, 0}),
                0, 1e-4);
}

static const char *const mixtures[] = {
    "domain: square, cells: 6, coefficient: {a11: {mean: 2, modes: [x1]}, a12: {mean: 0.1, modes: [0.3], "
    "first: 2}, a22: 1}, reaction: {mean: -35, modes: 2*x2/j},"
    "source: {mean: 1, modes: [x1], first: 3}, flux: {top: {mean: 1, modes: [x1, 1]}}",
    "domain: square, cells: 5, coefficient: {form: exp, mean: 0, modes: x1/j}, reaction: {form: exp, mean: "
    "1, modes: [1]}, boundary: {mean: x2, modes: [0, x1, 1]},"
    "source: {form: exp, mean: 0, modes: [x2]}",
    "domain: cube, cells: 3, coefficient: 2, boundary: {mean: 1, modes: x1^j}",
    "domain: square, cells: 5, displacement: [0.1*y1*x2^2, 0.1*y2*y3*x1], coefficient: {mean: 1, modes: "
    "[0.5]}, source: 1, flux: {left: 1},"
    "time: {initial: x1, steps: 5, at: [0.03, 0.1]}",
    ("domain: interval, cells: 9, coefficient: {mean: 1, modes: 0.3/j}, time: {initial: {form: exp, mean: 0, "
     "modes: x1^j}, steps: 3, at: [0.07, 0.1]}"),
};

static void batches_derivatives_and_single_solves_agree(void **state) {
    (void)state;
    sbip_random random = {.seed = 3};
    for (size_t m = 0; m < sizeof mixtures / sizeof *mixtures; m++) {
        char keys[1000];
        snprintf(keys, sizeof keys, "type: diffusion, %s, observe: {integrals: [1, x1]}", mixtures[m]);
        fixture f = open_model(keys, 3);
        double y[20 * 3], g[2], jacobian[6], *batch = take_doubles(&f.arena, 20 * f.outputs);
        for (size_t i = 0; i < 60; i++) y[i] = draw(&random, -1, 1);
        assert_ok(f.model.solve(f.workspace, 20, y, batch, &err));
        for (size_t i = 0; i < 20; i++)
            assert_memory_equal(solve_at(&f, y + 3 * i), batch + i * f.outputs, f.outputs * sizeof *batch);
        assert_int_equal(f.model.linearise != NULL, m < 3);
        assert_int_equal(f.model.reduce != NULL, m == 0 || m == 2);
        if (f.model.linearise) assert_ok(f.model.linearise(f.workspace, y, g, jacobian, &err));
        for (size_t j = 0; f.model.linearise && j < 3; j++) {
            y[j] += 1e-5;
            const double above = solve_at(&f, y)[1];
            y[j] -= 2e-5;
            assert_near(jacobian[3 + j], (above - solve_at(&f, y)[1]) / 2e-5,
                        1e-7 * (1 + fabs(jacobian[3 + j])));
            y[j] += 1e-5;
        }
        close_model(&f);
    }
}

static void assert_verdict(const char *keys, size_t parameters, sbip_verdict verdict, const char *reason) {
    char all[1000];
    snprintf(all, sizeof all, "type: diffusion, source: 1, %s", keys);
    fixture f = open_model(all, parameters);
    const sbip_posedness posedness = check_model(&f);
    assert_contains(posedness.reason, reason);
    assert_int_equal(posedness.verdict, verdict);
    close_model(&f);
}

static void resonances_are_found_or_ruled_out(void **state) {
    (void)state;
    /* -11 - 3 y = -pi^2 */
    assert_verdict("domain: interval, cells: 500, coefficient: 1, reaction: {mean: -11, modes: [-3]}", 1,
                   SBIP_ILL_POSED, "y = (-0.3767");
    assert_verdict("domain: interval, cells: 500, coefficient: 1, reaction: {mean: -20, modes: [-3]}", 1,
                   SBIP_WELL_POSED, "1 negative eigenvalue throughout");
    /* The square's eigenvalue 5 pi^2 is double, so the determinant keeps its sign. */
    assert_verdict("domain: square, cells: 24, coefficient: 1, reaction: {mean: -47, modes: [-4]}", 1,
                   SBIP_ILL_POSED, "resonance");
    assert_verdict(
        "domain: interval, cells: 64, coefficient: {form: exp, mean: 0, modes: 0.02*(-1)^j}, reaction: -20",
        40, SBIP_ILL_POSED, "resonance");
    assert_verdict(
        "domain: interval, cells: 64, coefficient: 1, reaction: {mean: -20, modes: [18*cos(9*pi*x1)]}", 1,
        SBIP_UNPROVEN, "no resonance shows");
    assert_verdict("domain: interval, cells: 8, coefficient: 1, flux: {left: 0, right: 0}", 1, SBIP_ILL_POSED,
                   "up to a constant");
}

#define INSULATED "domain: square, cells: 7, coefficient: 1, flux: {left: 0, right: 0, top: 0, bottom: 0}, "

static void an_eigenvalue_that_is_zero_but_for_rounding_is_a_resonance(void **state) {
    (void)state;
    assert_verdict(INSULATED "reaction: 0", 1, SBIP_ILL_POSED, "up to a constant");
    assert_verdict(INSULATED "reaction: {mean: 1, modes: [1]}", 1, SBIP_ILL_POSED, "rounding at y = (-1)");
    assert_verdict(INSULATED "reaction: {mean: -1e-3, modes: [1e-3]}", 1, SBIP_ILL_POSED, "y = (1)");
    assert_verdict(INSULATED "reaction: {mean: 1.000001, modes: [1]}", 1, SBIP_WELL_POSED, "at least");
    /* Linear elements have the eigenvalues 6 n^2 (1 - cos t) / (2 + cos t), t = k pi / n, and a square their
     * sums. */
    for (int n = 2; n <= 12; n++)
        for (int k = 1; k < n; k++)
            for (int square = 0; square < 2; square++) {
                const double t = k * M_PI / n, value = (1 + square) * 6 * n * n * (1 - cos(t)) / (2 + cos(t));
                for (int is_off = 0; is_off < 2; is_off++) {
                    char keys[200];
                    snprintf(keys, sizeof keys, "domain: %s, cells: %d, coefficient: 1, reaction: %.17g",
                             square ? "square" : "interval", n, -value * (1 + 1e-9 * is_off));
                    assert_verdict(keys, 1, is_off ? SBIP_WELL_POSED : SBIP_ILL_POSED, "resonance");
                }
            }
}

static void a_solve_that_is_singular_to_within_rounding_fails(void **state) {
    (void)state;
    const char *const keys[] = {"type: diffusion, source: 1, domain: interval, cells: 3, coefficient: 1, "
                                "reaction: {mean: -11.8, modes: [1]}",
                                "type: diffusion, source: 1, " INSULATED
                                "reaction: {form: exp, mean: 0, modes: [-32]}"};
    for (size_t i = 0; i < 2; i++) {
        fixture f = open_model(keys[i], 1);
        double y[20] = {0}, *outputs = take_doubles(&f.arena, 20 * f.outputs);
        assert_ok(f.model.solve(f.workspace, 20, y, outputs, &err));
        y[7] = 1;
        assert_fails(f.model.solve(f.workspace, 20, y, outputs, &err), SBIP_BAD_INPUT, "rounding at y = (1)");
        assert_fails(f.model.solve(f.workspace, 1, y + 7, outputs, &err), SBIP_BAD_INPUT, "rounding");
        close_model(&f);
    }
}

static void one_gauss_point_is_refused_where_it_leaves_a_checkerboard_free(void **state) {
    (void)state;
#define ONE_POINT "type: diffusion, gauss_points: 1, source: 1, reaction: 1, "
#define CUBE "domain: cube, cells: 4, coefficient: 1, boundary: 1, flux: {left: 0, right: 0, top: 0, "
    assert_refused(ONE_POINT INSULATED "qoi: {integrals: [1]}", 1, "checkerboard");
    assert_refused(ONE_POINT INSULATED "time: {initial: 0, steps: 1, at: [1]}", 1, "checkerboard");
    assert_refused(ONE_POINT
                   "domain: cube, cells: 3, coefficient: 1, flux: {left: 0, right: 0, top: 0, bottom: 0}",
                   1, "checkerboard");
    fixture f = open_model(ONE_POINT CUBE "front: 0}, qoi: {points: [[1, 1, 1]]}", 1);
    assert_near(*solve_at(&f, (double[]){0}), 1, 1e-10);
    close_model(&f);
}

static sbip_status try_normal(fixture *f, const char *keys, sbip_error *err) {
    static const bool is_normal[] = {true};
    char all[1000];
    snprintf(all, sizeof all, "type: diffusion, source: 1, cells: 8, %s", keys);
    return try_model_under(f, all, 1, -SBIP_NORMAL_REACH, SBIP_NORMAL_REACH, is_normal, err);
}

static void verdicts_under_a_normal_prior_claim_no_more_than_is_true(void **state) {
    (void)state;
#define ROD "domain: interval, coefficient: 1, "
#define LOGNORMAL "{form: exp, mean: 0, modes: [0.01]}"
    static const struct {
        const char *keys, *reason;
        sbip_verdict verdict;
    } cases[] = {
        {ROD "displacement: (exp(y1)-1)*x1", "no inverted cell", SBIP_UNPROVEN},
        {ROD "displacement: (exp(y1^2/2)-1)*x1", "no inverted cell", SBIP_UNPROVEN},
        {ROD "displacement: 0.1*y1*x1", "inverts", SBIP_ILL_POSED},
        {ROD "displacement: 'max(y1, -1)*x1'", "flattens", SBIP_ILL_POSED},
        {ROD "reaction: {mean: 1, modes: [0.2]}", "as far as 40 deviations", SBIP_UNPROVEN},
        {ROD "reaction: {mean: 50, modes: [1]}", "as far as 40 deviations", SBIP_UNPROVEN},
        {ROD "reaction: " LOGNORMAL, "over the whole prior", SBIP_WELL_POSED},
        {"domain: interval, reaction: -1, coefficient: " LOGNORMAL, "40 deviations", SBIP_UNPROVEN},
        {"domain: square, coefficient: {a11: 1, a22: 1, a12: {mean: 0, modes: [0.02]}}",
         "a12 is affine in a normal parameter", SBIP_ILL_POSED},
        {"domain: square, coefficient: {a11: 1, a12: 0.1, a22: " LOGNORMAL "}", "40 deviations",
         SBIP_UNPROVEN},
        {"domain: square, coefficient: {a11: 1, a22: " LOGNORMAL "}", "for every y", SBIP_WELL_POSED},
    };
    fixture f;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(try_normal(&f, cases[i].keys, &err));
        const sbip_posedness posedness = check_model(&f);
        assert_contains(posedness.reason, cases[i].reason);
        assert_int_equal(posedness.verdict, cases[i].verdict);
        close_model(&f);
    }
    assert_fails(
        try_normal(&f, ROD "reaction: {mean: 1, modes: [1]}, time: {initial: 0, steps: 5, at: [1]}", &err),
        SBIP_BAD_INPUT, "falls to -39 at 40 deviations");
}

static void tensors_are_judged_over_the_whole_prior(void **state) {
    (void)state;
#define TENSOR(a11, a12) "domain: square, cells: 4, coefficient: {a22: 1, a11: " a11 ", a12: " a12 "}"
    assert_verdict(TENSOR("4", "{mean: 0, modes: [1.9]}"), 1, SBIP_WELL_POSED, "eigenvalues are at least");
    assert_verdict(TENSOR("4", "{mean: 0.2, modes: [1.9]}"), 1, SBIP_ILL_POSED, "for y = (1)");
    /* The entries' own ranges would allow 1.5^2 > 1, but they move together. */
    assert_verdict(TENSOR("{mean: 2, modes: [1]}", "{mean: 1, modes: [0.5]}"), 1, SBIP_WELL_POSED,
                   "eigenvalues are at least");
    assert_verdict(TENSOR("{mean: 2, modes: [1]}", "{mean: 1, modes: [-0.5]}"), 1, SBIP_ILL_POSED,
                   "for y = (-1)");
    assert_verdict("domain: cube, cells: 2, coefficient: {a11: 1, a22: 1, a33: 1, a12: -0.45, a13: -0.45, "
                   "a23: {mean: 0, modes: [0.65*x3]}}",
                   1, SBIP_WELL_POSED, "at least");
    assert_verdict("domain: cube, cells: 2, coefficient: {a11: 1, a22: 1, a33: 1, a12: -0.45, a13: -0.45, "
                   "a23: {mean: 0, modes: [0.7*x3]}}",
                   1, SBIP_ILL_POSED, "for y = (-1)");
}

static void a_cell_that_can_invert_is_refused_with_its_place(void **state) {
    (void)state;
    assert_verdict("domain: interval, cells: 10, coefficient: 1, displacement: '0.6*(y1-y2)*max(x1-0.9, 0)'",
                   2, SBIP_ILL_POSED, "cell at x = (0.92");
    assert_verdict("domain: square, cells: 4, coefficient: 1, displacement: [0, '-1.5*x2*sin(pi*y1)^2']", 1,
                   SBIP_ILL_POSED, "inverts");
    assert_verdict("domain: square, cells: 4, coefficient: 1, displacement: [0, 0.9*x2*y1]", 1, SBIP_UNPROVEN,
                   "no inverted cell");
    fixture f = open_model(
        "type: diffusion, domain: interval, cells: 4, coefficient: 1, source: 1, displacement: y1*x1/2", 1);
    assert_fails(f.model.solve(f.workspace, 1, (double[]){-3}, take_doubles(&f.arena, f.outputs), &err),
                 SBIP_BAD_INPUT, "for y = (-3)");
    close_model(&f);
}

/* A kink in space is sampled at the nodes, and is none in the parameters. */
static void a_displacement_is_searched_only_if_it_may_have_a_kink(void **state) {
    (void)state;
    static const struct {
        const char *formula;
        bool is_analytic;
    } cases[] = {
        {"0.1*y1*sin(pi*x1)", true},
        {"0.1*exp(y1/2)*max(x1 - 0.5, 0)^1.5 + y1^2*sqrt(x1)*(x1 > 0.2)/(90 + x1)", true},
        {"0.1*abs(y1)*x1", false},
        {"0.1*max(x1 - y1, 0)", false},
        {"0.01*x1*(x1 > (y1))", false},
        {"0.01*x1/(2 + y1)", false},
    };
    for (size_t k = 0; k < SBIP_COUNT(cases); k++) {
        char keys[256];
        snprintf(keys, sizeof keys,
                 "type: diffusion, domain: interval, cells: 4, coefficient: 1, source: 1, displacement: '%s'",
                 cases[k].formula);
        fixture f = open_model(keys, 1);
        assert_int_equal(f.model.is_analytic, cases[k].is_analytic);
        close_model(&f);
    }
}

static void a_right_hand_side_has_modes_of_its_own(void **state) {
    (void)state;
    fixture f = open_model("type: linear-system, mean: [[-2, 0], [0, -4]], modes: [[[-1, 0], [0, 0]]], rhs: "
                           "{mean: [1, 0], modes: [[0, 2], [3, 0]], first: 2}",
                           3);
    const double *x = solve_at(&f, (double[]){0.5, 1, -1});
    assert_near(x[0], 2 / 2.5, 1e-15);
    assert_near(x[1], -0.5, 1e-15);
    close_model(&f);
    assert_refused("type: linear-system, mean: [[2]], rhs: {mean: [1], modes: [[1, 2]]}", 1,
                   "must be a vector of 1 values");
}

static void bad_keys_are_named(void **state) {
    (void)state;
#define SQUARE "type: diffusion, domain: square, cells: 4, source: 1, "
    assert_refused(SQUARE "coefficient: {a11: 1}", 1, "a22: is missing");
    assert_refused(SQUARE "coefficient: {a11: 1, a22: 1, a21: 0}", 1, "a21");
    assert_refused(SQUARE "coefficient: {mean: 1, modes: [1], first: 3}", 2, "first");
    assert_refused(SQUARE "coefficient: {mean: 3, modes: [1, 1], first: 2}", 2, "need 3 parameters");
    assert_refused("type: linear-system, mean: [[2]], rhs: {mean: [1], modes: [[1], [2]], first: 2}", 2,
                   "need 3 parameters");
    assert_verdict("domain: square, cells: 4, coefficient: {mean: 3, modes: [1, 1], first: 2, count: 1}", 2,
                   SBIP_WELL_POSED, "at least 2 ");
    assert_refused(SQUARE "coefficient: 1 + left", 1, "'left' would be 0 throughout");
    assert_refused(SQUARE "coefficient: 1, flux: {rigth: 0}", 1, "did you mean 'right'");
    assert_refused(SQUARE "coefficient: 1, displacement: [y1]", 1, "each of 2 directions");
    assert_refused(SQUARE "coefficient: 1, time: {initial: 0, steps: 4, at: [1, -1]}", 1, "too early");
    assert_refused(SQUARE "coefficient: 1, reaction: -100, time: {initial: 0, steps: 4, at: [1]}", 1,
                   "needs over 47 steps");
    assert_refused(ON_MESH "slab-41.msh', coefficient: 1, flux: {seam: 1}", 1, "no part on the boundary");
    assert_refused(ON_MESH "slab-41.msh', coefficient: 1, source: 1, cells: 8", 1, "its own cells");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_steady_form_converges_at_second_order),
        cmocka_unit_test(a_moved_mesh_converges_at_second_order),
        cmocka_unit_test(steps_in_time_converge_at_second_order_between_steps_too),
        cmocka_unit_test(one_long_step_damps_a_jump),
        cmocka_unit_test(batches_derivatives_and_single_solves_agree),
        cmocka_unit_test(resonances_are_found_or_ruled_out),
        cmocka_unit_test(an_eigenvalue_that_is_zero_but_for_rounding_is_a_resonance),
        cmocka_unit_test(a_solve_that_is_singular_to_within_rounding_fails),
        cmocka_unit_test(one_gauss_point_is_refused_where_it_leaves_a_checkerboard_free),
        cmocka_unit_test(verdicts_under_a_normal_prior_claim_no_more_than_is_true),
        cmocka_unit_test(tensors_are_judged_over_the_whole_prior),
        cmocka_unit_test(a_cell_that_can_invert_is_refused_with_its_place),
        cmocka_unit_test(a_displacement_is_searched_only_if_it_may_have_a_kink),
        cmocka_unit_test(a_right_hand_side_has_modes_of_its_own),
        cmocka_unit_test(bad_keys_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
