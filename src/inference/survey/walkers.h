/* Points of a cheap target's posterior, by a descent under shaken data and then Metropolis steps. Unlike a
 * map's points, they follow any ridge and reach into any tail. */
#ifndef SBIP_INFERENCE_WALKERS_H
#define SBIP_INFERENCE_WALKERS_H

#include "inference/target/target.h"

typedef struct {
    size_t count;
    const double *u, *weight;
} sbip_cloud;

typedef struct {
    size_t walkers;
    double temperature;
    size_t batch; /* each has its own random numbers */
} sbip_outing;

/* The most evaluations that one takes. */
size_t sbip_walker_cost(const sbip_target *target);

/* Writes points that roughly follow the posterior to the power 1 / temperature. They start from the cloud's,
 * by its weights. */
sbip_status sbip_walk_out(sbip_target *target, sbip_cloud cloud, sbip_outing outing, double *u,
                          sbip_error *err);

#endif
