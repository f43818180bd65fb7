/* One term D_l f of Smolyak's sum. */
#ifndef SBIP_QUADRATURE_DIFFERENCE_H
#define SBIP_QUADRATURE_DIFFERENCE_H

#include "quadrature/smolyak.h"

/* Computes the term of an index whose nodes are solved and whose parents are measured. Records its sizes,
 * and if `adds` is set, adds it to the sum. */
sbip_status sbip_difference(sbip_smolyak *sum, size_t index, bool adds, sbip_error *err);

#endif
