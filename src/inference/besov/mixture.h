/* For 1 <= p <= 2, exp(-|z|^p / p) is a mixture of normal densities N(0, 1 / tau). */
#ifndef SBIP_INFERENCE_BESOV_MIXTURE_H
#define SBIP_INFERENCE_BESOV_MIXTURE_H

#include "core/random.h"

/* Draws each precision tau given its z. Both arrays have room for whole tiles. */
void sbip_draw_precisions(double p, size_t count, const double *z, sbip_random *random, double *tau);

/* What one such draw costs, in units of one at z = 0. */
double sbip_precision_cost(double p, double z);

#endif
