#include "inference/stand_in/walkers.h"

#include <string.h>

#include "core/random.h"
#include "inference/target/tails.h"

/* A step is the difference of two starts, times a factor from this to 1. The short ones follow a thin ridge.
 */
#define SHORTEST_STEP (1.0 / 32)

enum { STEPS = 192 };

typedef struct {
    sbip_target *target;
    size_t count;
    sbip_random random;
    double *starts, *trial, *rows;
    double *height; /* of each walker */
} crowd;

/* Systematic resampling by the points' emphasis. */
static void choose_starts(const sbip_regression *r, crowd *c) {
    const size_t d = c->target->dimension;
    double total = 0, due = sbip_random_uniform(&c->random);
    for (size_t i = 0; i < r->count; i++) total += sbip_regression_emphasis(r, i);
    for (size_t i = 0, drawn = 0; drawn < c->count; i = (i + 1) % r->count)
        for (due += (double)c->count * sbip_regression_emphasis(r, i) / total; due >= 1 && drawn < c->count;
             due--)
            memcpy(c->starts + drawn++ * d, r->u + i * d, d * sizeof *c->starts);
}

static const double *any_start(crowd *c) {
    return c->starts + sbip_random_bits(&c->random) % c->count * c->target->dimension;
}

/* A step that would leave the box, or go too far out in a normal prior, is not made. */
static void propose(crowd *c, const double *u, double *trial) {
    const size_t d = c->target->dimension;
    const double *from = any_start(c), *to = any_start(c),
                 factor = pow(SHORTEST_STEP, sbip_random_uniform(&c->random));
    bool is_inside = true;
    for (size_t j = 0; j < d; j++) {
        trial[j] = u[j] + factor * (to[j] - from[j]);
        is_inside &=
            fabs(trial[j]) < (sbip_normal_precision(c->target, j) > 0 ? SBIP_FAR_OUT / SBIP_NORMAL_REACH : 1);
    }
    if (!is_inside) memcpy(trial, u, d * sizeof *u);
}

static sbip_status walk(crowd *c, double temperature, double *u, sbip_error *err) {
    const size_t d = c->target->dimension, width = sbip_target_width(c->target);
    memcpy(c->trial, c->starts, c->count * d * sizeof *u);
    for (size_t step = 0; step < STEPS; step++) {
        SBIP_TRY(sbip_target_evaluate(c->target, c->count, c->trial, c->rows, err));
        for (size_t i = 0; i < c->count; i++) {
            const double height = sbip_height(c->target, c->trial + i * d, c->rows + i * width);
            if (step == 0 || height < c->height[i] - temperature * log(sbip_random_uniform(&c->random))) {
                c->height[i] = height;
                memcpy(u + i * d, c->trial + i * d, d * sizeof *u);
            }
            propose(c, u + i * d, c->trial + i * d);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_walk_out(const sbip_regression *regression, sbip_target *stand_in, double temperature,
                          size_t count, double *u, sbip_error *err) {
    crowd c = {.target = stand_in,
               .count = count,
               .random = {.seed = stand_in->job->settings->seed,
                          .stream = sbip_stream(SBIP_WALKS, regression->count)}};
    sbip_arena arena = {0};
    SBIP_TAKE(&arena, c.starts, count * stand_in->dimension);
    SBIP_TAKE(&arena, c.trial, count * stand_in->dimension);
    SBIP_TAKE(&arena, c.rows, count * sbip_target_width(stand_in));
    SBIP_TAKE(&arena, c.height, count);
    sbip_status status = sbip_arena_check(&arena, "points for a regression", err);
    if (status == SBIP_OK) choose_starts(regression, &c);
    if (status == SBIP_OK) status = walk(&c, temperature, u, err);
    sbip_arena_free(&arena);
    return status;
}
