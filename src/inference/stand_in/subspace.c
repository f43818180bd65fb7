#include "inference/stand_in/subspace.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Vectors are copied a block at a time, so that a large field needs no second copy of them all. */
enum { BLOCK_VALUES = 1 << 20, LEAST_BLOCK = 16 };

/* The largest vector that is left, or `count` once they are all small enough. */
static size_t next_pivot(size_t count, size_t length, const double *vectors, double error, bool by_entry,
                         double *squares) {
    memset(squares, 0, length * sizeof *squares);
    size_t pivot = count;
    double largest = 0, left = 0;
    for (size_t i = 0; i < count; i++, vectors += length) {
        const double square = cblas_ddot((int)length, vectors, 1, vectors, 1);
        for (size_t e = 0; by_entry && e < length; e++) squares[e] += vectors[e] * vectors[e];
        left += square;
        if (square > largest) pivot = i;
        largest = fmax(largest, square);
    }
    if (by_entry) left = squares[cblas_idamax((int)length, squares, 1)];
    return left > error * error ? pivot : count;
}

/* Adds the direction of `vector`, after a second pass of Gram-Schmidt, since it may be mostly rounding error.
 */
static sbip_status add_direction(sbip_subspace *s, const double *vector, double *scratch, sbip_arena *arena,
                                 sbip_error *err) {
    const int n = (int)s->length, k = (int)s->rank;
    SBIP_RESERVE(arena, s->basis, (s->rank + 1) * s->length);
    SBIP_RESERVE(arena, s->coordinates, (s->rank + 1) * s->count);
    SBIP_TRY(sbip_arena_check(arena, "a basis for the outputs", err));
    memset(s->coordinates + s->rank * s->count, 0, s->count * sizeof *s->coordinates);
    double *direction = memcpy(s->basis + s->rank++ * s->length, vector, s->length * sizeof *vector);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, k, n, 1, s->basis, n, direction, 1, 0, scratch, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, k, n, -1, s->basis, n, scratch, 1, 1, direction, 1);
    const double norm = cblas_dnrm2(n, direction, 1);
    if (norm > 1e-300)
        cblas_dscal(n, 1 / norm, direction, 1);
    else
        direction[0] = 1;
    return SBIP_OK;
}

/* Takes the directions from `first` on out of the block, and records its coordinates. */
static void project(const sbip_subspace *s, size_t first, size_t count, double *block) {
    const int n = (int)s->length, k = (int)(s->rank - first), rows = (int)count, stride = (int)s->count;
    const double *basis = s->basis + first * s->length;
    double *coordinates = s->coordinates + first * s->count + s->taken;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k, rows, n, 1, basis, n, block, n, 0, coordinates,
                stride);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, rows, n, k, -1, coordinates, stride, basis, n, 1,
                block, n);
}

sbip_status sbip_subspace_take(sbip_subspace *subspace, size_t count, const double *vectors, size_t stride,
                               double error, bool by_entry, sbip_arena *arena, sbip_error *err) {
    sbip_subspace *s = subspace;
    const size_t most = sbip_min(count, sbip_max(LEAST_BLOCK, BLOCK_VALUES / s->length));
    double *block = sbip_take(arena, (most + 1) * s->length, sizeof *block);
    SBIP_TRY(sbip_arena_check(arena, "a basis for the outputs", err));
    double *scratch = block + most * s->length;
    for (size_t first = 0; first < count; first += most) {
        const size_t rows = sbip_min(most, count - first);
        for (size_t i = 0; i < rows; i++)
            memcpy(block + i * s->length, vectors + (first + i) * stride, s->length * sizeof *block);
        if (s->rank) project(s, 0, rows, block);
        while (s->rank < sbip_min(s->count, s->length)) {
            const size_t pivot = next_pivot(rows, s->length, block,
                                            error * sqrt((double)rows / (double)s->count), by_entry, scratch);
            if (pivot == rows && s->rank > 0) break;
            SBIP_TRY(add_direction(s, block + (pivot < rows ? pivot : 0) * s->length, scratch, arena, err));
            project(s, s->rank - 1, rows, block);
        }
        s->taken += rows;
    }
    sbip_release(arena, block);
    return SBIP_OK;
}

void sbip_subspace_lift(const sbip_subspace *subspace, const double *coordinates, double *vector) {
    if (subspace->basis)
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)subspace->rank, (int)subspace->length, 1, subspace->basis,
                    (int)subspace->length, coordinates, 1, 0, vector, 1);
    else
        memcpy(vector, coordinates, subspace->length * sizeof *vector);
}

void sbip_subspace_project(const sbip_subspace *subspace, const double *vector, double *coordinates) {
    if (subspace->basis)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)subspace->rank, (int)subspace->length, 1,
                    subspace->basis, (int)subspace->length, vector, 1, 0, coordinates, 1);
    else
        memcpy(coordinates, vector, subspace->length * sizeof *vector);
}
