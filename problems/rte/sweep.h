/* Work on all directions at once. An angular vector has, for each bundle, each node's values in its `width`
 * lanes. */
#ifndef SBIP_PROBLEMS_RTE_SWEEP_H
#define SBIP_PROBLEMS_RTE_SWEEP_H

#include "problems/rte/rte.h"

static inline size_t sbip_angular_size(const sbip_rte *model) {
    return sbip_rte_lanes(model) * model->space.nodes;
}
/* The place of a node's value for one direction. */
static inline size_t sbip_angular_place(const sbip_rte *model, size_t node, size_t m) {
    return (m / model->width * model->space.nodes + node) * model->width + m % model->width;
}

/* For one bundle, to = base + the sum over the first `parts` parts p of sign factor_p(m) vectors[p]. The
 * vectors hold `count` values each. `base` is laid out as `to` is, and NULL stands for 0. */
void sbip_sweep_combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                        const double *const *vectors, const double *base, double *to);

/* mean (nodes) = <factor x>, where `factor` has a value for each lane, or is NULL for 1. */
void sbip_sweep_average(const sbip_rte *model, const double *factor, const double *x, double *mean);

/* x += sign values, in every direction. `count` values fill one bundle. */
void sbip_sweep_add(const sbip_rte *model, size_t bundles, size_t count, double sign, const double *values,
                    double *x);

#endif
