/* The basis grows greedily: each round solves the model where the basis' indicator is worst, which also shows
 * how wrong the basis was there. After the method has run, fresh solves around the posterior audit it. */
#include "inference/stand_in/reduced.h"

#include <gsl/gsl_sort.h>
#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "inference/routes/direct.h"

/* The share of the tolerance that the basis may take, and that its worst known error is held to. */
#define SHARE 0.4
#define AIM 0.15
/* A basis is started if it looks this many times cheaper, at a typical size and cost per point. */
#define PAYOFF 2.0
#define TYPICAL_SNAPSHOTS 12.0
#define TYPICAL_COST 2e5
#define MOST_NANOSECONDS 1e11

enum { SNAPSHOTS = 2, CANDIDATES = 256, WITNESSES = 6, PATIENCE = 6, MAP_SOLVES = 16, KEPT_BACK = 96 };

typedef struct {
    sbip_arena arena;
    sbip_full_model *full, reduced;
    sbip_reduction *reduction;
    sbip_evaluator evaluator;
    sbip_sobol sobol;
    size_t rounds;
    size_t suspects; /* the first candidates, which an audit put there */
    double *candidates, *indicator, *u, *exact, *predicted;
    double *unit;    /* what each QoI's error is relative to */
    double residual; /* the size of r at points of the posterior */
    double error;    /* the worst known, on the tolerance's scale */
} reducing;

/* The potential moves by at most |r| |dr| + |dr|^2 / 2, and no statistic of the posterior by more. */
static double worst_error(const reducing *r, size_t count) {
    const sbip_target *model = &r->full->target;
    const size_t width = sbip_target_width(model);
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double *exact = r->exact + i * width, *predicted = r->predicted + i * width;
        double square = 0, qoi = 0;
        for (size_t o = 0; o < model->residuals; o++) square += pow(exact[o] - predicted[o], 2);
        for (size_t k = 0, o = model->residuals; k < model->qois; k++, o++)
            if (fabs(exact[o] - predicted[o]) > qoi * r->unit[k])
                qoi = fabs(exact[o] - predicted[o]) / r->unit[k];
        worst = fmax(worst, r->residual * sqrt(square) + square / 2 + qoi);
    }
    return worst;
}

/* Until there is an estimate, a QoI's size is the largest that a snapshot has shown. */
static void size_up(const reducing *r, size_t count) {
    const sbip_target *model = &r->full->target;
    double field = 0;
    for (size_t k = 0; k < model->qois; k++) {
        for (size_t i = 0; i < count; i++)
            r->unit[k] =
                fmax(r->unit[k], fabs(r->exact[i * sbip_target_width(model) + model->residuals + k]) / 2);
        field = fmax(field, r->unit[k]);
    }
    for (size_t k = 0; model->qoi_is_field && k < model->qois; k++) r->unit[k] = field;
}

static sbip_status take_snapshots(reducing *r, size_t count, sbip_error *err) {
    sbip_job *job = r->full->target.job;
    sbip_job_report(job, "growing a reduced basis", INFINITY);
    sbip_evaluator_free(&r->evaluator);
    r->evaluator = (sbip_evaluator){0};
    SBIP_TRY(sbip_full_model_snapshots(r->full, r->reduction, count, r->u, r->exact, err));
    size_up(r, count);
    SBIP_TRY(sbip_evaluator_init(&r->evaluator, &r->reduction->model, r->full->problem->prior.names,
                                 job->threads, SIZE_MAX, job->control->stop, err));
    sbip_full_model_replace(&r->reduced, r->full, &r->evaluator);
    const bool is_fixed = job->settings->has_level || job->settings->samples;
    r->reduced.target.allowance =
        is_fixed ? SIZE_MAX / 2 : (size_t)(MOST_NANOSECONDS / r->reduced.target.cost);
    return SBIP_OK;
}

static sbip_status choose_snapshots(reducing *r, sbip_error *err) {
    const size_t d = r->full->target.dimension, parameters = r->full->problem->prior.count;
    double *y = r->indicator + CANDIDATES;
    sbip_prior_rows(&r->full->target, &r->sobol, sbip_stream(SBIP_STARTS, r->rounds++), 0,
                    CANDIDATES - r->suspects, r->candidates + r->suspects * d);
    /* The error is largest toward the boundary, where grids have many nodes. */
    for (size_t i = r->suspects * d; i < CANDIDATES * d; i++)
        r->candidates[i] = sbip_inside(1.5 * r->candidates[i]);
    for (size_t i = 0; i < CANDIDATES; i++)
        sbip_full_model_point(r->full, r->candidates + i * d, y + i * parameters);
    sbip_model indicator = r->reduction->model;
    indicator.solve = r->reduction->indicate;
    indicator.observations = 1;
    indicator.qois = 0;
    sbip_evaluator evaluator;
    sbip_status status = sbip_evaluator_init(&evaluator, &indicator, NULL, r->full->target.job->threads,
                                             CANDIDATES, NULL, err);
    if (status == SBIP_OK) status = sbip_evaluate(&evaluator, CANDIDATES, y, r->indicator, err);
    sbip_evaluator_free(&evaluator);
    SBIP_TRY(status);
    size_t worst[SNAPSHOTS];
    gsl_sort_largest_index(worst, SNAPSHOTS, r->indicator, 1, CANDIDATES);
    for (size_t i = 0; i < SNAPSHOTS; i++)
        memcpy(r->u + i * d, r->candidates + worst[i] * d, d * sizeof *r->u);
    return SBIP_OK;
}

/* Grows until the error meets the aim, stops falling, or has cost `nanoseconds`. */
static sbip_status grow(reducing *r, double aim, double nanoseconds, sbip_error *err) {
    sbip_target *model = &r->full->target;
    double record = INFINITY;
    for (size_t idle = 0; r->error > aim && idle < PATIENCE && nanoseconds > 0; idle++) {
        if (sbip_target_remaining(model) < SNAPSHOTS + WITNESSES + MAP_SOLVES) break;
        nanoseconds -= SNAPSHOTS * r->reduction->snapshot_cost + CANDIDATES * r->reduced.target.cost;
        const size_t size = r->reduction->size;
        SBIP_TRY(choose_snapshots(r, err));
        SBIP_TRY(sbip_target_evaluate(&r->reduced.target, SNAPSHOTS, r->u, r->predicted, err));
        SBIP_TRY(take_snapshots(r, SNAPSHOTS, err));
        r->error = worst_error(r, SNAPSHOTS);
        if (r->reduction->size == size || (isfinite(nanoseconds) && r->reduced.target.cost > model->cost))
            break;
        if (r->error > record / 2) continue;
        record = r->error;
        idle = 0;
    }
    return SBIP_OK;
}

/* Compares the two models at the MAP point and at points that are spread as the posterior's marginals are. */
static sbip_status audit(reducing *r, const sbip_answer *answer, sbip_error *err) {
    sbip_target *model = &r->full->target;
    const sbip_estimate *estimate = &answer->estimate;
    const size_t d = model->dimension;
    sbip_random random = {.seed = model->job->settings->seed,
                          .stream = sbip_stream(SBIP_AUDITS, model->spent)};
    for (size_t i = 0; i < WITNESSES * d; i++) {
        const double drawn =
            estimate->mean[i % d] + estimate->std[i % d] * sqrt(3) * (2 * sbip_random_uniform(&random) - 1);
        r->u[i] = answer->has_map && i < d ? answer->map[i] : isnan(drawn) ? 0 : sbip_inside(drawn);
    }
    for (size_t k = 0; k < model->qois; k++)
        r->unit[k] = estimate->unit[d + k] > 0 ? estimate->unit[d + k] : r->unit[k];
    if (answer->has_map) r->residual = fmax(r->residual, sqrt(2 * sbip_potential(model, answer->map_row)));
    SBIP_TRY(sbip_target_evaluate(&r->reduced.target, WITNESSES, r->u, r->predicted, err));
    SBIP_TRY(sbip_target_evaluate(model, WITNESSES, r->u, r->exact, err));
    r->error = fmax(r->error, 2 * worst_error(r, WITNESSES));
    return SBIP_OK;
}

static void count_error(const reducing *r, sbip_estimate *estimate) {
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

static sbip_status run_method(reducing *r, sbip_method_function *method, sbip_answer *answer,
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

static sbip_status start(reducing *r, sbip_error *err) {
    const sbip_target *model = &r->full->target;
    const size_t d = model->dimension;
    SBIP_TAKE(&r->arena, r->candidates, CANDIDATES * d);
    SBIP_TAKE(&r->arena, r->indicator, CANDIDATES * (1 + r->full->problem->prior.count));
    SBIP_TAKE(&r->arena, r->u, WITNESSES * d);
    SBIP_TAKE(&r->arena, r->exact, WITNESSES * sbip_target_width(model));
    SBIP_TAKE(&r->arena, r->predicted, WITNESSES * sbip_target_width(model));
    SBIP_TAKE(&r->arena, r->unit, model->qois);
    SBIP_TRY(sbip_sobol_init(&r->sobol, d, model->job->settings->seed, &r->arena, err));
    r->residual = model->residuals ? sqrt((double)model->residuals) + 2 : 0;
    r->error = INFINITY;
    return take_snapshots(r, 1, err);
}

static sbip_status serve(reducing *r, sbip_method_function *method, double nanoseconds, sbip_answer *answer,
                         bool *served, sbip_error *err) {
    sbip_target *model = &r->full->target;
    const double tolerance = model->job->settings->tolerance;
    SBIP_TRY(start(r, err));
    SBIP_TRY(grow(r, AIM * tolerance, nanoseconds, err));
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
        r->suspects = WITNESSES;
        memcpy(r->candidates, r->u, WITNESSES * model->dimension * sizeof *r->u);
        SBIP_TRY(grow(r, AIM * tolerance, nanoseconds, err));
    }
    model->job->evaluations = evaluations;
    return SBIP_OK;
}

sbip_status sbip_run_reduced(sbip_full_model *full, sbip_method_function *method, double solves, bool insists,
                             sbip_answer *answer, bool *served, sbip_error *err) {
    const sbip_model *model = full->evaluator->model;
    *served = false;
    if (!model->reduce || sbip_target_remaining(&full->target) < 1 + SNAPSHOTS + WITNESSES + MAP_SOLVES)
        return SBIP_OK;
    reducing r = {.full = full};
    SBIP_TRY(model->reduce(model->state, &r.reduction, err));
    const double in_full = solves * full->target.cost;
    const double reduced = TYPICAL_SNAPSHOTS * r.reduction->snapshot_cost + WITNESSES * full->target.cost +
                           solves * TYPICAL_COST;
    sbip_status status = SBIP_OK;
    if (insists || PAYOFF * reduced < in_full)
        status = serve(&r, method, insists ? INFINITY : in_full / 2, answer, served, err);
    sbip_evaluator_free(&r.evaluator);
    r.reduction->model.destroy(r.reduction->model.state);
    sbip_arena_free(&r.arena);
    return status;
}

sbip_status sbip_run_adaptively(sbip_full_model *full, sbip_method_function *method, sbip_answer *answer,
                                sbip_error *err) {
    sbip_target *model = &full->target;
    const double solves =
        (100 + 25 * (double)model->dimension) * cbrt(1e-3 / model->job->settings->tolerance);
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
