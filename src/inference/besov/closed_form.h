/* For p = 2 the posterior is normal. */
#ifndef SBIP_INFERENCE_BESOV_CLOSED_FORM_H
#define SBIP_INFERENCE_BESOV_CLOSED_FORM_H

#include "inference/besov/regression.h"
#include "inference/target/estimate.h"

/* Sets all of the estimate but its units and its score, and writes the n coefficients of the mean. The errors
 * are those of rounding. */
sbip_status sbip_besov_closed_form(const sbip_regression *regression, double *mean, sbip_estimate *estimate,
                                   sbip_arena *arena, sbip_error *err);

#endif
