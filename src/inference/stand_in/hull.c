/* Remoteness comes from the Christoffel function of degree 2: the Mahalanobis norm of a point's monomials.
 * Unlike an ellipsoid, it follows a bent ridge and a long tail. */
#include "inference/stand_in/hull.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/batch.h"
#include "core/vector.h"

/* Added to the diagonal of the monomials' moments, as a share of it. */
#define RIDGE 1e-9

/* With more dimensions, the products would cost more than the polynomial. */
enum { MOST_BENT = 10 };

static bool bends(const sbip_hull *hull) { return hull->dimension <= MOST_BENT; }

static void whiten(const sbip_hull *hull, const double *u, double *z) {
    const size_t d = hull->dimension;
    for (size_t j = 0; j < d; j++) {
        z[j] = 0;
        for (size_t k = 0; k <= j; k++) z[j] += hull->whitening[j * d + k] * (u[k] - hull->centre[k]);
    }
}

static void list_monomials(const sbip_hull *hull, const double *z, double *monomials) {
    *monomials++ = 1;
    for (size_t j = 0; j < hull->dimension; j++) {
        *monomials++ = z[j];
        for (size_t k = 0; bends(hull) && k <= j; k++) *monomials++ = z[j] * z[k];
    }
}

/* Replaces the lower triangle of a covariance by the inverse of its Cholesky factor. */
static sbip_status invert_root(size_t size, double *matrix, sbip_error *err) {
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, matrix, (int)size) ||
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)size, matrix, (int)size))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "the posterior is too thin for a regression");
    return SBIP_OK;
}

sbip_status sbip_hull_fit(sbip_hull *hull, size_t count, const double *u, const double *weight, double scale,
                          sbip_error *err) {
    const size_t d = hull->dimension, n = 1 + d + (bends(hull) ? d * (d + 1) / 2 : 0);
    sbip_arena_free(&hull->arena);
    *hull = (sbip_hull){.dimension = d, .features = n, .widest = 1};
    SBIP_TAKE(&hull->arena, hull->centre, d);
    SBIP_TAKE(&hull->arena, hull->whitening, d * d);
    SBIP_TAKE(&hull->arena, hull->shape, n * n);
    double *monomials = sbip_take(&hull->arena, n + count * (d + 1), sizeof *monomials);
    SBIP_TRY(sbip_arena_check(&hull->arena, "a regression", err));
    double *z = monomials + n, *remoteness = z + count * d;
    const double total = cblas_dasum((int)count, weight, 1);
    for (size_t i = 0; i < count; i++) cblas_daxpy((int)d, weight[i] / total, u + i * d, 1, hull->centre, 1);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < d; j++) z[j] = (u[i * d + j] - hull->centre[j]) / scale;
        cblas_dsyr(CblasRowMajor, CblasLower, (int)d, weight[i] / total, z, 1, hull->whitening, (int)d);
    }
    SBIP_TRY(invert_root(d, hull->whitening, err));

    for (size_t i = 0; i < count; i++) {
        whiten(hull, u + i * d, z);
        list_monomials(hull, z, monomials);
        if (weight[i] > 0)
            cblas_dsyr(CblasRowMajor, CblasLower, (int)n, 1, monomials, 1, hull->shape, (int)n);
    }
    cblas_dscal((int)n, 1 + RIDGE, hull->shape, (int)n + 1);
    SBIP_TRY(invert_root(n, hull->shape, err));

    SBIP_TRY(sbip_hull_place(hull, count, u, z, remoteness, err));
    hull->widest = 0;
    for (size_t i = 0; i < count; i++)
        if (weight[i] > 0) hull->widest = fmax(hull->widest, remoteness[i]);
    return SBIP_OK;
}

/* A point's digits must not depend on its batch, which rules out BLAS. */
SBIP_KERNEL static void measure_tile(const sbip_hull *hull, const sbip_lanes *monomials, double *square) {
    SBIP_EACH_LANE(lane) square[lane] = 0;
    for (size_t a = 0; a < hull->features; a++) {
        sbip_lanes sum = {0};
        for (size_t b = 0; b <= a; b++)
            SBIP_EACH_LANE(lane) sum[lane] += hull->shape[a * hull->features + b] * monomials[b][lane];
        SBIP_EACH_LANE(lane) square[lane] += sum[lane] * sum[lane];
    }
}

sbip_status sbip_hull_place(const sbip_hull *hull, size_t count, const double *u, double *z,
                            double *remoteness, sbip_error *err) {
    const size_t d = hull->dimension, n = hull->features;
    sbip_arena arena = {0};
    sbip_lanes *tile = sbip_reserve(&arena, NULL, 2 * n, sizeof *tile), square;
    SBIP_TRY(sbip_arena_check(&arena, "a regression", err));
    double *rows = tile[n];
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        const size_t filled = sbip_min(SBIP_LANES, count - first);
        for (size_t i = first; i < first + filled; i++) {
            whiten(hull, u + i * d, z + i * d);
            list_monomials(hull, z + i * d, rows + (i - first) * n);
        }
        sbip_tile_load(filled, n, rows, n, tile);
        measure_tile(hull, tile, square);
        for (size_t i = 0; i < filled; i++)
            remoteness[first + i] = (bends(hull) ? sqrt(square[i]) : square[i]) / hull->widest;
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}
