/* A few directions that span many long vectors. Fields, and long lists of observations, vary in far fewer
 * directions than they have entries. */
#ifndef SBIP_INFERENCE_SUBSPACE_H
#define SBIP_INFERENCE_SUBSPACE_H

#include "core/arena.h"

typedef struct {
    size_t length, rank;
    double *basis;       /* rank x length, orthonormal; NULL: the entries themselves */
    double *coordinates; /* rank x count, of the vectors */
} sbip_subspace;

/* Takes the largest of `count` vectors in turn, until what is left of them all has a Frobenius norm below
 * `error`; or with `by_entry`, until each entry's root sum of squares is below it. Overwrites the vectors. */
sbip_status sbip_subspace_make(sbip_subspace *subspace, size_t count, size_t length, double *vectors, double error,
                               bool by_entry, sbip_arena *arena, sbip_error *err);

/* vector = the basis' combination with these coordinates. */
void sbip_subspace_lift(const sbip_subspace *subspace, const double *coordinates, double *vector);

#endif
