/* Adaptive Smolyak quadrature of w = exp(-Phi), w q and w q^2, for the centred QoI q. The parameters' moments
 * are read off the polynomial of w, which has them exactly: y_j^2 w would look like zero along y_j = 0. */
#include <stdio.h>

#include "inference/routes/grid_route.h"

typedef struct {
    sbip_grid_route grid;
    double *rows;
    char name[48];
} plain_grid;

static sbip_status integrand(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    plain_grid *p = user;
    sbip_grid_route *g = &p->grid;
    const size_t width = sbip_target_width(g->target);
    SBIP_RESERVE(&g->arena, p->rows, count * width);
    SBIP_TRY(sbip_arena_check(&g->arena, "a batch of solves", err));
    SBIP_TRY(sbip_grid_route_evaluate(g, count, u, p->rows, err));
    for (size_t i = 0; i < count; i++)
        sbip_grid_route_write(g, NULL, p->rows + i * width, 0, f + i * (1 + 2 * g->count));
    return SBIP_OK;
}

/* In the orthonormal polynomials of a symmetric measure, u = b_1 p_1 and u^2 = b_1^2 + b_1 b_2 p_2. */
static void read_parameter_moments(const sbip_grid_route *q) {
    const sbip_smolyak *sum = &q->adaptive.sum;
    const size_t d = q->layout.parameters;
    double *sums = q->moments.sums, *squares = sums + 1 + q->layout.count;
    for (size_t j = 0; j < d; j++) squares[j] = sums[0] / sbip_prior_precision(q->target, j);
    for (size_t t = 1; d && t < sum->terms.count; t++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->terms, t);
        const size_t order = sbip_keys_order(&sum->terms, t), j = sbip_pair_dimension(pairs[0]);
        const unsigned degree = sbip_pair_value(pairs[0]);
        const double coefficient = sum->coefficients[t * sum->integrand.outputs],
                     *b = sum->rule[j]->measure.b;
        if (order == 1 && degree == 1) sums[1 + j] = coefficient * b[1];
        if (order == 1 && degree == 2) squares[j] += coefficient * b[1] * b[2];
        if (order == 2 && degree == 1 && sbip_pair_value(pairs[1]) == 1 && q->layout.covariance)
            sums[q->layout.covariance + j * d + sbip_pair_dimension(pairs[1])] =
                coefficient * b[1] * sum->rule[sbip_pair_dimension(pairs[1])]->measure.b[1];
    }
}

/* Audits each chart's own points as well, since a narrow mode falls between the prior's. */
static sbip_status add_probe(sbip_grid_route *q, const sbip_chart *chart, sbip_audit *probe, size_t tiles,
                             sbip_error *err) {
    const size_t d = q->target->dimension, number = q->adaptive.probe_count++;
    const sbip_sampler *sampler = q->survey->samplers;
    SBIP_TAKE(&q->arena, probe->volume, tiles * SBIP_LANES);
    SBIP_TRY(sbip_arena_check(&q->arena, "an audit", err));
    SBIP_TRY(sbip_audit_reserve(probe, &q->adaptive.sum, tiles * SBIP_LANES, err));
    for (size_t tile = 0; tile < tiles; tile++) {
        double *volume = probe->volume + tile * SBIP_LANES;
        sbip_sobol_tile(q->survey->proposal.sobol, sbip_stream(SBIP_AUDITS, number), tile, sampler->uniform);
        SBIP_TRY(sbip_chart_map(chart, q->target, &sampler->chart_space, sampler->uniform, sampler->tile,
                                volume, err));
        sbip_tile_store(SBIP_LANES, d, sampler->tile, probe->y + tile * SBIP_LANES * d, d);
        /* The mean then covers the part of the box where the chart is denser than the prior. */
        for (size_t i = 0; i < SBIP_LANES; i++) volume[i] = 1 / (1 + exp(volume[i]));
    }
    return sbip_audit_solve(probe, &q->adaptive.sum, tiles * SBIP_LANES, err);
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    plain_grid *p = state;
    sbip_grid_route *g = &p->grid;
    SBIP_TRY(sbip_survey_fit(survey, err));
    *g = (sbip_grid_route){.survey = survey,
                           .blocks = 1,
                           .cost = 1,
                           .first = survey->layout.parameters,
                           .shift = survey->modes.count ? -survey->modes.potential[survey->modes.best] : 0,
                           .name = p->name,
                           .complete = read_parameter_moments};
    const sbip_target *target = survey->target;
    const sbip_rule_type *rules[] = {&sbip_gauss_patterson, &sbip_odd_gauss},
                         **types = sbip_take(&g->arena, target->dimension, sizeof(sbip_rule_type *));
    SBIP_TRY(sbip_arena_check(&g->arena, "a sparse grid", err));
    SBIP_TRY(sbip_choose_rules(target, rules, err));
    for (size_t j = 0; j < target->dimension; j++) types[j] = rules[sbip_normal_precision(target, j) > 0];
    sbip_integrand f = {
        .function = integrand, .types = types, .bells = target->bells, .has_density = g->first > 0};
    snprintf(p->name, sizeof p->name, "%s nodes",
             (*types == &sbip_odd_gauss ? &sbip_gauss_hermite : *types)->entry.name);
    SBIP_TRY(sbip_grid_route_open(g, &f, err));
    for (size_t c = 0; c < survey->proposal.count; c++)
        if (survey->proposal.components[c].anchor)
            SBIP_TRY(add_probe(g, &survey->proposal.components[c].chart,
                               &g->adaptive.probes[g->adaptive.probe_count],
                               g->adaptive.strategy.spare > 4096 ? 4 : 1, err));
    return SBIP_OK;
}

const sbip_route sbip_sparse_grid_route = {
    .stage = "refining a sparse grid",
    .usual_rate = 1,
    .lowest_rate = 0.2,
    .usual_overhead = 3000,
    .promising = 1,
    .roams = true,
    .state_size = sizeof(plain_grid),
    .open = open_route,
    .advance = sbip_grid_route_advance,
    .close = sbip_grid_route_close,
};
