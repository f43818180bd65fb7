#include "inference/routes/constants.h"

/* A spread below this share of the mean is rounding error. */
#define ROUNDING 1e-13

enum { POINTS_PER_SPARE = 4 };

static bool is_constant(const sbip_estimate *estimate, size_t k) {
    return estimate->std[estimate->dimension + k] <= ROUNDING * fabs(estimate->mean[estimate->dimension + k]);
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
        if (block->log_weight[i] < s->estimate->log_evidence + log(tolerance)) continue;
        for (size_t k = 0; k < s->target->qois; k++)
            s->varies[k] |= fabs(qoi[k] - mean[k]) > tolerance * fabs(mean[k]);
    }
}

sbip_status sbip_doubt_constants(sbip_constants *constants, sbip_survey *survey, sbip_estimate *estimate,
                                 sbip_error *err) {
    sbip_target *target = survey->target;
    if (!has_constant(target, estimate)) return SBIP_OK;
    if (!constants->varies) {
        SBIP_TRY(sbip_survey_fit(survey, err));
        SBIP_TAKE(&survey->arena, constants->varies, target->qois);
        SBIP_TRY(sbip_arena_check(&survey->arena, "the QoI", err));
        const size_t cycle =
            sbip_proposal_points(&survey->proposal) * sbip_proposal_evaluations(&survey->proposal);
        SBIP_TRY(sbip_proposal_draw(&survey->proposal, survey->samplers, SBIP_CONSTANTS, 0, 0,
                                    POINTS_PER_SPARE * sbip_target_spare(target) / cycle, look_at,
                                    &(search){target, estimate, constants->varies}, err));
    }
    for (size_t k = 0; k < target->qois; k++)
        if (constants->varies[k] && is_constant(estimate, k))
            estimate->mean_error[estimate->dimension + k] = INFINITY;
    sbip_estimate_score(estimate);
    return SBIP_OK;
}
