/* The searches go up to 12 deviations into a normal prior. A rate is then e^12 times its usual size, and an
 * integrator overflows or runs out of steps. Such a point counts as having no likelihood, provided that the
 * posterior turns out to lie well away from it. */
#ifndef SBIP_INFERENCE_PARDON_H
#define SBIP_INFERENCE_PARDON_H

#include "inference/target/estimate.h"

/* Zero has pardoned nothing. */
typedef struct {
    sbip_arena arena;
    sbip_target *target;
    sbip_function *evaluate; /* the target's own, and its `user` */
    void *user;
    double least_energy; /* of the prior, at a point that may fail */
    size_t count;
    double *u; /* of the failures, in no fixed order */
    const char **causes;
} sbip_pardons;

/* Takes over the evaluations of a target that has data, a normal prior and no Jacobian. It must not move. */
void sbip_pardons_attach(sbip_pardons *pardons, sbip_target *target);

/* There must be a pardoned solve. Fails as the nearest did, if that lies near the posterior, or if the best
 * fit is so poor that a good one may lie where the model fails. `best_row` may be NULL. */
sbip_status sbip_pardons_review(const sbip_pardons *pardons, const sbip_estimate *estimate,
                                const double *best_row, sbip_error *err);

#endif
