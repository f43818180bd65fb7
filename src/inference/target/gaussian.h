/* Normal approximations of a posterior, in a target's coordinates. */
#ifndef SBIP_INFERENCE_GAUSSIAN_H
#define SBIP_INFERENCE_GAUSSIAN_H

#include "inference/target/target.h"

enum { SBIP_MAX_GAUSSIAN = 4096 };

/* r(v) ~ row + jacobian (v - u). */
typedef struct {
    size_t rows;
    double *u, *row, *jacobian;
} sbip_tangent;

/* A NULL u is the prior's mean. */
sbip_status sbip_tangent_at(sbip_tangent *tangent, sbip_target *target, const double *u, sbip_arena *arena,
                            sbip_error *err);

/* Adds `weight` times (sum_k r_k Hessian(r_k)) direction to `bend`: a difference of Jacobians, `step` apart.
 */
sbip_status sbip_tangent_bend(const sbip_tangent *tangent, sbip_target *target, const double *direction,
                              double step, double weight, double *bend, sbip_error *err);

typedef struct {
    size_t dimension;
    double *mean;
    double *root;     /* the precision is root^T root; upper triangular, by columns */
    double narrowing; /* the logarithm of the prior's volume over this one's */
    double log_evidence;
} sbip_gaussian;

/* The posterior of the tangent. A uniform prior loses its bounds, and with `as_normal` becomes the normal of
 * its mean and variance. */
sbip_status sbip_gaussian_fit(sbip_gaussian *gaussian, const sbip_target *target, const sbip_tangent *tangent,
                              bool as_normal, sbip_arena *arena, sbip_error *err);

/* Writes root^-1 by columns: axes along which the coordinates are independent, one deviation long. */
void sbip_gaussian_axes(const sbip_gaussian *gaussian, double *axes);
/* Writes the whole matrix. */
void sbip_gaussian_covariance(const sbip_gaussian *gaussian, double *covariance);

sbip_status sbip_gaussian_hellinger(const sbip_gaussian *a, const sbip_gaussian *b, double *distance,
                                    sbip_arena *arena, sbip_error *err);

#endif
