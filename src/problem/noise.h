/* The Gaussian noise on one measurement, with covariance Gamma = L L^T. */
#ifndef SBIP_PROBLEM_NOISE_H
#define SBIP_PROBLEM_NOISE_H

#include "core/random.h"
#include "input/matrix.h"

/* One of the two arrays is NULL. */
typedef struct {
    size_t observations;
    double *std;    /* independent noise: the diagonal of L */
    double *factor; /* correlated noise: L, row-major */
} sbip_noise;

/* Checks the keys of the value of `noise`, which is all that can be checked without data. */
sbip_status sbip_noise_keys(sbip_node node, sbip_error *err);

/* Reads the value of `noise` for data with one measurement in each row. */
sbip_status sbip_noise_read(sbip_node node, const sbip_dense *data, sbip_arena *arena, sbip_noise *noise,
                            sbip_error *err);

/* Adds one draw of the noise to a measurement. */
void sbip_noise_add(const sbip_noise *noise, sbip_random *random, double *measurement);

#endif
