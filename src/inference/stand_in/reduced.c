/* After the method has run, fresh solves around the posterior audit the basis. */
#include "inference/stand_in/reduced.h"

#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/greedy.h"

/* The share of the tolerance that the basis may take, and that its worst known error is held to. */
#define SHARE 0.4
#define AIM 0.15

enum { MAP_SOLVES = 16, LAST_SOLVES = SBIP_GREEDY_POINTS + MAP_SOLVES, FIRST_SOLVES = 3, KEPT_BACK = 96 };

/* Compares the two models at the MAP point and at points that are spread as the posterior's marginals are. */
static sbip_status audit(sbip_greedy *r, const sbip_answer *answer, sbip_error *err) {
    sbip_target *model = &r->full->target;
    const sbip_estimate *estimate = &answer->estimate;
    const size_t d = model->dimension;
    sbip_random random = {.seed = model->job->settings->seed,
                          .stream = sbip_stream(SBIP_AUDITS, model->spent)};
    for (size_t i = 0; i < SBIP_GREEDY_POINTS * d; i++) {
        const double drawn =
            estimate->mean[i % d] + estimate->std[i % d] * sqrt(3) * (2 * sbip_random_uniform(&random) - 1);
        r->u[i] = answer->has_map && i < d ? answer->map[i] : isnan(drawn) ? 0 : sbip_inside(drawn);
    }
    for (size_t k = 0; k < model->qois; k++)
        r->unit[k] = estimate->unit[d + k] > 0 ? estimate->unit[d + k] : r->unit[k];
    if (answer->has_map) r->residual = fmax(r->residual, sqrt(2 * sbip_potential(model, answer->map_row)));
    return sbip_greedy_audit(r, err);
}

static void count_error(const sbip_greedy *r, sbip_estimate *estimate) {
    const sbip_target *model = &r->full->target;
    if (model->residuals) estimate->log_evidence_error += r->error;
    for (size_t i = model->residuals ? 0 : model->dimension; i < model->dimension + model->qois; i++) {
        estimate->mean_error[i] += r->error * estimate->unit[i];
        estimate->std_error[i] += r->error * estimate->unit[i];
    }
    sbip_estimate_score(estimate);
    const size_t length = strlen(estimate->route);
    snprintf(estimate->route + length, sizeof estimate->route - length, ", on a reduced basis of %zu vectors",
             r->reduction->size);
}

static sbip_status run_method(sbip_greedy *r, sbip_method_function *method, sbip_answer *answer,
                              sbip_error *err) {
    sbip_job *job = r->full->target.job;
    const sbip_method_settings *settings = job->settings;
    sbip_method_settings stricter = *settings;
    stricter.tolerance *= 1 - SHARE;
    job->settings = &stricter;
    const sbip_status status = method(&r->reduced, answer, err);
    job->settings = settings;
    return status;
}

static sbip_status serve(sbip_greedy *r, sbip_method_function *method, double nanoseconds,
                         sbip_answer *answer, bool *served, sbip_error *err) {
    sbip_target *model = &r->full->target;
    const double tolerance = model->job->settings->tolerance;
    SBIP_TRY(sbip_greedy_grow(r, AIM * tolerance, nanoseconds, LAST_SOLVES, err));
    sbip_answer trial = {.map = sbip_take(&r->arena, model->dimension, sizeof(double)),
                         .map_row = sbip_take(&r->arena, sbip_target_width(model), sizeof(double))};
    const size_t evaluations = model->job->evaluations;
    while (r->error <= SHARE * tolerance) {
        SBIP_TRY(sbip_estimate_init(&trial.estimate, model, &r->arena, err));
        trial.has_map = false;
        model->job->evaluations = evaluations;
        const sbip_status status = run_method(r, method, &trial, err);
        if (!sbip_has_result(status)) return status;
        const bool is_interrupted = sbip_evaluator_poll(r->full->evaluator, NULL) != SBIP_OK;
        if (!is_interrupted) SBIP_TRY(audit(r, &trial, err));
        if (r->error <= SHARE * tolerance) {
            *served = true;
            count_error(r, &trial.estimate);
            sbip_estimate_offer(&answer->estimate, &trial.estimate);
            if (trial.has_map)
                SBIP_TRY(sbip_polish_map(model, trial.map, sbip_min(MAP_SOLVES, sbip_target_remaining(model)),
                                         answer, err));
            return status;
        }
        SBIP_TRY(sbip_greedy_grow(r, AIM * tolerance, nanoseconds, LAST_SOLVES, err));
    }
    model->job->evaluations = evaluations;
    return SBIP_OK;
}

sbip_status sbip_run_reduced(sbip_full_model *full, sbip_method_function *method, double solves, bool insists,
                             sbip_answer *answer, bool *served, sbip_error *err) {
    *served = false;
    if (!full->evaluator->model->reduce || sbip_target_remaining(&full->target) < FIRST_SOLVES + LAST_SOLVES)
        return SBIP_OK;
    sbip_greedy r;
    sbip_status status = sbip_greedy_open(&r, full, err);
    if (status == SBIP_OK && (insists || sbip_greedy_pays(&r, solves)))
        status = serve(&r, method, insists ? INFINITY : solves * full->target.cost / 2, answer, served, err);
    sbip_greedy_close(&r);
    return status;
}

sbip_status sbip_run_adaptively(sbip_full_model *full, sbip_method_function *method, sbip_answer *answer,
                                sbip_error *err) {
    sbip_target *model = &full->target;
    const double solves = sbip_usual_nodes(model->dimension) * cbrt(1e-3 / model->job->settings->tolerance);
    const bool is_short = solves > (double)sbip_target_remaining(model);
    bool served;
    sbip_status status = sbip_run_reduced(full, method, solves, is_short, answer, &served, err);
    if (status != SBIP_OK || served) return status;

    const bool may_return = full->evaluator->model->reduce && model->spent < KEPT_BACK / 8 &&
                            sbip_target_remaining(model) > (size_t)4 * KEPT_BACK;
    const size_t kept_back = may_return ? KEPT_BACK : 0;
    model->allowance -= kept_back;
    status = method(full, answer, err);
    model->allowance += kept_back;
    if (status != SBIP_NOT_CONVERGED || !may_return || model->allowance > SBIP_AMPLE_BUDGET) return status;
    sbip_error second;
    const sbip_status again = sbip_run_reduced(full, method, solves, true, answer, &served, &second);
    if (again == SBIP_OK) return served ? SBIP_OK : status;
    return sbip_fail(err, again, "%s", second.message);
}

sbip_status sbip_run_sampler(sbip_full_model *full, sbip_method_function *method, sbip_answer *answer,
                             sbip_error *err) {
    const sbip_method_settings *settings = full->target.job->settings;
    const double solves = settings->samples ? (double)settings->samples : pow(settings->tolerance, -2);
    bool served;
    const sbip_status status = sbip_run_reduced(full, method, solves, false, answer, &served, err);
    return status != SBIP_OK || served ? status : method(full, answer, err);
}
