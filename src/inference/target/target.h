/* A posterior as the integrators see it: a map from u in [-1, 1]^dimension to a row of whitened residuals r
 * and QoI, with the density exp(-|r|^2 / 2). The model is one target, and each stand-in for it another. */
#ifndef SBIP_INFERENCE_TARGET_H
#define SBIP_INFERENCE_TARGET_H

#include "inference/target/job.h"

/* The methods stay this far inside the box, where a model may be singular on the boundary. */
#define SBIP_EDGE (1 - 0x1p-53)

typedef struct {
    sbip_job *job;
    size_t dimension, residuals, qois;
    bool qoi_is_field, is_analytic;
    /* For QoI that are a field's reduced coordinates: the size that each one's error is relative to. */
    const double *qoi_unit;
    double cost; /* nanoseconds per point */

    void *user;
    sbip_function *evaluate;
    /* Optional: dr/du (residuals x dimension), counted as one point. */
    sbip_status (*differentiate)(void *user, const double *u, double *jacobian, sbip_error *err);

    size_t allowance;
    double needed; /* after a race that was lost: the points that it would have taken, or infinity */
    _Alignas(SBIP_CACHE_LINE) atomic_size_t spent;
} sbip_target;

static inline size_t sbip_target_width(const sbip_target *target) { return target->residuals + target->qois; }
/* What the error of a coordinate's mean is relative to. */
static inline double sbip_parameter_unit(const sbip_target *target, size_t j) {
    (void)target, (void)j;
    return 1;
}
static inline double sbip_inside(double u) {
    return u < -SBIP_EDGE ? -SBIP_EDGE : u > SBIP_EDGE ? SBIP_EDGE : u;
}

/* `user` is the target. As with sbip_evaluate, tasks may call it at the same time, and SBIP_NOT_CONVERGED
 * means an interrupt or a batch past the allowance. */
sbip_function sbip_target_evaluate;
/* Counts points that are evaluated some other way. */
sbip_status sbip_target_spend(sbip_target *target, size_t count, sbip_error *err);
size_t sbip_target_remaining(const sbip_target *target);
/* Refuses a run that is known to take more points than are left. */
sbip_status sbip_require_solves(const sbip_target *target, size_t count, sbip_error *err);

/* The points that cost too little to be worth saving: searches, pilots and audits are sized by this. */
size_t sbip_target_spare(const sbip_target *target);
/* The nanoseconds that work which no budget counts may take. It grows with the size of the problem. */
double sbip_target_patience(const sbip_target *target);
enum { SBIP_AMPLE_BUDGET = 2000000 };
/* Whether a model is cheaper than its interpolant would be, and has the solves for a whole integral. */
bool sbip_stands_for_itself(const sbip_target *model, size_t budget);
/* The points that an integral on a stand-in may take. */
size_t sbip_stand_in_allowance(const sbip_target *stand_in);
/* The rows of a batch that stays in cache, a multiple of SBIP_LANES. */
size_t sbip_target_block(const sbip_target *target);

/* |r|^2 / 2 of a row. */
double sbip_potential(const sbip_target *target, const double *row);

/* The Jacobian at u, where the residuals r are known. It costs sbip_jacobian_cost points. */
sbip_status sbip_target_jacobian(sbip_target *target, const double *u, const double *r, double *jacobian,
                                 sbip_error *err);
static inline size_t sbip_jacobian_cost(const sbip_target *target) {
    return target->differentiate ? 1 : target->dimension;
}

#endif
