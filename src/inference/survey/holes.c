#include "inference/survey/holes.h"

#include <gsl/gsl_statistics_double.h>

#include "inference/survey/gaps.h"
#include "inference/survey/walkers.h"

#define TEMPERATURE 1.5
/* Walkers start outside a hole, and only some of its due share get in. */
#define CAUTION 2.0

enum { MOST_DIMENSIONS = 64, LEAST_PROBES = 64 };

static sbip_status probe(sbip_survey *survey, size_t count, sbip_holes *holes, sbip_arena *arena,
                         sbip_error *err) {
    sbip_target *target = survey->target;
    const sbip_pool *pilot = &survey->pilot;
    const size_t d = target->dimension, width = sbip_target_width(target);
    double *chance = sbip_take(arena, pilot->count, sizeof *chance),
           *u = sbip_take(arena, count * d, sizeof *u), *rows = sbip_take(arena, count * width, sizeof *rows);
    SBIP_TRY(sbip_arena_check(arena, "an audit", err));
    for (size_t i = 0; i < pilot->count; i++) chance[i] = fmin(sbip_pool_weight(pilot, i), SBIP_HEAVY);
    SBIP_TRY(sbip_walk_out(target, (sbip_cloud){pilot->count, pilot->u, chance},
                           (sbip_outing){count, TEMPERATURE, 0}, u, err));
    SBIP_TRY(sbip_target_evaluate(target, count, u, rows, err));
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        sbip_lanes log_density;
        sbip_tile_load(SBIP_LANES, d, u + first * d, d, survey->samplers->tile);
        SBIP_TRY(sbip_proposal_density(&survey->proposal, survey->samplers, log_density, err));
        for (size_t lane = 0, i = first; lane < SBIP_LANES; lane++, i++) {
            holes->weight[i] =
                exp(-sbip_potential(target, rows + i * width) - log_density[lane] - pilot->log_mean);
            holes->effect[i] = (1 / TEMPERATURE - 1) * sbip_height(target, u + i * d, rows + i * width);
        }
    }
    const double highest = gsl_stats_max(holes->effect, 1, count);
    double total = 0;
    for (size_t i = 0; i < count; i++) total += holes->effect[i] = exp(holes->effect[i] - highest);
    for (size_t i = 0; i < count; i++)
        holes->effect[i] *= sbip_survey_leverage(survey, u + i * d, rows + i * width) / total;
    holes->count = count;
    return SBIP_OK;
}

sbip_status sbip_find_holes(sbip_survey *survey, sbip_holes *holes, sbip_error *err) {
    const size_t each = sbip_walker_cost(survey->target) + 1 + sbip_proposal_evaluations(&survey->proposal),
                 count = sbip_min(sbip_target_spare(survey->target) / each, SBIP_MAX_PROBES) / SBIP_LANES *
                         SBIP_LANES;
    holes->count = 0;
    if (!survey->style.chart.corrections || survey->target->dimension > MOST_DIMENSIONS ||
        count < LEAST_PROBES)
        return SBIP_OK;
    sbip_arena arena = {0};
    const sbip_status status = probe(survey, count, holes, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

double sbip_holes_above(const sbip_holes *holes, double weight) {
    double effect = 0;
    for (size_t i = 0; i < holes->count; i++) effect += holes->weight[i] > weight ? holes->effect[i] : 0;
    return CAUTION * effect;
}
