/* Independent estimates of the same moments, whose spread gives the errors. */
#ifndef SBIP_INFERENCE_REPLICATES_H
#define SBIP_INFERENCE_REPLICATES_H

#include "inference/target/estimate.h"

enum { SBIP_MAX_REPLICATES = 32 };

/* The caller sets `count`, and adds equally many points to each. */
typedef struct {
    const sbip_layout *layout;
    size_t count;
    sbip_moments each[SBIP_MAX_REPLICATES], total;
    double **scratch; /* for each thread, to add one of the target's blocks */
} sbip_replicates;

sbip_status sbip_replicates_init(sbip_replicates *replicates, const sbip_layout *layout, sbip_arena *arena,
                                 sbip_error *err);

typedef struct {
    double points;        /* over all replicates */
    double copies;        /* how many points count as one where a part of the posterior is missed */
    double missed_weight; /* as the survey has it */
    double missed_share;  /* that is known to lie where the points do not go */
} sbip_draw;

/* Sets `total` and the estimate. Returns how many standard errors its errors are. */
double sbip_replicates_summarise(sbip_replicates *replicates, sbip_draw draw, sbip_estimate *estimate);

#endif
