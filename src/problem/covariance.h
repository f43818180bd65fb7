/* A covariance matrix from the problem file. */
#ifndef SBIP_PROBLEM_COVARIANCE_H
#define SBIP_PROBLEM_COVARIANCE_H

#include "input/matrix.h"

/* Reads a positive definite matrix with a row for each `subject`, and gives its Cholesky factor, by rows. */
sbip_status sbip_covariance_read(sbip_node node, size_t size, const char *subject, sbip_arena *arena,
                                 double **factor, sbip_error *err);

#endif
