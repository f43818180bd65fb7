/* Data and Gaussian noise. With n rows of data d_i, their mean d and Gamma = L L^T,
 *     Phi(y) = 1/2 sum_i |d_i - G(y)|^2_Gamma = 1/2 |r|^2 + scatter,   r = sqrt(n) L^-1 (G(y) - d),
 * so n measurements cost no more than one. */
#ifndef SBIP_PROBLEM_LIKELIHOOD_H
#define SBIP_PROBLEM_LIKELIHOOD_H

#include <smolyak-bip/model.h>

#include "problem/noise.h"

typedef struct {
    size_t observations;   /* 0 without data */
    size_t rows;           /* n */
    double *mean;          /* d */
    double *deviations;    /* n x observations: L^-1 (d_i - d) */
    double scatter;        /* 1/2 sum_i |d_i - d|^2_Gamma */
    double log_normaliser; /* -n/2 log det(2 pi Gamma) */
    double *inverse_std;   /* independent noise: sqrt(n) / std; otherwise NULL */
    double *factor;        /* correlated noise: L / sqrt(n), row-major; otherwise NULL */
} sbip_likelihood;

/* Takes over the noise's arrays, and the data (n x observations). */
sbip_status sbip_likelihood_init(const sbip_dense *data, const sbip_noise *noise, sbip_arena *arena,
                                 sbip_likelihood *likelihood, sbip_error *err);

/* Multiplies the noise's deviation by `scale`, in a copy of a likelihood. It leaves the rows' own deviations.
 */
sbip_status sbip_likelihood_rescale(sbip_likelihood *likelihood, double scale, sbip_arena *arena,
                                    sbip_error *err);

/* An sbip_whiten: v -> sqrt(n) L^-1 v, for each row. */
void sbip_likelihood_whiten(const void *likelihood, size_t count, double *rows);

/* Overwrites G with r in `count` rows that are `stride` apart. A row's digits do not depend on the others. */
void sbip_likelihood_residuals(const sbip_likelihood *likelihood, size_t count, double *rows, size_t stride);

/* Entry i of L r / sqrt(n), which undoes the whitening. */
double sbip_likelihood_colour(const sbip_likelihood *likelihood, const double *r, size_t i);
/* The deviation of the noise on entry i of d. */
double sbip_likelihood_std(const sbip_likelihood *likelihood, size_t i);

/* Phi for one row G, which is overwritten with r. */
double sbip_likelihood_potential(const sbip_likelihood *likelihood, double *g);

#endif
