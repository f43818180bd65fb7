/* Adaptive Smolyak quadrature through the posterior's Laplace maps. Seen through its map, a narrow posterior
 * is nearly constant, and the more so the smaller the noise. A step that lies well inside the box gets
 * Gauss-Hermite nodes, since the map is singular at the ends of the unit interval. */
#include <string.h>

#include "core/parallel.h"
#include "inference/routes/grid_route.h"

/* The engine's normal measure has this many deviations in [0, 1], so that its cut-off is never felt. */
#define DEVIATIONS 16.0
#define CLEARANCE 6.5
/* Any other step is widened, so that the integrand vanishes where its map is singular. */
#define TEMPERING 0.25
#define MARGIN 1e-16
#define LEAST_MASS 1e-12

typedef struct {
    sbip_grid_route grid;
    sbip_proposal charts;
    double mass[SBIP_MAX_CHARTS]; /* of each */
    sbip_bell *bells;
    size_t count; /* the present batch */
    const double *x;
    double *f;
} mapped_grid;

/* Each chart integrates the posterior times its own share of the mixture's density. The shares go by mass, or
 * a wide and light chart would be left a needle of a narrow one's peak. */
static sbip_status map_tile(void *context, size_t task, sbip_error *err) {
    mapped_grid *m = context;
    sbip_grid_route *g = &m->grid;
    const sbip_sampler *sampler = &g->survey->samplers[sbip_worker()];
    const size_t d = g->target->dimension, first = task * SBIP_LANES,
                 count = sbip_min(SBIP_LANES, m->count - first), size = 1 + 2 * g->count;
    sbip_tile_load(count, d, m->x + first * d, d, sampler->uniform);
    for (size_t j = 0; j < d; j++)
        for (double *t = sampler->uniform[j]; t < sampler->uniform[j] + SBIP_LANES; t++)
            *t = sbip_is_standard_normal(m->bells[j]) ? *t * SBIP_NORMAL_REACH
                 : m->bells[j].precision > 0
                     ? fmin(fmax(erfc(-*t * DEVIATIONS / M_SQRT2) / 2, MARGIN), 1 - MARGIN)
                     : (1 + *t) / 2;
    for (size_t c = 0; c < g->blocks; c++) {
        SBIP_TRY(sbip_chart_map(&m->charts.components[c].chart, g->target, &sampler->chart_space,
                                sampler->uniform, sampler->tile, sampler->densities[c], err));
        for (size_t other = 0; other < g->blocks; other++)
            if (other != c)
                SBIP_TRY(sbip_chart_map(&m->charts.components[other].chart, g->target, &sampler->chart_space,
                                        NULL, sampler->tile, sampler->densities[other], err));
        sbip_tile_store(count, d, sampler->tile, sampler->u, d);
        SBIP_TRY(sbip_grid_route_evaluate(g, count, sampler->u, sampler->rows, err));
        for (size_t i = 0; i < count; i++) {
            double sum = 0;
            for (size_t other = 0; other < g->blocks; other++)
                sum += m->mass[other] / m->mass[c] *
                       exp(fmin(sampler->densities[other][i] - sampler->densities[c][i], 600));
            sbip_grid_route_write(g, sampler->u + i * d, sampler->rows + i * sbip_target_width(g->target),
                                  sampler->densities[c][i] + log(sum),
                                  m->f + ((first + i) * g->blocks + c) * size);
        }
    }
    return SBIP_OK;
}

static sbip_status integrand(void *user, size_t count, const double *x, double *f, sbip_error *err) {
    mapped_grid *m = user;
    m->count = count;
    m->x = x;
    m->f = f;
    return sbip_parallel(m->grid.target->job->threads, sbip_shares(count, SBIP_LANES), map_tile, m, err);
}

static bool is_clear_of_the_box(const sbip_proposal *charts, size_t at) {
    for (const sbip_mixture_component *c = charts->components; c < charts->components + charts->count; c++) {
        const size_t j = c->chart.steps[at].coordinate;
        if (fabs(c->chart.mean[j]) + CLEARANCE * c->chart.std[j] > 1) return false;
    }
    return true;
}

static bool has_normal_prior(const sbip_proposal *charts, size_t at) {
    for (const sbip_mixture_component *c = charts->components; c < charts->components + charts->count; c++)
        if (!(c->chart.steps[at].prior > 0)) return false;
    return true;
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    mapped_grid *m = state;
    const size_t d = survey->target->dimension;
    sbip_style style = {.chart = {.corrections = survey->style.chart.corrections},
                        .centres = survey->style.centres,
                        .curves = survey->style.curves};
    m->charts = (sbip_proposal){.target = survey->target};
    sbip_pool_masses(&survey->pilot, m->mass);
    for (size_t c = 0; c < survey->proposal.count; c++) {
        if (!survey->proposal.components[c].anchor) continue;
        m->mass[m->charts.count] = fmax(m->mass[c], LEAST_MASS);
        style.is_at_fold = survey->proposal.components[c].is_at_fold;
        SBIP_TRY(sbip_proposal_append(&m->charts, style, survey->proposal.components[c].anchor, false, err));
    }
    m->grid = (sbip_grid_route){.survey = survey,
                                .blocks = m->charts.count,
                                .cost = m->charts.count * sbip_proposal_evaluations(&m->charts),
                                .shift = survey->pilot.log_mean,
                                .name = "nodes, scaled to the posterior"};
    const sbip_rule_type **types = sbip_take(&m->grid.arena, d, sizeof(sbip_rule_type *));
    SBIP_TAKE(&m->grid.arena, m->bells, d);
    SBIP_TAKE(&m->grid.arena, m->grid.coordinate, d);
    SBIP_TRY(sbip_arena_check(&m->grid.arena, "a sparse grid", err));
    for (size_t at = 0; at < d; at++) {
        const size_t input = sbip_chart_input(&m->charts.components[0].chart, at);
        m->grid.coordinate[input] = m->charts.components[0].chart.steps[at].coordinate;
        const bool is_unbounded = has_normal_prior(&m->charts, at),
                   is_normal = is_unbounded || is_clear_of_the_box(&m->charts, at);
        types[input] = is_normal ? &sbip_odd_gauss : &sbip_gauss_patterson;
        for (sbip_mixture_component *c = m->charts.components; c < m->charts.components + m->charts.count;
             c++) {
            c->chart.steps[at].tempering = is_normal ? 1 : TEMPERING;
            c->chart.steps[at].takes_deviate = is_unbounded;
        }
        m->bells[input] =
            is_unbounded ? SBIP_NORMAL_BELL : (sbip_bell){0, is_normal ? DEVIATIONS * DEVIATIONS : 0};
    }
    return sbip_grid_route_open(
        &m->grid, &(sbip_integrand){.function = integrand, .types = types, .bells = m->bells}, err);
}

static sbip_status advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err) {
    const mapped_grid *m = state;
    const size_t cost = m->grid.cost;
    /* Corrections take whole tiles, which a small batch does not fill. */
    const size_t affordable =
        sbip_target_remaining(m->grid.target) / (cost > m->charts.count ? 2 * cost : cost);
    SBIP_TRY(sbip_grid_route_advance(state, tolerance,
                                     sbip_min(allowance / cost + 4 * m->grid.target->dimension, affordable),
                                     estimate, standing, err));
    standing->overhead +=
        (double)(m->grid.adaptive.sum.evaluations * m->charts.count) * sbip_proposal_overhead(&m->charts);
    return SBIP_OK;
}

static void close_route(void *state) {
    sbip_arena_free(&((mapped_grid *)state)->charts.arena);
    sbip_grid_route_close(state);
}

const sbip_route sbip_mapped_grid_route = {
    .stage = "refining a sparse grid on the posterior",
    .usual_rate = 1.5,
    .lowest_rate = 0.2,
    .usual_overhead = 8000,
    .promising = 0.05,
    .state_size = sizeof(mapped_grid),
    .open = open_route,
    .advance = advance,
    .close = close_route,
};
