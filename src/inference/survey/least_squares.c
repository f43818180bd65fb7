/* An active-set method. Each pass takes Newton's step in the free coordinates, as far as the box allows;
 * after a whole step, it frees the coordinates whose gradient points into the box. */
#include "inference/survey/least_squares.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MAX_PASSES = 200, PROJECTED_TRIALS = 4 };

sbip_status sbip_least_squares_init(sbip_least_squares *problem, const sbip_target *target, sbip_arena *arena,
                                    sbip_error *err) {
    const size_t rows = target->residuals, columns = target->dimension, rank = sbip_min(rows, columns + 1);
    *problem = (sbip_least_squares){.target = target, .rows = rows, .columns = columns, .rank = rank};
    SBIP_TAKE(arena, problem->matrix, rows * (columns + 1));
    SBIP_TAKE(arena, problem->residual, rank);
    SBIP_TAKE(arena, problem->direction, columns);
    SBIP_TAKE(arena, problem->trial, columns);
    SBIP_TAKE(arena, problem->free_columns, rank * (columns + 1));
    SBIP_TAKE(arena, problem->gram, rank * rank);
    SBIP_TAKE(arena, problem->solution, columns + rank);
    SBIP_TAKE(arena, problem->bound, columns);
    return sbip_arena_check(arena, "a least-squares problem", err);
}

static double *column(const sbip_least_squares *p, size_t j) { return p->matrix + j * p->rows; }

static double dot(size_t count, const double *a, const double *b) {
    return cblas_ddot((int)count, a, 1, b, 1);
}

void sbip_least_squares_set(sbip_least_squares *problem, const double *r, const double *jacobian) {
    sbip_least_squares *p = problem;
    p->largest_square = 0;
    for (size_t j = 0; j < p->columns; j++) {
        cblas_dcopy((int)p->rows, jacobian + j, (int)p->columns, column(p, j), 1);
        p->largest_square = fmax(p->largest_square, dot(p->rows, column(p, j), column(p, j)) +
                                                        sbip_normal_precision(p->target, j));
    }
    memcpy(column(p, p->columns), r, p->rows * sizeof *r);
    if (p->rank == p->rows) return;
    /* The triangle of [A r] = QR has the same least squares. */
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (int)p->rows, (int)p->rank, p->matrix, (int)p->rows, p->residual,
                        p->free_columns, (int)(p->rank * p->rank));
    for (size_t j = 0; j < p->rank; j++) memset(column(p, j) + j + 1, 0, (p->rank - j - 1) * sizeof *r);
}

/* Twice the objective, but for a constant; leaves r + A step in `residual`. */
static double objective(const sbip_least_squares *p, const double *step, double damping) {
    memcpy(p->residual, column(p, p->columns), p->rank * sizeof *p->residual);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)p->rank, (int)p->columns, 1, p->matrix, (int)p->rows, step,
                1, 1, p->residual, 1);
    double prior = 0;
    for (size_t j = 0; p->target->bells && j < p->columns; j++)
        prior += p->target->bells[j].precision * step[j] * (2 * p->u[j] + step[j]);
    return dot(p->rank, p->residual, p->residual) + prior + damping * dot(p->columns, step, step);
}

/* A normal prior and the damping together pull a coordinate toward `rest`. Measured from there, in units of
 * `stretch`, it is held as a uniform coordinate is. */
static double rest(const sbip_least_squares *p, size_t j, double damping) {
    const double precision = sbip_normal_precision(p->target, j);
    return precision > 0 ? -precision * p->u[j] / (precision + damping) : 0;
}
static double stretch(const sbip_least_squares *p, size_t j, double damping) {
    return sbip_normal_precision(p->target, j) > 0
               ? sqrt(damping / (sbip_normal_precision(p->target, j) + damping))
               : 1;
}

/* Solves the normal equations on their shorter side: for F free columns B and the residual s with them at
 * rest, their step is -(B^T B + damping)^-1 B^T s = -B^T (B B^T + damping)^-1 s. */
static bool newton_direction(const sbip_least_squares *p, const double *step, double damping) {
    size_t free = 0;
    for (size_t j = 0; j < p->columns; j++) {
        p->trial[j] = p->bound[j] ? step[j] : rest(p, j, damping);
        if (p->bound[j]) continue;
        const double factor = stretch(p, j, damping);
        for (size_t i = 0; i < p->rank; i++) p->free_columns[free * p->rank + i] = factor * column(p, j)[i];
        free++;
    }
    objective(p, p->trial, 0);
    const int k = (int)p->rank, f = (int)free, n = f < k ? f : k;
    double *b = p->free_columns, *x = p->solution;
    if (free) {
        cblas_dsyrk(CblasColMajor, CblasLower, f < k ? CblasTrans : CblasNoTrans, n, f < k ? k : f, 1, b, k,
                    0, p->gram, n);
        for (size_t i = 0; i < (size_t)n; i++) p->gram[i * (size_t)(n + 1)] += damping;
        if (f < k) cblas_dgemv(CblasColMajor, CblasTrans, k, f, -1, b, k, p->residual, 1, 0, x, 1);
        if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, 1, p->gram, n, f < k ? x : p->residual, n))
            return false;
        if (f >= k) cblas_dgemv(CblasColMajor, CblasTrans, k, f, -1, b, k, p->residual, 1, 0, x, 1);
    }
    for (size_t j = 0; j < p->columns; j++)
        p->direction[j] = p->bound[j] ? 0 : rest(p, j, damping) + stretch(p, j, damping) * *x++ - step[j];
    return true;
}

/* How far along the direction coordinate j can go. */
static double reach(const sbip_least_squares *p, const double *u, const double *step, size_t j) {
    if (!(fabs(p->direction[j]) > 0)) return INFINITY;
    return fmax(0, (copysign(SBIP_EDGE, p->direction[j]) - u[j] - step[j]) / p->direction[j]);
}

static double project(const sbip_least_squares *p, const double *u, const double *step, double length,
                      double damping) {
    for (size_t j = 0; j < p->columns; j++)
        p->trial[j] = step[j] + fmin(length, reach(p, u, step, j)) * p->direction[j];
    return objective(p, p->trial, damping);
}

/* Moves to the first bound, or past it along the box where that is better. False after a whole step. */
static bool advance(const sbip_least_squares *p, const double *u, double *step, double damping) {
    double length = 1;
    for (size_t j = 0; j < p->columns; j++) length = fmin(length, reach(p, u, step, j));
    const bool blocked = length < 1;
    const double at_first_bound = blocked ? project(p, u, step, length, damping) : 0;
    for (int trial = 0; blocked && trial < PROJECTED_TRIALS && ldexp(1, -2 * trial) > length; trial++)
        if (project(p, u, step, ldexp(1, -2 * trial), damping) < at_first_bound)
            length = ldexp(1, -2 * trial);
    for (size_t j = 0; j < p->columns; j++) {
        const double most = reach(p, u, step, j);
        p->bound[j] |= most <= length;
        step[j] += fmin(length, most) * p->direction[j];
    }
    return blocked;
}

static bool free_inward(const sbip_least_squares *p, const double *u, const double *step, double damping) {
    objective(p, step, damping);
    bool freed = false;
    for (size_t j = 0; j < p->columns; j++) {
        if (!p->bound[j] || (dot(p->rank, column(p, j), p->residual) + damping * step[j] +
                             sbip_normal_precision(p->target, j) * (u[j] + step[j])) *
                                    (u[j] + step[j]) <=
                                0)
            continue;
        p->bound[j] = false;
        freed = true;
    }
    return freed;
}

double sbip_least_squares_solve(sbip_least_squares *problem, const double *u, double damping, double *step) {
    const sbip_least_squares *p = problem;
    problem->u = u;
    for (size_t j = 0; j < p->columns; j++) {
        step[j] = 0;
        p->bound[j] = fabs(u[j]) >= 1 - 1e-14;
    }
    const double start = objective(p, step, 0);
    double last = INFINITY;
    for (size_t pass = 0; pass < MAX_PASSES; pass++) {
        if (!newton_direction(p, step, damping)) {
            damping = fmax(100 * damping, 1e-15 * p->largest_square); /* singular to rounding */
            continue;
        }
        if (advance(p, u, step, damping)) continue;
        const double value = objective(p, step, damping);
        if (value >= last || !free_inward(p, u, step, damping)) break;
        last = value;
    }
    return (start - objective(p, step, 0)) / 2;
}
