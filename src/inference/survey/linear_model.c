#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "inference/survey/chart.h"

#define CURVATURE_STEP 1e-4
#define LEAST_CURVATURE 1e-6
/* A direction is dropped if it cannot move the potential by this much. */
#define NEGLIGIBLE 1e-4

size_t sbip_linear_model_cost(const sbip_target *target, bool curves) {
    return (1 + sbip_jacobian_cost(target)) * (curves ? 1 + target->dimension : 1);
}

typedef struct {
    sbip_target *target;
    sbip_arena arena;
    size_t rows;
    double *r, *jacobian; /* rows, and rows x dimension */
} tangent;

/* H = A^T A + sum_k r_k Hessian(r_k). The second part is a difference of Jacobians. */
static sbip_status hessian(tangent *t, const double *u, double *h, sbip_error *err) {
    const size_t d = t->target->dimension, m = t->rows;
    double *moved = sbip_take(&t->arena, d, sizeof *moved),
           *row = sbip_take(&t->arena, sbip_target_width(t->target), sizeof *row);
    double *other = sbip_take(&t->arena, m * d, sizeof *other);
    SBIP_TRY(sbip_arena_check(&t->arena, "a Hessian", err));
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)d, (int)d, (int)m, 1, t->jacobian, (int)d,
                t->jacobian, (int)d, 0, h, (int)d);
    for (size_t j = 0; j < d; j++) {
        const double step = -copysign(CURVATURE_STEP, u[j]);
        memcpy(moved, u, d * sizeof *u);
        moved[j] += step;
        SBIP_TRY(sbip_target_evaluate(t->target, 1, moved, row, err));
        SBIP_TRY(sbip_target_jacobian(t->target, moved, row, other, err));
        cblas_daxpy((int)(m * d), -1, t->jacobian, 1, other, 1);
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)m, (int)d, 0.5 / step, other, (int)d, t->r, 1, 0, moved,
                    1);
        cblas_daxpy((int)d, 1, moved, 1, h + j * d, 1);
        cblas_daxpy((int)d, 1, moved, 1, h + j, (int)d);
    }
    return SBIP_OK;
}

/* Replaces (r, A) by a square pair with the same gradient A^T r, and with A^T A = H. */
static sbip_status add_curvature(tangent *t, const double *u, sbip_error *err) {
    const size_t d = t->target->dimension;
    double *h = sbip_take(&t->arena, d * d, sizeof *h), *values = sbip_take(&t->arena, d, sizeof *values);
    double *gradient = sbip_take(&t->arena, d, sizeof *gradient);
    SBIP_TRY(sbip_arena_check(&t->arena, "a Hessian", err));
    SBIP_TRY(hessian(t, u, h, err));
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)d, h, (int)d, values))
        return SBIP_OK; /* keeps the tangent */
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)t->rows, (int)d, 1, t->jacobian, (int)d, t->r, 1, 0, gradient,
                1);
    for (size_t k = 0; k < d; k++) {
        const double root = sqrt(fmax(values[k], LEAST_CURVATURE));
        values[k] = cblas_ddot((int)d, h + k * d, 1, gradient, 1) / root;
        cblas_dscal((int)d, root, h + k * d, 1);
    }
    t->rows = d;
    t->r = values;
    t->jacobian = h;
    return SBIP_OK;
}

/* A = Q R with pivoting, which orders the coordinates and reveals the rank. */
static sbip_status factorise(sbip_linear_model *model, tangent *t, const double *u, bool keeps_basis,
                             sbip_arena *arena, sbip_error *err) {
    const size_t d = t->target->dimension, m = t->rows, most = sbip_min(m, d);
    double *a = sbip_take(&t->arena, m * d, sizeof *a), *tau = sbip_take(&t->arena, most, sizeof *tau);
    lapack_int *pivots = sbip_take(&t->arena, d, sizeof *pivots);
    SBIP_TRY(sbip_arena_check(&t->arena, "a linear model", err));
    for (size_t i = 0; i < m * d; i++)
        a[i % d * m + i / d] = isfinite(t->jacobian[i]) ? fmax(-1e100, fmin(t->jacobian[i], 1e100)) : 0;
    if (LAPACKE_dgeqp3(LAPACK_COL_MAJOR, (int)m, (int)d, a, (int)m, pivots, tau))
        return sbip_fail(err, SBIP_FAILED, "no memory to factorise a %zu x %zu Jacobian", m, d);
    const double leverage = (1 + cblas_dnrm2((int)m, t->r, 1)) * sqrt((double)d);
    size_t k = 1;
    while (k < most && fabs(a[k * m + k]) * leverage > NEGLIGIBLE) k++;

    *model = (sbip_linear_model){.rank = k};
    SBIP_TAKE(arena, model->matrix, d * k);
    SBIP_TAKE(arena, model->offset, k);
    SBIP_TAKE(arena, model->order, d);
    if (keeps_basis) SBIP_TAKE(arena, model->basis, k * m);
    SBIP_TRY(sbip_arena_check(arena, "a linear model", err));
    for (size_t place = 0; place < d; place++) {
        model->order[place] = (size_t)pivots[place] - 1;
        memcpy(model->matrix + model->order[place] * k, a + place * m, sbip_min(place + 1, k) * sizeof *a);
    }
    if (LAPACKE_dorgqr(LAPACK_COL_MAJOR, (int)m, (int)k, (int)k, a, (int)m, tau))
        return sbip_fail(err, SBIP_FAILED, "no memory to factorise a %zu x %zu Jacobian", m, d);
    if (model->basis) memcpy(model->basis, a, k * m * sizeof *a);
    cblas_dgemv(CblasColMajor, CblasTrans, (int)m, (int)k, 1, a, (int)m, t->r, 1, 0, model->offset, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)k, (int)d, -1, model->matrix, (int)k, u, 1, 1,
                model->offset, 1);
    return SBIP_OK;
}

sbip_status sbip_linear_model_make(sbip_linear_model *model, sbip_target *target, const double *u,
                                   bool curves, sbip_arena *arena, sbip_error *err) {
    tangent t = {.target = target, .rows = target->residuals};
    SBIP_TAKE(&t.arena, t.r, sbip_target_width(target));
    SBIP_TAKE(&t.arena, t.jacobian, target->residuals * target->dimension);
    sbip_status status = sbip_arena_check(&t.arena, "a Jacobian", err);
    if (status == SBIP_OK) status = sbip_target_evaluate(target, 1, u, t.r, err);
    if (status == SBIP_OK) status = sbip_target_jacobian(target, u, t.r, t.jacobian, err);
    if (status == SBIP_OK && curves) status = add_curvature(&t, u, err);
    if (status == SBIP_OK) status = factorise(model, &t, u, !curves, arena, err);
    sbip_arena_free(&t.arena);
    return status;
}
