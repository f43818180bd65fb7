/* Dense positive definite systems that are affine in the parameters, a point to each vector lane. One pass
 * over the terms assembles all the lanes, and every operation has full vectors however small the system is.
 */
#ifndef SBIP_PROBLEMS_REDUCED_CHOLESKY_H
#define SBIP_PROBLEMS_REDUCED_CHOLESKY_H

#include "problems/operator/series.h"

/* Narrower than SBIP_LANES, so that a block of sums fits the registers and a factor stays near the caches. */
enum { SBIP_GROUP = 8 };
typedef double sbip_group __attribute__((vector_size(SBIP_GROUP * sizeof(double))));

/* x <- A(y)^-1 x. `matrix` holds the rows of a lower triangle of order `size`, and `factor` has room for as
 * many entries. A lane whose matrix is not positive definite gets values that are not finite. */
void sbip_cholesky_group(const sbip_series *matrix, size_t size, const sbip_group *y, sbip_group *factor,
                         sbip_group *x);

#endif
