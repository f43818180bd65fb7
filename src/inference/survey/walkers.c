#include "inference/survey/walkers.h"

#include <cblas.h>
#include <string.h>

#include "core/parallel.h"
#include "core/random.h"
#include "inference/survey/descent.h"
#include "inference/target/tails.h"

/* A step is the difference of two starts, times a factor from this to 1. The short ones follow a thin ridge.
 */
#define SHORTEST_STEP (1.0 / 32)

/* The fall of the height at which a descent ends. */
#define ROUGHLY 0.01

enum { DESCENT_STEPS = 30, STEPS = 64 };

typedef struct {
    sbip_target *target;
    size_t count;
    sbip_random random;
    double *starts, *trial, *rows;
    double *height; /* of each walker */
    double *noise;  /* count x residuals */
} crowd;

/* The target with other data. */
typedef struct {
    sbip_target *target;
    const double *noise;
} shaken;

static sbip_status evaluate_shaken(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    const shaken *s = user;
    SBIP_TRY(sbip_target_evaluate(s->target, count, u, f, err));
    for (size_t i = 0; i < count; i++)
        cblas_daxpy((int)s->target->residuals, 1, s->noise, 1, f + i * sbip_target_width(s->target), 1);
    return SBIP_OK;
}

static sbip_status differentiate_shaken(void *user, const double *u, double *jacobian, sbip_error *err) {
    return sbip_target_jacobian(((const shaken *)user)->target, u, NULL, jacobian, err);
}

/* Random steps are slow along a thin, bent ridge. A descent under fresh noise goes the whole way. */
static sbip_status scatter(void *context, size_t task, sbip_error *err) {
    const crowd *c = context;
    const sbip_target *own = c->target;
    shaken s = {c->target, c->noise + task * own->residuals};
    sbip_target target = {.job = own->job,
                          .dimension = own->dimension,
                          .residuals = own->residuals,
                          .qois = own->qois,
                          .bells = own->bells,
                          .cost = own->cost,
                          .user = &s,
                          .evaluate = evaluate_shaken,
                          .differentiate = own->differentiate ? differentiate_shaken : NULL,
                          .allowance = SIZE_MAX};
    double *u = c->starts + task * own->dimension, *row = c->rows + task * sbip_target_width(own);
    SBIP_TRY(sbip_target_evaluate(&target, 1, u, row, err));
    return sbip_descend(&target,
                        &(sbip_descent){.enough = ROUGHLY,
                                        .evaluations = DESCENT_STEPS * (1 + sbip_jacobian_cost(own)),
                                        .is_tethered = true},
                        u, row, err);
}

size_t sbip_walker_cost(const sbip_target *target) {
    return 1 + DESCENT_STEPS * (1 + sbip_jacobian_cost(target)) + STEPS;
}

/* Systematic resampling. */
static void choose_starts(sbip_cloud cloud, crowd *c) {
    const size_t d = c->target->dimension;
    const double total = cblas_dasum((int)cloud.count, cloud.weight, 1);
    double due = sbip_random_uniform(&c->random);
    for (size_t i = 0, drawn = 0; drawn < c->count; i = (i + 1) % cloud.count) {
        due += (double)c->count * cloud.weight[i] / total;
        for (; due >= 1 && drawn < c->count; drawn++) {
            due--;
            memcpy(c->starts + drawn * d, cloud.u + i * d, d * sizeof *c->starts);
        }
    }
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

static sbip_status walk(crowd *c, sbip_outing outing, double *u, sbip_error *err) {
    const size_t d = c->target->dimension, width = sbip_target_width(c->target);
    for (size_t i = 0; i < c->count * c->target->residuals; i++)
        c->noise[i] = sqrt(outing.temperature) * sbip_random_normal(&c->random);
    SBIP_TRY(sbip_parallel(c->target->job->threads, c->count, scatter, c, err));
    memcpy(c->trial, c->starts, c->count * d * sizeof *u);
    for (size_t step = 0; step < STEPS; step++) {
        SBIP_TRY(sbip_target_evaluate(c->target, c->count, c->trial, c->rows, err));
        for (size_t i = 0; i < c->count; i++) {
            const double height = sbip_height(c->target, c->trial + i * d, c->rows + i * width);
            if (step == 0 ||
                height < c->height[i] - outing.temperature * log(sbip_random_uniform(&c->random))) {
                c->height[i] = height;
                memcpy(u + i * d, c->trial + i * d, d * sizeof *u);
            }
            propose(c, u + i * d, c->trial + i * d);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_walk_out(sbip_target *target, sbip_cloud cloud, sbip_outing outing, double *u,
                          sbip_error *err) {
    const size_t count = outing.walkers;
    crowd c = {
        .target = target,
        .count = count,
        .random = {.seed = target->job->settings->seed, .stream = sbip_stream(SBIP_WALKS, outing.batch)}};
    sbip_arena arena = {0};
    SBIP_TAKE(&arena, c.starts, count * target->dimension);
    SBIP_TAKE(&arena, c.trial, count * target->dimension);
    SBIP_TAKE(&arena, c.rows, count * sbip_target_width(target));
    SBIP_TAKE(&arena, c.height, count);
    SBIP_TAKE(&arena, c.noise, count * target->residuals);
    sbip_status status = sbip_arena_check(&arena, "walkers", err);
    if (status == SBIP_OK) choose_starts(cloud, &c);
    if (status == SBIP_OK) status = walk(&c, outing, u, err);
    sbip_arena_free(&arena);
    return status;
}
