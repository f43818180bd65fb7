/* A mixture of bumps, for a posterior that no few charts fit. It lives in the coordinates' normal scores,
 * where every prior is standard normal and no box cuts a bump off. */
#ifndef SBIP_INFERENCE_BLEND_H
#define SBIP_INFERENCE_BLEND_H

#include "inference/blend/bump.h"
#include "inference/survey/survey.h"

enum { SBIP_MAX_BUMPS = 64 };

/* The first bump covers the prior, and never changes. */
typedef struct {
    sbip_survey *survey;
    sbip_features features;
    /* x_j is the score of this coordinate, less the centre and over the scale. The best informed comes last.
     */
    size_t coordinate[SBIP_MAX_BLENDED];
    double centre[SBIP_MAX_BLENDED], scale[SBIP_MAX_BLENDED];
    double horizon;
    double *leverage; /* how many times its mass each of the pilot's points moves the statistics */
    size_t count;
    double share[SBIP_MAX_BUMPS];
    sbip_bump bumps[SBIP_MAX_BUMPS];
} sbip_blend;

/* Starts with the prior's bump alone. The survey must have a pilot. */
sbip_status sbip_blend_init(sbip_blend *blend, sbip_survey *survey, sbip_arena *arena, sbip_error *err);

/* Nanoseconds for each point, beside the target's. */
double sbip_blend_overhead(const sbip_features *features, size_t bumps);

typedef struct {
    sbip_lanes features[SBIP_MAX_FEATURES];
    sbip_lanes claim[SBIP_MAX_BUMPS]; /* each bump's part of the density */
    sbip_lanes log_weight;            /* of exp(-Phi) over the density, which is relative to the prior's */
} sbip_blend_tile;

/* The bump that draws a tile. Over the tiles, each has its share; over the seeds, so it has at every tile. */
size_t sbip_blend_pick(const sbip_blend *blend, uint64_t stream, size_t tile);

/* Draws a tile of Sobol points from one bump. Their u and rows are left in the calling thread's sampler. */
sbip_status sbip_blend_draw(const sbip_blend *blend, size_t bump, uint64_t stream, size_t tile,
                            sbip_blend_tile *points, sbip_error *err);

/* Weighs a tile of the survey's pilot, as if the blend had drawn it. */
void sbip_blend_weigh_pilot(const sbip_blend *blend, size_t tile, sbip_blend_tile *points);

#endif
