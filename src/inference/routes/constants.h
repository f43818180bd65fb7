/* A QoI that has been constant at every point so far may be the indicator of a rare event. Its tolerance is
 * relative to its own size, so no event is too rare to matter. */
#ifndef SBIP_INFERENCE_CONSTANTS_H
#define SBIP_INFERENCE_CONSTANTS_H

#include "inference/survey/survey.h"

/* Zero is a search that has not been made. */
typedef struct {
    bool *varies; /* for each QoI */
} sbip_constants;

/* If the estimate has a constant QoI, searches as many points as are cheap for another value, once. Where
 * there is one, the estimate's error becomes infinite. */
sbip_status sbip_doubt_constants(sbip_constants *constants, sbip_survey *survey, sbip_estimate *estimate,
                                 sbip_error *err);

/* The same, by a few points in the tails of a normal prior alone. */
sbip_status sbip_doubt_constant_tails(sbip_target *target, sbip_estimate *estimate, sbip_error *err);

#endif
