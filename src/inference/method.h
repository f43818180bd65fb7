/* The methods. A new one is a file that defines an sbip_method, and a row in methods.c. */
#ifndef SBIP_INFERENCE_METHOD_H
#define SBIP_INFERENCE_METHOD_H

#include "inference/estimate.h"
#include "inference/full_model.h"

/* A method's answer so far, in the coordinates of the full model's target. */
typedef struct {
    sbip_estimate estimate;
    bool has_map;
    double *map, *map_row; /* the best point known, and the target's row there */
} sbip_answer;

/* SBIP_NOT_CONVERGED leaves the best answer so far, and in err why and what would help. */
typedef sbip_status sbip_method_function(sbip_full_model *full, sbip_answer *answer, sbip_error *err);

typedef struct {
    sbip_entry entry;
 sbip_method_function *run;
} sbip_method;

extern const sbip_method sbip_auto_method, sbip_smolyak_method;

const sbip_method *sbip_method_at(size_t index);

/* The quadrature of the settings' fixed grid. */
sbip_method_function sbip_run_fixed_grid;

#endif
