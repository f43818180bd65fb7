/* Completes a model that has been read: with its store, its cluster, and the sizes that only its outputs
 * tell. */
#ifndef SBIP_PROBLEM_SUPPLY_H
#define SBIP_PROBLEM_SUPPLY_H

#include "problem/problem.h"

/* The model has read the settings' inputs from number `first_input` on. */
sbip_status sbip_problem_supply(sbip_node root, size_t first_input, sbip_problem *problem, sbip_error *err);

#endif
