/* Damped linear least squares in a box. */
#ifndef SBIP_INFERENCE_LEAST_SQUARES_H
#define SBIP_INFERENCE_LEAST_SQUARES_H

#include "inference/target/target.h"

typedef struct {
    const sbip_target *target;
    const double *u;            /* during a solve */
    size_t rows, columns, rank; /* rank = min(rows, columns + 1) rows are kept */
    double *matrix;             /* column-major, `rows` apart; the last column is r */
    double *residual, *direction, *trial, *free_columns, *gram, *solution;
    bool *bound;
    double largest_square; /* of a column's norm */
} sbip_least_squares;

sbip_status sbip_least_squares_init(sbip_least_squares *problem, const sbip_target *target, sbip_arena *arena,
                                    sbip_error *err);
/* Takes r and the row-major A. */
void sbip_least_squares_set(sbip_least_squares *problem, const double *r, const double *jacobian);

/* Minimises the height with r + A step for the residuals, plus damping |step|^2 / 2, with u + step in the
 * box. Returns the fall of that height. */
double sbip_least_squares_solve(sbip_least_squares *problem, const double *u, double damping, double *step);

#endif
