#include "inference/stand_in/subspace.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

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

sbip_status sbip_subspace_make(sbip_subspace *subspace, size_t count, size_t length, double *vectors,
                               double error, bool by_entry, sbip_arena *arena, sbip_error *err) {
    *subspace = (sbip_subspace){.length = length};
    double *squares = sbip_take(arena, length, sizeof *squares);
    const int n = (int)length;
    for (; subspace->rank < sbip_min(count, length); subspace->rank++) {
        const size_t k = subspace->rank;
        SBIP_RESERVE(arena, subspace->basis, (k + 1) * length);
        SBIP_RESERVE(arena, subspace->coordinates, (k + 1) * count);
        SBIP_TRY(sbip_arena_check(arena, "a basis for the outputs", err));
        const size_t pivot = next_pivot(count, length, vectors, error, by_entry, squares);
        if (pivot == count && k > 0) break;
        double *direction = subspace->basis + k * length, *coordinates = subspace->coordinates + k * count;
        memcpy(direction, vectors + (pivot < count ? pivot : 0) * length, length * sizeof *direction);
        /* A second pass of Gram-Schmidt, since the remainder may be mostly rounding error. */
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)k, n, 1, subspace->basis, n, direction, 1, 0, squares,
                    1);
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)k, n, -1, subspace->basis, n, squares, 1, 1, direction,
                    1);
        const double norm = cblas_dnrm2(n, direction, 1);
        if (norm > 1e-300)
            cblas_dscal(n, 1 / norm, direction, 1);
        else
            direction[0] = 1;
        cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)count, n, 1, vectors, n, direction, 1, 0,
                    memset(coordinates, 0, count * sizeof *coordinates), 1);
        cblas_dger(CblasRowMajor, (int)count, n, -1, coordinates, 1, direction, 1, vectors, n);
    }
    sbip_release(arena, squares);
    return SBIP_OK;
}

void sbip_subspace_lift(const sbip_subspace *subspace, const double *coordinates, double *vector) {
    if (subspace->basis)
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)subspace->rank, (int)subspace->length, 1, subspace->basis,
                    (int)subspace->length, coordinates, 1, 0, vector, 1);
    else
        memcpy(vector, coordinates, subspace->length * sizeof *vector);
}
