/* How far the posteriors of a family lie from its first. */
#ifndef SBIP_STUDIES_DISTANCE_H
#define SBIP_STUDIES_DISTANCE_H

#include "studies/family.h"

typedef struct {
    double hellinger, error;
    double spread; /* the first posterior's deviation of the difference of the potentials */
    double log_evidence, log_evidence_error; /* of the member, less that of the first */
    double kl;                               /* of the member against the first, if it was asked for */
} sbip_distance;

typedef struct {
    bool wants_kl;
    double evidence_tolerance; /* for the first posterior; 0 if its evidence is of no interest */
    double log_evidence, log_evidence_error;
    sbip_distance distance[SBIP_MAX_LIST]; /* of members 1, 2, ... */
    /* If the caller gives them room: points of the first posterior, and their volumes. */
    size_t point_count;
    double *points, *volumes;
} sbip_comparison;

static inline bool sbip_is_measured(const sbip_comparison *comparison) {
    return !isnan(comparison->log_evidence);
}

/* Measures each distance to 1%, or to 1e-7, with the interpolant's error counted. If that cannot be reached,
 * the study's shortfall says so, and what could not be measured at all is NaN. */
sbip_status sbip_compare_posteriors(sbip_studio *studio, size_t count, const sbip_variant *variants,
                                    sbip_comparison *comparison, sbip_error *err);

#endif
