/* Points for a regression, by Metropolis steps on its own polynomial. They creep into a tail that no map
 * covers, and into any valley that the polynomial invents beside the posterior. */
#ifndef SBIP_INFERENCE_WALKERS_H
#define SBIP_INFERENCE_WALKERS_H

#include "inference/stand_in/regression.h"

/* Writes `count` points that roughly follow the stand-in's posterior to the power 1 / temperature. They
 * start from the regression's points. */
sbip_status sbip_walk_out(const sbip_regression *regression, sbip_target *stand_in, double temperature,
                          size_t count, double *u, sbip_error *err);

#endif
