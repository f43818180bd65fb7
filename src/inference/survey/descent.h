/* Levenberg and Marquardt's method for the height, within the box. */
#ifndef SBIP_INFERENCE_DESCENT_H
#define SBIP_INFERENCE_DESCENT_H

#include "inference/target/target.h"

/* Limits each step in one coordinate; a length of 0 does not. Where the residuals turn, Gauss and Newton's
 * step may leap into another basin. */
typedef struct {
    size_t axis;
    double length;
} sbip_leash;

typedef struct {
    double enough;      /* it has arrived once a step promises less than this */
    size_t evaluations; /* at most */
    /* A normal prior is then centred on the start. The ends spread over the posterior, and stay on a plateau
     * that the prior would tilt them off. */
    bool is_tethered;
    sbip_leash leash;
    bool has_arrived;
} sbip_descent;

/* Starts from u and its `row`, and leaves the best point in them, even when it is interrupted. */
sbip_status sbip_descend(sbip_target *target, sbip_descent *course, double *u, double *row, sbip_error *err);

#endif
