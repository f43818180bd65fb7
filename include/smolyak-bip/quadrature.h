/* Sparse grids for the uniform probability measure on [-1, 1]^dimension. */
#ifndef SMOLYAK_BIP_QUADRATURE_H
#define SMOLYAK_BIP_QUADRATURE_H

#include <smolyak-bip/model.h>
#include <smolyak-bip/status.h>

/* The one-dimensional rules, from index 0; NULL past the last. */
SBIP_API const sbip_entry *sbip_rule_entry(size_t index);

/* ---- Fixed grids ---- */

typedef struct sbip_grid sbip_grid;

/* The grid of all multi-indices l with sum_j weights[j] l[j] <= level * min(weights). It is isotropic when
 * `weights` is NULL, and then exact up to total degree 2 level + 1. A NULL `rule` is clenshaw-curtis. */
SBIP_API sbip_status sbip_grid_new(const char *rule, size_t dimension, unsigned level, const double *weights,
                                   sbip_grid **grid, sbip_error *err);
SBIP_API size_t sbip_grid_size(const sbip_grid *grid);
/* One weight per node. */
SBIP_API const double *sbip_grid_weights(const sbip_grid *grid);
/* The weights' compensated sum. */
SBIP_API double sbip_grid_weight_sum(const sbip_grid *grid);
/* Writes the nodes first ... first + count - 1 to y (count x dimension). */
SBIP_API void sbip_grid_nodes(const sbip_grid *grid, size_t first, size_t count, double *y);
SBIP_API void sbip_grid_free(sbip_grid *grid);

#endif
