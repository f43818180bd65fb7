/* What all interpolants of a target's rows share. */
#ifndef SBIP_INFERENCE_INTERPOLATION_H
#define SBIP_INFERENCE_INTERPOLATION_H

#include "inference/target/target.h"
#include "quadrature/adaptive.h"

/* Starts a grid for outputs that begin with the target's residuals. `rows` needs its outputs, function and
 * user; without bells, the grid is for the prior. */
sbip_status sbip_interpolate_target(sbip_adaptive *adaptive, const sbip_target *target, sbip_integrand rows,
                                    sbip_scaler *scaler, sbip_error *err);

/* Gives the residuals one scale, and each of the first `qois` QoI `qoi_scale` over its size; in a field, the
 * largest size. `scale` may be `size`. */
void sbip_scale_row(const sbip_target *target, size_t qois, double residual_scale, double qoi_scale,
                    const double *size, double *scale);

#endif
