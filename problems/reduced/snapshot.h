/* What one factorisation of A(y) gives for the price of substitutions: the solution, its derivatives in the
 * parameters, and the outputs' adjoints. */
#ifndef SBIP_PROBLEMS_REDUCED_SNAPSHOT_H
#define SBIP_PROBLEMS_REDUCED_SNAPSHOT_H

#include "problems/operator/affine.h"

/* What every snapshot collects, besides the solution. */
typedef struct {
    const sbip_system *system;
    const sbip_affine *affine;
    size_t derivatives;
    bool mixes;      /* there are too many parameters, so the derivatives are along random directions */
    size_t adjoints; /* of the first outputs */
} sbip_recipe;

/* A recipe for snapshots that go into a basis of at most `capacity` vectors. */
sbip_recipe sbip_recipe_for(const sbip_system *system, const sbip_affine *affine, bool qoi_is_field,
                            size_t capacity);

static inline size_t sbip_recipe_vectors(const sbip_recipe *recipe) {
    return 1 + recipe->derivatives + recipe->adjoints;
}

typedef struct {
    size_t number; /* picks the random directions */
    const double *y;
    double *outputs;
    double *probes;  /* receives the probes of an sbip_basis, unless it is NULL */
    double *vectors; /* receives candidates for an sbip_basis, unless it is NULL */
    size_t count;    /* of the candidates, once they are there */
} sbip_snapshot;

sbip_status sbip_snapshot_take(const sbip_recipe *recipe, sbip_snapshot *snapshot, sbip_error *err);

/* Nanoseconds for a snapshot that solves for this many vectors. */
double sbip_snapshot_cost(const sbip_recipe *recipe, size_t vectors);

#endif
