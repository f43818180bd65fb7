/* What is learnt of a posterior before integrating it: its modes, and a proposal that covers them. */
#ifndef SBIP_INFERENCE_SURVEY_H
#define SBIP_INFERENCE_SURVEY_H

#include "inference/survey/modes.h"
#include "inference/survey/pool.h"
#include "inference/target/estimate.h"

typedef struct {
    sbip_arena arena;
    sbip_target *target;
    sbip_modes modes;   /* none without data */
    sbip_layout layout; /* centred on the best mode, or on the pilot's mean once there is one */

    bool is_cursory; /* its proposal has to cover the posterior, and need not fit it closely */
    bool is_fitted;
    sbip_style style;
    sbip_proposal proposal;
    sbip_pool pilot;
    sbip_estimate rough;    /* the pilot's statistics, with no errors */
    sbip_sampler *samplers; /* one for each thread */
    double log_mass;        /* the pilot's log Z, or that of a heavier part found since */
    /* Zero if the search was completed. Otherwise any share of the posterior may be missing from the
     * proposal, and this is the weight, in means, that points had in the last part that was found. */
    double missed_weight;
    double neglected_share; /* of the posterior, in the heaviest part that was too light to get a chart */
    double unmapped_share;  /* how far the mass beyond the anchored charts moves the statistics */
    size_t guard_count;
    sbip_guard *guards;
} sbip_survey;

/* Searches for the modes once, first at the target's landmarks. It must not move, and needs sbip_survey_free
 * even after a failure. */
sbip_status sbip_survey_init(sbip_survey *survey, sbip_target *target, sbip_error *err);
void sbip_survey_free(sbip_survey *survey);

/* Fits the proposal, unless that is done. Without data, it is the prior alone. */
sbip_status sbip_survey_fit(sbip_survey *survey, sbip_error *err);

/* Fills the target's landmarks, which must be empty. */
sbip_status sbip_survey_leave_landmarks(const sbip_survey *survey, sbip_error *err);

/* Adds a chart at a point where the proposal proved too thin, if there is room. */
sbip_status sbip_survey_reinforce(sbip_survey *survey, const double *u, bool *changed, sbip_error *err);

/* Brings the rough statistics up to date with the pilot. */
sbip_status sbip_survey_sum_up(sbip_survey *survey, sbip_error *err);

/* How many times its mass a point moves the statistics. A light part can matter if it lies far from a narrow
 * one, or if no box bounds its values. */
double sbip_survey_leverage(const sbip_survey *survey, const double *u, const double *row);
/* The same for a pool's point. */
static inline double sbip_leverage_in(const sbip_survey *survey, const sbip_pool *pool, size_t i) {
    return sbip_survey_leverage(survey, pool->u + i * survey->target->dimension,
                                pool->rows + i * sbip_target_width(survey->target));
}

/* The evaluations that Sobol points through the proposal take at the least to reach an error, by the pilot.
 */
double sbip_survey_points_for(const sbip_survey *survey, double error);

/* The prior energy past which a route need not solve the target. */
double sbip_survey_horizon(const sbip_survey *survey);

/* log of E_posterior[exp(-Phi)] / Z: 0 for the prior, and the more the smaller the posterior's volume. */
double sbip_survey_concentration(const sbip_survey *survey);

#endif
