/* The prior: independent parameters, each uniform on its own range. */
#ifndef SBIP_PROBLEM_PRIOR_H
#define SBIP_PROBLEM_PRIOR_H

#include "input/node.h"

typedef struct {
    size_t count;
    const char **names;
    double *lower, *upper;
    double *centre, *half_width;
} sbip_prior;

/* Reads the value of `parameters`. */
sbip_status sbip_prior_read(sbip_node node, sbip_arena *arena, sbip_prior *prior, sbip_error *err);

#endif
