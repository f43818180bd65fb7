/* Fits a blend to its survey's posterior. */
#ifndef SBIP_INFERENCE_LEARN_H
#define SBIP_INFERENCE_LEARN_H

#include "inference/blend/blend.h"

typedef struct {
    double variance; /* of the weights, in means */
    double overhead; /* the nanoseconds that it took beside the target's */
} sbip_learning;

/* Adds bumps while that saves more points than it takes, if the integral needs `points_per_variance` times
 * the weights' variance. It takes at most a third of the target's points. */
sbip_status sbip_blend_learn(sbip_blend *blend, double points_per_variance, sbip_learning *learning,
                             sbip_error *err);

#endif
