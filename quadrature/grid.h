/* Fixed grids for a product of uniform and normal measures, in the engine's own coordinates. */
#ifndef SBIP_QUADRATURE_GRID_H
#define SBIP_QUADRATURE_GRID_H

#include <smolyak-bip/quadrature.h>

#include "quadrature/rule.h"

/* As sbip_grid_new. A dimension whose bell is not uniform gets types[1], and any other types[0]. `bells` may
 * be NULL, and must outlive the grid. */
sbip_status sbip_mixed_grid_new(const sbip_rule_type *const types[2], const sbip_bell *bells,
                                size_t dimension, unsigned level, const double *weights, sbip_grid **grid,
                                sbip_error *err);

#endif
