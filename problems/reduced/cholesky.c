#include "problems/reduced/cholesky.h"

#include "core/vector.h"

/* A stretch of entries stays in the first cache while all terms pass by, and a stripe of rows in the second
 * while all earlier rows do. A block's sums stay in registers. */
enum { STRETCH = 256, BLOCK = 5, STRIPE = 4 * BLOCK };

SBIP_INLINE void assemble(const sbip_series *matrix, const sbip_group *y, sbip_group *a) {
    for (size_t first = 0; first < matrix->size; first += STRETCH) {
        const size_t end = sbip_min(first + STRETCH, matrix->size);
        for (size_t e = first; e < end; e++) a[e] = (sbip_group){0} + matrix->mean[e];
        for (size_t j = 0; j < matrix->terms; j++) {
            const double *term = matrix->term[j].value;
            const sbip_group factor = y[j];
            for (size_t e = first; term && e < end; e++) a[e] += factor * term[e];
        }
    }
}

SBIP_INLINE sbip_group *row_of(sbip_group *triangle, size_t i) { return triangle + i * (i + 1) / 2; }

/* sum[r][c] = the product of rows top + r and left + c of L, over the columns before `left`. The last row
 * stands in for those past the end. */
SBIP_INLINE void multiply_rows(sbip_group *l, size_t size, size_t top, size_t left, sbip_group *sum) {
    const sbip_group *lower[BLOCK], *upper[BLOCK];
    sbip_group partial[BLOCK * BLOCK] = {0};
    for (size_t r = 0; r < BLOCK; r++) {
        lower[r] = row_of(l, sbip_min(top + r, size - 1));
        upper[r] = row_of(l, sbip_min(left + r, size - 1));
    }
    for (size_t k = 0; k < left; k++) {
#pragma GCC unroll 25
        for (size_t e = 0; e < BLOCK * BLOCK; e++) partial[e] += lower[e / BLOCK][k] * upper[e % BLOCK][k];
    }
#pragma GCC unroll 25
    for (size_t e = 0; e < BLOCK * BLOCK; e++) sum[e] = partial[e];
}

/* L_ij = (A_ij - sum_k<j L_ik L_jk) / L_jj for one block. The diagonal keeps 1 / L_jj. */
SBIP_INLINE void factorise_block(sbip_group *l, size_t size, size_t top, size_t left) {
    sbip_group sum[BLOCK * BLOCK];
    multiply_rows(l, size, top, left, sum);
    for (size_t j = left; j < sbip_min(left + BLOCK, size); j++) {
        const sbip_group *pivot_row = row_of(l, j);
        for (size_t i = sbip_max(top, j); i < sbip_min(top + BLOCK, size); i++) {
            sbip_group *row = row_of(l, i), rest = row[j] - sum[(i - top) * BLOCK + j - left];
            for (size_t k = left; k < j; k++) rest -= row[k] * pivot_row[k];
            if (i > j)
                row[j] = rest * pivot_row[j];
            else
                for (size_t lane = 0; lane < SBIP_GROUP; lane++) row[j][lane] = 1 / sqrt(rest[lane]);
        }
    }
}

SBIP_INLINE void substitute(sbip_group *l, size_t size, sbip_group *x) {
    for (size_t i = 0; i < size; i++) {
        const sbip_group *row = row_of(l, i);
        sbip_group rest = x[i];
        for (size_t k = 0; k < i; k++) rest -= row[k] * x[k];
        x[i] = rest * row[i];
    }
    for (size_t i = size; i-- > 0;) {
        const sbip_group *row = row_of(l, i), known = x[i] * row[i];
        x[i] = known;
        for (size_t k = 0; k < i; k++) x[k] -= row[k] * known;
    }
}

SBIP_KERNEL static void solve(const sbip_series *matrix, size_t size, const sbip_group *y, sbip_group *factor,
                              sbip_group *x) {
    assemble(matrix, y, factor);
    for (size_t first = 0; first < size; first += STRIPE) {
        const size_t end = sbip_min(first + STRIPE, size);
        for (size_t left = 0; left < end; left += BLOCK)
            for (size_t top = sbip_max(first, left); top < end; top += BLOCK)
                factorise_block(factor, size, top, left);
    }
    substitute(factor, size, x);
}

void sbip_cholesky_group(const sbip_series *matrix, size_t size, const sbip_group *y, sbip_group *factor,
                         sbip_group *x) {
    solve(matrix, size, y, factor, x);
}
