/* A fixed sparse grid's quadrature, streamed in blocks. It makes no claim about its error. */
#include <math.h>
#include <stdio.h>

#include "inference/method.h"
#include "inference/routes/grid_route.h"
#include "inference/stand_in/reduced.h"
#include "quadrature/grid.h"

enum { BLOCK_VALUES = 1 << 18, LEAST_BLOCK = 64, MOST_BLOCK = 4096 };

static sbip_status sum_over(const sbip_grid *grid, sbip_target *target, sbip_estimate *estimate,
                            sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, width = sbip_target_width(target), size = sbip_grid_size(grid);
    const size_t block =
        sbip_min(size, sbip_min(sbip_max(BLOCK_VALUES / (d + width), LEAST_BLOCK), MOST_BLOCK));
    double *u = sbip_take(arena, block * d, sizeof *u), *rows = sbip_take(arena, block * width, sizeof *rows);
    double *log_weight = sbip_take(arena, block, sizeof *log_weight),
           *origin = sbip_take(arena, d, sizeof *origin), *scratch = NULL;
    SBIP_TRY(sbip_arena_check(arena, "a batch of solves", err));
    sbip_layout layout;
    sbip_moments moments;
    for (size_t first = 0; first < size; first += block) {
        const size_t count = sbip_min(block, size - first);
        sbip_job_report(target->job, "summing over the grid", INFINITY);
        sbip_grid_nodes(grid, first, count, u);
        SBIP_TRY(sbip_target_evaluate(target, count, u, rows, err));
        target->job->evaluations += count;
        if (!scratch) {
            SBIP_TRY(sbip_layout_init(&layout, target, origin, rows, arena, err));
            SBIP_TAKE(arena, scratch, sbip_moments_scratch(&layout, block));
            SBIP_TRY(sbip_moments_init(&moments, &layout, arena, err));
        }
        for (size_t i = 0; i < count; i++) log_weight[i] = -sbip_potential(target, rows + i * width);
        sbip_moments_add(&moments, &layout,
                         &(sbip_points){count, u, rows, log_weight, sbip_grid_weights(grid) + first},
                         scratch);
        if (first + count == size) sbip_estimate_from_moments(estimate, &layout, &moments);
    }
    snprintf(estimate->route, sizeof estimate->route, "a fixed sparse grid of %zu nodes", size);
    if (!isnan(estimate->log_evidence)) return SBIP_OK;
    return sbip_fail(
        err, SBIP_NOT_CONVERGED,
        "the grid gives Z <= 0, so it does not resolve the posterior: raise method.level, or remove it");
}

static sbip_status sum_on_model(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    const sbip_job *job = full->target.job;
    if (sbip_grid_size(job->grid) > sbip_target_remaining(&full->target))
        return sbip_fail(
            err, SBIP_BAD_INPUT,
            "the grid of method.level %u has %zu nodes, more than method.max_solves (%zu) allows",
            job->settings->level, sbip_grid_size(job->grid), job->settings->max_solves);
    sbip_arena arena = {0};
    const sbip_status status = sum_over(job->grid, &full->target, &answer->estimate, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_run_fixed_grid(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    sbip_job *job = full->target.job;
    const sbip_rule_type *rules[] = {&sbip_clenshaw_curtis, &sbip_gauss_hermite};
    SBIP_TRY(sbip_choose_rules(&full->target, rules, err));
    SBIP_TRY(sbip_mixed_grid_new(rules, full->target.bells, full->target.dimension, job->settings->level,
                                 job->settings->weights, &job->grid, err));
    const size_t nodes = sbip_grid_size(job->grid);
    bool served;
    sbip_status status = sbip_run_reduced(full, sum_on_model, (double)nodes, false, answer, &served, err);
    if (status == SBIP_OK && !served) status = sum_on_model(full, answer, err);
    sbip_grid_free(job->grid);
    job->grid = NULL;
    return status;
}
