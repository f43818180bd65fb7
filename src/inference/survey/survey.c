#include "inference/survey/survey.h"

#include <string.h>

#include "inference/target/tails.h"

enum { PRIOR_PILOT = 4 };

/* Without data, the moments are centred on the mean of a few points. */
static sbip_status centre_on_prior(sbip_survey *survey, sbip_error *err) {
    const size_t d = survey->target->dimension, width = sbip_target_width(survey->target);
    const size_t count = sbip_min(PRIOR_PILOT, sbip_max(1, sbip_target_spare(survey->target) / PRIOR_PILOT));
    double *u = sbip_take(&survey->arena, count * d, sizeof *u),
           *rows = sbip_take(&survey->arena, count * width, sizeof *rows);
    SBIP_TRY(sbip_arena_check(&survey->arena, "a pilot", err));
    sbip_prior_rows(survey->target, &survey->modes.sobol, sbip_stream(SBIP_STARTS, 0), 0, count, u);
    SBIP_TRY(sbip_target_evaluate(survey->target, count, u, rows, err));
    for (size_t k = 0; k < width; k++) {
        survey->modes.best_row[k] = rows[k];
        for (size_t i = 1; i < count; i++)
            survey->modes.best_row[k] += (rows[i * width + k] - rows[k]) / (double)count;
    }
    SBIP_TRY(
        sbip_layout_init(&survey->layout, survey->target, u, survey->modes.best_row, &survey->arena, err));
    sbip_release(&survey->arena, rows);
    return SBIP_OK;
}

static sbip_status follow_landmark(sbip_survey *survey, const double *u, sbip_error *err) {
    double *row = sbip_take(&survey->arena, sbip_target_width(survey->target), sizeof *row);
    SBIP_TRY(sbip_arena_check(&survey->arena, "the search for modes", err));
    SBIP_TRY(sbip_target_evaluate(survey->target, 1, u, row, err));
    return sbip_modes_follow(&survey->modes, &(sbip_starts){u, row, 1, (size_t[]){0}, true}, err);
}

sbip_status sbip_survey_init(sbip_survey *survey, sbip_target *target, sbip_error *err) {
    *survey = (sbip_survey){.target = target, .style = {.chart = {.widening = 1}}};
    survey->proposal = (sbip_proposal){.target = target, .sobol = &survey->modes.sobol};
    SBIP_TRY(sbip_modes_init(&survey->modes, target, err));
    if (target->residuals == 0) return centre_on_prior(survey, err);
    for (size_t i = 0; target->landmarks && i < target->landmarks->count; i++)
        SBIP_TRY(follow_landmark(survey, target->landmarks->u + i * target->dimension, err));
    SBIP_TRY(sbip_modes_search(&survey->modes, err));
    return sbip_layout_init(&survey->layout, target, sbip_mode(&survey->modes, survey->modes.best),
                            survey->modes.best_row, &survey->arena, err);
}

sbip_status sbip_survey_leave_landmarks(const sbip_survey *survey, sbip_error *err) {
    sbip_landmarks *marks = survey->target->landmarks;
    const size_t d = survey->target->dimension;
    SBIP_TAKE(&marks->arena, marks->u, survey->proposal.count * d);
    SBIP_TRY(sbip_arena_check(&marks->arena, "the search for modes", err));
    for (size_t c = 0; c < survey->proposal.count; c++)
        if (survey->proposal.components[c].anchor)
            memcpy(marks->u + marks->count++ * d, survey->proposal.components[c].anchor,
                   d * sizeof *marks->u);
    if (survey->missed_weight > 0) marks->descents = survey->modes.from_prior;
    return SBIP_OK;
}

void sbip_survey_free(sbip_survey *survey) {
    sbip_arena_free(&survey->pilot.arena);
    sbip_arena_free(&survey->proposal.arena);
    sbip_modes_free(&survey->modes);
    sbip_arena_free(&survey->arena);
}

sbip_status sbip_survey_sum_up(sbip_survey *survey, sbip_error *err) {
    const sbip_pool *pilot = &survey->pilot;
    sbip_arena arena = {0};
    sbip_moments moments;
    double *scratch = sbip_take(&arena, sbip_moments_scratch(&survey->layout, pilot->count), sizeof *scratch);
    const sbip_status status = sbip_moments_init(&moments, &survey->layout, &arena, err);
    if (status == SBIP_OK) {
        sbip_moments_add(&moments, &survey->layout,
                         &(sbip_points){pilot->count, pilot->u, pilot->rows, pilot->log_weight, NULL},
                         scratch);
        moments.shift -= log((double)pilot->count);
        sbip_estimate_from_moments(&survey->rough, &survey->layout, &moments);
        strcpy(survey->rough.route, "a pilot sample");
    }
    sbip_arena_free(&arena);
    return status;
}

double sbip_survey_leverage(const sbip_survey *survey, const double *u, const double *row) {
    return sbip_estimate_leverage(&survey->rough, survey->target, u, row);
}

/* An error of five standard errors, on points that are worth ten random ones. */
double sbip_survey_points_for(const sbip_survey *survey, double error) {
    return 2.5 * sbip_pool_variance(&survey->pilot) / (error * error) *
           (double)sbip_proposal_evaluations(&survey->proposal);
}

double sbip_survey_horizon(const sbip_survey *survey) {
    return sbip_horizon(survey->target, survey->pilot.count ? fmax(-survey->pilot.log_mean, 0) : 0);
}

double sbip_survey_concentration(const sbip_survey *survey) {
    const sbip_pool *pilot = &survey->pilot;
    if (survey->target->residuals == 0) return 0;
    const double least = survey->modes.potential[survey->modes.best];
    double sum = 0;
    for (size_t i = 0; i < pilot->count; i++) {
        const double potential =
            sbip_potential(survey->target, pilot->rows + i * sbip_target_width(survey->target));
        sum += exp(pilot->log_weight[i] - pilot->log_mean + least - potential);
    }
    return sum > 0 ? log(sum / (double)pilot->count) - least - pilot->log_mean : INFINITY;
}
