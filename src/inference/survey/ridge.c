#include "inference/survey/ridge.h"

#include <gsl/gsl_cdf.h>

/* The tails are this many times as wide as the chart. */
#define STRESS 1.6

enum { TILES = 2, AMPLE_CORRECTIONS = 7 };

/* The tight steps, which come last, stay at their medians. */
static void place_in_tails(const sbip_proposal *proposal, const sbip_chart *chart, size_t tile,
                           sbip_lanes *uniform) {
    sbip_sobol_tile(proposal->sobol, sbip_stream(SBIP_PROBES, SBIP_MAX_CHARTS + 1), tile, uniform);
    bool is_tight = false;
    for (size_t at = 0; at < chart->dimension; at++) {
        is_tight |= chart->steps[at].corrections > 0;
        for (double *t = uniform[sbip_chart_input(chart, at)], *end = t + SBIP_LANES; t < end; t++)
            *t = is_tight ? 0.5 : gsl_cdf_ugaussian_P(STRESS * fmax(-4, fmin(gsl_cdf_ugaussian_Pinv(*t), 4)));
    }
}

static sbip_status compare(sbip_proposal *pair, sbip_style style, const double *anchor,
                           const sbip_sampler *sampler, double *miss, sbip_error *err) {
    sbip_target *target = pair->target;
    const size_t d = target->dimension;
    style.shapes = false;
    SBIP_TRY(sbip_proposal_append(pair, style, anchor, false, err));
    style.curves = false;
    style.chart.corrections = AMPLE_CORRECTIONS;
    SBIP_TRY(sbip_proposal_append(pair, style, anchor, false, err));
    const sbip_chart *ample = &pair->components[1].chart;
    if (!ample->evaluations ||
        TILES * SBIP_LANES * 2 * (1 + ample->evaluations) > sbip_target_remaining(target) / 16)
        return SBIP_OK;
    for (size_t tile = 0; tile < TILES; tile++) {
        sbip_lanes saved = {0};
        place_in_tails(pair, ample, tile, sampler->uniform);
        for (size_t c = 0; c < 2; c++) {
            SBIP_TRY(sbip_chart_map(&pair->components[c].chart, target, &sampler->chart_space,
                                    sampler->uniform, sampler->tile, *sampler->densities, err));
            sbip_tile_store(SBIP_LANES, d, sampler->tile, sampler->u, d);
            SBIP_TRY(sbip_target_evaluate(target, SBIP_LANES, sampler->u, sampler->rows, err));
            for (size_t i = 0; i < SBIP_LANES; i++)
                saved[i] +=
                    (c ? -1 : 1) * sbip_potential(target, sampler->rows + i * sbip_target_width(target));
        }
        for (size_t i = 0; i < SBIP_LANES; i++) *miss = fmax(*miss, saved[i]);
    }
    return SBIP_OK;
}

sbip_status sbip_measure_miss(const sbip_proposal *proposal, sbip_style style, const sbip_sampler *sampler,
                              double *miss, sbip_error *err) {
    *miss = 0;
    if (2 * sbip_proposal_append_cost(proposal, style) > sbip_target_remaining(proposal->target) / 16)
        return SBIP_OK;
    sbip_proposal pair = {.target = proposal->target, .sobol = proposal->sobol};
    const sbip_status status = compare(&pair, style, proposal->components->anchor, sampler, miss, err);
    sbip_arena_free(&pair.arena);
    return status;
}
