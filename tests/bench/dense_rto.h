/* The baseline for Besov priors: randomize-then-optimize for p = 1 as it is usually written, with dense n x n
 * algebra. */
#ifndef BENCH_DENSE_RTO_H
#define BENCH_DENSE_RTO_H

#include <stddef.h>

/* The posterior exp(-|M z - d|^2 / 2 - |z|_1). */
typedef struct {
    int m, n;
    const double *matrix; /* M, by rows */
    const double *data;
} laplace_regression;

/* Writes a chain of `count` draws of z, and its acceptance rate. Returns the processor time of the draws,
 * without that of the set-up. It leaves its memory to the end of the process. */
double dense_rto(const laplace_regression *problem, size_t count, double *draws, double *acceptance);

#endif
