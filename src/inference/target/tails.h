/* The tails of a normal prior, which its own draws do not reach, and where the data may yet put the
 * posterior.
 */
#ifndef SBIP_INFERENCE_TAILS_H
#define SBIP_INFERENCE_TAILS_H

#include "inference/target/target.h"

/* In deviations. No search starts farther out, where a model may overflow. */
#define SBIP_FAR_OUT 12.0

/* The distance, in deviations, beyond which the prior alone leaves a point no weight beside one of this
 * height. */
double sbip_tail_reach(const sbip_target *target, double height);

/* A prior energy past which the prior alone leaves nothing of a posterior that has a point of this height. It
 * is infinite if no coordinate is normal. */
double sbip_horizon(const sbip_target *target, double height);
/* Returns the points, with those past the horizon drawn in to it. `clamped` is space for them. */
const double *sbip_clamp_to_horizon(const sbip_target *target, double horizon, size_t count, const double *u,
                                    double *clamped);

/* Where the likelihood levels off, the posterior has the tails of a normal prior. In a mixture, the prior is
 * drawn this many times as wide, so that it meets them with many light points. */
double sbip_prior_widening(const sbip_target *target);

/* The logarithm of the prior's density over that of a prior whose normal coordinates are `factor` times as
 * wide, at a point with this prior energy. */
static inline double sbip_log_widening(size_t normals, double factor, double energy) {
    return (double)normals * log(factor) - (1 - 1 / (factor * factor)) * energy;
}

/* Spreads a draw of the prior so that such draws fill a ball of radius `reach`, and a few lie past it.
 * Returns the logarithm of its weight as a draw of the prior. */
double sbip_spread_to_tails(const sbip_target *target, double reach, double *u);

#endif
