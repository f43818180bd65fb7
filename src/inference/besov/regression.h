/* A linear problem in the coefficients z of its Besov prior, with the noise whitened. The posterior is
 *     exp(-|M z - d|^2 / 2 - unexplained - sum |z_h|^p / p).
 * The observations are rotated, and those that then do not depend on z are left out. */
#ifndef SBIP_INFERENCE_BESOV_REGRESSION_H
#define SBIP_INFERENCE_BESOV_REGRESSION_H

#include "inference/besov/columns.h"
#include "inference/target/full_model.h"
#include "problem/besov.h"

typedef struct {
    const sbip_besov *prior;
    sbip_job *job;
    sbip_columns matrix; /* M, with 1 to n rows */
    double *data;        /* d */
    double unexplained;
    double *square;   /* n: |M_h|^2 for each column */
    sbip_columns qoi; /* takes z to the change of the target's QoI */
    double *qoi_at_zero;
} sbip_regression;

/* Takes n + 1 solves. */
sbip_status sbip_regression_init(sbip_regression *regression, sbip_full_model *full, sbip_arena *arena,
                                 sbip_error *err);

/* d - M z */
void sbip_regression_residual(const sbip_regression *regression, const double *z, double *residual);

/* The target's coordinates at z, which are f over its prior deviation, and then its QoI.
 * `scratch` holds n values. */
void sbip_regression_quantities(const sbip_regression *regression, const double *z, double *quantities,
                                double *scratch);
/* The same, less their values at z = 0. */
void sbip_regression_response(const sbip_regression *regression, const double *z, double *quantities,
                              double *scratch);

#endif
