/* Random-walk Metropolis in the box. The walk wraps around at the faces, which keeps it symmetric under any
 * covariance and spares the parameters that the data hardly inform from rejections.
 * Under a normal prior the steps are Crank and Nicolson's instead: they keep the normal approximation at the
 * mode, so only the posterior's difference from that is rejected, however many parameters there are. */
#ifndef SBIP_INFERENCE_METROPOLIS_H
#define SBIP_INFERENCE_METROPOLIS_H

#include "core/random.h"
#include "inference/chains/chains.h"

/* The chains of one team. */
typedef struct {
    _Alignas(SBIP_CACHE_LINE) sbip_random random;
    double *draws, *potential; /* the present states, as the ledger takes them */
    double *trial, *rows;
    double *white, *trial_white; /* with a centre: the states and the trials, where that normal is standard */
    size_t steps;
    sbip_lanes *noise;
    size_t moved;            /* since the window began */
    double *sums, *products; /* of the states in a window, less `origin`: for each chain, and for all */
    double *origin, *offsets;
} sbip_walkers;

typedef struct {
    sbip_target *target;
    sbip_chains chains;
    sbip_walkers *teams;
    double *covariance, *factor; /* of the steps, and its lower triangular root */
    double *centre;              /* of that approximation; NULL for a random walk */
    double scale;                /* on the factor */
} sbip_metropolis;

/* Needs the target. `starts` has a point for each chain, and the first is the best. It must not move. */
sbip_status sbip_metropolis_init(sbip_metropolis *walk, size_t chains, const double *starts,
                                 sbip_arena *arena, sbip_error *err);

/* Learns the covariance and the scale over `steps` steps of each chain. They are fixed from then on. */
sbip_status sbip_metropolis_warm_up(sbip_metropolis *walk, size_t steps, sbip_error *err);

#endif
