#include "inference/blend/blend.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>

#include "core/normal.h"
#include "core/parallel.h"
#include "core/random.h"
#include "inference/target/tails.h"

/* In deviations of the pilot: far past any mass, and short of overflow in the products. */
#define RUNAWAY 1e12
#define GOLDEN_STEP 0x9e3779b97f4a7c15U

static bool is_normal(const sbip_blend *blend, size_t j) {
    return sbip_normal_precision(blend->survey->target, blend->coordinate[j]) > 0;
}

static void score_pilot(const sbip_blend *blend, size_t tile, size_t j, double *score) {
    const size_t d = blend->features.dimension;
    const double *u = blend->survey->pilot.u + tile * SBIP_LANES * d + blend->coordinate[j];
    if (is_normal(blend, j)) {
        SBIP_EACH_LANE(lane) score[lane] = SBIP_NORMAL_REACH * u[lane * d];
        return;
    }
    SBIP_EACH_LANE(lane) score[lane] = (1 - fabs(sbip_inside(u[lane * d]))) / 2;
    sbip_normal_quantiles(score, score);
    SBIP_EACH_LANE(lane) score[lane] = copysign(score[lane], u[lane * d]);
}

/* These only keep the features' moments well conditioned, so the pilot's weights need not count. */
static void standardise(sbip_blend *blend, size_t j, sbip_lanes *scores) {
    const size_t count = blend->survey->pilot.count;
    for (size_t tile = 0; tile < count / SBIP_LANES; tile++) score_pilot(blend, tile, j, scores[tile]);
    const double lower = gsl_stats_select(*scores, 1, count, count / 4),
                 upper = gsl_stats_select(*scores, 1, count, count - count / 4);
    blend->centre[j] = (lower + upper) / 2;
    blend->scale[j] = fmax(upper - lower, DBL_EPSILON);
}

static bool guards_a_qoi(const sbip_survey *survey) {
    for (size_t i = 0; i < survey->guard_count; i++)
        if (survey->guards[i].axis == SBIP_NO_AXIS) return true;
    return false;
}

sbip_status sbip_blend_init(sbip_blend *blend, sbip_survey *survey, sbip_arena *arena, sbip_error *err) {
    const size_t d = survey->target->dimension;
    *blend = (sbip_blend){.survey = survey,
                          .features = sbip_features_of(d),
                          .horizon = guards_a_qoi(survey) ? INFINITY : sbip_survey_horizon(survey),
                          .count = 1,
                          .share = {1}};
    const size_t n = blend->features.count;
    for (sbip_bump *bump = blend->bumps; bump < blend->bumps + SBIP_MAX_BUMPS; bump++) {
        SBIP_TAKE(arena, bump->rows, d * n);
        SBIP_TAKE(arena, bump->moments, n * n);
    }
    SBIP_TAKE(arena, blend->leverage, survey->pilot.count);
    sbip_lanes *scores = sbip_take(arena, survey->pilot.count / SBIP_LANES, sizeof *scores);
    SBIP_TRY(sbip_arena_check(arena, "a learnt mixture", err));
    double middle[SBIP_MAX_BLENDED], width[SBIP_MAX_BLENDED];
    for (size_t j = 0; j < d; j++) {
        blend->coordinate[j] = survey->proposal.components->chart.steps[j].coordinate;
        standardise(blend, j, scores);
        middle[j] = -blend->centre[j] / blend->scale[j];
        width[j] = (is_normal(blend, j) ? sbip_prior_widening(survey->target) : 1) / blend->scale[j];
    }
    sbip_bump_set(&blend->features, blend->bumps, middle, width);
    sbip_release(arena, scores);
    for (size_t i = 0; i < survey->pilot.count; i++)
        blend->leverage[i] = sbip_leverage_in(survey, &survey->pilot, i);
    return SBIP_OK;
}

double sbip_blend_overhead(const sbip_features *features, size_t bumps) {
    return 20 + 10 * (double)features->dimension + (double)bumps * (1 + (double)features->coefficients / 24);
}

/* The stream's earlier draws scramble the coordinates. */
size_t sbip_blend_pick(const sbip_blend *blend, uint64_t stream, size_t tile) {
    sbip_random random = {
        .seed = blend->survey->target->job->settings->seed, .stream = stream, .drawn = SBIP_MAX_BLENDED};
    double place = (double)(sbip_random_bits(&random) + tile * GOLDEN_STEP) * 0x1p-64;
    size_t bump = 0;
    while (bump + 1 < blend->count && place >= blend->share[bump]) place -= blend->share[bump++];
    return bump;
}

/* Sets the claims, and the weights but for the likelihood. */
SBIP_KERNEL static void weigh(const sbip_blend *blend, sbip_blend_tile *points) {
    const sbip_features *features = &blend->features;
    sbip_lanes density;
    SBIP_EACH_LANE(lane) density[lane] = DBL_MIN;
    for (size_t k = 0; k < blend->count; k++) {
        sbip_bump_weigh(features, &blend->bumps[k], blend->share[k], points->features, points->claim[k]);
        SBIP_EACH_LANE(lane) density[lane] += points->claim[k][lane];
    }
    SBIP_EACH_LANE(lane) density[lane] = 1 / density[lane];
    for (size_t k = 0; k < blend->count; k++)
        SBIP_EACH_LANE(lane) points->claim[k][lane] *= density[lane];
    SBIP_EACH_LANE(lane) points->log_weight[lane] = log(density[lane]);
    for (size_t j = 0; j < features->dimension; j++) {
        const double log_peak = log(blend->scale[j] * M_2_SQRTPI * M_SQRT1_2 / 2);
        SBIP_EACH_LANE(lane) {
            const double score =
                blend->centre[j] + blend->scale[j] * points->features[features->place[j]][lane];
            points->log_weight[lane] += log_peak - score * score / 2;
        }
    }
}

/* A point past the horizon has no weight, and the model is spared it. */
SBIP_KERNEL static void place_in_box(const sbip_blend *blend, sbip_blend_tile *points, sbip_lanes *u) {
    const size_t d = blend->features.dimension;
    sbip_lanes energy = {0};
    for (size_t j = 0; j < d; j++) {
        const size_t c = blend->coordinate[j];
        SBIP_EACH_LANE(lane)
            u[c][lane] =
                blend->centre[j] + blend->scale[j] * points->features[blend->features.place[j]][lane];
        if (is_normal(blend, j)) {
            SBIP_EACH_LANE(lane) {
                energy[lane] += u[c][lane] * u[c][lane] / 2;
                u[c][lane] = sbip_inside(u[c][lane] * (1 / SBIP_NORMAL_REACH));
            }
        } else {
            SBIP_EACH_LANE(lane) u[c][lane] = sbip_inside(erfc(-M_SQRT1_2 * u[c][lane]) - 1);
        }
    }
    for (size_t lane = 0; lane < SBIP_LANES; lane++) {
        if (energy[lane] <= blend->horizon) continue;
        points->log_weight[lane] = -INFINITY;
        for (size_t c = 0; c < d; c++) u[c][lane] = blend->survey->layout.centre[c];
    }
}

static void add_likelihood(const sbip_target *target, const double *rows, sbip_blend_tile *points) {
    for (size_t lane = 0; lane < SBIP_LANES; lane++)
        points->log_weight[lane] -= sbip_potential(target, rows + lane * sbip_target_width(target));
}

sbip_status sbip_blend_draw(const sbip_blend *blend, size_t bump, uint64_t stream, size_t tile,
                            sbip_blend_tile *points, sbip_error *err) {
    sbip_target *target = blend->survey->target;
    const sbip_sampler *sampler = &blend->survey->samplers[sbip_worker()];
    sbip_sobol_tile(blend->survey->proposal.sobol, stream, tile, sampler->uniform);
    sbip_bump_draw(&blend->features, &blend->bumps[bump], sampler->uniform, RUNAWAY, points->features);
    weigh(blend, points);
    place_in_box(blend, points, sampler->tile);
    sbip_tile_store(SBIP_LANES, target->dimension, sampler->tile, sampler->u, target->dimension);
    SBIP_TRY(sbip_target_evaluate(target, SBIP_LANES, sampler->u, sampler->rows, err));
    add_likelihood(target, sampler->rows, points);
    return SBIP_OK;
}

void sbip_blend_weigh_pilot(const sbip_blend *blend, size_t tile, sbip_blend_tile *points) {
    const sbip_target *target = blend->survey->target;
    sbip_lanes x[SBIP_MAX_BLENDED];
    for (size_t j = 0; j < target->dimension; j++) {
        score_pilot(blend, tile, j, x[j]);
        SBIP_EACH_LANE(lane) x[j][lane] = (x[j][lane] - blend->centre[j]) / blend->scale[j];
    }
    sbip_features_fill(&blend->features, x, points->features);
    weigh(blend, points);
    add_likelihood(target, blend->survey->pilot.rows + tile * SBIP_LANES * sbip_target_width(target), points);
}
