/* Work on all directions at once. An angular vector has, for each bundle, each node's values in its
 * SBIP_BUNDLE lanes. */
#ifndef SBIP_PROBLEMS_RTE_SWEEP_H
#define SBIP_PROBLEMS_RTE_SWEEP_H

#include "problems/rte/rte.h"

static inline size_t sbip_angular_size(const sbip_rte *model) {
    return sbip_rte_lanes(model) * model->space.nodes;
}
/* The place of a node's value for one direction. */
static inline size_t sbip_angular_place(const sbip_rte *model, size_t node, size_t m) {
    return (m / SBIP_BUNDLE * model->space.nodes + node) * SBIP_BUNDLE + m % SBIP_BUNDLE;
}

/* For one bundle, to = the sum over the first `parts` parts p of sign factor_p(m) vectors[p]. The
 * vectors hold `count` values each. */
void sbip_sweep_combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                        const double *const *vectors, double *to);

/* mean (nodes) = <factor x>, where `factor` has a value for each lane, or is NULL for 1. */
void sbip_sweep_average(const sbip_rte *model, const double *factor, const double *x, double *mean);

/* x += sign values, in every direction. `count` values fill one bundle. */
void sbip_sweep_add(size_t bundles, size_t count, double sign, const double *values, double *x);

#endif
