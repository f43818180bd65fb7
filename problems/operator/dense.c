/* LAPACK, for matrices that are mostly filled. It reads our rows as columns, so what it factorises is A^T. */
#include "problems/operator/dense.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "problems/operator/solver.h"

/* With one place in this many filled, little is left for a sparse solver to skip. */
static const double MOST_PLACES_PER_ENTRY = 4;

typedef struct {
    double *matrix;
    lapack_int *pivots;
} numbers;

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    (void)room;
    (void)arena;
    (void)err;
    const sbip_pattern *pattern = plan->pattern;
    const double n = (double)pattern->size, places = pattern->symmetric ? n * (n + 1) / 2 : n * n;
    if (places > MOST_PLACES_PER_ENTRY * (double)pattern->entries) return SBIP_OK;
    plan->analysis = (void *)pattern;
    plan->alone = (sbip_solver_cost){(0.01 * n + 3) * places, 0.25 * n * n};
    return SBIP_OK;
}

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    const size_t n = factor->plan->pattern->size;
    numbers fresh;
    SBIP_TAKE(arena, fresh.matrix, n * n);
    SBIP_TAKE(arena, fresh.pivots, n);
    return sbip_factor_keep(factor, &fresh, sizeof fresh, arena, err);
}

static void spread(const sbip_pattern *pattern, const double *entries, double *matrix) {
    const size_t n = pattern->size;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t i = 0; i < n; i++)
        for (size_t e = pattern->start[i]; e < pattern->start[i + 1]; e++)
            matrix[i * n + pattern->column[e]] = entries[e];
}

int sbip_dense_lu(size_t n, double *matrix, int *pivots) {
    if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, (int)n, (int)n, matrix, (int)n, pivots)) return 0;
    int sign = 1;
    for (size_t i = 0; i < n; i++)
        if ((matrix[i * n + i] < 0) != (pivots[i] != (int)i + 1)) sign = -sign;
    return sign;
}

/* OpenBLAS lets a NaN pass for a pivot, and it then reaches the last one. */
bool sbip_dense_cholesky(size_t n, double *matrix) {
    if (n == 0) return true;
    return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, matrix, (int)n) && matrix[n * n - 1] > 0;
}

void sbip_dense_cholesky_solve(size_t n, const double *factor, double *x) {
    if (n == 0) return;
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)n, factor, (int)n, x, 1);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)n, factor, (int)n, x, 1);
}

static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    (void)err;
    const sbip_pattern *pattern = factor->plan->pattern;
    const numbers *f = factor->data;
    spread(pattern, entries, f->matrix);
    *factor->sign = pattern->symmetric ? sbip_dense_cholesky(pattern->size, f->matrix)
                                       : sbip_dense_lu(pattern->size, f->matrix, f->pivots);
    return SBIP_OK;
}

static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    (void)err;
    const sbip_pattern *pattern = factor->plan->pattern;
    const numbers *f = factor->data;
    const int n = (int)pattern->size;
    if (pattern->symmetric)
        sbip_dense_cholesky_solve(pattern->size, f->matrix, x);
    else
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, transposed ? 'N' : 'T', n, 1, f->matrix, n, f->pivots, x, n);
    return SBIP_OK;
}

const sbip_solver sbip_lapack_cholesky = {
    .name = "dense Cholesky",
    .symmetric = true,
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
};

const sbip_solver sbip_lapack_lu = {
    .name = "dense LU",
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
};
