/* A few directions that span many long vectors. Fields, and long lists of observations, vary in far fewer
 * directions than they have entries. */
#ifndef SBIP_INFERENCE_SUBSPACE_H
#define SBIP_INFERENCE_SUBSPACE_H

#include "core/arena.h"

/* Set `length` and `count`, and leave the rest zero. */
typedef struct {
    size_t length, count; /* of the vectors */
    size_t taken, rank;
    double *basis;       /* rank x length, orthonormal; NULL: the entries themselves */
    double *coordinates; /* rank x count, of the vectors */
} sbip_subspace;

/* Takes the next `count` vectors, which lie `stride` apart. Over all vectors, what the basis leaves out has a
 * Frobenius norm below `error`; or with `by_entry`, each entry's root sum of squares is below it. */
sbip_status sbip_subspace_take(sbip_subspace *subspace, size_t count, const double *vectors, size_t stride,
                               double error, bool by_entry, sbip_arena *arena, sbip_error *err);

/* vector = the basis' combination with these coordinates. */
void sbip_subspace_lift(const sbip_subspace *subspace, const double *coordinates, double *vector);

/* The coordinates of the nearest vector in the span. */
void sbip_subspace_project(const sbip_subspace *subspace, const double *vector, double *coordinates);

#endif
