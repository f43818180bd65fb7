/* Proofs that every matrix A(y) = A_0 + sum_j y_j A_j over a box is regular. Each gives a lower bound on the
 * smallest singular value, or 0 if it does not succeed. They run in floating point, and hold with room to
 * spare for an error of `rounding` times `magnitude` in each entry. */
#ifndef SBIP_PROBLEMS_PROOF_FAMILY_H
#define SBIP_PROBLEMS_PROOF_FAMILY_H

#include "problems/operator/affine.h"

/* No check waits for a factorisation of more nanoseconds than this. */
#define SBIP_PROOF_CEILING 5e9

typedef struct {
    const sbip_affine *affine; /* its pattern is not symmetric */
    const sbip_pattern *pattern;
    sbip_parameters box;
    double *centre;    /* entries: A at the box's centre */
    double *magnitude; /* entries: |A_0| + sum_j max |y_j| |A_j| */
    double rounding;
    double effort; /* the nanoseconds, by count of operations, that one attempt at a proof may take */
    bool small;    /* dense algebra on every term fits in that effort */
    /* Where a failed proof last stuck, with the box scaled to [-1, 1]. */
    double *suspect;
} sbip_matrix_family;

/* `solve_cost` is the nanoseconds of one factorisation, which sets the effort. */
sbip_status sbip_matrix_family_init(const sbip_affine *affine, const sbip_parameters *box, double solve_cost,
                                    sbip_arena *arena, sbip_matrix_family *family, sbip_error *err);

typedef sbip_status sbip_proof(const sbip_matrix_family *family, double *bound, sbip_error *err);

/* No factorisation. */
sbip_proof sbip_prove_dominant;
/* A few factorisations. */
sbip_proof sbip_prove_definite_quickly;
/* These may take the family's whole effort. */
sbip_proof sbip_prove_definite, sbip_prove_near_centre, sbip_prove_by_subdivision;

/* Proves that the symmetric part of V^T A(y) is positive definite throughout, and bounds its eigenvalues from
 * below. Unless `thorough`, that takes a few factorisations. */
sbip_status sbip_bound_symmetric_part(const sbip_matrix_family *family, const sbip_matrix *v, bool thorough,
                                      double *bound, sbip_error *err);

/* Inverts a matrix (n x n) in place, and returns the sign of its determinant: 0 if it is singular. `pivots`
 * holds n values. */
int sbip_invert(size_t n, double *matrix, int *pivots);

#endif
