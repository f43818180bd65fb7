#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "inference/survey/chart.h"
#include "inference/target/gaussian.h"

#define CURVATURE_STEP 1e-4
#define LEAST_CURVATURE 1e-6
/* A direction is dropped if it cannot move the potential by this much. */
#define NEGLIGIBLE 1e-4
/* At a fold, the curvature is this many times what the slopes and the prior give. */
#define FOLD 4.0

size_t sbip_linearisation_cost(const sbip_target *target, bool curves) {
    return (1 + sbip_jacobian_cost(target)) * (curves ? 1 + target->dimension : 1);
}

typedef struct {
    sbip_target *target;
    sbip_arena arena;
    sbip_tangent at;
} tangent;

/* H = A^T A + sum_k r_k Hessian(r_k), in the lower triangle. */
static sbip_status hessian(tangent *t, double *h, sbip_error *err) {
    const size_t d = t->target->dimension;
    double *axis = sbip_take(&t->arena, d, sizeof *axis);
    SBIP_TRY(sbip_arena_check(&t->arena, "a Hessian", err));
    for (size_t j = 0; j < d; j++) {
        const double step = -copysign(CURVATURE_STEP * sbip_parameter_scale(t->target, j), t->at.u[j]);
        axis[j] = 1;
        SBIP_TRY(sbip_tangent_bend(&t->at, t->target, axis, step, 0.5, h + j * d, err));
        axis[j] = 0;
    }
    for (size_t j = 0; j < d; j++)
        for (size_t i = j; i < d; i++) h[j * d + i] += h[i * d + j];
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, (int)d, (int)t->at.rows, 1, t->at.jacobian, (int)d,
                1, h, (int)d);
    return SBIP_OK;
}

/* Replaces (r, A) by a square pair with the same gradient A^T r, and with A^T A = H. */
static sbip_status add_curvature(tangent *t, sbip_error *err) {
    const size_t d = t->target->dimension;
    double *h = sbip_take(&t->arena, d * d, sizeof *h), *values = sbip_take(&t->arena, d, sizeof *values);
    double *gradient = sbip_take(&t->arena, d, sizeof *gradient);
    SBIP_TRY(sbip_arena_check(&t->arena, "a Hessian", err));
    SBIP_TRY(hessian(t, h, err));
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)d, h, (int)d, values))
        return SBIP_OK; /* keeps the tangent */
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)t->at.rows, (int)d, 1, t->at.jacobian, (int)d, t->at.row, 1,
                0, gradient, 1);
    for (size_t k = 0; k < d; k++) {
        const double root = sqrt(fmax(values[k], LEAST_CURVATURE));
        values[k] = cblas_ddot((int)d, h + k * d, 1, gradient, 1) / root;
        cblas_dscal((int)d, root, h + k * d, 1);
    }
    t->at.rows = d;
    t->at.row = values;
    t->at.jacobian = h;
    return SBIP_OK;
}

/* A = Q R with pivoting, which orders the coordinates and reveals the rank. */
static sbip_status factorise(sbip_linearisation *model, tangent *t, const double *u, bool keeps_basis,
                             sbip_arena *arena, sbip_error *err) {
    const size_t d = t->target->dimension, m = t->at.rows, most = sbip_min(m, d);
    double *a = sbip_take(&t->arena, m * d, sizeof *a), *tau = sbip_take(&t->arena, most, sizeof *tau);
    lapack_int *pivots = sbip_take(&t->arena, d, sizeof *pivots);
    SBIP_TRY(sbip_arena_check(&t->arena, "a linear model", err));
    for (size_t i = 0; i < m * d; i++)
        a[i % d * m + i / d] = isfinite(t->at.jacobian[i]) ? fmax(-1e100, fmin(t->at.jacobian[i], 1e100)) : 0;
    if (LAPACKE_dgeqp3(LAPACK_COL_MAJOR, (int)m, (int)d, a, (int)m, pivots, tau))
        return sbip_fail(err, SBIP_FAILED, "no memory to factorise a %zu x %zu Jacobian", m, d);
    const double leverage = (1 + cblas_dnrm2((int)m, t->at.row, 1)) * sqrt((double)d);
    size_t k = 1;
    while (k < most && fabs(a[k * m + k]) * leverage > NEGLIGIBLE) k++;

    *model = (sbip_linearisation){.rank = k};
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
    cblas_dgemv(CblasColMajor, CblasTrans, (int)m, (int)k, 1, a, (int)m, t->at.row, 1, 0, model->offset, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)k, (int)d, -1, model->matrix, (int)k, u, 1, 1,
                model->offset, 1);
    return SBIP_OK;
}

static sbip_status find_fold(sbip_target *target, const double *u, bool *is_fold, sbip_arena *arena,
                             sbip_error *err) {
    const size_t d = target->dimension, width = sbip_target_width(target);
    double *points = sbip_take(arena, 2 * d, sizeof *points),
           *middle = sbip_take(arena, 3 * width, sizeof *middle);
    SBIP_TRY(sbip_arena_check(arena, "a Hessian", err));
    const double *below = middle + width, *above = below + width;
    SBIP_TRY(sbip_target_evaluate(target, 1, u, middle, err));
    for (size_t j = 0; j < d && !*is_fold; j++) {
        const double step = CURVATURE_STEP * sbip_parameter_scale(target, j);
        if (fabs(u[j]) + step >= 1) continue;
        for (size_t i = 0; i < 2 * d; i++) points[i] = u[i % d] + (i == j ? -step : i == d + j ? step : 0);
        SBIP_TRY(sbip_target_evaluate(target, 2, points, middle + width, err));
        double explained = sbip_prior_precision(target, j) * step * step, bend = 0;
        for (size_t k = 0; k < target->residuals; k++) {
            explained += pow(above[k] - below[k], 2) / 4;
            bend += middle[k] * (above[k] - 2 * middle[k] + below[k]);
        }
        *is_fold = bend > FOLD * explained;
    }
    return SBIP_OK;
}

sbip_status sbip_is_fold(sbip_target *target, const double *u, bool *is_fold, sbip_error *err) {
    sbip_arena arena = {0};
    *is_fold = false;
    const sbip_status status = find_fold(target, u, is_fold, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_linearisation_make(sbip_linearisation *model, sbip_target *target, const double *u,
                                    bool curves, sbip_arena *arena, sbip_error *err) {
    tangent t = {.target = target};
    sbip_status status = sbip_tangent_at(&t.at, target, u, &t.arena, err);
    if (status == SBIP_OK && curves) status = add_curvature(&t, err);
    if (status == SBIP_OK) status = factorise(model, &t, u, !curves, arena, err);
    sbip_arena_free(&t.arena);
    return status;
}
