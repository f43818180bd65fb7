#include "inference/routes/constants.h"

/* A spread below this share of the mean is rounding error. */
#define ROUNDING 1e-13
/* The spread of a smaller QoI underflows, and the run is repeated on another scale. */
#define UNDERFLOW_RISK 1e-130
/* An event rarer than this counts as impossible. */
#define LEAST_LOG_WEIGHT (-40.0)

enum { POINTS_PER_SPARE = 4 };

/* In deviations of a normal prior. */
static const double probes[] = {-8, -6, -4, 4, 6, 8};

static bool is_constant(const sbip_estimate *estimate, size_t k) {
    const double size = fabs(estimate->mean[estimate->dimension + k]);
    return estimate->std[estimate->dimension + k] <= ROUNDING * size && (size == 0 || size > UNDERFLOW_RISK);
}

static bool has_constant(const sbip_target *target, const sbip_estimate *estimate) {
    size_t count = 0;
    for (size_t k = 0; k < target->qois; k++) count += is_constant(estimate, k);
    return count > 0 && (!target->qoi_is_field || count == target->qois);
}

typedef struct {
    const sbip_target *target;
    const sbip_estimate *estimate;
    bool *varies;
} search;

/* Only a point with some weight counts, and a difference that the tolerance could notice. */
static void look_at(void *context, const sbip_sampler *block) {
    const search *s = context;
    const double *mean = s->estimate->mean + s->estimate->dimension,
                 tolerance = s->target->job->settings->tolerance;
    for (size_t i = 0; i < block->count; i++) {
        const double *qoi = block->rows + i * sbip_target_width(s->target) + s->target->residuals;
        if (block->log_weight[i] < s->estimate->log_evidence + 2 * log(tolerance)) continue;
        for (size_t k = 0; k < s->target->qois; k++)
            s->varies[k] |= fabs(qoi[k] - mean[k]) > tolerance * fabs(mean[k]);
    }
}

/* Draws hardly reach the tails of a normal prior, so each such axis through the mean is probed. An analytic
 * function that is constant in the middle is so everywhere. */
static sbip_status probe_tails(sbip_target *target, const search *s, sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, width = sbip_target_width(target), count = SBIP_COUNT(probes);
    const double *mean = s->estimate->mean + d, tolerance = target->job->settings->tolerance;
    double *u = sbip_take(arena, count * d, sizeof *u), *rows = sbip_take(arena, count * width, sizeof *rows);
    SBIP_TRY(sbip_arena_check(arena, "the QoI", err));
    if (!target->bells || target->is_analytic) return SBIP_OK;
    /* With the budget spent, the doubt stands. */
    for (size_t k = 0; sbip_target_remaining(target) < count && k < target->qois; k++) s->varies[k] = true;
    for (size_t j = 0; j < d && sbip_target_remaining(target) >= count; j++) {
        if (!(sbip_normal_precision(target, j) > 0)) continue;
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < d; k++) u[i * d + k] = target->residuals ? s->estimate->mean[k] : 0;
            u[i * d + j] = probes[i] / SBIP_NORMAL_REACH;
        }
        SBIP_TRY(sbip_target_evaluate(target, count, u, rows, err));
        for (size_t i = 0; i < count; i++) {
            const double *row = rows + i * width;
            const double log_weight =
                -sbip_potential(target, row) - s->estimate->log_evidence - probes[i] * probes[i] / 2;
            for (size_t k = 0; log_weight > LEAST_LOG_WEIGHT && k < target->qois; k++)
                s->varies[k] |= exp(fmin(log_weight, 0) / 2) * fabs(row[target->residuals + k] - mean[k]) >
                                tolerance * fabs(mean[k]);
        }
    }
    return SBIP_OK;
}

static void disbelieve(const sbip_target *target, const bool *varies, sbip_estimate *estimate) {
    for (size_t k = 0; k < target->qois; k++)
        if (varies[k] && is_constant(estimate, k)) estimate->mean_error[estimate->dimension + k] = INFINITY;
    sbip_estimate_score(estimate);
}

sbip_status sbip_doubt_constant_tails(sbip_target *target, sbip_estimate *estimate, sbip_error *err) {
    if (!has_constant(target, estimate)) return SBIP_OK;
    sbip_arena arena = {0};
    bool *varies = sbip_take(&arena, target->qois, sizeof *varies);
    const sbip_status status = probe_tails(target, &(search){target, estimate, varies}, &arena, err);
    if (status == SBIP_OK) disbelieve(target, varies, estimate);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_doubt_constants(sbip_constants *constants, sbip_survey *survey, sbip_estimate *estimate,
                                 sbip_error *err) {
    sbip_target *target = survey->target;
    if (!has_constant(target, estimate)) return SBIP_OK;
    if (!constants->varies) {
        SBIP_TRY(sbip_survey_fit(survey, err));
        SBIP_TAKE(&survey->arena, constants->varies, target->qois);
        SBIP_TRY(sbip_arena_check(&survey->arena, "the QoI", err));
        search s = {target, estimate, constants->varies};
        SBIP_TRY(probe_tails(target, &s, &survey->arena, err));
        const size_t cycle =
            sbip_proposal_points(&survey->proposal) * sbip_proposal_evaluations(&survey->proposal);
        const size_t cycles = sbip_max(POINTS_PER_SPARE * sbip_target_spare(target) / cycle,
                                       sbip_target_remaining(target) >= cycle);
        /* With the budget spent, the doubt stands. */
        for (size_t k = 0; cycles == 0 && !target->is_analytic && k < target->qois; k++) s.varies[k] = true;
        SBIP_TRY(sbip_proposal_draw(&survey->proposal, survey->samplers, SBIP_CONSTANTS, 0, 0, cycles,
                                    look_at, &s, err));
    }
    disbelieve(target, constants->varies, estimate);
    return SBIP_OK;
}
