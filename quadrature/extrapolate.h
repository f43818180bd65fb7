/* Sums the terms that an index set lacks, with their signs, where a product law has proved right. */
#ifndef SBIP_QUADRATURE_EXTRAPOLATE_H
#define SBIP_QUADRATURE_EXTRAPOLATE_H

#include "quadrature/smolyak.h"

/* Adds the missing terms to `integral` (outputs). No output moves by more than `limit` on the sum's scale. */
sbip_status sbip_extrapolate(const sbip_smolyak *sum, double limit, double *integral, sbip_error *err);

#endif
