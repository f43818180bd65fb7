/* Turns a method's answer into the public result, in the problem's own units. */
#ifndef SBIP_INFERENCE_RESULT_H
#define SBIP_INFERENCE_RESULT_H

#include "inference/method.h"

/* Fills all but the outcome, the advice and the verdict on well-posedness. */
sbip_status sbip_result_new(const sbip_full_model *full, const sbip_answer *answer, sbip_result **result,
                            sbip_error *err);

/* Sets the counts of solves that were made, and that a store had. */
void sbip_result_count_solves(sbip_result *result, const sbip_problem *problem,
                              const sbip_evaluator *evaluator);

#endif
