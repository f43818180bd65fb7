/* Sparse matrices whose pattern follows their values. Each keeps its memory when it is written again. */
#ifndef SBIP_PROBLEMS_MULTIGRID_ROWS_H
#define SBIP_PROBLEMS_MULTIGRID_ROWS_H

#include <stdint.h>

#include "core/arena.h"

/* Compressed rows, with columns in no special order. All zero is a matrix that has no memory yet. The
 * iteration's speed is that of the memory, so columns take 32 bits. */
typedef struct {
    size_t rows, columns;
    size_t *start;
    uint32_t *column;
    double *value;
} sbip_rows;

/* Sets the shape, and makes room for `entries`. Only start[0] is written. */
sbip_status sbip_rows_shape(sbip_rows *m, size_t rows, size_t columns, size_t entries, sbip_arena *arena,
                            sbip_error *err);

sbip_status sbip_rows_transpose(const sbip_rows *m, sbip_arena *arena, sbip_rows *result, sbip_error *err);

/* L + D + L^T, for a strictly lower triangular L. Each row of the result begins with its diagonal entry. */
sbip_status sbip_rows_mirror(const sbip_rows *lower, const double *diagonal, sbip_arena *arena,
                             sbip_rows *whole, sbip_error *err);

/* The multiplications that the product A B takes. */
size_t sbip_rows_product_work(const sbip_rows *a, const sbip_rows *b);
sbip_status sbip_rows_product(const sbip_rows *a, const sbip_rows *b, sbip_arena *arena, sbip_rows *result,
                              sbip_error *err);

/* Row i of M, times x. Two running sums halve the chain of additions. */
static inline double sbip_row_dot(const sbip_rows *m, size_t i, const double *x) {
    const size_t end = m->start[i + 1];
    double even = 0, odd = 0;
    size_t p = m->start[i];
    for (; p + 1 < end; p += 2) {
        even += m->value[p] * x[m->column[p]];
        odd += m->value[p + 1] * x[m->column[p + 1]];
    }
    return p < end ? odd + (even + m->value[p] * x[m->column[p]]) : even + odd;
}

/* x += factor * (row i of M) */
static inline void sbip_row_add(const sbip_rows *m, size_t i, double factor, double *restrict x) {
    for (size_t p = m->start[i]; p < m->start[i + 1]; p++) x[m->column[p]] += factor * m->value[p];
}

#endif
