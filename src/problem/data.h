/* Measured or synthetic data. */
#ifndef SBIP_PROBLEM_DATA_H
#define SBIP_PROBLEM_DATA_H

#include "problem/problem.h"

/* Builds the likelihood from the values of `data` and `noise`, once the problem has its prior and model. */
sbip_status sbip_data_read(sbip_node data, sbip_node noise, sbip_problem *problem, sbip_error *err);

#endif
