/* What a run leaves for its pictures, in the coordinates of the full model's target. Every call does nothing
 * when the sketch is NULL. A lack of memory shows in the arena. */
#ifndef SBIP_INFERENCE_SKETCH_H
#define SBIP_INFERENCE_SKETCH_H

#include <smolyak-bip/problem.h>

#include "quadrature/adaptive.h"

enum { SBIP_SKETCH_POINTS = 1 << 16, SBIP_SKETCH_VALUES = 1 << 23 };

/* Zero is an empty sketch. */
typedef struct sbip_sketch {
    sbip_arena arena;
    size_t points;
    double *u, *log_weight; /* of points of the posterior */

    size_t steps;
    sbip_progress *trace;

    /* The last grid that was refined. For each coordinate: its highest degree, and the nodes that move it. */
    double *degree, *nodes;

    /* The target's rows in polynomials that are orthonormal under the prior. */
    sbip_keys terms;
    double *coefficients; /* terms x the target's width */
} sbip_sketch;

/* How many points of this dimension a sketch should get. */
size_t sbip_sketch_capacity(size_t dimension);
/* Appends points. A NULL `log_weight` is 0. */
void sbip_sketch_add_points(sbip_sketch *sketch, size_t dimension, size_t count, const double *u,
                            const double *log_weight);
void sbip_sketch_add_step(sbip_sketch *sketch, const sbip_progress *progress);
/* `coordinate` gives the target's coordinate for each of the grid's; NULL if they are the same. */
void sbip_sketch_set_grid(sbip_sketch *sketch, const sbip_smolyak *sum, const size_t *coordinate);
/* Takes an interpolant of the target over the prior. */
void sbip_sketch_set_chaos(sbip_sketch *sketch, const sbip_smolyak *sum);

#endif
