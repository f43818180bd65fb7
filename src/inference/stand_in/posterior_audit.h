/* Audits a stand-in where it matters: at points of the posterior, against the full model. */
#ifndef SBIP_INFERENCE_POSTERIOR_AUDIT_H
#define SBIP_INFERENCE_POSTERIOR_AUDIT_H

#include "inference/stand_in/subspace.h"
#include "inference/survey/survey.h"

/* Draws `count` points of the surveyed posterior. Small modes get more than their share, so each point comes
 * with its volume: the posterior's density over the one it was drawn from. Each `batch` is a fresh set. */
sbip_status sbip_draw_posterior_points(sbip_survey *survey, size_t batch, size_t count, double *u,
                                       double *volume, sbip_error *err);

typedef struct {
    size_t count;
    const double *u, *volume;
    const double *rows; /* the full model's */
} sbip_witnesses;

/* `flaw` holds the posterior's rough statistics in the model's coordinates. Sets its errors to bounds on how
 * far they move when the model replaces the stand-in, whose QoI are coordinates in `qoi`. */
sbip_status sbip_measure_flaw(const sbip_target *model, sbip_target *stand_in, const sbip_subspace *qoi,
                              const sbip_witnesses *witnesses, sbip_estimate *flaw, sbip_error *err);

/* Adds the flaw's errors to the estimate's. */
void sbip_add_flaw(sbip_estimate *estimate, const sbip_estimate *flaw);

#endif
