#include "evaluate/evaluator.h"

#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "core/vector.h"
#include "evaluate/cluster.h"

/* A solve that takes fewer nanoseconds than this is worth batching by the tile. */
#define QUICK_SOLVE 2e4
/* One that takes more is stored before the next begins. */
#define SLOW_SOLVE 1e6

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

static sbip_status count_solves(void *user, size_t count, sbip_error *err) {
    sbip_evaluator *evaluator = user;
    SBIP_TRY(sbip_evaluator_poll(evaluator, err));
    evaluator->solves += count;
    return SBIP_OK;
}

static sbip_store *store_of(const sbip_evaluator *evaluator) {
    return evaluator->model->supply ? evaluator->model->supply->store : NULL;
}

static sbip_records records_of(const sbip_evaluator *evaluator, size_t count, const double *y, double *f) {
    return (sbip_records){
        SBIP_OUTPUTS, count, evaluator->threads.dimension, evaluator->threads.outputs, y, f};
}

static sbip_status keep_solves(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    const sbip_records records = records_of(user, count, y, f);
    return store_of(user) ? sbip_store_keep(store_of(user), &records, err) : SBIP_OK;
}

static sbip_status solve_share(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_evaluator *evaluator = user;
    const sbip_shared_function *shape = &evaluator->threads;
    const size_t most = shape->cost > 0 && shape->cost < SLOW_SOLVE ? count : shape->grain;
    void *workspace;
    for (size_t size; count > 0; count -= size, y += size * shape->dimension, f += size * shape->outputs) {
        size = sbip_min(count, most);
        SBIP_TRY(count_solves(evaluator, size, err));
        SBIP_TRY(workspace_of(evaluator, &workspace, err));
        SBIP_TRY(evaluator->model->solve(workspace, size, y, f, err));
        SBIP_TRY(require_finite(evaluator, size, shape->outputs, y, f, err));
        SBIP_TRY(keep_solves(evaluator, size, y, f, err));
    }
    return SBIP_OK;
}

static sbip_status solve_batch(sbip_evaluator *evaluator, size_t count, const double *y, double *f,
                               sbip_error *err) {
    const struct sbip_supply *supply = evaluator->model->supply;
    if (!supply || !supply->cluster) return sbip_share_batch(&evaluator->threads, count, y, f, err);
    return sbip_cluster_share(
        supply->cluster, &(sbip_contract){supply->number, &evaluator->threads, count_solves, keep_solves},
        count, y, f, err);
}

static sbip_status count_reused(sbip_evaluator *evaluator, size_t count, sbip_error *err) {
    SBIP_TRY(count_solves(evaluator, count, err));
    evaluator->reused += count;
    evaluator->model->supply->reused += count;
    return SBIP_OK;
}

static sbip_status solve_what_is_new(sbip_evaluator *evaluator, const sbip_records *all, sbip_arena *arena,
                                     sbip_error *err) {
    const size_t d = all->dimension, width = all->width;
    bool *found = sbip_take(arena, all->count, sizeof *found);
    double *y = sbip_reserve(arena, NULL, all->count * (d + width), sizeof *y);
    SBIP_TRY(sbip_arena_check(arena, "a batch of solves", err));
    SBIP_TRY(sbip_store_find(store_of(evaluator), all, found, err));
    size_t missing = 0;
    for (size_t i = 0; i < all->count; i++)
        if (!found[i]) memcpy(y + missing++ * d, all->y + i * d, d * sizeof *y);
    double *f = y + missing * d;
    SBIP_TRY(count_reused(evaluator, all->count - missing, err));
    if (missing) SBIP_TRY(solve_batch(evaluator, missing, y, f, err));
    for (size_t i = 0, k = 0; i < all->count; i++)
        if (!found[i]) memcpy(all->f + i * width, f + k++ * width, width * sizeof *f);
    return SBIP_OK;
}

sbip_status sbip_evaluate(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_evaluator *evaluator = user;
    SBIP_TRY(afford(evaluator, count, err));
    if (!store_of(evaluator)) return solve_batch(evaluator, count, y, f, err);
    sbip_arena arena = {0};
    const sbip_records all = records_of(evaluator, count, y, f);
    const sbip_status status = solve_what_is_new(evaluator, &all, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

/* One solve that gives some of the outputs, and something more that is known by `name`. */
typedef struct {
    sbip_record_kind kind;
    sbip_status (*solve)(void *workspace, const double *y, double *outputs, double *more, sbip_error *err);
    size_t outputs, more;
    const char *name;
} extended_solve;

static sbip_status solve_extended(sbip_evaluator *evaluator, const extended_solve *way, const double *y,
                                  double *outputs, double *more, sbip_error *err) {
    void *workspace;
    SBIP_TRY(count_solves(evaluator, 1, err));
    SBIP_TRY(workspace_of(evaluator, &workspace, err));
    SBIP_TRY(way->solve(workspace, y, outputs, more, err));
    SBIP_TRY(require_finite(evaluator, 1, way->outputs, y, outputs, err));
    const size_t place = sbip_first_non_finite(way->more, more);
    if (place == way->more) return SBIP_OK;
    return sbip_fail_non_finite(err, way->name, more[place], evaluator->model->parameters, evaluator->names,
                                y);
}

static sbip_status find_extended(sbip_evaluator *evaluator, const extended_solve *way,
                                 const sbip_records *record, sbip_error *err) {
    bool found;
    SBIP_TRY(sbip_store_find(store_of(evaluator), record, &found, err));
    if (found) return count_reused(evaluator, 1, err);
    SBIP_TRY(solve_extended(evaluator, way, record->y, record->f, record->f + way->outputs, err));
    return sbip_store_keep(store_of(evaluator), record, err);
}

static sbip_status evaluate_extended(sbip_evaluator *evaluator, const extended_solve *way, const double *y,
                                     double *outputs, double *more, sbip_error *err) {
    SBIP_TRY(afford(evaluator, 1, err));
    if (!store_of(evaluator)) return solve_extended(evaluator, way, y, outputs, more, err);
    const size_t width = way->outputs + way->more;
    sbip_arena arena = {0};
    const sbip_records record = {way->kind, 1, evaluator->model->parameters,
                                 width,     y, sbip_take(&arena, width, sizeof *more)};
    SBIP_TRY(sbip_arena_check(&arena, way->name, err));
    const sbip_status status = find_extended(evaluator, way, &record, err);
    memcpy(outputs, record.f, way->outputs * sizeof *more);
    memcpy(more, record.f + way->outputs, way->more * sizeof *more);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_evaluate_jacobian(sbip_evaluator *evaluator, const double *y, double *g, double *jacobian,
                                   sbip_error *err) {
    const sbip_model *model = evaluator->model;
    const extended_solve way = {SBIP_TANGENT, model->linearise, model->observations,
                                model->observations * model->parameters, "the Jacobian"};
    return evaluate_extended(evaluator, &way, y, g, jacobian, err);
}

sbip_status sbip_evaluate_rounding(sbip_evaluator *evaluator, const double *y, double *f, double *moves,
                                   sbip_error *err) {
    const size_t width = evaluator->threads.outputs;
    const extended_solve way = {SBIP_ROUNDING, evaluator->model->gauge_rounding, width, width,
                                "the rounding error"};
    return evaluate_extended(evaluator, &way, y, f, moves, err);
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
