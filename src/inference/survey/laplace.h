/* Laplace's approximation: the normal with the posterior's mode, and its curvature there. */
#ifndef SBIP_INFERENCE_LAPLACE_H
#define SBIP_INFERENCE_LAPLACE_H

#include "inference/target/gaussian.h"

/* `tangent` is at the mode. SBIP_NOT_CONVERGED leaves a normal that is no approximation, and says why. */
sbip_status sbip_laplace_fit(sbip_gaussian *gaussian, sbip_target *target, const sbip_tangent *tangent,
                             sbip_arena *arena, sbip_error *err);

/* The points that this takes. */
static inline size_t sbip_laplace_cost(const sbip_target *target) {
    return 2 * target->dimension * (1 + sbip_jacobian_cost(target));
}

#endif
