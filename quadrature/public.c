/* The adaptive engine, as the public API shows it. */
#include <smolyak-bip/quadrature.h>

#include "core/batch.h"
#include "core/parallel.h"
#include "quadrature/adaptive.h"
#include "quadrature/extrapolate.h"

#define DEFAULT_TOLERANCE 1e-6

enum { DEFAULT_EVALUATIONS = 1000000 };

struct sbip_interpolant {
    sbip_arena arena;
    sbip_shared_function function;
    sbip_adaptive adaptive;
    double *unit; /* of each coordinate, from the engine's to the caller's; NULL if no rule is normal */
};

/* Calls `function` at points whose coordinates are multiplied by the units, or with `divides` divided. */
static sbip_status call_rescaled(const sbip_interpolant *made, bool divides, sbip_function *function,
                                 void *user, size_t count, const double *y, double *f, sbip_error *err) {
    if (!made->unit) return function(user, count, y, f, err);
    const size_t d = made->function.dimension;
    sbip_arena arena = {0};
    double *scaled = sbip_reserve(&arena, NULL, count * d, sizeof *scaled);
    SBIP_TRY(sbip_arena_check(&arena, "a batch of points", err));
    for (size_t i = 0; i < count * d; i++)
        scaled[i] = divides ? y[i] / made->unit[i % d] : y[i] * made->unit[i % d];
    const sbip_status status = function(user, count, scaled, f, err);
    sbip_arena_free(&arena);
    return status;
}

static sbip_status call_function(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    sbip_interpolant *made = user;
    return call_rescaled(made, false, sbip_share_batch, &made->function, count, u, f, err);
}

static sbip_status call_expansion(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    const sbip_interpolant *made = user;
    return sbip_expansion_share(&made->adaptive.expansion, made->function.threads, count, u, f, err);
}

static sbip_status find_units(sbip_interpolant *made, const sbip_integrand *integrand, sbip_error *err) {
    double *unit = sbip_take(&made->arena, integrand->dimension, sizeof *unit);
    SBIP_TRY(sbip_arena_check(&made->arena, "the rules", err));
    for (size_t j = 0; j < integrand->dimension; j++) {
        const bool is_normal = (integrand->types ? integrand->types[j] : integrand->type)->is_normal;
        unit[j] = is_normal ? SBIP_NORMAL_REACH : 1;
        if (is_normal) made->unit = unit;
    }
    return SBIP_OK;
}

static sbip_status read_rules(sbip_integrand *integrand, const sbip_options *options, sbip_arena *arena,
                              sbip_error *err) {
    SBIP_TRY(sbip_rule_find(options->rule, &integrand->type, err));
    if (!options->rules) return SBIP_OK;
    const sbip_rule_type **types = sbip_take(arena, integrand->dimension, sizeof(sbip_rule_type *));
    SBIP_TRY(sbip_arena_check(arena, "the rules", err));
    for (size_t j = 0; j < integrand->dimension; j++) {
        types[j] = integrand->type;
        SBIP_TRY(sbip_rule_find(options->rules[j], &types[j], err));
    }
    integrand->types = types;
    return SBIP_OK;
}

static sbip_status refine(sbip_interpolant *made, sbip_goal goal, const sbip_options *options,
                          sbip_error *err) {
    sbip_integrand integrand = {.dimension = made->function.dimension,
                                .outputs = made->function.outputs,
                                .function = call_function,
                                .user = made,
                                .type = goal == SBIP_INTEGRAL ? &sbip_gauss_patterson : &sbip_interior_leja};
    SBIP_TRY(sbip_check_dimension(integrand.dimension, err));
    if (integrand.outputs == 0 || !made->function.function)
        return sbip_fail(err, SBIP_BAD_INPUT, "a function with at least one output is needed");
    if (!(options->tolerance >= 0))
        return sbip_fail(err, SBIP_BAD_INPUT, "the tolerance is %g, but must be positive",
                         options->tolerance);
    SBIP_TRY(read_rules(&integrand, options, &made->arena, err));
    SBIP_TRY(find_units(made, &integrand, err));

    const double tolerance = options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE;
    const size_t evaluations = options->max_evaluations ? options->max_evaluations : DEFAULT_EVALUATIONS;
    const sbip_strategy strategy = {goal,          NULL, options->spare_evaluations, made->function.threads,
                                    options->seed, 0};
    sbip_adaptive *adaptive = &made->adaptive;
    SBIP_TRY(sbip_adaptive_init(adaptive, &integrand, &strategy, err));
    SBIP_TRY(sbip_adaptive_refine(adaptive, tolerance, evaluations, err));
    /* Half of the error is a margin of safety, so even a step of that size the wrong way stays within it. */
    if (goal == SBIP_INTEGRAL && isfinite(adaptive->error))
        SBIP_TRY(
            sbip_extrapolate(&adaptive->sum, adaptive->error / adaptive->drift / 2, adaptive->integral, err));
    if (adaptive->error <= tolerance) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "the error is about %.2g after %zu evaluations; %s",
                     adaptive->error, adaptive->sum.evaluations,
                     adaptive->exhausted
                         ? "the function is too rough for polynomials, or the tolerance is at rounding level"
                         : "more evaluations would help");
}

static sbip_status approximate(sbip_goal goal, sbip_shared_function function, const sbip_options *options,
                               sbip_interpolant **result, sbip_error *err) {
    static const sbip_options defaults = {0};
    if (!options) options = &defaults;
    *result = NULL;
    sbip_arena arena = {0};
    sbip_interpolant *made = sbip_take(&arena, 1, sizeof *made);
    SBIP_TRY(sbip_arena_check(&arena, "a sparse grid", err));
    made->arena = arena;
    made->function = function;
    made->function.threads = sbip_thread_count(options->threads);
    made->function.grain = 1;
    sbip_numerics_enter();
    const sbip_status status = refine(made, goal, options, err);
    sbip_numerics_leave();
    /* A callback that returns SBIP_NOT_CONVERGED leaves the sum half made. */
    const sbip_adaptive *adaptive = &made->adaptive;
    const bool whole = adaptive->expansion.terms && adaptive->expansion.terms == adaptive->sum.terms.count;
    if (status == SBIP_OK || (status == SBIP_NOT_CONVERGED && whole)) {
        *result = made;
        return status;
    }
    sbip_interpolant_free(made);
    return status == SBIP_NOT_CONVERGED ? SBIP_FAILED : status;
}

static void write_errors(const sbip_adaptive *adaptive, double *error) {
    for (size_t o = 0; error && o < adaptive->sum.integrand.outputs; o++)
        error[o] = isinf(adaptive->error) ? INFINITY : adaptive->error * adaptive->rms[o];
}

sbip_status sbip_integrate(size_t dimension, size_t outputs, sbip_function *function, void *user,
                           const sbip_options *options, double *integral, double *error, size_t *evaluations,
                           sbip_error *err) {
    sbip_interpolant *made;
    const sbip_status status =
        approximate(SBIP_INTEGRAL,
                    (sbip_shared_function){
                        .function = function, .user = user, .dimension = dimension, .outputs = outputs},
                    options, &made, err);
    if (!made) return status;
    for (size_t o = 0; o < outputs; o++) integral[o] = made->adaptive.integral[o];
    write_errors(&made->adaptive, error);
    if (evaluations) *evaluations = made->adaptive.sum.evaluations;
    sbip_interpolant_free(made);
    return status;
}

sbip_status sbip_interpolant_new(size_t dimension, size_t outputs, sbip_function *function, void *user,
                                 const sbip_options *options, sbip_interpolant **interpolant,
                                 sbip_error *err) {
    return approximate(SBIP_FUNCTION,
                       (sbip_shared_function){
                           .function = function, .user = user, .dimension = dimension, .outputs = outputs},
                       options, interpolant, err);
}

sbip_status sbip_interpolant_evaluate(const sbip_interpolant *interpolant, size_t count, const double *y,
                                      double *f, sbip_error *err) {
    return call_rescaled(interpolant, true, call_expansion, (void *)interpolant, count, y, f, err);
}

size_t sbip_interpolant_size(const sbip_interpolant *interpolant) { return interpolant->adaptive.sum.solved; }

void sbip_interpolant_error(const sbip_interpolant *interpolant, double *error) {
    write_errors(&interpolant->adaptive, error);
}

void sbip_interpolant_free(sbip_interpolant *interpolant) {
    if (!interpolant) return;
    sbip_adaptive_free(&interpolant->adaptive);
    sbip_arena_free(&interpolant->arena);
}
