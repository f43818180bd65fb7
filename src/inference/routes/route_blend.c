/* Importance sampling through a learnt mixture, on independent scrambles of the Sobol points. */
#include <gsl/gsl_sort.h>
#include <stdio.h>

#include "core/batch.h"
#include "core/parallel.h"
#include "inference/blend/learn.h"
#include "inference/routes/route.h"
#include "inference/target/replicates.h"

/* The squared error of one point, over the variance of the weights: 4.8 standard errors, of Sobol points that
 * are worth two random ones. */
#define ERROR_PER_VARIANCE 11.0
#define USUAL_VARIANCE 0.3
/* All points, over those that are summed. */
#define LEARNING 1.4
/* A part of the posterior may have been missed while it expects this few points. */
#define FEW_HITS 6.0
/* The next look is at this many times the points that look enough. */
#define MARGIN 1.15

enum { SCRAMBLES = SBIP_MAX_REPLICATES, USUAL_BUMPS = 32, FIRST_TILES = 256, LEAST_POINTS = 1000000 };

typedef struct {
    sbip_arena arena;
    sbip_blend blend;
    sbip_replicates scrambles;
    size_t tiles, next_tiles;                /* of each scramble */
    size_t drawn[SCRAMBLES][SBIP_MAX_BUMPS]; /* each bump runs through its own Sobol points */
    /* The pilot's points, heaviest last: their weights under the blend, in means, and their shares of Z,
     * both times their leverage. */
    size_t ranked;
    double *weight, *share;
} blending;

static void close_route(void *state) { sbip_arena_free(&((blending *)state)->arena); }

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    blending *b = state;
    SBIP_TRY(sbip_survey_fit(survey, err));
    SBIP_TRY(sbip_blend_init(&b->blend, survey, &b->arena, err));
    b->ranked = survey->pilot.count;
    SBIP_TAKE(&b->arena, b->weight, b->ranked);
    SBIP_TAKE(&b->arena, b->share, b->ranked);
    b->scrambles.count = SCRAMBLES;
    return sbip_replicates_init(&b->scrambles, &survey->layout, &b->arena, err);
}

static void rank_pilot(const blending *b) {
    const sbip_pool *pilot = &b->blend.survey->pilot;
    sbip_blend_tile points;
    for (size_t i = 0; i < pilot->count; i++) {
        if (i % SBIP_LANES == 0) sbip_blend_weigh_pilot(&b->blend, i / SBIP_LANES, &points);
        b->weight[i] = b->blend.leverage[i] * exp(points.log_weight[i % SBIP_LANES] - pilot->log_mean);
        b->share[i] = b->blend.leverage[i] * sbip_pool_share(pilot, i);
    }
    gsl_sort2(b->weight, 1, b->share, 1, pilot->count);
}

/* Learning can lose a mode, but the pilot has points in every chart. This is the mean weight in the part of
 * it that the blend covers worst, up to where that expects a few of the points. */
static double missed_weight(const blending *b, double points) {
    double hits = 0, share = 0;
    for (size_t i = b->ranked; i-- > 0;) {
        const double own = points * b->share[i] / b->weight[i];
        if (!(hits + own < FEW_HITS)) return share * points / FEW_HITS + (1 - hits / FEW_HITS) * b->weight[i];
        hits += own;
        share += b->share[i];
    }
    return INFINITY;
}

static sbip_status extend_scramble(void *context, size_t scramble, sbip_error *err) {
    blending *b = context;
    const sbip_survey *survey = b->blend.survey;
    const sbip_sampler *sampler = &survey->samplers[sbip_worker()];
    const uint64_t stream = sbip_stream(SBIP_BLENDS, scramble * SBIP_MAX_BUMPS);
    sbip_blend_tile points;
    for (size_t tile = b->tiles; tile < b->next_tiles; tile++) {
        const size_t bump = sbip_blend_pick(&b->blend, stream, tile);
        SBIP_TRY(sbip_blend_draw(&b->blend, bump, stream + bump, b->drawn[scramble][bump]++, &points, err));
        sbip_moments_add(&b->scrambles.each[scramble], &survey->layout,
                         &(sbip_points){SBIP_LANES, sampler->u, sampler->rows, points.log_weight, NULL},
                         b->scrambles.scratch[sbip_worker()]);
    }
    return SBIP_OK;
}

static void summarise(blending *b, sbip_estimate *estimate) {
    const double points = (double)(SCRAMBLES * b->tiles * SBIP_LANES);
    const double missed = fmax(b->blend.survey->missed_weight, missed_weight(b, points));
    sbip_replicates_summarise(&b->scrambles, (sbip_draw){points, 1, missed, 0}, estimate);
    snprintf(estimate->route, sizeof estimate->route,
             "%.0f Sobol points through a learnt mixture of %zu bumps", points, b->blend.count);
}

static sbip_status advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err) {
    (void)allowance;
    blending *b = state;
    sbip_target *target = b->blend.survey->target;
    size_t more = FIRST_TILES;
    if (b->tiles) {
        const double shortfall = MARGIN * pow(estimate->error / tolerance, 2) - 1;
        more = (size_t)((double)b->tiles * fmax(0.25, fmin(shortfall, 1)));
    } else {
        const size_t before = target->spent;
        sbip_learning learning;
        SBIP_TRY(sbip_blend_learn(&b->blend, ERROR_PER_VARIANCE / (tolerance * tolerance), &learning, err));
        standing->overhead = learning.overhead;
        standing->set_up_points = (double)(target->spent - before);
        rank_pilot(b);
    }
    more = sbip_min(more, sbip_target_remaining(target) / (SCRAMBLES * SBIP_LANES));
    standing->exhausted = 16 * more <= b->tiles;
    if (standing->exhausted) return SBIP_OK;
    b->next_tiles = b->tiles + more;
    SBIP_TRY(sbip_parallel(target->job->threads, SCRAMBLES, extend_scramble, b, err));
    b->tiles = b->next_tiles;
    standing->overhead +=
        (double)(more * SCRAMBLES * SBIP_LANES) * sbip_blend_overhead(&b->blend.features, b->blend.count);
    summarise(b, estimate);
    return SBIP_OK;
}

sbip_prospect sbip_blend_prospect(const sbip_survey *survey, double tolerance) {
    const sbip_target *target = survey->target;
    if (!survey->pilot.count || target->dimension > SBIP_MAX_BLENDED || sbip_is_costly(target->cost) ||
        sbip_target_remaining(target) < LEAST_POINTS)
        return (sbip_prospect){INFINITY, INFINITY};
    const sbip_features features = sbip_features_of(target->dimension);
    const double overhead = sbip_blend_overhead(&features, USUAL_BUMPS),
                 square = ERROR_PER_VARIANCE * USUAL_VARIANCE;
    const double most = fmin((double)sbip_target_remaining(target), sbip_target_patience(target) / overhead);
    const double points = fmin(fmax(LEARNING * square / (tolerance * tolerance), LEAST_POINTS), most);
    const double error = fmax(sqrt(LEARNING * square / points), FEW_HITS * survey->missed_weight / points);
    return (sbip_prospect){fmax(tolerance, error), points * (target->cost + overhead)};
}

const sbip_route sbip_blend_route = {
    .stage = "integrating through a learnt mixture",
    .usual_rate = 0.55,
    .lowest_rate = 0.5,
    .promising = 1,
    .is_steady = true,
    .supersedes = &sbip_sobol_route,
    .state_size = sizeof(blending),
    .open = open_route,
    .advance = advance,
    .close = close_route,
};
