#include "studies/pair.h"

#include <cblas.h>
#include <math.h>

#include "core/vector.h"
#include "inference/routes/route.h"

/* Keeps the squares of the QoI finite. A ratio this large leaves no doubt that A and B are far apart. */
#define HIGHEST_GAP 200.0

static double potential_gap(size_t residuals, const double *a, const double *b) {
    double gap = 0;
    for (size_t k = 0; k < residuals; k++) gap += (a[k] - b[k]) * (a[k] + b[k]) / 2;
    return gap;
}

/* With t = sd(e^(x/2)) / mean, the overlap is 1 / sqrt(1 + t^2). */
double sbip_close_distance(const sbip_estimate *ratio, double mean, double *error) {
    const size_t q = ratio->dimension;
    const double t = ratio->std[q] / mean;
    *error = (ratio->std_error[q] + t * ratio->mean_error[q]) / mean / M_SQRT2;
    return sqrt(-expm1(-log1p(t * t) / 2));
}

/* `z` is scratch for a point. */
static double gap_to_normal(const sbip_pair_target *pair, const double *u, const double *a, double *z) {
    const int d = (int)pair->a->dimension;
    for (int j = 0; j < d; j++) z[j] = u[j] - pair->normal->mean[j];
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, d, pair->normal->root, d, z, 1);
    return sbip_height(pair->a, u, a) - pair->offset - cblas_ddot(d, z, 1, z, 1) / 2;
}

static void combine(const sbip_pair_target *pair, const double *u, const double *a, const double *b,
                    double *scratch, double *row) {
    const size_t m = pair->a->residuals;
    for (size_t k = 0; k < m; k++) row[k] = pair->pairing == SBIP_MIDWAY ? M_SQRT1_2 * a[k] : a[k];
    for (size_t k = 0; pair->pairing == SBIP_MIDWAY && k < m; k++) row[m + k] = M_SQRT1_2 * b[k];
    if (pair->target.qois == 0) return;
    row[m] = 0;
    if (!pair->b && !pair->normal) return;
    const double gap = pair->b ? potential_gap(m, a, b) - pair->offset : gap_to_normal(pair, u, a, scratch);
    const double x = fmin(gap, HIGHEST_GAP);
    row[m] = pair->pairing == SBIP_GAP ? gap : pair->lift + expm1(x / 2);
    if (pair->pairing != SBIP_ENTROPY) return;
    const double excess = row[m] * (2 + row[m]);
    row[m + 1] = fabs(x) < 1e-4 ? x * x * (0.5 + x / 3) : x * excess + (x - excess);
}

static sbip_status evaluate_in(const sbip_pair_target *pair, size_t count, const double *u, double *f,
                               sbip_arena *arena, sbip_error *err) {
    const size_t d = pair->target.dimension, a_width = sbip_target_width(pair->a),
                 b_width = pair->b ? sbip_target_width(pair->b) : 0;
    const size_t block = sbip_min(count, sbip_max(SBIP_LANES, (1U << 20) / (a_width + b_width)));
    double *a = sbip_reserve(arena, NULL, block * (a_width + b_width) + d, sizeof *a);
    SBIP_TRY(sbip_arena_check(arena, "a batch of solves", err));
    double *b = a + block * a_width, *scratch = b + block * b_width;
    for (size_t first = 0; first < count; first += block) {
        const size_t size = sbip_min(block, count - first);
        const double *points = u + first * d;
        SBIP_TRY(pair->a->evaluate(pair->a->user, size, points, a, err));
        if (pair->b) SBIP_TRY(pair->b->evaluate(pair->b->user, size, points, b, err));
        for (size_t i = 0; i < size; i++)
            combine(pair, points + i * d, a + i * a_width, b + i * b_width, scratch,
                    f + (first + i) * sbip_target_width(&pair->target));
    }
    return SBIP_OK;
}

static sbip_status evaluate(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = evaluate_in(user, count, u, f, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

static sbip_status differentiate(void *user, const double *u, double *jacobian, sbip_error *err) {
    const sbip_pair_target *pair = user;
    const size_t size = pair->a->residuals * pair->a->dimension;
    SBIP_TRY(pair->a->differentiate(pair->a->user, u, jacobian, err));
    if (pair->pairing != SBIP_MIDWAY) return SBIP_OK;
    SBIP_TRY(pair->b->differentiate(pair->b->user, u, jacobian + size, err));
    cblas_dscal((int)(2 * size), M_SQRT1_2, jacobian, 1);
    return SBIP_OK;
}

void sbip_pair_init(sbip_pair_target *pair, sbip_pairing pairing, sbip_target *a, sbip_target *b,
                    double offset) {
    const bool is_differentiable = a->differentiate && (pairing != SBIP_MIDWAY || b->differentiate);
    *pair = (sbip_pair_target){
        .target = *a, .pairing = pairing, .a = a, .b = pairing == SBIP_ALONE ? NULL : b, .offset = offset};
    sbip_target *target = &pair->target;
    target->residuals *= pairing == SBIP_MIDWAY ? 2 : 1;
    target->qois = pairing == SBIP_ENTROPY ? 2 : pairing >= SBIP_GAP;
    target->qoi_is_field = false;
    target->skips_covariance = true;
    target->cost += pair->b ? pair->b->cost : 0;
    target->user = pair;
    target->evaluate = evaluate;
    target->differentiate = is_differentiable ? differentiate : NULL;
    target->spent = 0;
}

sbip_status sbip_find_gaps(sbip_target *a, sbip_target *b, size_t count, const double *u, double *gaps,
                           double *potentials, sbip_error *err) {
    sbip_pair_target pair;
    sbip_pair_init(&pair, SBIP_GAP, a, b, 0);
    const size_t width = sbip_target_width(&pair.target), block = sbip_target_block(&pair.target);
    sbip_arena arena = {0};
    double *rows = sbip_take(&arena, block * width, sizeof *rows);
    sbip_status status = sbip_arena_check(&arena, "a batch of solves", err);
    for (size_t i = 0; i < count; i++) {
        if (status == SBIP_OK && i % block == 0)
            status = evaluate(&pair, sbip_min(block, count - i), u + i * a->dimension, rows, err);
        if (status != SBIP_OK) break;
        gaps[i] = rows[i % block * width + a->residuals];
        if (potentials) potentials[i] = sbip_potential(a, rows + i % block * width);
    }
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_integrate_pair(sbip_survey *survey, double tolerance, sbip_estimate *estimate,
                                sbip_error *err) {
    if (estimate->error <= tolerance) return SBIP_OK;
    const sbip_status status = sbip_race(survey, NULL, tolerance, estimate, err);
    return status == SBIP_NOT_CONVERGED ? sbip_evaluator_poll(&survey->target->job->evaluator, err) : status;
}
