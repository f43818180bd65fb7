/* On a box with middle m and half-widths r_j, let W be about A(m)^-1. Entry by entry,
 *     |I - W A(y)| <= E = |I - W A(m)| + sum_j r_j |W A_j|.
 * If (I - E) v > 0 for some v > 0, the spectral radius of E is below 1, and |A(y)^-1| <= (I - E)^-1 |W|. A
 * box that fails is halved. E shrinks with the box, so for few parameters this settles any regular family. */
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "problems/proof/family.h"

enum { MAX_DEPTH = 200, RETREATS = 16 };

typedef struct {
    const sbip_matrix_family *family;
    sbip_arena arena;
    size_t n, terms;
    double *boxes; /* a stack: each box is its middle, then its half-widths */
    double *entries, *dense, *w, *product;
    double *gap; /* I - E */
    double *rhs, *v, *work;
    int *pivots;
} divider;

/* gap -= factor |W A - shift I|, for the A in d->entries. Returns the sum of what that takes away. */
static double narrow_gap(const divider *d, double shift, double factor) {
    const int n = (int)d->n;
    sbip_pattern_densify(d->family->pattern, d->entries, d->dense);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, d->w, n, d->dense, n, 0, d->product,
                n);
    for (size_t i = 0; i < d->n; i++) d->product[i * d->n + i] -= shift;
    for (size_t i = 0; i < d->n * d->n; i++) d->gap[i] -= factor * fabs(d->product[i]);
    return factor * cblas_dasum(n * n, d->product, 1);
}

/* Sets W and I - E, and finds the parameter that adds most to E. Returns the sign of det A at the middle. */
static int find_gap(const divider *d, const double *box, size_t *heaviest) {
    const sbip_series *matrix = &d->family->affine->matrix;
    sbip_series_evaluate(matrix, 1, box, d->entries);
    sbip_pattern_densify(d->family->pattern, d->entries, d->w);
    const int sign = sbip_invert(d->n, d->w, d->pivots);
    if (sign == 0) return 0;
    for (size_t i = 0; i < d->n * d->n; i++) d->gap[i] = i % (d->n + 1) == 0;
    narrow_gap(d, 1, 1);
    double most = 0;
    for (size_t j = 0; j < d->terms; j++) {
        sbip_series_get(matrix, j, d->entries);
        const double weight = narrow_gap(d, 0, box[d->terms + j]);
        if (weight > most) *heaviest = j;
        most = fmax(most, weight);
    }
    for (size_t i = 0; i < d->n * d->n; i++) d->w[i] = fabs(d->w[i]);
    memcpy(d->entries, d->family->magnitude, matrix->size * sizeof *d->entries);
    narrow_gap(d, 0, d->family->rounding);
    return sign;
}

/* Takes v from (I - E) v = |W| 1. If in fact (I - E) v >= s |W| 1, then |A^-1|_inf <= max v / s. */
static double bound_from_gap(const divider *d) {
    const int n = (int)d->n;
    for (size_t i = 0; i < d->n; i++) d->v[i] = d->rhs[i] = cblas_dasum(n, d->w + i * d->n, 1);
    memcpy(d->product, d->gap, d->n * d->n * sizeof *d->gap);
    if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, d->product, n, d->pivots) ||
        LAPACKE_dgetrs(LAPACK_COL_MAJOR, 'T', n, 1, d->product, n, d->pivots, d->v, n))
        return 0;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, d->gap, n, d->v, 1, 0, d->work, 1);
    double s = INFINITY, largest = 0;
    for (size_t i = 0; i < d->n; i++) {
        const double margin = d->work[i] - d->family->rounding * d->v[i];
        if (!(d->v[i] > 0 && margin > 0)) return 0;
        s = fmin(s, margin / d->rhs[i]);
        largest = fmax(largest, d->v[i]);
    }
    return s / largest / sqrt((double)d->n);
}

static double search(const divider *d) {
    const sbip_matrix_family *family = d->family;
    const size_t terms = d->terms;
    const double n = (double)d->n, box_cost = (double)(terms + 6) * (0.05 * n * n * n + 2 * n * n + 200);
    for (size_t j = 0; j < terms; j++) {
        d->boxes[j] = sbip_centre(&family->box, j);
        d->boxes[terms + j] = sbip_half_width(&family->box, j);
    }
    double least = INFINITY, spent = 0;
    int centre_sign = 0;
    for (size_t waiting = 1, retreats = RETREATS; waiting > 0;) {
        spent += box_cost;
        double *box = d->boxes + (waiting - 1) * 2 * terms, *half = box + 2 * terms;
        size_t split = 0;
        const int sign = find_gap(d, box, &split);
        if (centre_sign == 0) centre_sign = sign;
        const bool regular = sign * centre_sign > 0; /* or else the way from the centre to here is not */
        const double bound = regular ? bound_from_gap(d) : 0;
        if (bound > 0) {
            least = fmin(least, bound);
            waiting--;
            continue;
        }
        for (size_t j = 0; j < terms; j++)
            family->suspect[j] = (box[j] - sbip_centre(&family->box, j)) / sbip_half_width(&family->box, j);
        if (!regular || spent > family->effort) return 0;
        if (waiting == MAX_DEPTH) {
            /* The proof is lost at the very tip of a singular set. Larger boxes nearby may hold a witness. */
            least = 0;
            waiting = --retreats;
            continue;
        }
        box[terms + split] /= 2;
        memcpy(half, box, 2 * terms * sizeof *box);
        box[split] -= box[terms + split];
        half[split] += box[terms + split];
        waiting++;
    }
    return least;
}

sbip_status sbip_prove_by_subdivision(const sbip_matrix_family *family, double *bound, sbip_error *err) {
    *bound = 0;
    if (!family->small) return SBIP_OK;
    const size_t n = family->pattern->size;
    divider d = {.family = family, .n = n, .terms = family->box.count};
    SBIP_TAKE(&d.arena, d.boxes, 2 * d.terms * MAX_DEPTH);
    SBIP_TAKE(&d.arena, d.entries, family->pattern->entries);
    SBIP_TAKE(&d.arena, d.dense, n * n);
    SBIP_TAKE(&d.arena, d.w, n * n);
    SBIP_TAKE(&d.arena, d.product, n * n);
    SBIP_TAKE(&d.arena, d.gap, n * n);
    SBIP_TAKE(&d.arena, d.rhs, n);
    SBIP_TAKE(&d.arena, d.v, n);
    SBIP_TAKE(&d.arena, d.work, n);
    SBIP_TAKE(&d.arena, d.pivots, n);
    const sbip_status status = sbip_arena_check(&d.arena, "the checks", err);
    if (status == SBIP_OK) *bound = search(&d);
    sbip_arena_free(&d.arena);
    return status;
}
