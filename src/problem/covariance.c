#include "problem/covariance.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>

/* Lets a symmetric matrix pass that was computed or printed with rounding errors. */
static const double ASYMMETRY = 1e-6;

/* Leaves the symmetric part in the lower triangle, and zeros above it. */
static sbip_status symmetrise(sbip_node node, size_t m, double *a, sbip_error *err) {
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < i; j++) {
            const double below = a[i * m + j], above = a[j * m + i];
            if (fabs(below - above) > ASYMMETRY * sqrt(fabs(a[i * m + i])) * sqrt(fabs(a[j * m + j])))
                return sbip_node_fail(node, err,
                                      "must be symmetric, but entry (%zu, %zu) is %.10g and entry "
                                      "(%zu, %zu) is %.10g",
                                      i + 1, j + 1, below, j + 1, i + 1, above);
            a[i * m + j] = below / 2 + above / 2;
            a[j * m + i] = 0;
        }
    return SBIP_OK;
}

/* Overwrites the lower triangle with L. Returns the order of the first leading block that is not positive
 * definite beyond rounding, or 0. */
static size_t factorise(size_t m, double *a) {
    /* LAPACK sees the transpose. */
    const lapack_int failed = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (lapack_int)m, a, (lapack_int)m);
    if (failed) return (size_t)failed;
    for (size_t i = 0; i < m; i++) {
        const double *row = a + i * m;
        double variance = 0;
        for (size_t j = 0; j <= i; j++) variance += row[j] * row[j];
        if (!(row[i] * row[i] > 4 * (double)(i + 1) * DBL_EPSILON * variance)) return i + 1;
    }
    return 0;
}

sbip_status sbip_covariance_read(sbip_node node, size_t size, const char *subject, sbip_arena *arena,
                                 double **factor, sbip_error *err) {
    sbip_dense covariance;
    SBIP_TRY(sbip_node_dense(node, arena, &covariance, err));
    if (covariance.rows != size || covariance.columns != size)
        return sbip_node_fail(node, err, "expected %zu x %zu, a row for each %s, not %zu x %zu", size, size,
                              subject, covariance.rows, covariance.columns);
    *factor = covariance.value;
    SBIP_TRY(symmetrise(node, size, *factor, err));
    const size_t block = factorise(size, *factor);
    if (block == 0) return SBIP_OK;
    return sbip_node_fail(node, err, "must be positive definite, and its leading %zu x %zu block is not",
                          block, block);
}
