/* Completes a model that has been read: with its store, its cluster, and the sizes that only its outputs
 * tell. */
#ifndef SBIP_PROBLEM_SUPPLY_H
#define SBIP_PROBLEM_SUPPLY_H

#include "problem/problem.h"

/* The model has read the settings' inputs from number `first_input` on. */
sbip_status sbip_problem_supply(sbip_node root, size_t first_input, sbip_problem *problem, sbip_error *err);

/* On another rank: fails unless the model that it has read is the one that rank 0 stores solves for. */
sbip_status sbip_problem_match(sbip_node root, size_t first_input, const sbip_prior *prior,
                               const sbip_digest *stored, sbip_error *err);

#endif
