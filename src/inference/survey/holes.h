/* Where a ridge folds back, a map's secant steps lead to one branch alone. The other is then a hole in the
 * proposal, which none of its points can show. Walkers can. */
#ifndef SBIP_INFERENCE_HOLES_H
#define SBIP_INFERENCE_HOLES_H

#include "inference/survey/survey.h"

enum { SBIP_MAX_PROBES = 512 };

/* Points of the posterior: their weights under the proposal, in means, and how far each one's share of the
 * mass moves the statistics. Zero is none. */
typedef struct {
    size_t count;
    double weight[SBIP_MAX_PROBES], effect[SBIP_MAX_PROBES];
} sbip_holes;

/* Leaves none unless the maps take secant steps, and the target is small and cheap. */
sbip_status sbip_find_holes(sbip_survey *survey, sbip_holes *holes, sbip_error *err);

/* A bound on the effect of the points that are heavier than this. */
double sbip_holes_above(const sbip_holes *holes, double weight);

#endif
