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

/* What the error of a parameter's mean is relative to. */
static inline double sbip_prior_unit(const sbip_prior *prior, size_t j) { return prior->half_width[j]; }
/* A parameter's marginal density. */
static inline double sbip_prior_density(const sbip_prior *prior, size_t j, double y) {
    return y >= prior->lower[j] && y <= prior->upper[j] ? 0.5 / prior->half_width[j] : 0;
}

/* Takes a point to the coordinates in which the prior is uniform on [-1, 1]. */
void sbip_prior_coordinates(const sbip_prior *prior, const double *y, double *u);

/* The assignment to `parameters` that appends as many again, each like the last. */
const char *sbip_prior_doubled(const sbip_prior *prior, sbip_arena *arena);

#endif
