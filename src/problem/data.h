/* Measured or synthetic data. */
#ifndef SBIP_PROBLEM_DATA_H
#define SBIP_PROBLEM_DATA_H

#include "problem/problem.h"

/* Builds the likelihood from the values of `data` and `noise`, once the problem has its prior and model. */
sbip_status sbip_data_read(sbip_node data, sbip_node noise, sbip_problem *problem, sbip_error *err);

/* The observations that data call for, of a model that does not say: 0 for none, SIZE_MAX if they are
 * synthetic, and otherwise the length of their one row or column, or of each of their rows. */
sbip_status sbip_data_width(sbip_node data, sbip_arena *arena, size_t *width, sbip_error *err);

#endif
