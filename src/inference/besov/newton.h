/* Solves x + A h(u) = b for x, where u = u0 + A^T x and h rises in each entry separately. The left side is
 * the gradient of a strongly convex function, with the Hessian I + A diag(h') A^T, so there is one root.
 * Both a proposal of RTO and a step towards the MAP point are of this form. */
#ifndef SBIP_INFERENCE_BESOV_NEWTON_H
#define SBIP_INFERENCE_BESOV_NEWTON_H

#include "inference/besov/columns.h"

/* Writes h(u) and h'(u). */
typedef void sbip_rising_map(const void *context, const double *u, double *value, double *slope);

typedef struct {
    sbip_columns matrix;
    sbip_rising_map *link;
    const void *context;
    double tolerance; /* on the length of the residual, beyond its rounding error */
    /* The Hessian is kept for as long as each step shrinks the residual by this factor. */
    double contraction;

    double *b, *x, *u;     /* the caller sets these, and x and u move together to the root */
    double *value, *slope; /* h and h' at u */
    sbip_cholesky hessian;
    double *length, *residual, *step, *shift;
} sbip_newton;

/* Needs the first five members. */
sbip_status sbip_newton_init(sbip_newton *newton, sbip_arena *arena, sbip_error *err);
sbip_status sbip_newton_solve(const sbip_newton *newton, sbip_error *err);

#endif
