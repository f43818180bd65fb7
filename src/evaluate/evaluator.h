/* The only way from a method to a model: budget -> store -> ranks -> threads -> finiteness -> model. */
#ifndef SBIP_EVALUATE_EVALUATOR_H
#define SBIP_EVALUATE_EVALUATOR_H

#include <smolyak-bip/cluster.h>
#include <smolyak-bip/problem.h>
#include <stdatomic.h>

#include "core/arena.h"
#include "core/batch.h"
#include "evaluate/store.h"

/* Where a model's solves come from, beside this process's threads. */
struct sbip_supply {
    sbip_store *store; /* may be NULL, as may the next */
    sbip_cluster *cluster;
    sbip_digest digest;   /* the model's, in the store */
    size_t number;        /* the model's, in the cluster */
    atomic_size_t reused; /* by all evaluators */
};

static inline size_t sbip_reused_solves(const sbip_model *model) {
    return model->supply ? model->supply->reused : 0;
}

typedef struct {
    sbip_arena arena;
    const sbip_model *model;
    const char *const *names; /* the parameters', for messages */
    const volatile sig_atomic_t *stop;
    size_t max_solves;
    sbip_shared_function threads;
    struct sbip_seat *seats; /* a thread's workspace, opened at its first solve */
    _Alignas(SBIP_CACHE_LINE) atomic_size_t solves;
    /* Of those, the ones that the store had. They count against the budget, so that a store changes no
     * decision. */
    atomic_size_t reused;
} sbip_evaluator;

/* `stop` may be NULL. The evaluator must not move, and needs sbip_evaluator_free even after a failure. */
sbip_status sbip_evaluator_init(sbip_evaluator *evaluator, const sbip_model *model, const char *const *names,
                                size_t threads, size_t max_solves, const volatile sig_atomic_t *stop,
                                sbip_error *err);
void sbip_evaluator_free(sbip_evaluator *evaluator);

/* Solves a batch; `user` is the evaluator. Tasks of sbip_parallel may call it at the same time.
 * SBIP_NOT_CONVERGED means an interrupt, or a batch past the budget. A method sizes its work by
 * sbip_evaluator_remaining beforehand, so that where it ends does not depend on the threads. */
sbip_function sbip_evaluate;

/* model->linearise, counted as one solve. */
sbip_status sbip_evaluate_jacobian(sbip_evaluator *evaluator, const double *y, double *g, double *jacobian,
                                   sbip_error *err);

/* model->gauge_rounding, as one solve. */
sbip_status sbip_evaluate_rounding(sbip_evaluator *evaluator, const double *y, double *f, double *moves,
                                   sbip_error *err);

/* reduction->grow, counted as one solve for each point. */
sbip_status sbip_evaluate_snapshots(sbip_evaluator *evaluator, const sbip_reduction *reduction, size_t count,
                                    const double *y, double *f, sbip_error *err);

size_t sbip_evaluator_remaining(const sbip_evaluator *evaluator);
/* SBIP_NOT_CONVERGED once the run is interrupted. */
sbip_status sbip_evaluator_poll(const sbip_evaluator *evaluator, sbip_error *err);

/* Solves at one point, on a workspace of its own. Outputs that are not finite give SBIP_FAILED. */
sbip_status sbip_solve_once(const sbip_model *model, const char *const *names, const double *y,
                            double *outputs, sbip_error *err);

#endif
