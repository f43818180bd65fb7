#include "problems/rte/transport.h"
#include "tests/models/fixture.h"

enum { PARAMETERS = 3 };

#define MODES "modes: [0.4*cos(3*x1), 0.3*x1^2, 0.2]"
#define SLAB "domain: interval, sources: [1 - x1], detectors: [1 - x1], "
#define SQUARE "domain: square, sources: [x1, x1*x2 + x2^2], detectors: [x1 - x2^2, exp(x1*x2), x2], "
#define UNEVEN "scattering: {form: exp, mean: x1*x2, " MODES "}, "

static const double somewhere[PARAMETERS] = {0.7, -0.4, 0.5};

/* The three kinds of physics. */
static const char *const regimes[] = {"knudsen: 0", "knudsen: 0.2", "knudsen: 0.2, inflow: corrected"};

__attribute__((format(printf, 1, 2))) static fixture open_rte(const char *format, ...) {
    char keys[1024] = "type: rte, ";
    const size_t used = strlen(keys);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(keys + used, sizeof keys - used, format, arguments);
    va_end(arguments);
    return open_model(keys, PARAMETERS);
}

/* The first observation. Closes the model. */
static double observe_once(fixture f) {
    const double g = *solve_at(&f, somewhere);
    close_model(&f);
    return g;
}

static double largest_gap(size_t count, const double *a, const double *b) {
    double gap = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(isfinite(a[i] - b[i]));
        gap = fmax(gap, fabs(a[i] - b[i]));
    }
    return gap;
}

/* ---- Closed forms ---- */

/* The transmission T of a slab of optical depth tau gives G = 3 T / (4 epsilon). Here sigma has integral 2.
 */
static void a_slab_transmits_as_tabulated(void **state) {
    (void)state;
    const double cases[][2] = {{0.1, 0.9157028738}, {1, 0.5534059933}, {10, 0.1167451135}};
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        const double knudsen = 2 / cases[i][0];
        const double g = observe_once(
            open_rte(SLAB "cells: 128, angles: 48, scattering: 1 + 2*x1, knudsen: %.17g", knudsen));
        assert_near(g * 4 * knudsen / 3, cases[i][1], 1e-8);
    }
}

static void a_diffusive_or_corrected_slab_sees_the_integral_of_sigma(void **state) {
    (void)state;
    const char *const physics[] = {"0", "5, inflow: corrected", "0.1, inflow: corrected",
                                   "1e-7, inflow: corrected"};
    for (size_t i = 0; i < SBIP_COUNT(physics); i++) {
        fixture f =
            open_rte("domain: interval, cells: 64, sources: [2 + 3*x1], detectors: [1 - x1, 2*x1], "
                     "scattering: {form: exp, mean: 0, modes: [x1]}, qoi: {points: 0.3, integrals: 1}, "
                     "knudsen: %s",
                     physics[i]);
        const double *g = solve_at(&f, somewhere), integral = expm1(*somewhere) / *somewhere;
        assert_near(g[0], -3 / integral, 1e-8);
        assert_near(g[1], 6 / integral, 2e-8);
        assert_near(g[2], exp(0.3 * *somewhere), 1e-15);
        assert_near(g[3], integral, 1e-13);
        close_model(&f);
    }
}

/* With a constant sigma, f = rho - epsilon v . grad rho / sigma is exact for a linear rho, so G is the
 * integral of grad d . grad rho / sigma. */
static void a_corrected_linear_source_is_exact(void **state) {
    (void)state;
    assert_near(observe_once(open_rte("domain: square, cells: 3, angles: 3, knudsen: 0.7, inflow: corrected, "
                                      "scattering: 4, sources: [x1 + 3*x2], detectors: [x1*x2 + x2^2]")),
                (0.5 + 3 * 1.5) / 4, 1e-13);
}

/* With the two Gauss cosines mu and the depth t from the slab's middle, u = a t + b sinh(k t) / (1 - k^2
 * mu^2), where k^2 = 12. At the lit face u + mu u' = 1/2. */
static double two_angle_slab(double knudsen) {
    const double k = sqrt(12), t = 0.5 / knudsen;
    double linear[2], layer[2];
    for (size_t m = 0; m < 2; m++) {
        const double mu = 0.5 + (m ? 1 : -1) / k;
        linear[m] = t + mu;
        layer[m] = (sinh(k * t) + k * mu * cosh(k * t)) / (1 - k * k * mu * mu);
    }
    return 0.5 * (layer[1] - layer[0]) / (linear[0] * layer[1] - linear[1] * layer[0]) / knudsen;
}

static void the_error_falls_with_the_fourth_power_of_the_cell_size(void **state) {
    (void)state;
    /* rho = e^x1 cos(k x2) solves the diffusion problem for sigma = e^-x1 if k^2 = 2. G is its energy. */
    const double energy = expm1(3) / 3 * (1.5 - sin(2 * M_SQRT2) / (4 * M_SQRT2));
    double slab[2], square[2];
    for (size_t i = 0; i < 2; i++) {
        const int cells = 12 << i;
        slab[i] = observe_once(open_rte(SLAB "cells: %d, angles: 2, scattering: 1, knudsen: 0.5", cells)) -
                  two_angle_slab(0.5);
        square[i] = observe_once(open_rte("domain: square, cells: %d, scattering: exp(-x1), knudsen: 0, "
                                          "sources: [exp(x1)*cos(sqrt(2)*x2)], "
                                          "detectors: [exp(x1)*cos(sqrt(2)*x2)]",
                                          cells)) -
                    energy;
    }
    assert_near(log2(slab[0] / slab[1]), 4, 0.1);
    assert_near(log2(square[0] / square[1]), 4, 0.1);
}

/* ---- Structure ---- */

static void light_is_conserved(void **state) {
    (void)state;
    for (size_t r = 0; r < SBIP_COUNT(regimes); r++) {
        fixture f = open_rte("domain: square, cells: 5, angles: 3, " UNEVEN
                             "sources: [3, x1^2 + x2, 0], detectors: [2, x1*x2], %s",
                             regimes[r]);
        const double *g = solve_at(&f, somewhere);
        for (size_t o = 0; o < f.model.observations; o++)
            if (o != 3) assert_near(g[o], 0, 1e-11);
        assert_true(g[3] > 0.1);
        close_model(&f);
    }
}

#define TRACES "[x1, sin(5*x1*x2), (x2 > 0.4)*x1]"

static void isotropic_observations_are_reciprocal_and_positive(void **state) {
    (void)state;
    const double knudsen[] = {0, 1e-6, 0.03, 1, 100};
    for (size_t i = 0; i < SBIP_COUNT(knudsen); i++) {
        fixture f = open_rte("domain: square, cells: 5, angles: 3, " UNEVEN "sources: " TRACES
                             ", detectors: " TRACES ", knudsen: %g",
                             knudsen[i]);
        const double *g = solve_at(&f, somewhere);
        for (size_t s = 0; s < 3; s++)
            for (size_t d = 0; d < s; d++) {
                assert_near(g[3 * s + d], g[3 * d + s], 1e-9 * g[0]);
                assert_true(g[4 * s] > 0 && g[3 * s + d] * g[3 * s + d] < g[4 * s] * g[4 * d]);
            }
        close_model(&f);
    }
}

static void observations_scale_with_the_source(void **state) {
    (void)state;
    fixture f = open_rte("domain: square, cells: 4, angles: 2, knudsen: 0.3, " UNEVEN
                         "sources: [x1, 1e-200*x1, 1e200*x1], detectors: [x1]");
    const double *g = solve_at(&f, somewhere);
    assert_near(g[1] * 1e200, g[0], 1e-12);
    assert_near(g[2] / 1e200, g[0], 1e-12);
    close_model(&f);
}

/* Sources are solved in groups, whose members converge at different steps. */
static void a_source_has_the_same_digits_in_any_company(void **state) {
    (void)state;
    const char *const sources[] = {"x1", "0", "sin(9*x1*x2)", "x2^2", "x1 > 0.5", "1", "exp(x2)"};
    const char *keys =
        "domain: square, cells: 7, angles: 5, knudsen: 0.1, inflow: corrected, detectors: [x1*x2], " UNEVEN;
    text list = {0};
    for (size_t s = 0; s < SBIP_COUNT(sources); s++) append(&list, "%s%s", s ? ", " : "", sources[s]);
    fixture f = open_rte("%s sources: [%s]", keys, list.chars);
    const double *g = solve_at(&f, somewhere);
    for (size_t s = 0; s < SBIP_COUNT(sources); s++)
        assert_near(observe_once(open_rte("%s sources: [%s]", keys, sources[s])), g[s], 0);
    close_model(&f);
    sbip_arena_free(&list.arena);
}

static void the_diffusion_limit_holds_on_a_fixed_mesh(void **state) {
    (void)state;
    fixture limit = open_rte(SQUARE UNEVEN "cells: 6, knudsen: 0");
    const double *g = solve_at(&limit, somewhere);
    for (int corrected = 0; corrected < 2; corrected++) {
        double last = NAN;
        for (int decade = 0; decade <= 8; decade++) {
            const double knudsen = pow(10, -decade);
            fixture f = open_rte(SQUARE UNEVEN "cells: 6, angles: 4, knudsen: %g, inflow: %s", knudsen,
                                 corrected ? "corrected" : "isotropic");
            const double gap = largest_gap(f.model.observations, solve_at(&f, somewhere), g);
            assert_in_range(((const sbip_transport *)f.workspace)->lights->iterations, 1, 12);
            assert_near(gap, 0, 5 * pow(knudsen, 1 + corrected) + 1e-13);
            /* The rate is clean once the layer is far inside a cell, and until rounding hides the gap. */
            if (decade >= 5 && gap > 1e-12) assert_near(log10(last / gap), 1 + corrected, 0.02);
            last = gap;
            close_model(&f);
        }
    }
    close_model(&limit);
}

/* ---- Derivatives ---- */

/* dG/dy_j by central differences. */
static const double *differentiate(fixture *f, size_t j) {
    const double step = 1e-4;
    double y[PARAMETERS], *slope = take_doubles(&f->arena, f->model.observations);
    for (int sign = -1; sign <= 1; sign += 2) {
        memcpy(y, somewhere, sizeof y);
        y[j] += sign * step;
        const double *g = solve_at(f, y);
        for (size_t o = 0; o < f->model.observations; o++) slope[o] += sign * g[o] / (2 * step);
    }
    return slope;
}

static void compare_jacobian(fixture f) {
    const size_t m = f.model.observations;
    double *g = take_doubles(&f.arena, m), *jacobian = take_doubles(&f.arena, m * PARAMETERS);
    /* The first call leaves another point's adjoints behind. */
    assert_ok(f.model.linearise(f.workspace, (double[PARAMETERS]){0}, g, jacobian, &err));
    assert_ok(f.model.linearise(f.workspace, somewhere, g, jacobian, &err));
    assert_memory_equal(g, solve_at(&f, somewhere), m * sizeof *g);
    for (size_t j = 0; j < PARAMETERS; j++) {
        const double *slope = differentiate(&f, j);
        for (size_t o = 0; o < m; o++) assert_near(jacobian[o * PARAMETERS + j], slope[o], 1e-8);
    }
    close_model(&f);
}

static void jacobians_match_differences(void **state) {
    (void)state;
    /* Part of a bundle of directions, and several. */
    const char *const meshes[] = {SLAB "cells: 3, angles: 2", SLAB "cells: 5, angles: 20",
                                  SQUARE "cells: 1, angles: 2", SQUARE "cells: 4, angles: 3"};
    for (size_t m = 0; m < SBIP_COUNT(meshes); m++)
        for (size_t r = 0; r < SBIP_COUNT(regimes); r++)
            for (int exponential = 0; exponential < 2; exponential++)
                compare_jacobian(open_rte("%s, %s, scattering: {mean: 1 + x1, form: %s, " MODES "}",
                                          meshes[m], regimes[r], exponential ? "exp" : "affine"));
    compare_jacobian(open_rte(SQUARE "cells: 3, knudsen: 1e-6, inflow: corrected, "
                                     "scattering: {mean: 1, modes: [(x1 < 0.4)*x2/2]}"));
}

/* The trapezoidal rule's weight at a vertex. */
static double vertex_weight(const sbip_scene *scene, size_t cells, size_t vertex) {
    const size_t n = scene->cells.dimension;
    double weight = 1;
    for (size_t d = 0; d < n; d++, vertex /= cells + 1) {
        const size_t i = vertex % (cells + 1);
        weight *= (scene->position[(i + (i < cells)) * n] - scene->position[(i - (i > 0)) * n]) / 2;
    }
    return weight;
}

static sbip_scene *sense(fixture *f, double **kernels) {
    sbip_scene *scene = NULL;
    assert_ok(f->model.stage(f->model.state, &scene, &err));
    *kernels = take_doubles(&f->arena, f->model.observations * scene->vertices);
    assert_ok(scene->sense(f->workspace, somewhere, *kernels, &err));
    return scene;
}

/* The first mode is linear in each direction, so the vertices carry it exactly. */
static void kernels_integrate_to_the_derivative(void **state) {
    (void)state;
    enum { CELLS = 5 };
    for (size_t n = 1; n <= 2; n++)
        for (size_t r = 0; r < SBIP_COUNT(regimes); r++) {
            fixture f = open_rte("%s cells: %d, angles: 3, %s, scattering: {form: exp, mean: sin(3*x1), "
                                 "modes: [(1 - 2*x1)*(0.3 + x%zu*%zu)]}",
                                 n == 1 ? SLAB : SQUARE, CELLS, regimes[r], n, n - 1);
            double *kernels;
            sbip_scene *scene = sense(&f, &kernels);
            const double *slope = differentiate(&f, 0);
            for (size_t o = 0; o < f.model.observations; o++) {
                double sum = 0;
                for (size_t v = 0; v < scene->vertices; v++) {
                    const double *x = scene->position + v * n;
                    sum += vertex_weight(scene, CELLS, v) * kernels[o * scene->vertices + v] *
                           (1 - 2 * x[0]) * (0.3 + (n == 2 ? x[1] : 0));
                }
                assert_near(sum, slope[o], 1e-8);
            }
            scene->model.destroy(scene->model.state);
            close_model(&f);
        }
}

/* A slab's G depends on the integral of sigma alone, so its kernel is sigma times dG / d(that integral).
 * Sigma is flat at the faces: a slope there leaves a corrected kernel a small error in the outermost cells.
 */
static double slab_kernel_error(const char *regime, int cells) {
    fixture f = open_rte(SLAB "cells: %d, angles: 4, scattering: {mean: 2 + cos(pi*x1), modes: [1]}, %s",
                         cells, regime);
    double *kernel;
    sbip_scene *scene = sense(&f, &kernel);
    const double slope = *differentiate(&f, 0);
    for (size_t v = 0; v < scene->vertices; v++)
        kernel[v] /= slope * (2 + *somewhere + cos(M_PI * scene->position[v]));
    double error = 0;
    for (size_t v = 0; v < scene->vertices; v++)
        error = fmax(error, largest_gap(1, kernel + v, &(double){1}));
    scene->model.destroy(scene->model.state);
    close_model(&f);
    return error;
}

static void a_slab_has_a_kernel_in_proportion_to_sigma(void **state) {
    (void)state;
    for (size_t r = 0; r < SBIP_COUNT(regimes); r++) {
        const double fine = slab_kernel_error(regimes[r], 96);
        assert_near(fine, 0, 2e-3);
        assert_near(log2(slab_kernel_error(regimes[r], 48) / fine), 2, 0.1);
    }
}

/* ---- Checks ---- */

static void a_scattering_that_can_vanish_is_refused_with_its_place(void **state) {
    (void)state;
    /* It vanishes only at a corner, where no Gauss point lies. */
    fixture f = open_rte(SQUARE "cells: 3, knudsen: 0.5, scattering: {mean: 1, modes: [x1*x2/2, -x1/2]}");
    const sbip_posedness posedness = check_model(&f);
    assert_int_equal(posedness.verdict, SBIP_ILL_POSED);
    assert_contains(posedness.reason, "at x = (1, 1) for y = (-1, 1, 0)");
    double *g = take_doubles(&f.arena, f.outputs);
    assert_fails(f.model.solve(f.workspace, 1, (double[]){-1, 1, 0}, g, &err), SBIP_BAD_INPUT, "x = (1, 1)");
    assert_true(*solve_at(&f, somewhere) > 0);
    close_model(&f);

    f = open_rte(SQUARE "cells: 3, knudsen: 0.5, scattering: {mean: 1, modes: [x1*x2/2, -x1/4]}");
    assert_int_equal(check_model(&f).verdict, SBIP_WELL_POSED);
    assert_near(check_model(&f).coercivity, 0.25, 1e-14);
    close_model(&f);
}

static void a_scattering_beyond_floating_point_is_a_failure_of_the_solve(void **state) {
    (void)state;
    for (size_t r = 0; r < SBIP_COUNT(regimes); r++) {
        fixture f =
            open_rte(SLAB "cells: 4, scattering: {form: exp, mean: 0, modes: [1000]}, %s", regimes[r]);
        double *g = take_doubles(&f.arena, f.outputs);
        for (int sign = -1; sign <= 1; sign += 2)
            assert_fails(f.model.solve(f.workspace, 1, (double[PARAMETERS]){sign}, g, &err), SBIP_FAILED,
                         "1, 0, 0)");
        close_model(&f);
    }
}

/* A transparent slab has G = 3 / (4 epsilon), which is what remains of terms as large as 1 / (sigma h). */
static void a_thin_medium_is_right_or_refused(void **state) {
    (void)state;
    fixture f = open_rte(SLAB "cells: 64, knudsen: 1e4, scattering: {form: exp, mean: 0, modes: [1]}");
    assert_near(*solve_at(&f, (double[PARAMETERS]){-5}) * 4e4 / 3, 1, 1e-4);
    double *g = take_doubles(&f.arena, f.outputs);
    assert_fails(f.model.solve(f.workspace, 1, (double[PARAMETERS]){-14}, g, &err), SBIP_FAILED, "too thin");
    close_model(&f);
}

/* Correlated noise, for `*noise` observations. */
static void whiten(const void *noise, size_t count, double *rows) {
    const size_t m = *(const size_t *)noise;
    for (double *row = rows; row < rows + count * m; row += m)
        for (size_t o = m; o-- > 0;) row[o] = (double)(o + 2) * row[o] - (o ? row[o - 1] : 0);
}

static double distance(fixture *f, const double *y, const double *other) {
    const size_t m = f->model.observations;
    const double *a = solve_at(f, y), *b = solve_at(f, other);
    double *gap = take_doubles(&f->arena, m), norm = 0;
    for (size_t o = 0; o < m; o++) gap[o] = a[o] - b[o];
    whiten(&m, 1, gap);
    for (size_t o = 0; o < m; o++) norm = hypot(norm, gap[o]);
    return norm;
}

static sbip_truncation bound_truncation(fixture *f) {
    sbip_truncation t = {take_doubles(&f->arena, PARAMETERS), take_doubles(&f->arena, PARAMETERS), NAN, NAN};
    for (size_t j = 0; j < PARAMETERS; j++) t.operator_bound[j] = t.observations[j] = NAN;
    const sbip_posedness posedness = check_model(f);
    assert_ok(
        f->model.bound_truncation(f->model.state, &posedness, whiten, &f->model.observations, &t, &err));
    return t;
}

/* Tries the prior's corners. Gives the largest share of a bound on the observations that one reaches. */
static double try_bounds(fixture *f) {
    const sbip_truncation t = bound_truncation(f);
    double share = 0, centre[PARAMETERS], y[PARAMETERS];
    for (size_t j = 0; j < PARAMETERS; j++) centre[j] = sbip_centre(&f->box, j);
    for (size_t corner = 0; corner < 1 << PARAMETERS; corner++) {
        double kept[PARAMETERS] = {0};
        for (size_t j = 0; j < PARAMETERS; j++) y[j] = corner >> j & 1 ? f->box.upper[j] : f->box.lower[j];
        assert_near(distance(f, y, centre), 0, t.radius);
        for (size_t j = 0; j < PARAMETERS; kept[j] = y[j], j++) {
            const size_t m = f->model.observations;
            const double moved = distance(f, y, kept);
            assert_near(moved, 0, t.observations[j]);
            assert_near(largest_gap(f->model.qois, solve_at(f, y) + m, solve_at(f, kept) + m), 0,
                        t.operator_bound[j] * (1 + 1e-12));
            share = fmax(share, moved / t.observations[j]);
        }
    }
    return share;
}

static void truncation_bounds_hold_on_random_problems(void **state) {
    (void)state;
    double share = 0;
    for (size_t trial = 0; trial < 24; trial++) {
        sbip_random random = {.seed = trial};
        const bool is_exponential = trial % 2;
        const double lower = draw(&random, -1, 0.5), size = draw(&random, 0.02, is_exponential ? 1 : 0.3);
        text keys = {0};
        append(&keys, "type: rte, %s cells: 3, angles: 2, ", trial / 2 % 2 ? SQUARE : SLAB);
        append(&keys, "knudsen: %g, ", trial % 3 ? pow(10, draw(&random, -4, 1)) : 0);
        append(&keys, "scattering: {form: %s, mean: 1 + x1, modes: %g*cos(%g*j*x1)/j}",
               is_exponential ? "exp" : "affine", size, draw(&random, 0, 3));
        fixture f = open_model_on(keys.chars, PARAMETERS, lower, lower + draw(&random, 0.2, 1));
        share = fmax(share, try_bounds(&f));
        close_model(&f);
        sbip_arena_free(&keys.arena);
    }
    assert_true(share > 0.5);
}

static void a_corrected_inflow_claims_no_bound_on_the_observations(void **state) {
    (void)state;
    fixture f = open_rte(SQUARE UNEVEN "cells: 2, knudsen: 0.2, inflow: corrected");
    const sbip_truncation t = bound_truncation(&f);
    assert_true(isnan(t.radius) && isnan(*t.observations) && *t.operator_bound > 0);
    close_model(&f);
}

static void a_run_has_the_same_digits_on_any_threads(void **state) {
    (void)state;
    sbip_settings *settings = NULL;
    sbip_problem *problem = NULL;
    sbip_result *results[2] = {NULL};
    assert_ok(sbip_settings_parse("model: {type: rte, " SQUARE UNEVEN "cells: 3, angles: 3, knudsen: 0.2, "
                                  "inflow: corrected}\nparameters: 3\nnoise: {std: 0.1}\n"
                                  "data: {truth: [0.5, -0.3, 0.2], seed: 1}",
                                  &settings, &err));
    assert_ok(sbip_problem_new(settings, NULL, &problem, &err));
    for (size_t i = 0; i < 2; i++)
        assert_ok(sbip_run(problem, &(sbip_control){.threads = i + 1}, &results[i], &err));
    assert_memory_equal(&results[0]->log_evidence, &results[1]->log_evidence, sizeof(double));
    assert_memory_equal(results[0]->qoi.mean, results[1]->qoi.mean, results[0]->qoi.count * sizeof(double));
    for (size_t i = 0; i < 2; i++) sbip_result_free(results[i]);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
}

#define SOUND "cells: 2, knudsen: 1, scattering: 1, "

static void mistakes_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {SLAB "cells: 2, scattering: 1", "knudsen"},
        {SLAB "cells: 2, scattering: 1, knudsen: -0.1", "knudsen: must be 0 or from 1e-12"},
        {SLAB "cells: 2, scattering: 1, knudsen: 1e5", "not 100000"},
        {SLAB "cells: 0, scattering: 1, knudsen: 1", "cells"},
        {SLAB "cells: 2, knudsen: 1", "scattering"},
        {SLAB "cells: 2, knudsen: 1, scattering: 1/x1", "not finite at x = (0)"},
        {SQUARE "cells: 100000, scattering: 1, knudsen: 1", "100000 cells a side"},
        {SOUND SLAB "angles: 1", "angles"},
        {SOUND SLAB "inflow: diffuse", "corrected"},
        {SOUND SLAB "qoi: {points: 1.5}", "(1.5) lies outside"},
        {SOUND SLAB "qoi: {integral: 1}", "integrals"},
        {SOUND "domain: cube, sources: [x1], detectors: [x1]", "square"},
        {SOUND "domain: square, sources: [], detectors: [x1]", "sources"},
        {SOUND "domain: square, sources: [x1]", "detectors"},
        {SOUND "domain: interval, sources: [x2], detectors: [x1]", "unknown name x2"},
        {SOUND "domain: square, sources: [x1], detectors: [1/x2]", "not finite at x = (0, 0)"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        char keys[256];
        snprintf(keys, sizeof keys, "type: rte, %s", cases[i][0]);
        assert_refused(keys, 2, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slab_transmits_as_tabulated),
        cmocka_unit_test(a_diffusive_or_corrected_slab_sees_the_integral_of_sigma),
        cmocka_unit_test(a_corrected_linear_source_is_exact),
        cmocka_unit_test(the_error_falls_with_the_fourth_power_of_the_cell_size),
        cmocka_unit_test(light_is_conserved),
        cmocka_unit_test(isotropic_observations_are_reciprocal_and_positive),
        cmocka_unit_test(observations_scale_with_the_source),
        cmocka_unit_test(a_source_has_the_same_digits_in_any_company),
        cmocka_unit_test(the_diffusion_limit_holds_on_a_fixed_mesh),
        cmocka_unit_test(jacobians_match_differences),
        cmocka_unit_test(kernels_integrate_to_the_derivative),
        cmocka_unit_test(a_slab_has_a_kernel_in_proportion_to_sigma),
        cmocka_unit_test(a_scattering_that_can_vanish_is_refused_with_its_place),
        cmocka_unit_test(a_scattering_beyond_floating_point_is_a_failure_of_the_solve),
        cmocka_unit_test(a_thin_medium_is_right_or_refused),
        cmocka_unit_test(truncation_bounds_hold_on_random_problems),
        cmocka_unit_test(a_corrected_inflow_claims_no_bound_on_the_observations),
        cmocka_unit_test(a_run_has_the_same_digits_on_any_threads),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
