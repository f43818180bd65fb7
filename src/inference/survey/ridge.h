/* A ridge bends most far out in the prior, where a pilot has no points. A chart that loses the ridge there
 * gives rare weights so large that no number of points makes up for them. */
#ifndef SBIP_INFERENCE_RIDGE_H
#define SBIP_INFERENCE_RIDGE_H

#include "inference/survey/proposal.h"

/* How far the chart's tight steps miss the ridge when its loose ones lie in their tails: the potential that
 * more corrections would save, for the worst of a few points. 0 if there is nothing to correct, or no budget.
 */
sbip_status sbip_measure_miss(const sbip_proposal *proposal, sbip_style style, const sbip_sampler *sampler,
                              double *miss, sbip_error *err);

#endif
