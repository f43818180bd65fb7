/* The reduced model: x = V c, where V^T A(y) V c = V^T b(y). An output's error is then the product of the
 * solution's error and its adjoint's distance from the span of V. */
#ifndef SBIP_PROBLEMS_REDUCED_GALERKIN_H
#define SBIP_PROBLEMS_REDUCED_GALERKIN_H

#include <smolyak-bip/model.h>

#include "problems/reduced/projection.h"

/* Fills in the cost and the solving functions. The model's state must begin with the projection. */
void sbip_galerkin_serve(sbip_reduction *reduction);

#endif
