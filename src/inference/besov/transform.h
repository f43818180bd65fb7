/* The rising map g that takes a standard normal u to the density exp(-|z|^p / p). */
#ifndef SBIP_INFERENCE_BESOV_TRANSFORM_H
#define SBIP_INFERENCE_BESOV_TRANSFORM_H

#include "core/arena.h"

typedef struct {
    double p;
    double mass;        /* of exp(-z^p / p) over z > 0 */
    double (*cubic)[4]; /* Hermite pieces of g, for small |u| */
} sbip_transform;

sbip_status sbip_transform_init(sbip_transform *transform, double p, sbip_arena *arena, sbip_error *err);
/* Writes g(u) and g'(u), for any finite u. */
void sbip_transform_apply(const sbip_transform *transform, size_t count, const double *u, double *z,
                          double *slope);
/* The u with g(u) = z, and g' near there. */
double sbip_transform_invert(const sbip_transform *transform, double z, double *slope);

#endif
