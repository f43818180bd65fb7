#include "inference/result.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    sbip_result result;
    sbip_arena arena;
} owned_result;

void sbip_result_free(sbip_result *result) {
    if (result) sbip_arena_free(&((owned_result *)result)->arena);
}

static void take_summary(sbip_summary *summary, size_t count, const char *const *names, sbip_arena *arena) {
    *summary = (sbip_summary){.count = count, .names = names};
    SBIP_TAKE(arena, summary->mean, count);
    SBIP_TAKE(arena, summary->std, count);
    SBIP_TAKE(arena, summary->error, count);
    SBIP_TAKE(arena, summary->std_error, count);
}

static double known(double error) { return isfinite(error) ? error : NAN; }

static void set_entry(const sbip_summary *summary, size_t k, const sbip_estimate *estimate, size_t i,
                      double offset, double unit) {
    summary->mean[k] = offset + unit * estimate->mean[i];
    summary->std[k] = unit * estimate->std[i];
    summary->error[k] = unit * known(estimate->mean_error[i]);
    summary->std_error[k] = unit * known(estimate->std_error[i]);
}

/* A parameter that the model ignores keeps its prior. */
static void set_parameters(const sbip_result *result, const sbip_full_model *full,
                           const sbip_estimate *estimate) {
    const sbip_prior *prior = &full->problem->prior;
    const size_t count = prior->count, d = full->target.dimension;
    for (size_t j = 0; j < count; j++) {
        result->parameters.mean[j] = prior->centre[j];
        result->parameters.std[j] = result->prior_std[j] = sbip_prior_std(prior, j);
        if (result->covariance) result->covariance[j * count + j] = pow(result->prior_std[j], 2);
    }
    for (size_t a = 0; a < d; a++) {
        const size_t j = full->parameter[a];
        set_entry(&result->parameters, j, estimate, a, prior->centre[j], prior->half_width[j]);
        for (size_t b = 0; result->covariance && b < d; b++)
            result->covariance[j * count + full->parameter[b]] = prior->half_width[j] *
                                                                 prior->half_width[full->parameter[b]] *
                                                                 estimate->covariance[a * d + b];
    }
}

/* Takes the parameters' statistics from the principal axes to x. Their errors are bounded by the axes'. */
static sbip_status mix_estimate(const sbip_prior *prior, const sbip_estimate *estimate, sbip_estimate *mixed,
                                sbip_arena *arena, sbip_error *err) {
    const size_t d = prior->count;
    double *scratch = sbip_take(arena, d * d, sizeof *scratch);
    SBIP_TRY(sbip_arena_check(arena, "the result", err));
    sbip_estimate_copy(mixed, estimate);
    sbip_prior_mix(prior, 1, estimate->mean, mixed->mean);
    sbip_prior_mix_covariance(prior, mixed->covariance, scratch);
    for (size_t j = 0; j < d; j++) {
        mixed->std[j] = sqrt(mixed->covariance[j * (d + 1)]);
        mixed->mean_error[j] = mixed->std_error[j] = 0;
        for (size_t k = 0; k < d; k++) {
            mixed->mean_error[j] += fabs(prior->mixing[j * d + k]) * estimate->mean_error[k];
            mixed->std_error[j] += fabs(prior->mixing[j * d + k]) * estimate->std_error[k];
        }
    }
    sbip_release(arena, scratch);
    return SBIP_OK;
}

static void set_fit(sbip_result *result, const sbip_full_model *full, const sbip_answer *answer) {
    const sbip_likelihood *likelihood = &full->problem->likelihood;
    result->has_data = likelihood->observations > 0;
    result->log_evidence = result->has_data ? answer->estimate.log_evidence - likelihood->scatter : 0;
    result->log_evidence_error = result->has_data ? known(answer->estimate.log_evidence_error) : 0;
    if (result->has_data && sbip_method_at(full->problem->method.type)->lacks_evidence)
        result->log_evidence = result->log_evidence_error = NAN;
    result->log_marginal_likelihood =
        result->log_evidence + (result->has_data ? likelihood->log_normaliser : 0);
    result->misfit = result->misfit_expected = result->misfit_probability = NAN;
    if (!answer->has_map) return;
    /* The methods stop a rounding error short of the boundary. */
    for (size_t j = 0; j < full->target.dimension; j++)
        if (fabs(fabs(answer->map[j]) - 1) < 1e-14) answer->map[j] = copysign(1, answer->map[j]);
    sbip_full_model_point(full, answer->map, result->map);
    result->misfit = 2 * (sbip_potential(&full->target, answer->map_row) + likelihood->scatter);
    result->misfit_expected = (double)(likelihood->rows * likelihood->observations);
    result->misfit_probability = fmax(0, gsl_cdf_chisq_Q(result->misfit, result->misfit_expected));
}

void sbip_result_count_solves(sbip_result *result, const sbip_problem *problem,
                              const sbip_evaluator *evaluator) {
    result->reused = evaluator->reused + problem->setup_reused;
    result->solves = evaluator->solves + problem->setup_solves - result->reused;
}

sbip_status sbip_result_new(const sbip_full_model *full, const sbip_answer *answer, sbip_result **result,
                            sbip_error *err) {
    const sbip_problem *problem = full->problem;
    const sbip_job *job = full->target.job;
    const size_t count = problem->prior.count;
    sbip_arena arena = {0};
    sbip_result made = {.method = sbip_method_entry(problem->method.type)->name,
                        .tolerance = problem->method.tolerance,
                        .error = known(answer->estimate.error),
                        .qoi_is_field = problem->model.qoi_is_field,
                        .diagnostics = job->diagnostics,
                        .evaluations = job->evaluations};
    take_summary(&made.parameters, count, problem->prior.names, &arena);
    take_summary(&made.qoi, problem->model.qois, problem->model.qoi_names, &arena);
    SBIP_TAKE(&arena, made.prior_std, count);
    if (count <= SBIP_MAX_COVARIANCE) SBIP_TAKE(&arena, made.covariance, count * count);
    if (answer->has_map) SBIP_TAKE(&arena, made.map, count);
    if (answer->has_band) SBIP_TAKE(&arena, made.band, 2 * count);
    owned_result *owned = sbip_take(&arena, 1, sizeof *owned);
    sbip_status status = sbip_arena_check(&arena, "the result", err);
    sbip_estimate mixed = answer->estimate;
    if (status == SBIP_OK && problem->prior.mixing)
        status = sbip_estimate_init(&mixed, &full->target, &arena, err);
    if (status == SBIP_OK && problem->prior.mixing)
        status = mix_estimate(&problem->prior, &answer->estimate, &mixed, &arena, err);
    if (status != SBIP_OK) {
        sbip_arena_free(&arena);
        return status;
    }
    snprintf(made.route, sizeof made.route, "%s", answer->estimate.route);
    set_parameters(&made, full, &mixed);
    for (size_t k = 0; k < made.qoi.count; k++)
        set_entry(&made.qoi, k, &answer->estimate, full->target.dimension + k, 0, 1 / full->qoi_factor[k]);
    sbip_result_count_solves(&made, problem, &job->evaluator);
    set_fit(&made, full, answer);
    for (size_t end = 0; made.band && end < 2; end++)
        sbip_full_model_point(full, answer->band + end * count, made.band + end * count);
    *owned = (owned_result){made, arena};
    *result = &owned->result;
    return SBIP_OK;
}
