/* Smoothed aggregation: a coarse space for a positive definite matrix, from its entries alone. */
#ifndef SBIP_PROBLEMS_MULTIGRID_AGGREGATION_H
#define SBIP_PROBLEMS_MULTIGRID_AGGREGATION_H

#include "problems/multigrid/rows.h"

/* Groups strongly coupled unknowns. `groups` gets a column for each group, with a 1 for each member; there
 * are at most half as many as unknowns. An unknown without couplings is in none. In `a`, which is stored
 * whole, each row begins with its diagonal entry, and that is positive. */
sbip_status sbip_aggregate(const sbip_rows *a, sbip_arena *arena, sbip_rows *groups, sbip_error *err);

/* One step of damped Jacobi, which lowers the energy of the groups' indicator functions. */
sbip_status sbip_aggregate_smoother(const sbip_rows *a, sbip_arena *arena, sbip_rows *smoother,
                                    sbip_error *err);

#endif
