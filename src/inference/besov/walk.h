/* Runs a sampler's chains to a number of draws or to the tolerance. */
#ifndef SBIP_INFERENCE_BESOV_WALK_H
#define SBIP_INFERENCE_BESOV_WALK_H

#include "inference/besov/sampler.h"
#include "inference/target/answer.h"

/* Sets the answer's estimate and its band. `map` holds n coefficients. */
sbip_status sbip_besov_walk(const sbip_target *target, const sbip_regression *regression, const double *map,
                            sbip_besov_sampler_init *init, sbip_answer *answer, sbip_arena *arena,
                            sbip_error *err);

#endif
