/* Sparse-grid interpolants of a target's rows, as a target of their own. The residuals stay smooth however
 * small the noise is, which exp(-Phi) does not. The first stage covers the box; each later one is centred and
 * scaled on the posterior, and answers for the region around it. */
#ifndef SBIP_INFERENCE_SURROGATE_H
#define SBIP_INFERENCE_SURROGATE_H

#include "inference/stand_in/regression.h"
#include "inference/stand_in/subspace.h"
#include "inference/target/estimate.h"
#include "quadrature/adaptive.h"

/* An error of this many noise deviations needs no tempering. */
#define SBIP_UNTEMPERED 0.3
/* A stage is first refined to this share of the residuals' spread. */
#define SBIP_COARSE 3e-3

enum { SBIP_MAX_STAGES = 6 };

typedef struct {
    sbip_adaptive adaptive;
    sbip_bell *bells;
    double *reach;         /* from each bell's mean to the end of the stage's region */
    sbip_expansion frozen; /* the adaptive's, with the target's coefficients */
} sbip_stage;

typedef struct {
    sbip_arena arena;
    sbip_target *model;
    bool is_local; /* its only stage is the regression, and none covers the box */
    sbip_regression regression;
    size_t count;
    sbip_stage stages[SBIP_MAX_STAGES];
    double residual_scale, qoi_scale; /* how much each counts when a stage is refined */

    /* Set by sbip_surrogate_freeze. */
    size_t frozen_count;
    sbip_arena frozen;
    sbip_target target;
    sbip_subspace residuals, qoi;
} sbip_surrogate;

/* Adds a stage: for the prior if `mean` is NULL, otherwise for marginals with these means and deviations.
 * The surrogate starts as zero but for its model, and must not move. */
sbip_status sbip_surrogate_add_stage(sbip_surrogate *surrogate, const double *mean, const double *std,
                                     sbip_error *err);
/* Fits the stage of a local surrogate to its regression's points. */
sbip_status sbip_surrogate_regress(sbip_surrogate *surrogate, size_t degree, sbip_error *err);
/* How far a stage serves, along an axis with this deviation. Even an exponential tail ends within that. */
double sbip_stage_reach(const sbip_target *model, double std);
/* Keeps the first stages. The target is of no use until the next freeze. */
void sbip_surrogate_drop_stages(sbip_surrogate *surrogate, size_t kept);
void sbip_surrogate_free(sbip_surrogate *surrogate);

static inline sbip_adaptive *sbip_surrogate_last(sbip_surrogate *surrogate) {
    return &surrogate->stages[surrogate->count - 1].adaptive;
}

/* Makes the target, which is valid until one of its stages grows. Its noise is `temperature` times the true
 * one. */
sbip_status sbip_surrogate_freeze(sbip_surrogate *surrogate, double temperature, sbip_error *err);

/* The nanoseconds that a point of the last stage takes. */
double sbip_surrogate_cost(const sbip_surrogate *surrogate);

/* Takes an estimate from the frozen target's coordinates to the model's. */
sbip_status sbip_surrogate_lift(const sbip_surrogate *surrogate, const sbip_estimate *reduced,
                                sbip_estimate *estimate, sbip_error *err);

#endif
