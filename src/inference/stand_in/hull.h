/* The region that a cloud of points fills. A polynomial that is fitted there says nothing outside it, and may
 * well cross the data again. */
#ifndef SBIP_INFERENCE_HULL_H
#define SBIP_INFERENCE_HULL_H

#include "core/arena.h"

/* Zero but for its dimension, it is ready for a fit. */
typedef struct {
    sbip_arena arena;
    size_t dimension, features;
    double *centre, *whitening; /* z = whitening (u - centre), which is lower triangular */
    double *shape;              /* likewise, for the monomials of z */
    double widest;              /* what remoteness is relative to */
} sbip_hull;

/* A point with the weight 0 is no part of the cloud. The others' z get the deviation `scale`. */
sbip_status sbip_hull_fit(sbip_hull *hull, size_t count, const double *u, const double *weight, double scale,
                          sbip_error *err);

/* Writes each point's z and its remoteness, which is at most 1 in the cloud, and grows as the square of the
 * distance outside it. */
sbip_status sbip_hull_place(const sbip_hull *hull, size_t count, const double *u, double *z,
                            double *remoteness, sbip_error *err);

#endif
