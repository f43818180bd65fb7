#include "inference/target/tails.h"

#define OVERSHOOT 1.5

/* The tolerance counts twice, since a far point moves a variance by far more than its weight. */
double sbip_tail_reach(const sbip_target *target, double height) {
    return fmin(sqrt(2 * (height - 2 * log(fmin(target->job->settings->tolerance, 1e-2)))), SBIP_FAR_OUT);
}

double sbip_spread_to_tails(const sbip_target *target, double reach, double *u) {
    const size_t normals = sbip_normal_count(target);
    if (normals == 0) return 0;
    /* A draw's radius is the root of the dimension, give or take 1. */
    const double factor = fmax(1, reach / (sqrt((double)normals) + 1));
    const double radius = sqrt(2 * sbip_prior_energy(target, u)),
                 held = fmax(1, fmin(factor, fmin(OVERSHOOT * reach, SBIP_FAR_OUT) / radius));
    for (size_t j = 0; j < target->dimension; j++)
        if (sbip_normal_precision(target, j) > 0) u[j] *= held;
    return sbip_log_widening(normals, factor, sbip_prior_energy(target, u));
}
