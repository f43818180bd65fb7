#ifndef SBIP_INFERENCE_ANSWER_H
#define SBIP_INFERENCE_ANSWER_H

#include "inference/target/estimate.h"
#include "inference/target/full_model.h"

/* A method's answer so far, in the coordinates of the full model's target. */
typedef struct {
    sbip_estimate estimate;
    bool has_map;
    double *map, *map_row; /* the best point known, and the target's row there */
    bool has_band;
    double *band; /* as in sbip_result */
} sbip_answer;

/* SBIP_NOT_CONVERGED leaves the best answer so far, and in err why and what would help. */
typedef sbip_status sbip_method_function(sbip_full_model *full, sbip_answer *answer, sbip_error *err);

#endif
