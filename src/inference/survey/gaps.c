#include "inference/survey/gaps.h"

#include <cblas.h>
#include <string.h>

#include "inference/target/tails.h"

/* A weight of this many means under the anchored charts alone is out of sight of a grid through them. */
#define UNMAPPED 1000.0
/* The variance that a part of the posterior must add to the weights. */
#define WORTH_A_CHART 0.5
/* A chart covers a whole axis along which it has this share of the prior's variance. */
#define UNINFORMED 0.7
/* In the height, below the best mode's. */
#define UNDERCUT 1.0
/* In the logarithm of the weight, below the mean's. */
#define STRAY_FALL 30.0

enum { MOST_STRAYS = 32, SMALL_TRIAL = 2, LARGE_TRIAL = 16, TRIALS_PER_SPARE = 8 };

/* The highest log density among the anchored charts, at a point of the tile that was weighed last. */
static double mapped_density(const sbip_survey *survey, size_t lane) {
    double highest = -INFINITY;
    for (size_t c = 0; c < survey->proposal.count; c++)
        if (survey->proposal.components[c].anchor)
            highest = fmax(highest, survey->samplers->densities[c][lane]);
    return highest;
}

static bool is_unmapped(const sbip_survey *survey, size_t lane, double potential) {
    return -potential - mapped_density(survey, lane) - survey->log_mass > log(UNMAPPED);
}

/* The log of each point's weight under the proposal, in means, for at most a tile of points. Under a normal
 * prior a grid through the charts goes first, so a point that only the prior's tile covers counts as bare. */
static sbip_status heaviness(const sbip_survey *survey, size_t count, const double *u,
                             const double *potential, double *log_weight, sbip_error *err) {
    const size_t d = survey->target->dimension;
    sbip_tile_load(count, d, u, d, survey->samplers->tile);
    SBIP_TRY(sbip_proposal_density(&survey->proposal, survey->samplers, log_weight, err));
    for (size_t i = 0; i < count; i++) {
        if (survey->target->bells && is_unmapped(survey, i, potential[i]))
            log_weight[i] = mapped_density(survey, i);
        log_weight[i] = -potential[i] - log_weight[i] - survey->log_mass;
    }
    return SBIP_OK;
}

/* A poorly covered part of the posterior: its share of the mass, and the variance that it adds to the
 * weights. */
typedef struct {
    double share, variance;
} gap;

/* However heavy its points, a part matters no more than its mass does. */
static double felt_weight(const sbip_target *target, double log_weight) {
    return fmin(exp(log_weight), 20 / target->job->settings->tolerance);
}

/* Samples a trial chart at a poorly covered point. */
static sbip_status measure_gap(sbip_survey *survey, sbip_proposal *trial, sbip_pool *pool, size_t mode,
                               gap *found, sbip_error *err) {
    const double tolerance = survey->target->job->settings->tolerance;
    sbip_target *target = survey->target;
    const double *u = sbip_mode(&survey->modes, mode), height = survey->modes.height[mode];
    sbip_style style = survey->style;
    style.shapes = style.centres = false;
    SBIP_TRY(sbip_proposal_append(trial, style, u, false, err));
    /* A chart in a tail draws most of its points from the bulk, so one that might matter gets more if they
     * are cheap. */
    const size_t cheap =
        sbip_target_spare(target) / (TRIALS_PER_SPARE * SBIP_LANES * sbip_proposal_evaluations(trial));
    const bool may_matter = height < survey->modes.height[survey->modes.best] - log(tolerance);
    trial->components[0].tiles = may_matter && cheap >= LARGE_TRIAL ? LARGE_TRIAL : SMALL_TRIAL;
    SBIP_TRY(sbip_pool_draw(pool, trial, survey->samplers, SBIP_PROBES, 0, 0, err));
    survey->log_mass = fmax(survey->log_mass, pool->log_mean);
    /* Without a box to bound them, the values in a small part can be large enough to matter. */
    sbip_estimate rough = {0};
    if (target->bells) {
        SBIP_TRY(sbip_estimate_init(&rough, target, &pool->arena, err));
        SBIP_TRY(sbip_survey_estimate(survey, &rough, err));
    }
    for (size_t first = 0; first < pool->count; first += SBIP_LANES) {
        sbip_lanes potential, log_weight;
        for (size_t i = 0; i < SBIP_LANES; i++)
            potential[i] = sbip_potential(target, pool->rows + (first + i) * sbip_target_width(target));
        SBIP_TRY(
            heaviness(survey, SBIP_LANES, pool->u + first * target->dimension, potential, log_weight, err));
        for (size_t i = 0; i < SBIP_LANES; i++) {
            if (log_weight[i] < log(SBIP_HEAVY)) continue;
            const double *qoi = pool->rows + (first + i) * sbip_target_width(target) + target->residuals;
            const double share =
                sbip_estimate_leverage(&rough, pool->u + (first + i) * target->dimension, qoi, tolerance) *
                exp(fmin(pool->log_weight[first + i] - survey->log_mass, 100)) / (double)pool->count;
            found->share += share;
            found->variance += share * felt_weight(target, log_weight[i]);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_weigh_modes(const sbip_survey *survey, size_t first, double *log_weight, sbip_error *err) {
    const sbip_modes *modes = &survey->modes;
    return heaviness(survey, sbip_min(SBIP_LANES, modes->count - first), sbip_mode(modes, first),
                     modes->potential + first, log_weight, err);
}

sbip_status sbip_is_gap(sbip_survey *survey, size_t mode, double log_weight, bool *found, sbip_error *err) {
    *found = false;
    if (log_weight < log(SBIP_HEAVY)) return SBIP_OK;
    sbip_proposal trial = {.target = survey->target, .sobol = survey->proposal.sobol};
    sbip_pool pool = {0};
    gap part = {0};
    const sbip_status status = measure_gap(survey, &trial, &pool, mode, &part, err);
    sbip_arena_free(&trial.arena);
    sbip_arena_free(&pool.arena);
    *found = status == SBIP_OK && part.variance > WORTH_A_CHART;
    if (*found)
        survey->missed_weight = exp(fmin(log_weight, 100));
    else
        survey->neglected_share = fmax(survey->neglected_share, part.share);
    return status;
}

sbip_status sbip_measure_unmapped(sbip_survey *survey, const sbip_estimate *rough, sbip_error *err) {
    const sbip_target *target = survey->target;
    const sbip_pool *pilot = &survey->pilot;
    const size_t d = target->dimension;
    if (!sbip_affords(target, pilot->count * (sbip_proposal_evaluations(&survey->proposal) - 1) / 4)) {
        survey->unmapped_share = INFINITY;
        return SBIP_OK;
    }
    for (size_t first = 0; first < pilot->count; first += SBIP_LANES) {
        sbip_lanes log_density;
        sbip_tile_load(SBIP_LANES, d, pilot->u + first * d, d, survey->samplers->tile);
        SBIP_TRY(sbip_proposal_density(&survey->proposal, survey->samplers, log_density, err));
        for (size_t i = first; i < first + SBIP_LANES; i++) {
            const double *row = pilot->rows + i * sbip_target_width(target);
            if (!is_unmapped(survey, i - first, sbip_potential(target, row))) continue;
            survey->unmapped_share += exp(pilot->log_weight[i] - pilot->log_mean) / (double)pilot->count *
                                      sbip_estimate_leverage(rough, pilot->u + i * d, row + target->residuals,
                                                             target->job->settings->tolerance);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_follow_undercut(sbip_survey *survey, sbip_error *err) {
    const sbip_target *target = survey->target;
    const sbip_pool *pilot = &survey->pilot;
    size_t lowest = SIZE_MAX;
    double record = survey->modes.height[survey->modes.best] - UNDERCUT;
    for (size_t i = 0; i < pilot->count; i++) {
        const double height = sbip_height(target, pilot->u + i * target->dimension,
                                          pilot->rows + i * sbip_target_width(target));
        if (height < record) record = height, lowest = i;
    }
    return sbip_modes_follow(&survey->modes,
                             &(sbip_starts){pilot->u, pilot->rows, lowest != SIZE_MAX, &lowest, false}, err);
}

sbip_status sbip_follow_strays(sbip_survey *survey, sbip_error *err) {
    const sbip_pool *pilot = &survey->pilot;
    const size_t cycle = sbip_proposal_points(&survey->proposal),
                 most = sbip_min(sbip_modes_affordable(survey->target), MOST_STRAYS);
    size_t strays[MOST_STRAYS], count = 0;
    /* Each cycle ends with a tile of the prior. */
    for (size_t i = 0; i < pilot->count && count < most; i++)
        if (i % cycle < cycle - SBIP_LANES && pilot->log_weight[i] < pilot->log_mean - STRAY_FALL)
            strays[count++] = i;
    return sbip_modes_follow(&survey->modes, &(sbip_starts){pilot->u, pilot->rows, count, strays, true}, err);
}

/* The posterior's deviation along one step's axis, with the other coordinates held. */
static double held_deviation(const sbip_target *target, const sbip_chart *chart, size_t at) {
    const double length = cblas_dnrm2((int)chart->rank, chart->columns + at * chart->rank, 1);
    return 1 / sqrt(length * length + sbip_prior_precision(target, chart->steps[at].coordinate));
}

typedef struct {
    const double *origin;
    double height, log_heavy; /* there, and of a weight that is heavy beside its own */
} scanning;

/* Takes the posterior's mass along the line for that of its marginal. */
static sbip_status scan_axis(sbip_survey *survey, const scanning *s, size_t j, double deviation, gap *found,
                             sbip_error *err) {
    sbip_target *target = survey->target;
    const size_t d = target->dimension, width = sbip_target_width(target);
    const double end =
        sbip_normal_precision(target, j) > 0 ? sbip_tail_reach(target, s->height) / SBIP_NORMAL_REACH : 1;
    double *u = survey->samplers->u, *rows = survey->samplers->rows;
    for (size_t i = 0; i < SBIP_LANES; i++) {
        memcpy(u + i * d, s->origin, d * sizeof *u);
        u[i * d + j] = end * ((double)(2 * i + 1) / SBIP_LANES - 1);
    }
    SBIP_TRY(sbip_target_evaluate(target, SBIP_LANES, u, rows, err));
    sbip_lanes potential, log_weight;
    for (size_t i = 0; i < SBIP_LANES; i++) potential[i] = sbip_potential(target, rows + i * width);
    SBIP_TRY(heaviness(survey, SBIP_LANES, u, potential, log_weight, err));
    for (size_t i = 0; i < SBIP_LANES; i++) {
        if (log_weight[i] < s->log_heavy) continue;
        const double density = exp(fmin(s->height - sbip_height(target, u + i * d, rows + i * width), 0));
        const double share = density * 2 * end / SBIP_LANES / deviation;
        found->share += share;
        found->variance += share * felt_weight(target, log_weight[i]);
    }
    return SBIP_OK;
}

sbip_status sbip_scan_axes(sbip_survey *survey, const sbip_mixture_component *chief, size_t *axes,
                           size_t *count, sbip_error *err) {
    sbip_target *target = survey->target;
    const size_t cost = SBIP_LANES * sbip_proposal_evaluations(&survey->proposal);
    *count = 0;
    if (!sbip_affords(target, 2 * cost)) return SBIP_OK;
    double *row = survey->samplers->rows;
    SBIP_TRY(sbip_target_evaluate(target, 1, chief->anchor, row, err));
    sbip_lanes potential = {sbip_potential(target, row)}, log_weight;
    SBIP_TRY(heaviness(survey, 1, chief->anchor, potential, log_weight, err));
    const scanning s = {chief->anchor, sbip_height(target, chief->anchor, row),
                        log(SBIP_HEAVY) + fmax(*log_weight, 0)};
    for (size_t at = target->dimension, scans = 0; at-- > 0;) {
        const size_t j = chief->chart.steps[at].coordinate;
        const double deviation = held_deviation(target, &chief->chart, at);
        if (deviation * deviation * sbip_prior_precision(target, j) > UNINFORMED) continue;
        if (++scans > SBIP_MAX_SCANS || !sbip_affords(target, scans * cost)) break;
        gap part = {0};
        SBIP_TRY(scan_axis(survey, &s, j, deviation, &part, err));
        if (part.variance <= WORTH_A_CHART) continue;
        survey->unmapped_share += part.share;
        survey->missed_weight = fmax(survey->missed_weight, part.variance / part.share);
        axes[(*count)++] = j;
    }
    return SBIP_OK;
}
