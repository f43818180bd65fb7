/* The standard normal quantile, a tile at a time. */
#ifndef SBIP_CORE_NORMAL_H
#define SBIP_CORE_NORMAL_H

/* Good to 1e-12 for 1e-150 < p < 1. The arrays hold SBIP_LANES values, and may be the same. */
void sbip_normal_quantiles(const double *p, double *z);

#endif
