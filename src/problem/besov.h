/* A Besov prior on the n = 2^J values f of a periodic signal: f = B^-1 z, where the wavelet coefficients z
 * are independent with the density exp(-|z|^p / p). */
#ifndef SBIP_PROBLEM_BESOV_H
#define SBIP_PROBLEM_BESOV_H

#include <gsl/gsl_wavelet.h>

#include "input/node.h"

typedef struct sbip_besov {
    size_t count;
    double s, p, scale;
    gsl_wavelet wavelet;
    double variance;   /* of a coefficient */
    double *amplitude; /* count: the diagonal of scale sqrt(n) D^-1, in B^-1 = scale sqrt(n) W^T D^-1 */
    double *std;       /* count: of f */
} sbip_besov;

/* Reads {count, besov}, the value of `parameters`. */
sbip_status sbip_besov_read(sbip_node parameters, sbip_arena *arena, const sbip_besov **besov,
                            sbip_error *err);

/* f = B^-1 z. All three arrays hold `count` values, and f may be z. */
void sbip_besov_synthesise(const sbip_besov *besov, const double *z, double *f, double *scratch);
/* Column h of B^-1. */
void sbip_besov_basis(const sbip_besov *besov, size_t h, double *f, double *scratch);

#endif
