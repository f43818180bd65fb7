/* Integration on an interpolant of the model, which is audited at points of the posterior. */
#ifndef SBIP_INFERENCE_INTERPOLATED_H
#define SBIP_INFERENCE_INTERPOLATED_H

#include "inference/target/answer.h"

/* For a model with data and empty landmarks. Gives up early, with SBIP_NOT_CONVERGED, on one that polynomials
 * do not suit. */
sbip_status sbip_integrate_interpolated(sbip_target *model, sbip_answer *answer, sbip_error *err);

#endif
