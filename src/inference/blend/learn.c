/* Online expectation-maximisation. Each round draws fresh points, and moves each bump's moments part of the
 * way to those of the points that it claims. A point counts by its weight squared: at a fixed point the
 * weights then have the least variance, where the likeliest mixture would leave the rare heavy ones. */
#include "inference/blend/learn.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "core/parallel.h"

#define PRIOR_SHARE (1.0 / 64)
/* The share of the way that a round moves, while bumps are added and afterwards. */
#define BOLD_STEP 0.4
#define FINE_STEP 0.15
#define GROWTH 1.3
/* A point that counts for less than this in a bump is left out. The mean weight is 1. */
#define LEAST_CLAIM 0.02
/* A bump's moments weigh as much as this many points for each feature. */
#define INERTIA 3.0
/* The share that new bumps start with, of an equal one. */
#define BUD_SHARE 0.5
#define USUAL_LEVERAGE 4.0
#define HOPELESS_VARIANCE 50.0

enum {
    ROUNDS_PER_SIZE = 5,
    FINE_ROUNDS = 12,
    TILES_PER_BUMP = 24,
    LEAST_TILES = 128,
    LEAST_BUMPS = 12,
    JUDGED_BUMPS = 24,
    BLOCK = 64
};

typedef struct {
    sbip_arena arena;
    sbip_blend *blend;
    sbip_learning *learning;
    size_t rounds, points;
    double *features; /* points x features */
    double *claims;   /* bumps x points */
    double *emphasis; /* what each point counts for */
    double step, mass[SBIP_MAX_BUMPS];
    double *scratch; /* for each thread: a matrix of moments, and a block of features */
} learner;

/* Whole cache lines, since the digits of BLAS may depend on alignment. */
static size_t scratch_size(const sbip_features *features) {
    const size_t line = SBIP_CACHE_LINE / sizeof(double);
    return line * sbip_shares(features->count * (features->count + BLOCK), line);
}

static double total(size_t count, const double *values) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

/* Leaves the logarithms of the weights in place of the emphasis. */
static void keep(const learner *l, size_t tile, const sbip_blend_tile *points) {
    const size_t n = l->blend->features.count, first = tile * SBIP_LANES;
    sbip_tile_store(SBIP_LANES, n, points->features, l->features + first * n, n);
    for (size_t k = 0; k < l->blend->count; k++)
        memcpy(l->claims + k * l->points + first, points->claim[k], sizeof *points->claim);
    memcpy(l->emphasis + first, points->log_weight, sizeof points->log_weight);
}

/* A point counts for the weight that it was drawn with, times the one that it has under the blend, both in
 * means. A cap keeps any one from ruling. Returns the variance of the fresh points' weights. */
static double emphasise(const learner *l) {
    const sbip_pool *pilot = &l->blend->survey->pilot;
    const size_t fresh = l->points - pilot->count;
    double *weight = l->emphasis;
    const double shift = gsl_stats_max(weight, 1, fresh), cap = sqrt((double)fresh);
    sbip_exponentiate(fresh, weight, shift, weight);
    const double mean = total(fresh, weight) / (double)fresh;
    for (size_t i = 0; i < fresh; i++) weight[i] *= weight[i] / (mean * mean);
    const double variance = total(fresh, weight) / (double)fresh - 1;
    for (size_t i = 0; i < pilot->count; i++)
        weight[fresh + i] = sbip_pool_weight(pilot, i) * exp(weight[fresh + i] - pilot->log_mean) *
                            pow(fmax(l->blend->leverage[i] / USUAL_LEVERAGE, 1), 2);
    for (size_t i = 0; i < l->points; i++) weight[i] = fmin(weight[i], cap);
    return variance;
}

static sbip_status refit_bump(void *context, size_t task, sbip_error *err) {
    (void)err;
    learner *l = context;
    const sbip_features *features = &l->blend->features;
    const size_t k = task + 1, n = features->count;
    double *sums = l->scratch + sbip_worker() * scratch_size(features), *block = sums + n * n, square = 0;
    memset(sums, 0, n * n * sizeof *sums);
    for (size_t i = 0, filled = 0; i < l->points; i++) {
        const double count = l->claims[k * l->points + i] * l->emphasis[i];
        if (count >= LEAST_CLAIM) {
            const double root = sqrt(count);
            for (size_t f = 0; f < n; f++) block[filled * n + f] = root * l->features[i * n + f];
            square += count * count;
            filled++;
        }
        if (filled < BLOCK && i + 1 < l->points) continue;
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)n, (int)filled, 1, block, (int)n, 1, sums,
                    (int)n);
        filled = 0;
    }
    const double mass = l->mass[k] = sums[0], effective = mass * mass / square;
    if (!(mass > 0)) return SBIP_OK;
    const sbip_bump *bump = &l->blend->bumps[k];
    const double step =
        bump->moments[0] > 0 ? fmin(l->step, effective / (effective + INERTIA * (double)n)) : 1;
    for (size_t i = 0; i < n * n; i++) bump->moments[i] += step * (sums[i] / mass - bump->moments[i]);
    sbip_bump_fit(features, bump, sums);
    return SBIP_OK;
}

static void normalise(sbip_blend *blend) {
    const double factor = (1 - PRIOR_SHARE) / total(blend->count - 1, blend->share + 1);
    for (size_t k = 1; k < blend->count; k++) blend->share[k] *= factor;
    blend->share[0] = PRIOR_SHARE;
}

static sbip_status refit(learner *l, sbip_error *err) {
    sbip_blend *blend = l->blend;
    SBIP_TRY(sbip_parallel(blend->survey->target->job->threads, blend->count - 1, refit_bump, l, err));
    /* One point more for each keeps every bump alive. */
    const double mass = total(blend->count, l->mass) + (double)(blend->count - 1);
    for (size_t k = 1; k < blend->count; k++)
        blend->share[k] += l->step * ((l->mass[k] + 1) / mass - blend->share[k]);
    normalise(blend);
    return SBIP_OK;
}

/* The survey's pilot follows the fresh points in every round, lest a part that it has found be lost. */
static sbip_status take_tile(void *context, size_t tile, sbip_error *err) {
    const learner *l = context;
    const uint64_t stream = sbip_stream(SBIP_LESSONS, l->rounds);
    const size_t fresh = (l->points - l->blend->survey->pilot.count) / SBIP_LANES;
    sbip_blend_tile points;
    if (tile < fresh)
        SBIP_TRY(
            sbip_blend_draw(l->blend, sbip_blend_pick(l->blend, stream, tile), stream, tile, &points, err));
    else
        sbip_blend_weigh_pilot(l->blend, tile - fresh, &points);
    keep(l, tile, &points);
    return SBIP_OK;
}

static sbip_status take_points(learner *l, size_t fresh, sbip_error *err) {
    const sbip_survey *survey = l->blend->survey;
    l->points = fresh + survey->pilot.count;
    SBIP_RESERVE(&l->arena, l->features, l->points * l->blend->features.count);
    SBIP_RESERVE(&l->arena, l->claims, l->points * (l->blend->count + 1));
    SBIP_RESERVE(&l->arena, l->emphasis, l->points);
    SBIP_TRY(sbip_arena_check(&l->arena, "learning a mixture", err));
    return sbip_parallel(survey->target->job->threads, l->points / SBIP_LANES, take_tile, l, err);
}

/* The first learnt bump is fitted to the pilot alone. */
static sbip_status start(learner *l, sbip_error *err) {
    sbip_blend *blend = l->blend;
    SBIP_TAKE(&l->arena, l->scratch, blend->survey->target->job->threads * scratch_size(&blend->features));
    SBIP_TRY(take_points(l, 0, err));
    for (size_t i = 0; i < l->points; i++) {
        l->claims[l->points + i] = 1;
        l->emphasis[i] = fmin(sbip_pool_weight(&blend->survey->pilot, i), sqrt((double)l->points));
    }
    memcpy(blend->bumps[blend->count++].rows, blend->bumps->rows,
           blend->features.dimension * blend->features.count * sizeof(double));
    return refit(l, err);
}

static size_t points_for(size_t bumps) { return SBIP_LANES * sbip_max(LEAST_TILES, TILES_PER_BUMP * bumps); }

/* Nanoseconds for each point of a round, beside the target's. */
static double overhead(const sbip_blend *blend) {
    const size_t n = blend->features.count;
    return sbip_blend_overhead(&blend->features, blend->count) + (double)(n * n) / 4;
}

/* Leaves the median of the rounds' variances. */
static sbip_status run_rounds(learner *l, size_t count, sbip_error *err) {
    sbip_blend *blend = l->blend;
    const sbip_job *job = blend->survey->target->job;
    double variances[FINE_ROUNDS];
    for (size_t round = 0; round < count; round++, l->rounds++) {
        sbip_job_report(job, "learning a mixture", INFINITY);
        SBIP_TRY(take_points(l, points_for(blend->count), err));
        variances[round] = emphasise(l);
        SBIP_TRY(refit(l, err));
        l->learning->overhead += overhead(blend) * (double)l->points;
    }
    l->learning->variance = gsl_stats_median(variances, 1, count);
    return SBIP_OK;
}

/* New bumps bud at points of the last round, drawn by their emphasis: where the blend is thinnest. */
static void bud(learner *l, size_t count) {
    sbip_blend *blend = l->blend;
    const size_t old = blend->count, points = l->points;
    const double stride = total(points, l->emphasis) / (double)(count - old);
    double passed = stride / 2;
    for (size_t i = 0; i < points && blend->count < count; i++) {
        passed += l->emphasis[i];
        if (!(passed >= stride)) continue;
        passed -= stride;
        const size_t parent = 1 + gsl_stats_max_index(l->claims + points + i, points, old - 1);
        sbip_bump_bud(&blend->features, &blend->bumps[blend->count], &blend->bumps[parent],
                      l->features + i * blend->features.count);
        blend->share[blend->count++] = BUD_SHARE / (double)count;
    }
    normalise(blend);
}

static sbip_status learn(learner *l, double points_per_variance, sbip_error *err) {
    const sbip_target *target = l->blend->survey->target;
    const size_t before = target->spent;
    const double affordable = (double)sbip_target_remaining(target) / 3;
    l->step = BOLD_STEP;
    SBIP_TRY(start(l, err));
    for (size_t bumps = l->blend->count;; bud(l, bumps)) {
        SBIP_TRY(run_rounds(l, ROUNDS_PER_SIZE, err));
        const double variance = l->learning->variance;
        if (bumps >= JUDGED_BUMPS && !(variance < HOPELESS_VARIANCE)) return SBIP_OK;
        if (bumps == SBIP_MAX_BUMPS) break;
        bumps = sbip_min(SBIP_MAX_BUMPS, (size_t)ceil(GROWTH * (double)bumps));
        const double next =
            (double)(target->spent - before + (ROUNDS_PER_SIZE + FINE_ROUNDS) * points_for(bumps));
        if (next > affordable || (bumps > LEAST_BUMPS && 2 * next > points_per_variance * variance)) break;
    }
    l->step = FINE_STEP;
    return run_rounds(l, FINE_ROUNDS, err);
}

sbip_status sbip_blend_learn(sbip_blend *blend, double points_per_variance, sbip_learning *learning,
                             sbip_error *err) {
    *learning = (sbip_learning){0};
    learner l = {.blend = blend, .learning = learning};
    const sbip_status status = learn(&l, points_per_variance, err);
    sbip_arena_free(&l.arena);
    return status;
}
