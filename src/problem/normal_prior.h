/* The value of `normal` in the prior. */
#ifndef SBIP_PROBLEM_NORMAL_PRIOR_H
#define SBIP_PROBLEM_NORMAL_PRIOR_H

#include "problem/prior.h"

/* Makes the parameters first ... end - 1 normal. Only all of them together can have a covariance. */
sbip_status sbip_normal_prior_read(sbip_node node, size_t first, size_t end, sbip_arena *arena,
                                   sbip_prior *prior, sbip_error *err);

#endif
