#include "inference/stand_in/greedy.h"

#include <gsl/gsl_sort.h>
#include <string.h>

/* A basis is started if it looks this many times cheaper, at a typical size and cost per point. */
#define PAYOFF 2.0
#define TYPICAL_SNAPSHOTS 12.0
#define TYPICAL_COST 2e5
#define MOST_NANOSECONDS 1e11

enum { SNAPSHOTS = 2, CANDIDATES = 256, PATIENCE = 6 };

sbip_status sbip_greedy_open(sbip_greedy *basis, sbip_full_model *full, sbip_error *err) {
    const sbip_model *model = full->evaluator->model;
    const size_t m = full->target.residuals;
    *basis = (sbip_greedy){
        .full = full, .qois = full->target.qois, .residual = m ? sqrt((double)m) + 2 : 0, .error = INFINITY};
    return model->reduce(model->state, &basis->reduction, err);
}

void sbip_greedy_close(sbip_greedy *basis) {
    sbip_evaluator_free(&basis->evaluator);
    if (basis->reduction) basis->reduction->model.destroy(basis->reduction->model.state);
    sbip_arena_free(&basis->arena);
    *basis = (sbip_greedy){0};
}

bool sbip_greedy_pays(const sbip_greedy *basis, double solves) {
    const double cost = basis->full->target.cost,
                 reduced = TYPICAL_SNAPSHOTS * basis->reduction->snapshot_cost + SBIP_GREEDY_POINTS * cost +
                           solves * TYPICAL_COST;
    return PAYOFF * reduced < solves * cost;
}

/* The potential moves by at most |r| |dr| + |dr|^2 / 2, and no statistic of the posterior by more. */
static double worst_error(const sbip_greedy *b, size_t count) {
    const sbip_target *model = &b->full->target;
    const size_t width = sbip_target_width(model);
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double *exact = b->exact + i * width, *predicted = b->predicted + i * width;
        double square = 0, qoi = 0;
        for (size_t o = 0; o < model->residuals; o++) square += pow(exact[o] - predicted[o], 2);
        for (size_t k = 0, o = model->residuals; k < b->qois; k++, o++)
            if (fabs(exact[o] - predicted[o]) > qoi * b->unit[k])
                qoi = fabs(exact[o] - predicted[o]) / b->unit[k];
        worst = fmax(worst, b->residual * sqrt(square) + square / 2 + qoi);
    }
    return worst;
}

/* Until there is an estimate, a QoI's size is the largest that a snapshot has shown. */
static void size_up(const sbip_greedy *b, size_t count) {
    const sbip_target *model = &b->full->target;
    double field = 0;
    for (size_t k = 0; k < model->qois; k++) {
        for (size_t i = 0; i < count; i++)
            b->unit[k] =
                fmax(b->unit[k], fabs(b->exact[i * sbip_target_width(model) + model->residuals + k]) / 2);
        field = fmax(field, b->unit[k]);
    }
    for (size_t k = 0; model->qoi_is_field && k < model->qois; k++) b->unit[k] = field;
}

static sbip_status take_snapshots(sbip_greedy *b, size_t count, sbip_error *err) {
    sbip_job *job = b->full->target.job;
    sbip_job_report(job, "growing a reduced basis", INFINITY);
    sbip_evaluator_free(&b->evaluator);
    b->evaluator = (sbip_evaluator){0};
    SBIP_TRY(sbip_full_model_snapshots(b->full, b->reduction, count, b->u, b->exact, err));
    size_up(b, count);
    SBIP_TRY(sbip_evaluator_init(&b->evaluator, &b->reduction->model, b->full->problem->prior.names,
                                 job->threads, SIZE_MAX, job->control->stop, err));
    sbip_full_model_replace(&b->reduced, b->full, &b->evaluator);
    const bool is_fixed = job->settings->has_level || job->settings->samples;
    b->reduced.target.allowance =
        is_fixed ? SIZE_MAX / 2 : (size_t)(MOST_NANOSECONDS / b->reduced.target.cost);
    return SBIP_OK;
}

static sbip_status choose_snapshots(sbip_greedy *b, sbip_error *err) {
    const size_t d = b->full->target.dimension, parameters = b->full->problem->prior.count;
    double *y = b->indicator + CANDIDATES;
    sbip_prior_rows(&b->full->target, &b->sobol, sbip_stream(SBIP_STARTS, b->rounds++), 0,
                    CANDIDATES - b->suspects, b->candidates + b->suspects * d);
    /* The error is largest toward the boundary, where grids have many nodes. */
    for (size_t i = b->suspects * d; i < CANDIDATES * d; i++)
        b->candidates[i] = sbip_inside(1.5 * b->candidates[i]);
    for (size_t i = 0; i < CANDIDATES; i++)
        sbip_full_model_point(b->full, b->candidates + i * d, y + i * parameters);
    sbip_model indicator = b->reduction->model;
    indicator.solve = b->reduction->indicate;
    indicator.observations = 1;
    indicator.qois = 0;
    sbip_evaluator evaluator;
    sbip_status status = sbip_evaluator_init(&evaluator, &indicator, NULL, b->full->target.job->threads,
                                             CANDIDATES, NULL, err);
    if (status == SBIP_OK) status = sbip_evaluate(&evaluator, CANDIDATES, y, b->indicator, err);
    sbip_evaluator_free(&evaluator);
    SBIP_TRY(status);
    size_t worst[SNAPSHOTS];
    gsl_sort_largest_index(worst, SNAPSHOTS, b->indicator, 1, CANDIDATES);
    for (size_t i = 0; i < SNAPSHOTS; i++)
        memcpy(b->u + i * d, b->candidates + worst[i] * d, d * sizeof *b->u);
    return SBIP_OK;
}

static sbip_status start(sbip_greedy *b, sbip_error *err) {
    const sbip_target *model = &b->full->target;
    const size_t d = model->dimension;
    SBIP_TAKE(&b->arena, b->candidates, CANDIDATES * d);
    SBIP_TAKE(&b->arena, b->indicator, CANDIDATES * (1 + b->full->problem->prior.count));
    SBIP_TAKE(&b->arena, b->u, SBIP_GREEDY_POINTS * d);
    SBIP_TAKE(&b->arena, b->exact, SBIP_GREEDY_POINTS * sbip_target_width(model));
    SBIP_TAKE(&b->arena, b->predicted, SBIP_GREEDY_POINTS * sbip_target_width(model));
    SBIP_TAKE(&b->arena, b->unit, model->qois);
    SBIP_TRY(sbip_sobol_init(&b->sobol, d, model->job->settings->seed, &b->arena, err));
    return take_snapshots(b, 1, err);
}

sbip_status sbip_greedy_grow(sbip_greedy *basis, double aim, double nanoseconds, size_t kept_back,
                             sbip_error *err) {
    sbip_greedy *b = basis;
    const sbip_target *model = &b->full->target;
    if (!b->u) SBIP_TRY(start(b, err));
    double record = INFINITY;
    for (size_t idle = 0; b->error > aim && idle < PATIENCE && nanoseconds > 0; idle++) {
        if (sbip_target_remaining(model) < SNAPSHOTS + kept_back) break;
        nanoseconds -= SNAPSHOTS * b->reduction->snapshot_cost + CANDIDATES * b->reduced.target.cost;
        const size_t size = b->reduction->size;
        SBIP_TRY(choose_snapshots(b, err));
        SBIP_TRY(sbip_target_evaluate(&b->reduced.target, SNAPSHOTS, b->u, b->predicted, err));
        SBIP_TRY(take_snapshots(b, SNAPSHOTS, err));
        b->error = worst_error(b, SNAPSHOTS);
        if (b->reduction->size == size || (isfinite(nanoseconds) && b->reduced.target.cost > model->cost))
            break;
        if (b->error > record / 2) continue;
        record = b->error;
        idle = 0;
    }
    return SBIP_OK;
}

sbip_status sbip_greedy_audit(sbip_greedy *basis, sbip_error *err) {
    sbip_greedy *b = basis;
    SBIP_TRY(sbip_target_evaluate(&b->reduced.target, SBIP_GREEDY_POINTS, b->u, b->predicted, err));
    SBIP_TRY(sbip_target_evaluate(&b->full->target, SBIP_GREEDY_POINTS, b->u, b->exact, err));
    b->error = fmax(b->error, 2 * worst_error(b, SBIP_GREEDY_POINTS));
    b->suspects = SBIP_GREEDY_POINTS;
    memcpy(b->candidates, b->u, b->suspects * b->full->target.dimension * sizeof *b->u);
    return SBIP_OK;
}
