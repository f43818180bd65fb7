/* An affine operator equation: (A_0 + sum_j y_j A_j) x = b_0 + sum_j y_j b_j, with all A_j on one pattern. */
#ifndef SBIP_PROBLEMS_OPERATOR_AFFINE_H
#define SBIP_PROBLEMS_OPERATOR_AFFINE_H

#include "problems/operator/series.h"
#include "problems/operator/system.h"

typedef struct {
    const sbip_pattern *pattern;
    sbip_series matrix; /* of the pattern's entries */
    sbip_series rhs;
} sbip_affine;

/* All matrices and vectors start as zero. */
sbip_status sbip_affine_init(const sbip_pattern *pattern, size_t terms, sbip_arena *arena,
                             sbip_affine *affine, sbip_error *err);

/* A square matrix. */
typedef struct {
    sbip_pattern pattern;
    double *entries;
} sbip_matrix;

/* The symmetric parts of V^T A_j for every term, on a new symmetric pattern, which is dense if V's is.
 * Neither input has a symmetric pattern. The right-hand side is left zero. */
sbip_status sbip_affine_symmetrise(const sbip_affine *affine, const sbip_matrix *v, sbip_arena *arena,
                                   sbip_pattern *pattern, sbip_affine *result, sbip_error *err);

/* Assembly by adding up the terms, once they are all set. */
sbip_assembler sbip_affine_assembler(sbip_affine *affine);

#endif
