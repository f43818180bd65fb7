#include "tests/bench/reciprocal.h"

#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_zeta.h>
#include <math.h>

reciprocal reciprocal_make(size_t dimension, size_t outputs, int decay) {
    reciprocal function = {.dimension = dimension, .outputs = outputs};
    for (size_t j = 0; j < dimension; j++)
        function.a[j] = 0.5 * pow((double)(j + 1), -decay) / gsl_sf_zeta_int(decay);
    return function;
}

sbip_status reciprocal_values(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    const reciprocal *function = user;
    const size_t dimension = function->dimension, outputs = function->outputs;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t j = 0; j < dimension; j++) sum += function->a[j] * y[i * dimension + j];
        for (size_t o = 0; o < outputs; o++) f[i * outputs + o] = 1 / (1 + (double)o / (double)outputs + sum);
    }
    return SBIP_OK;
}

/* 1/x is the integral of exp(-t x) over t > 0, and the mean of exp(-t a y) is sinh(t a) / (t a). */
static double mean_exponential(double t, void *user) {
    const reciprocal *function = user;
    double product = exp(-t);
    for (size_t j = 0; j < function->dimension; j++)
        product *= sinh(t * function->a[j]) / (t * function->a[j]);
    return product;
}

double reciprocal_mean(reciprocal *function) {
    enum { INTERVALS = 100, LAST_T = 80 }; /* the integrand is below exp(-t / 2) */
    gsl_integration_workspace *workspace = gsl_integration_workspace_alloc(INTERVALS);
    double mean, error;
    gsl_integration_qag(&(gsl_function){mean_exponential, function}, 0, LAST_T, 0, 1e-13, INTERVALS,
                        GSL_INTEG_GAUSS61, workspace, &mean, &error);
    gsl_integration_workspace_free(workspace);
    return mean;
}
