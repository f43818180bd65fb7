#include "inference/besov/columns.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/vector.h"

/* The columns that one update of a Gram matrix takes. */
enum { PANEL = 256 };

sbip_columns sbip_columns_take(sbip_arena *arena, size_t rows, size_t count) {
    return (sbip_columns){rows, count, sbip_take(arena, rows * count, sizeof(double))};
}

static void add_product(sbip_columns a, enum CBLAS_TRANSPOSE form, double factor, const double *x,
                        double *y) {
    if (a.rows && a.count)
        cblas_dgemv(CblasColMajor, form, (int)a.rows, (int)a.count, factor, a.value, (int)a.rows, x, 1, 1, y,
                    1);
}

void sbip_columns_add_product(sbip_columns a, double factor, const double *x, double *y) {
    add_product(a, CblasNoTrans, factor, x, y);
}

void sbip_columns_add_transposed(sbip_columns a, double factor, const double *x, double *y) {
    add_product(a, CblasTrans, factor, x, y);
}

sbip_cholesky sbip_cholesky_take(sbip_arena *arena, size_t size) {
    sbip_cholesky factor = {.size = size};
    SBIP_TAKE(arena, factor.lower, size * size);
    SBIP_TAKE(arena, factor.scratch, size * PANEL);
    return factor;
}

sbip_status sbip_cholesky_in_place(const sbip_cholesky *factor, sbip_error *err) {
    const int size = (int)factor->size;
    if (size == 0 || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, factor->lower, size) == 0)
        return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the noise is too small beside the prior's scale for double precision");
}

SBIP_KERNEL static void scale_column(size_t rows, double factor, const double *restrict from,
                                     double *restrict to) {
    for (size_t i = 0; i < rows; i++) to[i] = factor * from[i];
}

sbip_status sbip_cholesky_gram(const sbip_cholesky *factor, sbip_columns a, const double *weight,
                               sbip_error *err) {
    const size_t r = a.rows;
    memset(factor->lower, 0, r * r * sizeof *factor->lower);
    for (size_t i = 0; i < r; i++) factor->lower[i * r + i] = 1;
    for (size_t h = 0; r && h < a.count;) {
        size_t taken = 0;
        for (; h < a.count && taken < PANEL; h++)
            if (weight[h] > 0)
                scale_column(r, sqrt(weight[h]), sbip_column_at(a, h), factor->scratch + taken++ * r);
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)r, (int)taken, 1, factor->scratch, (int)r,
                    1, factor->lower, (int)r);
    }
    return sbip_cholesky_in_place(factor, err);
}

static void substitute(const sbip_cholesky *factor, enum CBLAS_TRANSPOSE form, double *x) {
    const int size = (int)factor->size;
    if (size) cblas_dtrsv(CblasColMajor, CblasLower, form, CblasNonUnit, size, factor->lower, size, x, 1);
}

void sbip_cholesky_forward(const sbip_cholesky *factor, double *x) { substitute(factor, CblasNoTrans, x); }
void sbip_cholesky_backward(const sbip_cholesky *factor, double *x) { substitute(factor, CblasTrans, x); }

double sbip_cholesky_log_determinant(const sbip_cholesky *factor) {
    double sum = 0;
    for (size_t i = 0; i < factor->size; i++) sum += 2 * log(factor->lower[i * factor->size + i]);
    return sum;
}

sbip_status sbip_columns_spectrum(sbip_columns a, const double *scale, const double *d, sbip_arena *arena,
                                  sbip_spectrum *spectrum, sbip_error *err) {
    const int r = (int)a.rows;
    const sbip_columns scaled = sbip_columns_take(arena, a.rows, a.count),
                       left = sbip_columns_take(arena, a.rows, a.rows);
    spectrum->right = sbip_columns_take(arena, a.rows, a.count);
    SBIP_TAKE(arena, spectrum->value, a.rows);
    SBIP_TAKE(arena, spectrum->data, a.rows);
    SBIP_TRY(sbip_arena_check(arena, "a singular value decomposition", err));
    for (size_t h = 0; h < a.count; h++)
        scale_column(a.rows, scale ? scale[h] : 1, sbip_column_at(a, h), sbip_column_at(scaled, h));
    if (LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', r, (int)a.count, scaled.value, r, spectrum->value, left.value,
                       r, spectrum->right.value, r))
        return sbip_fail(err, SBIP_FAILED, "the singular values of a %d x %zu matrix were not found", r,
                         a.count);
    sbip_columns_add_transposed(left, 1, d, spectrum->data);
    sbip_release(arena, scaled.value);
    sbip_release(arena, left.value);
    return SBIP_OK;
}
