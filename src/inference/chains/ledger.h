/* The record of Markov chains, in bounded memory. A chain's draws fall into slots that hold their sums and
 * the last of them. When the slots are full, neighbours merge. */
#ifndef SBIP_INFERENCE_LEDGER_H
#define SBIP_INFERENCE_LEDGER_H

#include "inference/target/estimate.h"

/* A team is the chains that one task moves. A draw is the target's coordinates, and then its QoI. */
typedef struct {
    const sbip_target *target;
    size_t teams, team_size;
    size_t quantities, capacity; /* the latter in slots, for each chain */
    double *centre;              /* near the mean, so that narrow spreads do not cancel */
    double *slots;
    struct sbip_team_record *records;
} sbip_ledger;

/* Needs the target, the teams and their size. The caller then sets the centre. */
sbip_status sbip_ledger_init(sbip_ledger *ledger, sbip_arena *arena, sbip_error *err);

/* Takes one draw from each chain of a team (team_size x quantities), of which `moved` were accepted moves. */
void sbip_ledger_add(const sbip_ledger *ledger, size_t team, const double *draws, size_t moved);

/* Sets the estimate, with errors of four standard errors, and the job's diagnostics. All chains must be
 * equally long, with at least 4 draws. Without `ranks`, R-hat is not computed. */
sbip_status sbip_ledger_summarise(const sbip_ledger *ledger, bool ranks, sbip_estimate *estimate,
                                  sbip_error *err);

/* Writes the lower ends, and then the upper, of each coordinate's central interval with this mass, from the
 * draws that are held. There must be some. */
sbip_status sbip_ledger_band(const sbip_ledger *ledger, double mass, double *band, sbip_error *err);

/* Gives the job's sketch the draws that are held. */
sbip_status sbip_ledger_sketch(const sbip_ledger *ledger, sbip_error *err);

#endif
