/* The methods for a linear model under a Besov prior. The target's coordinates are the values of the signal
 * over their prior deviations, and are not confined to a box. */
#include <gsl/gsl_cdf.h>

#include "inference/besov/closed_form.h"
#include "inference/besov/map.h"
#include "inference/besov/walk.h"
#include "inference/method.h"

static sbip_status set_map(sbip_target *target, const sbip_regression *regression, const double *z,
                           sbip_answer *answer, sbip_arena *arena, sbip_error *err) {
    const size_t n = target->dimension;
    double *quantities = sbip_take(arena, 2 * n + target->qois, sizeof *quantities);
    SBIP_TRY(sbip_arena_check(arena, "the MAP point", err));
    sbip_regression_quantities(regression, z, quantities + n, quantities);
    for (size_t i = 0; i < n; i++) answer->map[i] = quantities[n + i];
    SBIP_TRY(sbip_target_evaluate(target, 1, answer->map, answer->map_row, err));
    answer->has_map = true;
    return SBIP_OK;
}

static sbip_status solve_exactly(sbip_target *target, const sbip_regression *regression, double *z,
                                 sbip_answer *answer, sbip_arena *arena, sbip_error *err) {
    sbip_estimate *estimate = &answer->estimate;
    SBIP_TRY(sbip_besov_closed_form(regression, z, estimate, arena, err));
    const double reach = gsl_cdf_ugaussian_Pinv((1 + SBIP_BAND_MASS) / 2);
    for (size_t i = 0; i < target->dimension; i++) {
        answer->band[i] = estimate->mean[i] - reach * estimate->std[i];
        answer->band[target->dimension + i] = estimate->mean[i] + reach * estimate->std[i];
    }
    answer->has_band = true;
    sbip_estimate_set_units(estimate, target);
    const double error = sbip_estimate_score(estimate);
    SBIP_TRY(set_map(target, regression, z, answer, arena, err));
    if (error <= target->job->settings->tolerance) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "rounding leaves the closed form an error of %.2g", error);
}

/* A NULL sampler is the closed form. */
static sbip_status solve(sbip_full_model *full, sbip_besov_sampler_init *sampler, sbip_answer *answer,
                         sbip_arena *arena, sbip_error *err) {
    sbip_target *target = &full->target;
    sbip_regression regression;
    double *z = sbip_take(arena, target->dimension, sizeof *z);
    SBIP_TRY(sbip_require_solves(target, target->dimension + 2, err));
    SBIP_TRY(sbip_regression_init(&regression, full, arena, err));
    if (!sampler) return solve_exactly(target, &regression, z, answer, arena, err);
    sbip_job_report(target->job, "seeking the MAP point", INFINITY);
    SBIP_TRY(sbip_besov_map(&regression, z, err));
    SBIP_TRY(set_map(target, &regression, z, answer, arena, err));
    return sbip_besov_walk(target, &regression, z, sampler, answer, arena, err);
}

static sbip_status run_with(sbip_full_model *full, sbip_besov_sampler_init *sampler, sbip_answer *answer,
                            sbip_error *err) {
    if (!full->problem->prior.besov)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "rto and gibbs sample under a Besov prior, {count, besov}; for this prior use mcmc");
    sbip_arena arena = {0};
    const sbip_status status = solve(full, sampler, answer, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_run_besov(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return run_with(full, full->problem->prior.besov->p == 2 ? NULL : sbip_gibbs_init, answer, err);
}

static sbip_status run_rto(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    sbip_error cause;
    const sbip_status status = run_with(full, sbip_rto_init, answer, &cause);
    if (status == SBIP_OK) return status;
    const bool has_drawn = status == SBIP_NOT_CONVERGED && full->target.job->diagnostics.samples;
    return sbip_fail(err, status, "%s%s", cause.message,
                     has_drawn ? ". Try method.type: gibbs, which mixes faster" : "");
}

static sbip_status run_gibbs(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return run_with(full, sbip_gibbs_init, answer, err);
}

sbip_status sbip_check_besov_request(const sbip_method_settings *settings, sbip_error *err) {
    const sbip_method *method = sbip_method_at(settings->type);
    if (method != &sbip_auto_method && method != &sbip_rto_method && method != &sbip_gibbs_method)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "method.type: %s does not apply to a Besov prior; use auto, gibbs or rto",
                         sbip_method_entry(settings->type)->name);
    if (settings->has_level)
        return sbip_fail(err, SBIP_BAD_INPUT, "method.level: a Besov prior has no grid; leave this key out");
    if (settings->samples && !method->samples)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "method.samples: auto draws no given number of samples; set method.type to gibbs "
                         "or rto");
    return SBIP_OK;
}

const sbip_method sbip_rto_method = {.run = run_rto, .samples = true, .lacks_evidence = true};

const sbip_method sbip_gibbs_method = {.run = run_gibbs, .samples = true, .lacks_evidence = true};
