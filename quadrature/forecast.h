/* Predicts the terms just outside the index set from those inside it. Their sum is the error estimate, and
 * their order says where to refine, so no node is spent on a term only to learn that it is small. */
#ifndef SBIP_QUADRATURE_FORECAST_H
#define SBIP_QUADRATURE_FORECAST_H

#include "quadrature/tail.h"

/* After a level of a rule, a kink leaves an error of up to about this share of that level's L2 norm. */
#define SBIP_KINK_SHARE (1.0 / 16)

typedef enum { SBIP_INTEGRAL, SBIP_FUNCTION } sbip_goal;

/* Zero is an empty forecast. Its memory is the sum's. */
typedef struct {
    sbip_goal goal;
    double error;       /* in the scaled outputs; infinite while an axis is untested */
    double unreachable; /* the part of it past the rules' highest levels */
    double likely;      /* the error if every axis converges as those that have been refined do */

    sbip_tail tail; /* its owner tests it after each batch */

    double coupling[SBIP_MAX_ORDER + 2]; /* by order */
    double second_rate;         /* from level 1 to level 2, on the last of the leading axes that have both */
    double *axis_size;          /* by dimension, of its first level */
    struct sbip_ranked *ranked; /* the dimensions, by falling axis_size */
    struct sbip_candidate *heap;
    size_t candidates, batches;
    double *taken;
    bool *continued;
} sbip_forecast;

sbip_status sbip_forecast_make(sbip_forecast *forecast, sbip_smolyak *sum, sbip_goal goal, sbip_error *err);

/* Plans the terms with the most benefit per node, and uses the forecast up. It stops after about `wanted`
 * nodes, at most `room`, or once it has `least` and the rest of the forecast is below `enough`. Far from
 * that, most batches go by the likely benefit, and leave the terms that only caution asks for until later. */
sbip_status sbip_forecast_plan(sbip_forecast *forecast, sbip_smolyak *sum, size_t least, size_t wanted,
                               size_t room, double enough, sbip_error *err);

#endif
