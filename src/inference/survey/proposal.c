#include "inference/survey/proposal.h"

#include <string.h>

#include "inference/target/tails.h"

/* A mixture's terms are cut off this far below the largest. */
#define NEGLIGIBLE_LOG (-100.0)
#define TWIN_WIDENING 6.0
/* In the logarithm of a chart's density at its anchor. */
#define MOST_LOSS 3.0
#define WEAK_PRECISION 0.03
#define RANKS_PER_NANOSECOND 8.0

/* In many dimensions, a wider normal shares too few points with the posterior to guard its tails. */
enum { MOST_WITH_TWIN = 12, CENTRING_ROUNDS = 2, LEAST_MIRRORED = 8 };

size_t sbip_proposal_anchors(const sbip_proposal *proposal) {
    size_t anchors = 0;
    for (size_t c = 0; c < proposal->count; c++) anchors += proposal->components[c].anchor != NULL;
    return anchors;
}

size_t sbip_proposal_points(const sbip_proposal *proposal) {
    size_t tiles = 1;
    for (size_t c = 0; c < proposal->count; c++) tiles += proposal->components[c].tiles;
    return SBIP_LANES * tiles;
}

size_t sbip_proposal_evaluations(const sbip_proposal *proposal) {
    size_t evaluations = 1;
    for (size_t c = 0; c < proposal->count; c++) evaluations += proposal->components[c].chart.evaluations;
    return evaluations;
}

double sbip_proposal_overhead(const sbip_proposal *proposal) {
    double per_coordinate = 4;
    for (const sbip_mixture_component *c = proposal->components; c < proposal->components + proposal->count;
         c++) {
        const double corrections = (double)c->chart.evaluations;
        per_coordinate +=
            4 + 2 * corrections + (1 + corrections) * (double)c->chart.rank / RANKS_PER_NANOSECOND;
    }
    return 20 + (double)proposal->target->dimension * per_coordinate;
}

size_t sbip_proposal_append_cost(const sbip_proposal *proposal, sbip_style style) {
    const size_t shaping = style.shapes ? sbip_chart_shaping_cost(&proposal->components[0].chart) : 0;
    const size_t check = style.centres ? SBIP_LANES * proposal->components[0].chart.evaluations : 0;
    return (style.centres ? 1 + CENTRING_ROUNDS : 1) *
               (sbip_linearisation_cost(proposal->target, style.curves) + check) +
           shaping;
}

static sbip_status make_chart(sbip_proposal *proposal, sbip_style style, const double *u,
                              sbip_linearisation *model, sbip_chart *chart, sbip_error *err) {
    SBIP_TRY(sbip_linearisation_make(model, proposal->target, u, style.curves, &proposal->arena, err));
    return sbip_chart_make(chart, model, proposal->target, style.chart, &proposal->arena, err);
}

static sbip_status log_density_at(sbip_target *target, const sbip_chart *chart, const double *u,
                                  double *log_density, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_chart_space space;
    sbip_lanes *tile = sbip_take(&arena, target->dimension, sizeof *tile), densities = {0};
    sbip_status status = sbip_chart_space_init(&space, target, &arena, err);
    if (status == SBIP_OK) {
        sbip_tile_load(1, target->dimension, u, 0, tile);
        status = sbip_chart_map(chart, target, &space, NULL, tile, densities, err);
    }
    *log_density = *densities;
    sbip_arena_free(&arena);
    return status;
}

/* The mean of a chart on a plateau, or in a tail, may lie in the part that the first chart covers. A later
 * chart is there for its anchor, and does not follow its mean so far as to lose that. */
static sbip_status centre(sbip_proposal *proposal, sbip_style style, sbip_linearisation *model,
                          sbip_error *err) {
    sbip_mixture_component *component = &proposal->components[proposal->count];
    double first = 0, now = 0;
    if (proposal->count)
        SBIP_TRY(log_density_at(proposal->target, &component->chart, component->anchor, &first, err));
    for (size_t round = 0; round < CENTRING_ROUNDS; round++) {
        sbip_linearisation centred_model;
        sbip_chart centred;
        SBIP_TRY(make_chart(proposal, style, component->chart.mean, &centred_model, &centred, err));
        if (proposal->count)
            SBIP_TRY(log_density_at(proposal->target, &centred, component->anchor, &now, err));
        if (!(now > first - MOST_LOSS)) break;
        *model = centred_model;
        component->chart = centred;
    }
    return SBIP_OK;
}

bool sbip_has_twins(const sbip_target *target, sbip_style style) {
    return !style.chart.corrections && target->dimension <= MOST_WITH_TWIN;
}

sbip_status sbip_proposal_append(sbip_proposal *proposal, sbip_style style, const double *anchor, bool twin,
                                 sbip_error *err) {
    sbip_target *target = proposal->target;
    sbip_mixture_component *component = &proposal->components[proposal->count];
    double *copy = sbip_take(&proposal->arena, target->dimension, sizeof *copy);
    SBIP_TRY(sbip_arena_check(&proposal->arena, "a chart", err));
    *component = (sbip_mixture_component){.anchor = memcpy(copy, anchor, target->dimension * sizeof *copy),
                                          .is_at_fold = style.is_at_fold,
                                          .tiles = 1};
    if (style.is_at_fold)
        style =
            (sbip_style){.chart = {.widening = style.chart.widening}, .curves = true, .shapes = style.shapes};
    sbip_linearisation model;
    SBIP_TRY(make_chart(proposal, style, anchor, &model, &component->chart, err));
    if (style.centres) SBIP_TRY(centre(proposal, style, &model, err));
    if (style.shapes && 2 * sbip_chart_shaping_cost(&component->chart) <= sbip_target_remaining(target))
        SBIP_TRY(sbip_chart_learn_shapes(&component->chart, target, &proposal->arena, err));
    proposal->count++;
    if (!twin || !sbip_has_twins(target, style)) return SBIP_OK;
    style.chart.widening *= TWIN_WIDENING;
    component[1] = (sbip_mixture_component){.tiles = 1};
    SBIP_TRY(sbip_chart_make(&component[1].chart, &model, target, style.chart, &proposal->arena, err));
    proposal->count++;
    return SBIP_OK;
}

sbip_status sbip_proposal_guard(sbip_proposal *proposal, const sbip_guard *guard, unsigned corrections,
                                sbip_error *err) {
    sbip_linearisation model;
    SBIP_TRY(sbip_linearisation_make(&model, proposal->target, guard->anchor, false, &proposal->arena, err));
    const bool frees = guard->axis != SBIP_NO_AXIS;
    for (size_t i = 0; frees && i < model.rank; i++) {
        double *entry = &model.matrix[guard->axis * model.rank + i];
        model.offset[i] += *entry * guard->anchor[guard->axis];
        *entry = 0;
    }
    sbip_mixture_component *component = &proposal->components[proposal->count++];
    *component = (sbip_mixture_component){.tiles = 1};
    return sbip_chart_make(&component->chart, &model, proposal->target,
                           (sbip_chart_style){1, frees ? 0 : corrections, guard->middle}, &proposal->arena,
                           err);
}

sbip_status sbip_sampler_init(sbip_sampler *sampler, const sbip_target *target, sbip_arena *arena,
                              sbip_error *err) {
    sampler->capacity = sbip_target_block(target);
    SBIP_TAKE(arena, sampler->u, sampler->capacity * target->dimension);
    SBIP_TAKE(arena, sampler->rows, sampler->capacity * sbip_target_width(target));
    SBIP_TAKE(arena, sampler->log_weight, sampler->capacity);
    SBIP_TAKE(arena, sampler->owner, sampler->capacity);
    SBIP_TAKE(arena, sampler->uniform, target->dimension);
    SBIP_TAKE(arena, sampler->tile, target->dimension);
    SBIP_TAKE(arena, sampler->densities, SBIP_MAX_CHARTS);
    return sbip_chart_space_init(&sampler->chart_space, target, arena, err);
}

static double prior_widening(const sbip_proposal *proposal) {
    return proposal->count ? sbip_prior_widening(proposal->target) : 1;
}

static void weigh_prior_tile(const sbip_proposal *proposal, const sbip_lanes *tile, double *log_density) {
    const sbip_target *target = proposal->target;
    const size_t normals = sbip_normal_count(target);
    SBIP_EACH_LANE(lane) log_density[lane] = 0;
    if (normals == 0) return;
    for (size_t j = 0; j < target->dimension; j++)
        SBIP_EACH_LANE(lane)
            log_density[lane] += target->bells[j].precision * tile[j][lane] * tile[j][lane] / 2;
    const double widening = prior_widening(proposal);
    SBIP_EACH_LANE(lane) log_density[lane] = -sbip_log_widening(normals, widening, log_density[lane]);
}

static void draw_prior_tile(const sbip_proposal *proposal, const sbip_sampler *sampler) {
    const sbip_target *target = proposal->target;
    const double widening = prior_widening(proposal);
    sbip_prior_tile(target, sampler->uniform, sampler->tile);
    for (size_t j = 0; j < target->dimension; j++)
        if (sbip_normal_precision(target, j) > 0)
            SBIP_EACH_LANE(lane) sampler->tile[j][lane] *= widening;
}

/* `log_density` comes as that of the prior's tile. */
SBIP_KERNEL static void mix(const sbip_proposal *proposal, const sbip_lanes *densities, double *log_density,
                            size_t *owner) {
    sbip_lanes highest, sum, owned;
    SBIP_EACH_LANE(lane) {
        highest[lane] = log_density[lane];
        owned[lane] = -INFINITY;
        owner[lane] = 0;
    }
    for (size_t c = 0; c < proposal->count; c++) {
        const double log_share =
            proposal->components[c].anchor ? log((double)proposal->components[c].tiles) : -INFINITY;
        SBIP_EACH_LANE(lane) {
            highest[lane] = densities[c][lane] > highest[lane] ? densities[c][lane] : highest[lane];
            owner[lane] = densities[c][lane] + log_share > owned[lane] ? c : owner[lane];
            owned[lane] =
                densities[c][lane] + log_share > owned[lane] ? densities[c][lane] + log_share : owned[lane];
        }
    }
    SBIP_EACH_LANE(lane) {
        const double below = log_density[lane] - highest[lane];
        sum[lane] = exp(below > NEGLIGIBLE_LOG ? below : NEGLIGIBLE_LOG);
    }
    for (size_t c = 0; c < proposal->count; c++) {
        const double tiles = (double)proposal->components[c].tiles;
        SBIP_EACH_LANE(lane) {
            const double below = densities[c][lane] - highest[lane];
            sum[lane] += tiles * exp(below > NEGLIGIBLE_LOG ? below : NEGLIGIBLE_LOG);
        }
    }
    const double share = SBIP_LANES / (double)sbip_proposal_points(proposal);
    SBIP_EACH_LANE(lane) log_density[lane] = highest[lane] + log(share * sum[lane]);
}

/* `source` is the component that drew the tile, whose density is known. */
static sbip_status weigh_tile(const sbip_proposal *proposal, const sbip_sampler *sampler, size_t source,
                              double *log_density, size_t *owner, sbip_error *err) {
    for (size_t c = 0; c < proposal->count; c++)
        if (c != source)
            SBIP_TRY(sbip_chart_map(&proposal->components[c].chart, proposal->target, &sampler->chart_space,
                                    NULL, sampler->tile, sampler->densities[c], err));
    weigh_prior_tile(proposal, sampler->tile, log_density);
    mix(proposal, sampler->densities, log_density, owner);
    return SBIP_OK;
}

sbip_status sbip_proposal_density(const sbip_proposal *proposal, const sbip_sampler *sampler,
                                  double *log_density, sbip_error *err) {
    return weigh_tile(proposal, sampler, SIZE_MAX, log_density, sampler->owner, err);
}

static bool is_weak(const sbip_step *step) { return step->information < WEAK_PRECISION; }

/* A weight hardly changes when the weakly informed steps are mirrored, so a mirrored pair of points cancels
 * the error of their means. Where such steps are many, the worst of them would set the error. */
static bool mirrors(const sbip_mixture_component *component) {
    size_t weak = 0;
    for (size_t at = 0; at < component->chart.dimension; at++) weak += is_weak(&component->chart.steps[at]);
    return weak >= LEAST_MIRRORED && component->tiles > 1;
}

bool sbip_proposal_has_pairs(const sbip_proposal *proposal) {
    for (size_t c = 0; c < proposal->count; c++)
        if (mirrors(&proposal->components[c])) return true;
    return false;
}

static void mirror(const sbip_chart *chart, sbip_lanes *uniform) {
    for (size_t at = 0; at < chart->dimension; at++) {
        double *t = uniform[sbip_chart_input(chart, at)];
        if (is_weak(&chart->steps[at]))
            SBIP_EACH_LANE(lane) t[lane] = 1 - t[lane];
    }
}

/* The source past the last component is the prior. */
static sbip_status draw_tile(const sbip_proposal *proposal, sbip_sampler *sampler, size_t source,
                             uint64_t stream, size_t tile, sbip_error *err) {
    const size_t d = proposal->target->dimension;
    const bool pairs = source < proposal->count && mirrors(&proposal->components[source]);
    if (pairs && tile % 2)
        mirror(&proposal->components[source].chart, sampler->uniform);
    else
        sbip_sobol_tile(proposal->sobol, stream, pairs ? tile / 2 : tile, sampler->uniform);
    if (source < proposal->count)
        SBIP_TRY(sbip_chart_map(&proposal->components[source].chart, proposal->target, &sampler->chart_space,
                                sampler->uniform, sampler->tile, sampler->densities[source], err));
    else
        draw_prior_tile(proposal, sampler);
    SBIP_TRY(weigh_tile(proposal, sampler, source, sampler->log_weight + sampler->count,
                        sampler->owner + sampler->count, err));
    sbip_tile_store(SBIP_LANES, d, sampler->tile, sampler->u + sampler->count * d, d);
    sampler->count += SBIP_LANES;
    return SBIP_OK;
}

static sbip_status finish_block(sbip_target *target, sbip_sampler *sampler, sbip_visitor *visit,
                                void *context, sbip_error *err) {
    if (sampler->count == 0) return SBIP_OK;
    SBIP_TRY(sbip_target_evaluate(target, sampler->count, sampler->u, sampler->rows, err));
    for (size_t i = 0; i < sampler->count; i++)
        sampler->log_weight[i] =
            -sampler->log_weight[i] - sbip_potential(target, sampler->rows + i * sbip_target_width(target));
    visit(context, sampler);
    sampler->count = 0;
    return SBIP_OK;
}

sbip_status sbip_proposal_draw(const sbip_proposal *proposal, sbip_sampler *sampler, unsigned use,
                               size_t scramble, size_t first, size_t end, sbip_visitor *visit, void *context,
                               sbip_error *err) {
    sampler->count = 0;
    for (size_t source = 0; source <= proposal->count; source++) {
        const size_t tiles = source < proposal->count ? proposal->components[source].tiles : 1;
        const uint64_t stream = sbip_stream(use, scramble * (SBIP_MAX_CHARTS + 1) + source);
        for (size_t tile = first * tiles; tile < end * tiles; tile++) {
            SBIP_TRY(draw_tile(proposal, sampler, source, stream, tile, err));
            if (sampler->count == sampler->capacity)
                SBIP_TRY(finish_block(proposal->target, sampler, visit, context, err));
        }
    }
    return finish_block(proposal->target, sampler, visit, context, err);
}
