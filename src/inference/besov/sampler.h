/* Markov chains on the coefficients of a Besov prior. */
#ifndef SBIP_INFERENCE_BESOV_SAMPLER_H
#define SBIP_INFERENCE_BESOV_SAMPLER_H

#include "core/random.h"
#include "inference/besov/regression.h"

/* The caller sets the first four members. */
typedef struct {
    const sbip_regression *regression;
    const double *map; /* n */
    size_t chains;
    unsigned use; /* of random numbers: SBIP_CHAINS or SBIP_PILOTS */

    const char *name;
    size_t warm_up; /* steps */
    void *state;
    /* Takes one step, and writes the chain's n coefficients if it moved; the first step does. Different
     * chains may step at the same time. */
    sbip_status (*step)(void *state, size_t chain, double *z, bool *moved, sbip_error *err);
} sbip_besov_sampler;

/* The sampler's state lives in the arena. */
typedef sbip_status sbip_besov_sampler_init(sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err);

/* The first draws scale mixtures, or where those are costly hands over to the second. */
sbip_besov_sampler_init sbip_gibbs_init, sbip_slice_gibbs_init, sbip_rto_init;

static inline sbip_random sbip_besov_sampler_stream(const sbip_besov_sampler *sampler, size_t chain) {
    return (sbip_random){.seed = sampler->regression->job->settings->seed,
                         .stream = sbip_stream(sampler->use, chain)};
}

/* Zeros, with room for whole tiles. */
static inline double *sbip_take_tiled(sbip_arena *arena, size_t count) {
    return sbip_take(arena, sbip_shares(count, SBIP_LANES), sizeof(sbip_lanes));
}

static inline void sbip_fill_normals(sbip_random *random, size_t count, double *tiled) {
    sbip_random_normals(random, sbip_shares(count, SBIP_LANES), (sbip_lanes *)tiled);
}

#endif
