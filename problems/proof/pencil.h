/* Comparisons of symmetric matrices on one pattern. A >= B means that A - B is positive semidefinite.
 * Iterations only suggest such a relation; a Cholesky factorisation then proves it. */
#ifndef SBIP_PROBLEMS_PROOF_PENCIL_H
#define SBIP_PROBLEMS_PROOF_PENCIL_H

#include "problems/operator/solver.h"

typedef struct {
    const sbip_pattern *pattern;
    sbip_plan plan;
    sbip_factor factor;
    double *trial, *vectors;
    double spent; /* nanoseconds so far, by count of operations */
} sbip_pencil;

/* The pencil must not move. Close it even after a failure; closing one that is all zero does nothing. It is
 * of no use, and its plan has no analysis, if sbip_plan_direct declines. */
sbip_status sbip_pencil_open(const sbip_pattern *pattern, double ceiling, sbip_arena *arena,
                             sbip_pencil *pencil, sbip_error *err);
void sbip_pencil_close(sbip_pencil *pencil);

/* Whether A + factor B is positive definite. */
sbip_status sbip_pencil_test(sbip_pencil *pencil, const double *a, double factor, const double *b,
                             bool *definite, sbip_error *err);

enum { SBIP_MAX_LANCZOS = 40 };

/* Estimates, from inside, the least and the greatest eigenvalue of P^-1 B, where P is the matrix that has
 * just passed the test. */
sbip_status sbip_pencil_range(sbip_pencil *pencil, const double *b, size_t steps, double range[2],
                              sbip_error *err);

#endif
