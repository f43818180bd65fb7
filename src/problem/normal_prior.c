#include "problem/normal_prior.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <smolyak-bip/problem.h>

#include "problem/covariance.h"

/* One value for all, or one for each. An absent node leaves `values` as they are. */
static sbip_status read_values(sbip_node node, size_t count, sbip_arena *arena, double *values,
                               sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    size_t given;
    double *read;
    SBIP_TRY(sbip_node_vector(node, arena, &given, &read, err));
    if (given != 1 && given != count)
        return sbip_node_fail(node, err, "expected one value, or one per parameter (%zu), not %zu", count,
                              given);
    for (size_t j = 0; j < count; j++) values[j] = read[given == 1 ? 0 : j];
    return SBIP_OK;
}

/* With the correlation L L^T and L = U S V^T, the principal axes are U S. */
static sbip_status find_axes(double *factor, sbip_arena *arena, sbip_prior *prior, sbip_error *err) {
    const size_t n = prior->count;
    double *length = sbip_take(arena, n, sizeof *length), *unused = sbip_take(arena, n * n, sizeof *unused);
    SBIP_TRY(sbip_arena_check(arena, "the prior", err));
    if (LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'O', (int)n, (int)n, factor, (int)n, length, NULL, (int)n, unused,
                       (int)n))
        return sbip_fail(err, SBIP_FAILED, "the principal axes of the prior's covariance were not found");
    sbip_release(arena, unused);
    for (size_t k = 0; k < n; k++) {
        cblas_dscal((int)n, length[k], factor + k, (int)n);
        length[k] *= length[k];
    }
    for (size_t j = 0; j < n; j++)
        prior->coupling = fmax(prior->coupling, cblas_dasum((int)n, factor + j * n, 1));
    prior->mixing = factor;
    prior->axis_square = length;
    return SBIP_OK;
}

static sbip_status read_covariance(sbip_node node, sbip_arena *arena, sbip_prior *prior, double *std,
                                   sbip_error *err) {
    const size_t n = prior->count;
    if (n > SBIP_MAX_COVARIANCE)
        return sbip_node_fail(node, err, "is for at most %d parameters, not %zu", SBIP_MAX_COVARIANCE, n);
    double *factor;
    SBIP_TRY(sbip_covariance_read(node, n, "parameter", arena, &factor, err));
    bool is_diagonal = true;
    for (size_t j = 0; j < n; j++) {
        is_diagonal &= cblas_dasum((int)j, factor + j * n, 1) == 0;
        std[j] = cblas_dnrm2((int)n, factor + j * n, 1);
        cblas_dscal((int)n, 1 / std[j], factor + j * n, 1);
    }
    return is_diagonal ? SBIP_OK : find_axes(factor, arena, prior, err);
}

sbip_status sbip_normal_prior_read(sbip_node node, size_t first, size_t end, sbip_arena *arena,
                                   sbip_prior *prior, sbip_error *err) {
    const size_t count = end - first;
    const sbip_node deviation = sbip_node_get(node, "std"), covariance = sbip_node_get(node, "covariance");
    SBIP_TRY(sbip_node_keys(
        node, (const char *[]){"mean", "std", count == prior->count ? "covariance" : NULL, NULL}, err));
    if (sbip_node_exists(deviation) && sbip_node_exists(covariance))
        return sbip_node_fail(node, err, "give std or covariance, not both");
    if (!prior->is_normal) {
        SBIP_TAKE(arena, prior->is_normal, prior->count);
        SBIP_TAKE(arena, prior->bells, prior->count);
        SBIP_TRY(sbip_arena_check(arena, "the prior", err));
    }
    double *std = prior->half_width + first;
    for (size_t j = 0; j < count; j++) std[j] = 1;
    SBIP_TRY(read_values(sbip_node_get(node, "mean"), count, arena, prior->centre + first, err));
    SBIP_TRY(sbip_node_exists(covariance) ? read_covariance(covariance, arena, prior, std, err)
                                          : read_values(deviation, count, arena, std, err));
    for (size_t j = first; j < end; j++) {
        const double own = prior->half_width[j];
        if (!(own > 0)) return sbip_node_fail(deviation, err, "must be positive, not %g", own);
        if (own > 1e150 || !isnormal(own * own) || prior->centre[j] + own == prior->centre[j])
            return sbip_node_fail(node, err,
                                  "a std of %g is too %s for double precision; rescale the parameter", own,
                                  own > 1e150 ? "large" : "small");
        prior->is_normal[j] = true;
        prior->bells[j] = SBIP_NORMAL_BELL;
        prior->half_width[j] = SBIP_NORMAL_REACH * own;
        prior->lower[j] = prior->centre[j] - prior->half_width[j];
        prior->upper[j] = prior->centre[j] + prior->half_width[j];
    }
    return SBIP_OK;
}
