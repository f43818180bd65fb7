#include "inference/survey/pool.h"

#include <string.h>

#include "core/parallel.h"

void sbip_pool_masses(const sbip_pool *pool, double mass[SBIP_MAX_CHARTS]) {
    memset(mass, 0, SBIP_MAX_CHARTS * sizeof *mass);
    for (size_t i = 0; i < pool->count; i++) mass[pool->owner[i]] += sbip_pool_weight(pool, i);
}

double sbip_pool_variance(const sbip_pool *pool) {
    double square = 0;
    for (size_t i = 0; i < pool->count; i++) square += pow(expm1(pool->log_weight[i] - pool->log_mean), 2);
    return square / (double)pool->count;
}

typedef struct {
    sbip_pool *pool;
    const sbip_proposal *proposal;
    sbip_sampler *samplers;
    unsigned use;
    size_t first_scramble, filled;
} filling;

static void keep_block(void *context, const sbip_sampler *block) {
    filling *f = context;
    const size_t d = f->proposal->target->dimension, width = sbip_target_width(f->proposal->target);
    memcpy(f->pool->u + f->filled * d, block->u, block->count * d * sizeof *block->u);
    memcpy(f->pool->rows + f->filled * width, block->rows, block->count * width * sizeof *block->rows);
    memcpy(f->pool->log_weight + f->filled, block->log_weight, block->count * sizeof *block->log_weight);
    memcpy(f->pool->owner + f->filled, block->owner, block->count * sizeof *block->owner);
    f->filled += block->count;
}

static sbip_status fill_cycle(void *context, size_t task, sbip_error *err) {
    filling own = *(const filling *)context;
    own.filled = task * sbip_proposal_points(own.proposal);
    return sbip_proposal_draw(own.proposal, &own.samplers[sbip_worker()], own.use, own.first_scramble + task,
                              0, 1, keep_block, &own, err);
}

sbip_status sbip_pool_draw(sbip_pool *pool, const sbip_proposal *proposal, sbip_sampler *samplers,
                           unsigned use, size_t first_scramble, size_t points, sbip_error *err) {
    const sbip_target *target = proposal->target;
    const size_t cycle = sbip_proposal_points(proposal), cycles = sbip_max(1, points / cycle),
                 count = cycles * cycle;
    pool->count = pool->heaviest = 0;
    SBIP_RESERVE(&pool->arena, pool->u, count * target->dimension);
    SBIP_RESERVE(&pool->arena, pool->rows, count * sbip_target_width(target));
    SBIP_RESERVE(&pool->arena, pool->log_weight, count);
    SBIP_RESERVE(&pool->arena, pool->owner, count);
    SBIP_TRY(sbip_arena_check(&pool->arena, "posterior points", err));
    filling f = {pool, proposal, samplers, use, first_scramble, 0};
    SBIP_TRY(sbip_parallel(target->job->threads, cycles, fill_cycle, &f, err));
    pool->count = count;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (pool->log_weight[i] > pool->log_weight[pool->heaviest]) pool->heaviest = i;
    for (size_t i = 0; i < count; i++) sum += exp(pool->log_weight[i] - pool->log_weight[pool->heaviest]);
    pool->log_mean = pool->log_weight[pool->heaviest] + log(sum / (double)count);
    return SBIP_OK;
}
