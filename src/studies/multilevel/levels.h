/* The multilevel estimator of a posterior mean's expectation over measurements. Level l has the quadrature
 * tolerance tau_l, and estimates the mean of E(tau_l) - E(tau_(l-1)), both on the same measurement. */
#ifndef SBIP_STUDIES_LEVELS_H
#define SBIP_STUDIES_LEVELS_H

#include "core/binned.h"
#include "studies/multilevel/shared_rule.h"

enum { SBIP_MAX_LEVELS = 24 };

typedef struct {
    double tolerance;
    size_t samples;
    double points, errors;       /* the sums of the samples' points, and of their quadratures' errors */
    double unmet;                /* the sum of the errors that stayed above the tolerance */
    sbip_binned *sums, *squares; /* for each coordinate */
} sbip_tier;

typedef struct {
    /* Set by the caller, with the rest zero. */
    sbip_shared_rule *rule;
    size_t rows;       /* given measurements; 0 if they are drawn */
    const double *eta; /* rows x residuals */

    size_t count;
    sbip_tier level[SBIP_MAX_LEVELS];
    double points; /* all that were used */
    size_t *order; /* the rows, shuffled */
    double *moments;
} sbip_levels;

/* Adds levels and samples until the error meets the tolerance, or the work passes its limit. */
sbip_status sbip_levels_refine(sbip_levels *levels, double tolerance, sbip_error *err);

/* The bias, and three standard errors. */
double sbip_levels_error(const sbip_levels *levels);
/* The points that one level alone would take for this error, at the finest tolerance. */
double sbip_single_level_points(const sbip_levels *levels, double error);

/* The norms of a level's mean and of its samples' deviation. */
double sbip_level_mean(const sbip_levels *levels, size_t level);
double sbip_level_deviation(const sbip_levels *levels, size_t level);

/* Writes the estimate for each of the rule's quantities. */
void sbip_levels_estimate(const sbip_levels *levels, double *quantities);

#endif
