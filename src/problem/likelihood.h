/* Data and Gaussian noise. With n rows of data d_i, their mean d and Gamma = L L^T,
 *     Phi(y) = 1/2 sum_i |d_i - G(y)|^2_Gamma = 1/2 |r|^2 + scatter,   r = sqrt(n) L^-1 (G(y) - d),
 * so n measurements cost no more than one. */
#ifndef SBIP_PROBLEM_LIKELIHOOD_H
#define SBIP_PROBLEM_LIKELIHOOD_H

#include <smolyak-bip/model.h>

#include "input/node.h"

typedef struct {
    size_t observations;   /* 0 without data */
    size_t rows;           /* n */
    double *mean;          /* d */
    double scatter;        /* 1/2 sum_i |d_i - d|^2_Gamma */
    double log_normaliser; /* -n/2 log det(2 pi Gamma) */
    double *inverse_std;   /* independent noise: sqrt(n) / std; otherwise NULL */
    double *factor;        /* correlated noise: L / sqrt(n), row-major; otherwise NULL */
} sbip_likelihood;

/* An sbip_whiten: v -> sqrt(n) L^-1 v, for each row. */
void sbip_likelihood_whiten(const void *likelihood, size_t count, double *rows);

/* Overwrites G with r in `count` rows that are `stride` apart. A row's digits do not depend on the others. */
void sbip_likelihood_residuals(const sbip_likelihood *likelihood, size_t count, double *rows, size_t stride);

#endif
