#include "inference/survey/laplace.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/parallel.h"

/* In deviations of the Gauss-Newton approximation. */
#define CURVATURE_STEP 5e-3
#define CLEARANCE 3.0

typedef struct {
    sbip_target *target;
    const sbip_tangent *tangent;
    const double *axes;
    double *bends; /* by axis */
} bending;

static sbip_status bend_along(void *context, size_t axis, sbip_error *err) {
    const bending *b = context;
    const size_t d = b->target->dimension;
    for (int side = -1; side <= 1; side += 2)
        SBIP_TRY(sbip_tangent_bend(b->tangent, b->target, b->axes + axis * d, side * CURVATURE_STEP, 0.5,
                                   b->bends + axis * d, err));
    return SBIP_OK;
}

static bool is_cut_by_the_box(const sbip_target *target, const double *mode, const double *axes,
                              double clearance) {
    const size_t d = target->dimension;
    for (size_t j = 0; j < d; j++)
        if (!(sbip_normal_precision(target, j) > 0) &&
            !(fabs(mode[j]) + clearance * cblas_dnrm2((int)d, axes + j, (int)d) < 1))
            return true;
    return false;
}

static sbip_status refuse_cut(sbip_error *err) {
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the range of a uniform parameter ends within %.0f deviations of the mode, so the "
                     "posterior is not close to a normal one",
                     CLEARANCE);
}

/* Along the Gauss-Newton axes A, the Hessian is I + A^T (sum_k r_k Hessian(r_k)) A. */
sbip_status sbip_laplace_fit(sbip_gaussian *gaussian, sbip_target *target, const sbip_tangent *tangent,
                             sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension;
    const double height = sbip_height(target, tangent->u, tangent->row);
    SBIP_TRY(sbip_gaussian_fit(gaussian, target, tangent, false, arena, err));
    double *axes = sbip_take(arena, 3 * d * d, sizeof *axes);
    SBIP_TRY(sbip_arena_check(arena, "a Hessian", err));
    double *bends = axes + d * d, *hessian = bends + d * d;
    memcpy(gaussian->mean, tangent->u, d * sizeof *tangent->u);
    gaussian->log_evidence = -gaussian->narrowing - height;
    sbip_gaussian_axes(gaussian, axes);
    if (is_cut_by_the_box(target, tangent->u, axes, CURVATURE_STEP)) return refuse_cut(err);
    const bool is_cut = is_cut_by_the_box(target, tangent->u, axes, CLEARANCE);
    SBIP_TRY(sbip_parallel(target->job->threads, tangent->rows ? d : 0, bend_along,
                           &(bending){target, tangent, axes, bends}, err));
    cblas_dsyr2k(CblasColMajor, CblasUpper, CblasTrans, (int)d, (int)d, 0.5, axes, (int)d, bends, (int)d, 0,
                 hessian, (int)d);
    for (size_t j = 0; j < d; j++) hessian[j * (d + 1)] += 1;
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', (int)d, hessian, (int)d))
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the posterior does not curve down in every direction at its mode");
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, (int)d, 1, hessian,
                (int)d, gaussian->root, (int)d);
    for (size_t j = 0; j < d; j++) gaussian->narrowing += log(hessian[j * (d + 1)]);
    gaussian->log_evidence = -gaussian->narrowing - height;
    sbip_release(arena, axes);
    return is_cut ? refuse_cut(err) : SBIP_OK;
}
