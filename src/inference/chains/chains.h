/* Runs Markov chains to a number of draws or to the tolerance, and judges whether they have mixed. */
#ifndef SBIP_INFERENCE_CHAINS_H
#define SBIP_INFERENCE_CHAINS_H

#include "inference/chains/ledger.h"

/* Chains that are warmed up. */
typedef struct {
    const char *name; /* of the sampler, for the route */
    sbip_ledger ledger;
    void *state;
    /* Adds `steps` draws of each of the team's chains to the ledger. Teams run at the same time. */
    sbip_status (*advance)(void *state, size_t team, size_t steps, sbip_error *err);
    size_t most_draws; /* over all chains, when the settings give no number */
    /* Then the error falls as the root of the draws, so a hopeless run can end early. */
    bool is_unimodal;
} sbip_chains;

sbip_status sbip_run_chains(const sbip_chains *chains, sbip_estimate *estimate, sbip_error *err);

#endif
