/* A posterior as the integrators see it: a map from u in [-1, 1]^dimension to a row of whitened residuals r
 * and QoI, with the density exp(-|r|^2 / 2) against the prior. The model is one target, and each stand-in for
 * it another. */
#ifndef SBIP_INFERENCE_TARGET_H
#define SBIP_INFERENCE_TARGET_H

#include "inference/target/job.h"
#include "quadrature/sobol.h"

/* The methods stay this far inside the box, where a model may be singular on the boundary. */
#define SBIP_EDGE (1 - 0x1p-53)

/* A residual that leaves a point no likelihood. */
#define SBIP_VOID_RESIDUAL 1e30

/* What a search of the model has shown, which no later survey may lose. Zero is nothing. */
typedef struct {
    sbip_arena arena;
    size_t count;
    double *u;       /* of the modes */
    size_t descents; /* that proved too few to end the search */
} sbip_landmarks;

typedef struct {
    sbip_job *job;
    size_t dimension, residuals, qois;
    const sbip_bell *bells; /* the prior of each coordinate; NULL if all are uniform */
    double coupling;        /* as in sbip_prior, if there are bells */
    bool qoi_is_field, is_analytic;
    bool is_local; /* it is right only around its surveyed modes, so no route may look for mass elsewhere */
    bool skips_covariance; /* of the parameters, which takes most of the time if they are many */
    /* For QoI that are a field's reduced coordinates: the size that each one's error is relative to. */
    const double *qoi_unit;
    double cost; /* nanoseconds per point */

    void *user;
    sbip_function *evaluate;
    /* Optional: dr/du (residuals x dimension), counted as one point. */
    sbip_status (*differentiate)(void *user, const double *u, double *jacobian, sbip_error *err);

    sbip_landmarks *landmarks; /* may be NULL */

    size_t allowance;
    size_t least_spare; /* for a search that must be thorough, whatever a point costs */
    double needed;      /* after a race that was lost: the points that it would have taken, or infinity */
    _Alignas(SBIP_CACHE_LINE) atomic_size_t spent;
} sbip_target;

static inline size_t sbip_target_width(const sbip_target *target) { return target->residuals + target->qois; }
static inline bool sbip_has_covariance(const sbip_target *target) {
    return !target->skips_covariance && target->dimension <= SBIP_MAX_COVARIANCE;
}
static inline double sbip_inside(double u) {
    return u < -SBIP_EDGE ? -SBIP_EDGE : u > SBIP_EDGE ? SBIP_EDGE : u;
}

/* ---- The prior ---- */

/* 0 for a uniform coordinate. */
static inline double sbip_normal_precision(const sbip_target *target, size_t j) {
    return target->bells ? target->bells[j].precision : 0;
}
/* The inverse of a coordinate's variance. */
static inline double sbip_prior_precision(const sbip_target *target, size_t j) {
    return sbip_normal_precision(target, j) > 0 ? target->bells[j].precision : 3;
}
/* A coordinate's half-width, or its deviation. */
static inline double sbip_parameter_scale(const sbip_target *target, size_t j) {
    return sbip_normal_precision(target, j) > 0 ? 1 / SBIP_NORMAL_REACH : 1;
}
/* What the error of its mean is relative to. */
static inline double sbip_parameter_unit(const sbip_target *target, size_t j) {
    return target->bells ? sbip_parameter_scale(target, j) / target->coupling : 1;
}
/* The logarithm of a normal coordinate's density at 0, over the uniform one. */
#define SBIP_NORMAL_PEAK log(SBIP_NORMAL_REACH *M_2_SQRTPI *M_SQRT1_2)

size_t sbip_normal_count(const sbip_target *target);
/* -log of the prior's density at u, over that at 0. */
double sbip_prior_energy(const sbip_target *target, const double *u);
/* The logarithm of the prior's density at 0, over the box's uniform one. */
double sbip_prior_peak(const sbip_target *target);
/* Takes a number that is uniform on (-1, 1) to a draw of a coordinate. */
double sbip_prior_quantile(const sbip_target *target, size_t j, double uniform);
/* Takes a tile that is uniform on (0, 1) to draws of the prior. The two may be the same. */
void sbip_prior_tile(const sbip_target *target, const sbip_lanes *uniform, sbip_lanes *u);
/* Sobol points of the prior, as sbip_sobol_rows gives them. */
void sbip_prior_rows(const sbip_target *target, const sbip_sobol *sobol, uint64_t stream, size_t first,
                     size_t count, double *u);

/* ---- Evaluations ---- */

/* `user` is the target. As with sbip_evaluate, tasks may call it at the same time, and SBIP_NOT_CONVERGED
 * means an interrupt or a batch past the allowance. */
sbip_function sbip_target_evaluate;
/* A line through `origin` along one axis, in equal steps. */
typedef struct {
    const double *origin;
    size_t axis, steps;
    double from, to;
} sbip_line;
static inline double sbip_line_step(sbip_line line) { return (line.to - line.from) / (double)line.steps; }
/* Writes the middle of each step, and its row. */
sbip_status sbip_target_scan(sbip_target *target, sbip_line line, double *u, double *rows, sbip_error *err);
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
/* The rows of a batch that stays in cache, or of a larger one if solves are costly; a multiple of SBIP_LANES.
 */
size_t sbip_target_block(const sbip_target *target);

/* |r|^2 / 2 of a row. */
double sbip_potential(const sbip_target *target, const double *row);

/* -log of the posterior's density, but for a constant. */
static inline double sbip_height(const sbip_target *target, const double *u, const double *row) {
    return sbip_potential(target, row) + sbip_prior_energy(target, u);
}

/* The Jacobian at u, where the residuals r are known. It costs sbip_jacobian_cost points. */
sbip_status sbip_target_jacobian(sbip_target *target, const double *u, const double *r, double *jacobian,
                                 sbip_error *err);
static inline size_t sbip_jacobian_cost(const sbip_target *target) {
    return target->differentiate ? 1 : target->dimension;
}

#endif
