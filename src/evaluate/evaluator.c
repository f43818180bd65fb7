#include "evaluate/evaluator.h"

#include <stdio.h>

#include "core/parallel.h"
#include "core/vector.h"

/* A solve that takes fewer nanoseconds than this is worth batching by the tile. */
#define QUICK_SOLVE 2e4

struct sbip_seat {
    bool open;
    void *workspace;
};

static sbip_status workspace_of(sbip_evaluator *evaluator, void **workspace, sbip_error *err) {
    const sbip_model *model = evaluator->model;
    struct sbip_seat *seat = &evaluator->seats[sbip_worker()];
    sbip_status status = SBIP_OK;
    if (model->open && !seat->open) {
#pragma omp critical(sbip_open_workspace)
        status = model->open(model->state, &seat->workspace, err);
        seat->open = status == SBIP_OK;
    }
    *workspace = model->open ? seat->workspace : model->state;
    return status;
}

static sbip_status require_finite(const sbip_evaluator *evaluator, size_t count, size_t width,
                                  const double *y, const double *f, sbip_error *err) {
    const sbip_model *model = evaluator->model;
    const size_t place = sbip_first_non_finite(count * width, f);
    if (place == count * width) return SBIP_OK;
    const size_t column = place % width;
    char output[100];
    if (column < model->observations)
        snprintf(output, sizeof output, "observation %zu", column + 1);
    else if (model->qoi_names)
        snprintf(output, sizeof output, "the QoI '%.80s'", model->qoi_names[column - model->observations]);
    else
        snprintf(output, sizeof output, "QoI %zu", column - model->observations + 1);
    return sbip_fail_non_finite(err, output, f[place], model->parameters, evaluator->names,
                                y + place / width * model->parameters);
}

sbip_status sbip_evaluator_poll(const sbip_evaluator *evaluator, sbip_error *err) {
    return evaluator->stop && *evaluator->stop ? sbip_fail(err, SBIP_NOT_CONVERGED, "the run was interrupted")
                                               : SBIP_OK;
}

size_t sbip_evaluator_remaining(const sbip_evaluator *evaluator) {
    return evaluator->max_solves - sbip_min(evaluator->solves, evaluator->max_solves);
}

static sbip_status afford(const sbip_evaluator *evaluator, size_t count, sbip_error *err) {
    if (count <= sbip_evaluator_remaining(evaluator)) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "the budget of %zu solves is spent", evaluator->max_solves);
}

static sbip_status begin_solves(sbip_evaluator *evaluator, size_t count, void **workspace, sbip_error *err) {
    SBIP_TRY(sbip_evaluator_poll(evaluator, err));
    SBIP_TRY(workspace_of(evaluator, workspace, err));
    evaluator->solves += count;
    return SBIP_OK;
}

static sbip_status solve_share(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_evaluator *evaluator = user;
    void *workspace;
    SBIP_TRY(begin_solves(evaluator, count, &workspace, err));
    SBIP_TRY(evaluator->model->solve(workspace, count, y, f, err));
    return require_finite(evaluator, count, evaluator->threads.outputs, y, f, err);
}

sbip_status sbip_evaluate(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_evaluator *evaluator = user;
    SBIP_TRY(afford(evaluator, count, err));
    return sbip_share_batch(&evaluator->threads, count, y, f, err);
}

sbip_status sbip_evaluate_jacobian(sbip_evaluator *evaluator, const double *y, double *g, double *jacobian,
                                   sbip_error *err) {
    const sbip_model *model = evaluator->model;
    void *workspace;
    SBIP_TRY(afford(evaluator, 1, err));
    SBIP_TRY(begin_solves(evaluator, 1, &workspace, err));
    SBIP_TRY(model->linearise(workspace, y, g, jacobian, err));
    SBIP_TRY(require_finite(evaluator, 1, model->observations, y, g, err));
    const size_t size = model->observations * model->parameters,
                 place = sbip_first_non_finite(size, jacobian);
    if (place == size) return SBIP_OK;
    return sbip_fail_non_finite(err, "the Jacobian", jacobian[place], model->parameters, evaluator->names, y);
}

sbip_status sbip_evaluate_snapshots(sbip_evaluator *evaluator, const sbip_reduction *reduction, size_t count,
                                    const double *y, double *f, sbip_error *err) {
    SBIP_TRY(afford(evaluator, count, err));
    SBIP_TRY(sbip_evaluator_poll(evaluator, err));
    evaluator->solves += count;
    SBIP_TRY(reduction->grow(reduction->model.state, evaluator->threads.threads, count, y, f, err));
    return require_finite(evaluator, count, evaluator->threads.outputs, y, f, err);
}

sbip_status sbip_evaluator_init(sbip_evaluator *evaluator, const sbip_model *model, const char *const *names,
                                size_t threads, size_t max_solves, const volatile sig_atomic_t *stop,
                                sbip_error *err) {
    const bool quick = model->cost > 0 && model->cost < QUICK_SOLVE;
    *evaluator = (sbip_evaluator){.model = model, .names = names, .stop = stop, .max_solves = max_solves};
    evaluator->threads = (sbip_shared_function){.function = solve_share,
                                                .user = evaluator,
                                                .dimension = model->parameters,
                                                .outputs = model->observations + model->qois,
                                                .threads = threads,
                                                .cost = model->cost,
                                                .grain = sbip_max(model->grain, quick ? SBIP_LANES : 1)};
    SBIP_TAKE(&evaluator->arena, evaluator->seats, threads);
    return sbip_arena_check(&evaluator->arena, "the threads", err);
}

void sbip_evaluator_free(sbip_evaluator *evaluator) {
    for (size_t i = 0; evaluator->seats && i < evaluator->threads.threads; i++)
        if (evaluator->seats[i].open && evaluator->model->close)
            evaluator->model->close(evaluator->seats[i].workspace);
    sbip_arena_free(&evaluator->arena);
}

sbip_status sbip_solve_once(const sbip_model *model, const char *const *names, const double *y,
                            double *outputs, sbip_error *err) {
    sbip_evaluator evaluator;
    sbip_status status = sbip_evaluator_init(&evaluator, model, names, sbip_worker() + 1, 1, NULL, err);
    if (status == SBIP_OK) status = sbip_evaluate(&evaluator, 1, y, outputs, err);
    sbip_evaluator_free(&evaluator);
    return status;
}
