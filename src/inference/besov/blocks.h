/* Splits the coefficients in two. The data tie the strong ones together, so a sampler must move them jointly.
 * The weak ones, all together, move the observations by less than the noise does, so they mix one by one. */
#ifndef SBIP_INFERENCE_BESOV_BLOCKS_H
#define SBIP_INFERENCE_BESOV_BLOCKS_H

#include "inference/besov/regression.h"

typedef struct {
    size_t *coefficient; /* n: the strong ones, and then the weak */
    sbip_columns matrix; /* M, with its columns in that order */
    sbip_columns strong; /* its first columns */
    double *square;      /* n: their squared lengths */
} sbip_blocks;

sbip_status sbip_blocks_init(sbip_blocks *blocks, const sbip_regression *regression, sbip_arena *arena,
                             sbip_error *err);

/* The lower triangle of M^T M for the strong columns. */
void sbip_blocks_gram(const sbip_blocks *blocks, double *gram);

#endif
