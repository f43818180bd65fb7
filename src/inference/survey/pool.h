/* Weighted points of a proposal, kept. */
#ifndef SBIP_INFERENCE_POOL_H
#define SBIP_INFERENCE_POOL_H

#include "inference/survey/proposal.h"

/* Zero is an empty pool. */
typedef struct {
    sbip_arena arena;
    size_t count, heaviest;
    double *u, *rows, *log_weight;
    size_t *owner;
    double log_mean; /* of the weights: an estimate of log Z */
} sbip_pool;

/* A point's weight, in means. */
static inline double sbip_pool_weight(const sbip_pool *pool, size_t i) {
    return exp(pool->log_weight[i] - pool->log_mean);
}
/* Its share of the mass. */
static inline double sbip_pool_share(const sbip_pool *pool, size_t i) {
    return sbip_pool_weight(pool, i) / (double)pool->count;
}

/* The weights, in means, of the points that each component owns. */
void sbip_pool_masses(const sbip_pool *pool, double mass[SBIP_MAX_CHARTS]);
/* The variance of the weights, in means. */
double sbip_pool_variance(const sbip_pool *pool);

/* Replaces the pool by whole cycles of about `points` points. `samplers` has one for each thread. */
sbip_status sbip_pool_draw(sbip_pool *pool, const sbip_proposal *proposal, sbip_sampler *samplers,
                           unsigned use, size_t first_scramble, size_t points, sbip_error *err);

#endif
