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

/* The logarithms of the weights, in means, of up to a tile of modes from `first` on. */
sbip_status sbip_weigh_modes(const sbip_survey *survey, size_t first, double *log_weight, sbip_error *err);
/* Says whether one of the modes deserves a chart, and records what would be missed without one. */
sbip_status sbip_is_gap(sbip_survey *survey, size_t mode, double log_weight, bool *found, sbip_error *err);

/* Descends from the pilot's lowest point, if that shows a mode that the search has missed. */
sbip_status sbip_follow_undercut(sbip_survey *survey, sbip_error *err);
/* Where a chart loses its ridge, its points have no weight. Descents from those find the ridge there. */
sbip_status sbip_follow_strays(sbip_survey *survey, sbip_error *err);

enum { SBIP_MAX_SCANS = 256 };

/* No descent ends in a long tail, or on a plateau that the prior tilts. This lists the axes through an anchor
 * that meet one, of those that are best informed, and records what would be missed without a chart along
 * them. */
sbip_status sbip_scan_axes(sbip_survey *survey, const sbip_mixture_component *chief, size_t *axes,
                           size_t *count, sbip_error *err);

/* Finds from the pilot what lies out of the charts' sight, as a plateau of the likelihood does. */
sbip_status sbip_measure_unmapped(sbip_survey *survey, const sbip_estimate *rough, sbip_error *err);

#endif
