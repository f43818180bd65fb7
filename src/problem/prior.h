/* The prior: each parameter is uniform on its own range, or normal. The methods work in independent
 * coordinates u in [-1, 1], each with its bell, and y = centre + half_width x for x = mixing u. */
#ifndef SBIP_PROBLEM_PRIOR_H
#define SBIP_PROBLEM_PRIOR_H

#include "input/node.h"
#include "quadrature/measure.h"

typedef struct {
    size_t count;
    const char **names;
    double *lower, *upper; /* for a normal parameter, SBIP_NORMAL_REACH deviations from its mean */
    double *centre, *half_width;
    bool *is_normal;  /* NULL if none is */
    sbip_bell *bells; /* likewise */
    /* NULL unless the parameters are correlated. By rows, which have length 1; its columns are the principal
     * axes, longest first. */
    double *mixing;
    double *axis_square; /* the squared lengths of those */
    double coupling;     /* the most that x can err when each u errs by 1 */
    /* NULL, or the prior of all parameters. Their half-widths are then deviations, and their ranges no limit.
     */
    const struct sbip_besov *besov;
} sbip_prior;

/* Reads the value of `parameters`. */
sbip_status sbip_prior_read(sbip_node node, sbip_arena *arena, sbip_prior *prior, sbip_error *err);

static inline bool sbip_is_normal(const sbip_prior *prior, size_t j) {
    return prior->is_normal && prior->is_normal[j];
}
double sbip_prior_std(const sbip_prior *prior, size_t j);
/* What the error of a parameter's mean is relative to. */
static inline double sbip_prior_unit(const sbip_prior *prior, size_t j) {
    return sbip_is_normal(prior, j) ? sbip_prior_std(prior, j) : prior->half_width[j];
}
/* A parameter's marginal density. */
double sbip_prior_density(const sbip_prior *prior, size_t j, double y);

/* Takes `count` rows from u to x. */
void sbip_prior_mix(const sbip_prior *prior, size_t count, const double *u, double *x);
/* Takes the covariance of u to that of x, in place. The scratch space is as large. */
void sbip_prior_mix_covariance(const sbip_prior *prior, double *covariance, double *scratch);
/* Takes a point from y to u. */
void sbip_prior_coordinates(const sbip_prior *prior, const double *y, double *u);

/* The assignment to `parameters` that appends as many again, each like the last. They must be independent. */
const char *sbip_prior_doubled(const sbip_prior *prior, sbip_arena *arena);

#endif
