#include "inference/target/gaussian.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

/* Keeps a direction that nothing informs from making the precision singular. */
#define FLAT_ROOT 1e-6

enum { QR_BLOCK = 32 };

sbip_status sbip_tangent_at(sbip_tangent *tangent, sbip_target *target, const double *u, sbip_arena *arena,
                            sbip_error *err) {
    tangent->rows = target->residuals;
    SBIP_TAKE(arena, tangent->u, target->dimension);
    SBIP_TAKE(arena, tangent->row, sbip_target_width(target));
    SBIP_TAKE(arena, tangent->jacobian, target->residuals * target->dimension);
    SBIP_TRY(sbip_arena_check(arena, "a Jacobian", err));
    if (u) memcpy(tangent->u, u, target->dimension * sizeof *u);
    SBIP_TRY(sbip_target_evaluate(target, 1, tangent->u, tangent->row, err));
    if (target->residuals == 0) return SBIP_OK;
    return sbip_target_jacobian(target, tangent->u, tangent->row, tangent->jacobian, err);
}

sbip_status sbip_tangent_bend(const sbip_tangent *tangent, sbip_target *target, const double *direction,
                              double step, double weight, double *bend, sbip_error *err) {
    const size_t d = target->dimension, m = tangent->rows;
    sbip_arena arena = {0};
    sbip_tangent moved;
    double *u = sbip_take(&arena, d, sizeof *u);
    SBIP_TRY(sbip_arena_check(&arena, "a Hessian", err));
    for (size_t j = 0; j < d; j++) u[j] = tangent->u[j] + step * direction[j];
    const sbip_status status = sbip_tangent_at(&moved, target, u, &arena, err);
    if (status == SBIP_OK) {
        cblas_daxpy((int)(m * d), -1, tangent->jacobian, 1, moved.jacobian, 1);
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)m, (int)d, weight / step, moved.jacobian, (int)d,
                    tangent->row, 1, 1, bend, 1);
    }
    sbip_arena_free(&arena);
    return status;
}

/* The QR factor of [prior | prior u; jacobian | row] holds the root, the step to the mean, and the misfit. */
sbip_status sbip_gaussian_fit(sbip_gaussian *gaussian, const sbip_target *target, const sbip_tangent *tangent,
                              bool as_normal, sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, n = d + 1, m = tangent->rows, block = sbip_min(n, QR_BLOCK);
    if (d > SBIP_MAX_GAUSSIAN)
        return sbip_fail(err, SBIP_BAD_INPUT, "a normal approximation takes at most %d parameters, not %zu",
                         SBIP_MAX_GAUSSIAN, d);
    *gaussian = (sbip_gaussian){.dimension = d};
    SBIP_TAKE(arena, gaussian->mean, d);
    SBIP_TAKE(arena, gaussian->root, d * d);
    double *top = sbip_take(arena, (n + m + block) * n, sizeof *top);
    SBIP_TRY(sbip_arena_check(arena, "a normal approximation", err));
    double *below = top + n * n, *last = top + d * n;
    for (size_t j = 0; j < d; j++) {
        const bool is_flat = !as_normal && !(sbip_normal_precision(target, j) > 0);
        top[j * n + j] = is_flat ? FLAT_ROOT : sqrt(sbip_prior_precision(target, j));
        gaussian->narrowing -= log(is_flat ? sqrt(M_PI / 2) : top[j * n + j]);
        last[j] = top[j * n + j] * tangent->u[j];
        cblas_dcopy((int)m, tangent->jacobian + j, (int)d, below + j * m, 1);
    }
    cblas_dcopy((int)m, tangent->row, 1, below + d * m, 1);
    if (m && LAPACKE_dtpqrt(LAPACK_COL_MAJOR, (int)m, (int)n, 0, (int)block, top, (int)n, below, (int)m,
                            below + m * n, (int)block))
        return sbip_fail(err, SBIP_FAILED, "the model's derivatives are not finite");
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, top, (int)n, last, 1);
    for (size_t j = 0; j < d; j++) {
        memcpy(gaussian->root + j * d, top + j * n, (j + 1) * sizeof *top);
        gaussian->mean[j] = tangent->u[j] - last[j];
        gaussian->narrowing += log(fabs(top[j * n + j]));
    }
    gaussian->log_evidence = -gaussian->narrowing - last[d] * last[d] / 2;
    sbip_release(arena, top);
    return SBIP_OK;
}

void sbip_gaussian_axes(const sbip_gaussian *gaussian, double *axes) {
    const size_t d = gaussian->dimension;
    LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', (int)d, memcpy(axes, gaussian->root, d * d * sizeof *axes),
                   (int)d);
}

void sbip_gaussian_covariance(const sbip_gaussian *gaussian, double *covariance) {
    const size_t d = gaussian->dimension;
    sbip_gaussian_axes(gaussian, covariance);
    LAPACKE_dlauum(LAPACK_COL_MAJOR, 'U', (int)d, covariance, (int)d);
    for (size_t j = 0; j < d; j++) cblas_dcopy((int)j, covariance + j * d, 1, covariance + j, (int)d);
}

/* Where `a` is standard and `b` has independent coordinates, of deviation s and mean t, each adds
 * -log(1 + (s - 1)^2 / 2s) / 2 - t^2 / 4 (1 + s^2) to log(1 - d^2). Nothing in that cancels. */
sbip_status sbip_gaussian_hellinger(const sbip_gaussian *a, const sbip_gaussian *b, double *distance,
                                    sbip_arena *arena, sbip_error *err) {
    const size_t d = a->dimension;
    double *axes = sbip_take(arena, (d + 3) * d, sizeof *axes);
    SBIP_TRY(sbip_arena_check(arena, "a distance", err));
    double *shift = axes + d * d, *deviation = shift + d, log_overlap = 0;
    sbip_gaussian_axes(b, axes);
    for (size_t j = 0; j < d; j++) shift[j] = b->mean[j] - a->mean[j];
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, (int)d + 1, 1,
                a->root, (int)d, axes, (int)d);
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', (int)d, (int)d, axes, (int)d, deviation, NULL, 1, NULL, 1,
                       deviation + d))
        return sbip_fail(err, SBIP_FAILED, "the two normal approximations could not be compared");
    for (size_t k = 0; k < d; k++) {
        const double s = deviation[k], t = cblas_ddot((int)d, axes + k * d, 1, shift, 1);
        log_overlap -= log1p((s - 1) * (s - 1) / (2 * s)) / 2 + t * t / (4 * (1 + s * s));
    }
    *distance = sqrt(-expm1(log_overlap));
    sbip_release(arena, axes);
    return SBIP_OK;
}
