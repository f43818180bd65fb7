#include "studies/normal_distance.h"

#include <cblas.h>
#include <float.h>

#include "core/random.h"
#include "inference/method.h"
#include "inference/target/gaussian.h"

bool sbip_family_is_normal(const sbip_family *family) {
    for (size_t k = 0; k < family->count; k++)
        if (!sbip_has_closed_form(&family->members[k].exact)) return false;
    return true;
}

static sbip_status fit(sbip_member *member, sbip_gaussian *posterior, sbip_arena *arena, sbip_error *err) {
    sbip_tangent tangent;
    SBIP_TRY(sbip_tangent_at(&tangent, &member->exact.target, NULL, arena, err));
    return sbip_gaussian_fit(posterior, &member->exact.target, &tangent, true, arena, err);
}

/* In deviations of the posterior: its root is rounded against the largest entry, and its mean against itself.
 */
static double rounding_of(const sbip_gaussian *posterior) {
    const int d = (int)posterior->dimension;
    return DBL_EPSILON * cblas_dnrm2(d * d, posterior->root, 1) * (1 + cblas_dnrm2(d, posterior->mean, 1));
}

/* Where A is a standard z, B's height is |C z + t|^2 / 2. The gap has the variance |C^T C - I|^2 / 2 + |C^T
 * t|^2. */
static sbip_status find_spread(const sbip_gaussian *a, const sbip_gaussian *b, double *spread,
                               sbip_arena *arena, sbip_error *err) {
    const size_t d = a->dimension;
    const int n = (int)d;
    double *c = sbip_take(arena, 2 * (d + 1) * d, sizeof *c);
    SBIP_TRY(sbip_arena_check(arena, "a distance", err));
    double *t = c + d * d, *products = t + d;
    sbip_gaussian_axes(a, c);
    for (size_t j = 0; j < d; j++) t[j] = a->mean[j] - b->mean[j];
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, n, n + 1, 1, b->root, n, c,
                n);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, n + 1, n, 1, c, n, c, n, 0, products, n);
    for (size_t j = 0; j < d; j++) products[j * (d + 1)] -= 1;
    *spread = hypot(M_SQRT1_2 * cblas_dnrm2(n * n, products, 1), cblas_dnrm2(n, products + d * d, 1));
    return SBIP_OK;
}

static sbip_status measure(const sbip_gaussian *first, sbip_member *member, sbip_distance *found,
                           sbip_arena *arena, sbip_error *err) {
    sbip_gaussian other;
    SBIP_TRY(fit(member, &other, arena, err));
    SBIP_TRY(find_spread(first, &other, &found->spread, arena, err));
    found->error = rounding_of(first) + rounding_of(&other);
    found->log_evidence = other.log_evidence - first->log_evidence;
    found->log_evidence_error = found->error * (1 + fabs(other.log_evidence));
    return sbip_gaussian_hellinger(first, &other, &found->hellinger, arena, err);
}

static void draw_points(const sbip_gaussian *posterior, uint64_t seed, const sbip_comparison *comparison) {
    const size_t d = posterior->dimension;
    sbip_random random = {.seed = seed, .stream = sbip_stream(SBIP_RESAMPLING, 0)};
    for (size_t i = 0; i < comparison->point_count; i++) {
        double *u = comparison->points + i * d;
        for (size_t j = 0; j < d; j++) u[j] = sbip_random_normal(&random);
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, posterior->root, (int)d, u,
                    1);
        cblas_daxpy((int)d, 1, posterior->mean, 1, u, 1);
        comparison->volumes[i] = 1;
    }
}

sbip_status sbip_compare_normals(sbip_family *family, sbip_comparison *comparison, sbip_error *err) {
    sbip_gaussian first;
    SBIP_TRY(fit(family->members, &first, &family->arena, err));
    for (size_t k = 1; k < family->count; k++) {
        sbip_arena arena = {0};
        const sbip_status status =
            measure(&first, &family->members[k], &comparison->distance[k - 1], &arena, err);
        sbip_arena_free(&arena);
        SBIP_TRY(status);
    }
    draw_points(&first, family->studio->job.settings->seed, comparison);
    comparison->log_evidence = first.log_evidence - family->members->exact.problem->likelihood.scatter;
    comparison->log_evidence_error = rounding_of(&first) * (1 + fabs(first.log_evidence));
    return SBIP_OK;
}
