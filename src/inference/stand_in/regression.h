/* A polynomial for a target's rows, fitted by least squares at points of the posterior. Unlike a sparse grid,
 * it needs the model nowhere else, so it suits a posterior that is tilted or bent. */
#ifndef SBIP_INFERENCE_REGRESSION_H
#define SBIP_INFERENCE_REGRESSION_H

#include "inference/stand_in/hull.h"
#include "inference/target/target.h"
#include "quadrature/expansion.h"

/* Zero but for its model, it has no points. */
typedef struct {
    sbip_arena arena;
    const sbip_target *model;
    size_t count, degree;
    double *u, *rows, *height;
    double
        *emphasis; /* how much each point counts: 1 at the best, and less the lower the posterior is there */
    double lowest; /* of the heights */

    sbip_hull hull; /* of the points at the last fit. Its z are the polynomial's variables */
    double trust;   /* the remoteness up to which the polynomial holds */
} sbip_regression;

void sbip_regression_free(sbip_regression *regression);

/* The terms of a polynomial of this total degree. */
double sbip_regression_terms(size_t dimension, size_t degree);

sbip_status sbip_regression_add(sbip_regression *regression, size_t count, const double *u,
                                const double *rows, sbip_error *err);
/* The points that lie near enough to the posterior to shape the polynomial. */
size_t sbip_regression_informative(const sbip_regression *regression);

/* Sets the terms and the coefficients of `sum`, whose measure is SBIP_NORMAL_BELL. The degree may not fall.
 */
sbip_status sbip_regression_fit(sbip_regression *regression, size_t degree, sbip_smolyak *sum,
                                sbip_error *err);

/* Evaluates an expansion of that sum. Where it is not trusted, the output `wall` is a residual that
 * leaves no likelihood. The residuals before it go on, since a map's secant steps look there. */
sbip_status sbip_regression_evaluate(const sbip_regression *regression, sbip_expansion *expansion,
                                     size_t wall, size_t count, const double *u, double *f, sbip_error *err);
/* Adds the Jacobian of the first `rows` outputs to one that is zero. */
sbip_status sbip_regression_differentiate(const sbip_regression *regression, const sbip_expansion *expansion,
                                          const double *u, size_t rows, double *jacobian, sbip_error *err);

#endif
