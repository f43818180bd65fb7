/* Ever coarser copies of a positive definite matrix, and the cycle through them that approximates its
 * inverse. The copies follow the matrix's entries, since a jump in a coefficient may come and go with y. */
#ifndef SBIP_PROBLEMS_MULTIGRID_HIERARCHY_H
#define SBIP_PROBLEMS_MULTIGRID_HIERARCHY_H

#include "problems/multigrid/rows.h"
#include "problems/operator/pattern.h"

/* Each level has at most half the unknowns of the one before, and the first has fewer than 2^32. */
enum { SBIP_MAX_DEPTH = 32 };

/* A = L + D + L^T. */
typedef struct {
    sbip_rows lower;
    double *diagonal;
    sbip_rows prolongation; /* P, from the next level, whose matrix is P^T A P */
    double *b, *x, *work;
} sbip_multigrid_level;

/* All zero is an empty hierarchy. Free its arena in the end. */
typedef struct {
    sbip_arena arena;
    sbip_multigrid_level level[SBIP_MAX_DEPTH];
    size_t last;
    double *cholesky; /* of the last level, dense */
    sbip_rows whole, groups, left, right;
} sbip_hierarchy;

/* Replaces the hierarchy by that of a matrix on a symmetric pattern. It is not `usable` if some level turns
 * out not to be positive definite. */
sbip_status sbip_hierarchy_build(sbip_hierarchy *hierarchy, const sbip_pattern *pattern,
                                 const double *entries, bool *usable, sbip_error *err);

/* level[0].x = B level[0].b, where B is symmetric, positive definite, and near A^-1. */
void sbip_hierarchy_cycle(const sbip_hierarchy *hierarchy);

/* image = A x */
void sbip_multigrid_multiply(const sbip_multigrid_level *level, const double *x, double *image);

#endif
