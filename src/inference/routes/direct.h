/* Integration on the full model, with no stand-in. */
#ifndef SBIP_INFERENCE_DIRECT_H
#define SBIP_INFERENCE_DIRECT_H

#include "inference/routes/route.h"
#include "inference/target/answer.h"

/* Surveys the posterior, finds its MAP point, and runs sbip_race. */
sbip_status sbip_integrate_directly(sbip_target *target, const sbip_route *only, sbip_answer *answer,
                                    sbip_error *err);

/* Descends from u to optimality, with at most `evaluations` points, and keeps the end as the answer's MAP
 * point if it is the best so far. */
sbip_status sbip_polish_map(sbip_target *target, const double *u, size_t evaluations, sbip_answer *answer,
                            sbip_error *err);

/* Gives the job's sketch, if it has one, points of the surveyed posterior. */
sbip_status sbip_sketch_posterior(sbip_survey *survey, sbip_error *err);

#endif
