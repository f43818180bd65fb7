/* The test function 1 / (1 + sum_j a_j y_j) on [-1, 1]^J, with a_j = 0.5 j^-s / zeta(s). */
#ifndef BENCH_RECIPROCAL_H
#define BENCH_RECIPROCAL_H

#include <smolyak-bip/status.h>

enum { RECIPROCAL_MOST_DIMENSIONS = 256 };

typedef struct {
    size_t dimension, outputs; /* output o has 1 + o / outputs in place of the denominator's 1 */
    double a[RECIPROCAL_MOST_DIMENSIONS];
} reciprocal;

reciprocal reciprocal_make(size_t dimension, size_t outputs, int decay);

/* Its user is a reciprocal. */
sbip_function reciprocal_values;

/* The first output's mean over the box, to about 1e-13. */
double reciprocal_mean(reciprocal *function);

#endif
