/* The rounding inside a model, which every point shares and so no quadrature sees. */
#ifndef SBIP_INFERENCE_ROUNDING_H
#define SBIP_INFERENCE_ROUNDING_H

#include "inference/target/answer.h"

/* Raises the answer's errors to what the model's rounding at the posterior's centre can cause. *floor gets
 * the largest of those on the tolerance's scale; it is 0 for a model that cannot tell. */
sbip_status sbip_count_rounding(const sbip_full_model *full, sbip_answer *answer, double *floor,
                                sbip_arena *arena, sbip_error *err);

#endif
