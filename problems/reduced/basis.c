/* Block Gram-Schmidt with a pivoted Cholesky QR inside the block. One round leaves errors of eps times the
 * square of the block's condition number; a second round removes them. */
#include "problems/reduced/basis.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/parallel.h"

/* Long vectors are cut by their length alone, so sums have one order at any thread count. */
enum { SHORTEST_SEGMENT = 2048, MOST_SEGMENTS = 128 };

/* A remainder below this is the noise of the solver. */
static const double NOISE = 1e-13;
/* The first candidate's remainder shows how good the basis is. One that is smaller by this factor would make
 * every reduced solve dearer, and hardly better. */
static const double WORTHWHILE = 0.02;
/* A Gram matrix holds squares, so it cannot resolve a smaller part of a vector than this. */
static const double RESOLUTION = 1e-6;

typedef struct {
    const sbip_basis *basis;
    size_t threads, segments;
    size_t count, kept;
    double *block;    /* C: count x length */
    double *shares;   /* for each segment, its part of a sum */
    double *overlap;  /* V^T C */
    double *gram;     /* C^T C */
    double *factor;   /* R, with a column for each candidate */
    double *triangle; /* the columns of R that are kept */
    size_t *order;    /* the candidates that are kept */
} extension;

sbip_status sbip_basis_allocate(sbip_basis *basis, sbip_arena *arena, sbip_error *err) {
    SBIP_TAKE(arena, basis->probes, (SBIP_PROBE_ROWS + basis->capacity) * basis->length);
    SBIP_TRY(sbip_arena_check(arena, "the reduced basis", err));
    basis->vectors = basis->probes + SBIP_PROBE_ROWS * basis->length;
    return SBIP_OK;
}

/* ---- The work on one segment ---- */

typedef struct {
    int rows, stride;
    double *vectors, *block, *share;
} segment;

static size_t share_size(const extension *e) { return e->count * sbip_max(e->count, e->basis->size); }

static segment segment_of(const extension *e, size_t s) {
    const size_t n = e->basis->length, first = s * n / e->segments, end = (s + 1) * n / e->segments;
    return (segment){(int)(end - first), (int)n, e->basis->vectors + first, e->block + first,
                     e->shares + s * share_size(e)};
}

static sbip_status measure_overlap(void *context, size_t task, sbip_error *err) {
    (void)err;
    const extension *e = context;
    const segment s = segment_of(e, task);
    const int size = (int)e->basis->size;
    if (size > 0)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, size, (int)e->count, s.rows, 1, s.vectors,
                    s.stride, s.block, s.stride, 0, s.share, size);
    return SBIP_OK;
}

static sbip_status remove_overlap(void *context, size_t task, sbip_error *err) {
    (void)err;
    const extension *e = context;
    const segment s = segment_of(e, task);
    const int size = (int)e->basis->size, count = (int)e->count;
    if (size > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, s.rows, count, size, -1, s.vectors, s.stride,
                    e->overlap, size, 1, s.block, s.stride);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, count, s.rows, 1, s.block, s.stride, s.block,
                s.stride, 0, s.share, count);
    return SBIP_OK;
}

/* Writes (the kept columns of C) R^-1 after the basis, and over the start of C. */
static sbip_status normalise(void *context, size_t task, sbip_error *err) {
    (void)err;
    const extension *e = context;
    const segment s = segment_of(e, task);
    const size_t n = e->basis->length, bytes = (size_t)s.rows * sizeof(double);
    double *fresh = s.vectors + e->basis->size * n;
    for (size_t k = 0; k < e->kept; k++) memcpy(fresh + k * n, s.block + e->order[k] * n, bytes);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, s.rows, (int)e->kept, 1,
                e->triangle, (int)e->count, fresh, s.stride);
    for (size_t k = 0; k < e->kept; k++) memcpy(s.block + k * n, fresh + k * n, bytes);
    return SBIP_OK;
}

static sbip_status sum_over_segments(extension *e, sbip_task *task, size_t values, double *sum,
                                     sbip_error *err) {
    SBIP_TRY(sbip_parallel(e->threads, e->segments, task, e, err));
    memset(sum, 0, values * sizeof *sum);
    for (size_t s = 0; s < e->segments; s++)
        for (size_t i = 0; i < values; i++) sum[i] += e->shares[s * share_size(e) + i];
    return SBIP_OK;
}

/* ---- Choosing candidates ---- */

/* The inner product of two candidates, once those that are kept have been taken out of both. */
static double remainder_product(const extension *e, size_t a, size_t b) {
    const size_t m = e->count;
    return e->gram[a * m + b] - cblas_ddot((int)e->kept, e->factor + a * m, 1, e->factor + b * m, 1);
}

static void keep(extension *e, size_t pivot) {
    const size_t m = e->count;
    const double norm = sqrt(remainder_product(e, pivot, pivot));
    for (size_t c = 0; c < m; c++) e->factor[c * m + e->kept] = remainder_product(e, pivot, c) / norm;
    memcpy(e->triangle + e->kept * m, e->factor + pivot * m, (e->kept + 1) * sizeof *e->factor);
    e->order[e->kept++] = pivot;
}

/* The candidate with the longest remainder above `least`, or e->count. */
static size_t longest_remainder(const extension *e, double least) {
    size_t best = e->count;
    double longest = least * least;
    for (size_t c = 0; c < e->count; c++) {
        const double square = remainder_product(e, c, c);
        if (square > longest && square > RESOLUTION * RESOLUTION * e->gram[c * e->count + c]) {
            best = c;
            longest = square;
        }
    }
    return best;
}

static void choose(extension *e, double noise) {
    const double first = sqrt(e->gram[0]), least = fmax(noise, WORTHWHILE * first);
    e->kept = 0;
    size_t pivot = first > noise ? 0 : longest_remainder(e, least);
    while (pivot < e->count && e->basis->size + e->kept < e->basis->capacity) {
        keep(e, pivot);
        pivot = longest_remainder(e, least);
    }
}

static sbip_status run_round(extension *e, double noise, sbip_error *err) {
    if (e->count == 0) return SBIP_OK;
    SBIP_TRY(sum_over_segments(e, measure_overlap, e->basis->size * e->count, e->overlap, err));
    SBIP_TRY(sum_over_segments(e, remove_overlap, e->count * e->count, e->gram, err));
    choose(e, noise);
    SBIP_TRY(sbip_parallel(e->threads, e->segments, normalise, e, err));
    e->count = e->kept;
    return SBIP_OK;
}

static sbip_status orthonormalise(extension *e, sbip_arena *scratch, sbip_error *err) {
    SBIP_TAKE(scratch, e->shares, e->segments * share_size(e));
    SBIP_TAKE(scratch, e->overlap, e->basis->size * e->count);
    SBIP_TAKE(scratch, e->gram, e->count * e->count);
    SBIP_TAKE(scratch, e->factor, e->count * e->count);
    SBIP_TAKE(scratch, e->triangle, e->count * e->count);
    SBIP_TAKE(scratch, e->order, e->count);
    SBIP_TRY(sbip_arena_check(scratch, "the reduced basis", err));
    SBIP_TRY(run_round(e, NOISE, err));
    /* A unit vector that loses half its length in the second round was made of rounding errors. */
    return run_round(e, 0.5, err);
}

sbip_status sbip_basis_extend(sbip_basis *basis, size_t threads, size_t count, double *candidates,
                              sbip_error *err) {
    if (basis->size == basis->capacity) return SBIP_OK;
    extension e = {.basis = basis,
                   .threads = threads,
                   .segments = sbip_min(1 + basis->length / SHORTEST_SEGMENT, MOST_SEGMENTS),
                   .count = count,
                   .block = candidates};
    sbip_arena scratch = {0};
    const sbip_status status = orthonormalise(&e, &scratch, err);
    sbip_arena_free(&scratch);
    if (status == SBIP_OK) basis->size += e.count;
    return status;
}

double sbip_basis_cost(const sbip_basis *basis, size_t count) {
    const double columns = (double)(basis->size + count);
    return (double)basis->length * columns * (2 + 0.2 * (double)count);
}
