/* Factorisations of an n x n matrix that is stored whole, in place. */
#ifndef SBIP_PROBLEMS_OPERATOR_DENSE_H
#define SBIP_PROBLEMS_OPERATOR_DENSE_H

#include "core/status.h"

/* LAPACK's LU, in columns. Returns the determinant's sign: 0 if the matrix is singular. */
int sbip_dense_lu(size_t n, double *matrix, int *pivots);

/* Reads the lower triangle, in rows. False if the matrix is not positive definite. */
bool sbip_dense_cholesky(size_t n, double *matrix);
/* x <- A^-1 x */
void sbip_dense_cholesky_solve(size_t n, const double *factor, double *x);

#endif
