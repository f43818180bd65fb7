/* Finds and weighs the parts of a posterior that its survey's proposal covers poorly. */
#ifndef SBIP_INFERENCE_GAPS_H
#define SBIP_INFERENCE_GAPS_H

#include "inference/survey/survey.h"

/* A point is poorly covered when its weight is this many means. */
#define SBIP_HEAVY 32.0

/* Whether one step of a survey may take so many evaluations. */
static inline bool sbip_affords(const sbip_target *target, size_t evaluations) {
    return evaluations <= sbip_target_remaining(target) / 16;
}

/* A poorly covered part of the posterior: its share of the mass, and the variance that it adds to the
 * weights. */
typedef struct {
    double share, variance;
} sbip_gap;

/* The variance that a part of the posterior must add to the weights. */
#define SBIP_WORTH_A_CHART 0.5

/* However heavy its points, a part matters no more than its mass does. */
static inline double sbip_felt_weight(const sbip_target *target, double log_weight) {
    return fmin(exp(log_weight), 20 / target->job->settings->tolerance);
}

/* The log of each point's weight under the proposal, in means, for at most a tile of points. One that only
 * the prior's tile covers counts as bare: few points meet it, and no node of a grid through the charts. */
sbip_status sbip_heaviness(const sbip_survey *survey, size_t count, const double *u, const double *potential,
                           double *log_weight, sbip_error *err);
/* The logarithms of the weights, in means, of up to a tile of modes from `first` on. */
sbip_status sbip_weigh_modes(const sbip_survey *survey, size_t first, double *log_weight, sbip_error *err);
/* Says whether one of the modes deserves a chart, and records what would be missed without one. */
sbip_status sbip_is_gap(sbip_survey *survey, size_t mode, double log_weight, bool *found, bool *is_at_fold,
                        sbip_error *err);

/* Descends from the pilot's lowest point, if that shows a mode that the search has missed. */
sbip_status sbip_follow_undercut(sbip_survey *survey, sbip_error *err);
/* Where a chart loses its ridge, its points have no weight. Descents from those find the ridge there. */
sbip_status sbip_follow_strays(sbip_survey *survey, sbip_error *err);

/* Finds from the pilot what lies out of the charts' sight, as a plateau of the likelihood does. */
sbip_status sbip_measure_unmapped(sbip_survey *survey, sbip_error *err);

#endif
