/* Runs a method on a model's reduced basis, and audits that against the model. */
#ifndef SBIP_INFERENCE_REDUCED_H
#define SBIP_INFERENCE_REDUCED_H

#include "inference/target/answer.h"

/* `solves` is about how many the method would make on the model. *served is false, with SBIP_OK, if the model
 * has no reduction, or one that would not pay or did not get accurate enough. With `insists`, it need not
 * pay. */
sbip_status sbip_run_reduced(sbip_full_model *full, sbip_method_function *method, double solves, bool insists,
                             sbip_answer *answer, bool *served, sbip_error *err);

/* Runs an adaptive method on a reduced basis if that pays, otherwise on the model; and on a basis after all
 * if the budget proves too small for the model. */
sbip_status sbip_run_adaptively(sbip_full_model *full, sbip_method_function *method, sbip_answer *answer,
                                sbip_error *err);

/* Runs a sampling method on a reduced basis if that pays, and otherwise on the model. */
sbip_status sbip_run_sampler(sbip_full_model *full, sbip_method_function *method, sbip_answer *answer,
                             sbip_error *err);

#endif
