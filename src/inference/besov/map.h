/* The MAP point of f, which minimises the convex |M z - d|^2 / 2 + sum |z_h|^p / p. */
#ifndef SBIP_INFERENCE_BESOV_MAP_H
#define SBIP_INFERENCE_BESOV_MAP_H

#include "inference/besov/regression.h"

/* Writes its n coefficients. */
sbip_status sbip_besov_map(const sbip_regression *regression, double *z, sbip_error *err);

#endif
