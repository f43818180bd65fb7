#include "inference/target/tails.h"

#define OVERSHOOT 1.5
/* In deviations. A QoI may show a rare event up to here. */
#define NEAREST_HORIZON 8.0
/* The most that widening the prior may cost in density at the centre, and the most that it is widened. */
#define WIDENING_COST 4.0
#define WIDEST 2.0

double sbip_prior_widening(const sbip_target *target) {
    const size_t normals = sbip_normal_count(target);
    return normals ? fmin(WIDEST, pow(WIDENING_COST, 1 / (double)normals)) : 1;
}

/* The tolerance counts twice, since a far point moves a variance by far more than its weight. */
static double weightless_energy(const sbip_target *target, double height) {
    return height - 2 * log(fmin(target->job->settings->tolerance, 1e-2));
}

double sbip_tail_reach(const sbip_target *target, double height) {
    return fmin(sqrt(2 * weightless_energy(target, height)), SBIP_FAR_OUT);
}

/* Each normal coordinate adds to the room that there is out there. */
double sbip_horizon(const sbip_target *target, double height) {
    const double normals = (double)sbip_normal_count(target);
    return normals > 0
               ? fmax(weightless_energy(target, height) + 2 * normals, NEAREST_HORIZON * NEAREST_HORIZON / 2)
               : INFINITY;
}

const double *sbip_clamp_to_horizon(const sbip_target *target, double horizon, size_t count, const double *u,
                                    double *clamped) {
    if (isinf(horizon)) return u;
    for (size_t i = 0; i < count * target->dimension; i += target->dimension) {
        const double energy = sbip_prior_energy(target, u + i),
                     factor = energy > horizon ? sqrt(horizon / energy) : 1;
        for (size_t j = 0; j < target->dimension; j++)
            clamped[i + j] = u[i + j] * (target->bells[j].precision > 0 ? factor : 1);
    }
    return clamped;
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
