#include "inference/survey/gaps.h"

/* A weight of this many means under the anchored charts alone is out of sight of a grid through them. */
#define UNMAPPED 1000.0
/* In the height, below the best mode's. */
#define UNDERCUT 1.0
/* In the logarithm of the weight, below the mean's. */
#define STRAY_FALL 30.0
/* In the tolerance squared. */
#define FAINT 1e-2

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

sbip_status sbip_heaviness(const sbip_survey *survey, size_t count, const double *u, const double *potential,
                           double *log_weight, sbip_error *err) {
    const size_t d = survey->target->dimension;
    sbip_tile_load(count, d, u, d, survey->samplers->tile);
    SBIP_TRY(sbip_proposal_density(&survey->proposal, survey->samplers, log_weight, err));
    for (size_t i = 0; i < count; i++) {
        if (is_unmapped(survey, i, potential[i])) log_weight[i] = mapped_density(survey, i);
        log_weight[i] = -potential[i] - log_weight[i] - survey->log_mass;
    }
    return SBIP_OK;
}

/* Samples a trial chart at a poorly covered point. */
static sbip_status measure_gap(sbip_survey *survey, sbip_proposal *trial, sbip_pool *pool, size_t mode,
                               sbip_gap *found, sbip_error *err) {
    const double tolerance = survey->target->job->settings->tolerance;
    sbip_target *target = survey->target;
    const double *u = sbip_mode(&survey->modes, mode), height = survey->modes.height[mode];
    sbip_style style = survey->style;
    style.shapes = style.centres = false;
    if (target->dimension <= SBIP_MOST_CURVED && sbip_affords(target, sbip_linearisation_cost(target, true)))
        SBIP_TRY(sbip_is_fold(target, u, &style.is_at_fold, err));
    SBIP_TRY(sbip_proposal_append(trial, style, u, false, err));
    /* A chart in a tail draws most of its points from the bulk, so one that might matter gets more if they
     * are cheap. */
    const size_t cheap =
        sbip_target_spare(target) / (TRIALS_PER_SPARE * SBIP_LANES * sbip_proposal_evaluations(trial));
    const bool may_matter = height < survey->modes.height[survey->modes.best] - log(tolerance);
    trial->components[0].tiles = may_matter && cheap >= LARGE_TRIAL ? LARGE_TRIAL : SMALL_TRIAL;
    SBIP_TRY(sbip_pool_draw(pool, trial, survey->samplers, SBIP_PROBES, 0, 0, err));
    survey->log_mass = fmax(survey->log_mass, pool->log_mean);
    for (size_t first = 0; first < pool->count; first += SBIP_LANES) {
        sbip_lanes potential, log_weight;
        for (size_t i = 0; i < SBIP_LANES; i++)
            potential[i] = sbip_potential(target, pool->rows + (first + i) * sbip_target_width(target));
        SBIP_TRY(sbip_heaviness(survey, SBIP_LANES, pool->u + first * target->dimension, potential,
                                log_weight, err));
        for (size_t i = 0; i < SBIP_LANES; i++) {
            if (log_weight[i] < log(SBIP_HEAVY)) continue;
            const double share = sbip_leverage_in(survey, pool, first + i) *
                                 exp(fmin(pool->log_weight[first + i] - survey->log_mass, 100)) /
                                 (double)pool->count;
            found->share += share;
            found->variance += share * sbip_felt_weight(target, log_weight[i]);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_weigh_modes(const sbip_survey *survey, size_t first, double *log_weight, sbip_error *err) {
    const sbip_modes *modes = &survey->modes;
    return sbip_heaviness(survey, sbip_min(SBIP_LANES, modes->count - first), sbip_mode(modes, first),
                          modes->potential + first, log_weight, err);
}

/* Even the whole prior would not count, at this mode's likelihood. A mass of the tolerance squared can move a
 * narrow spread; and any mass can move a QoI. */
static bool is_too_faint(const sbip_survey *survey, size_t mode) {
    const sbip_target *target = survey->target;
    const double log_share = -survey->modes.potential[mode] - survey->log_mass;
    return !target->qois && log_share < log(FAINT * pow(target->job->settings->tolerance, 2));
}

sbip_status sbip_is_gap(sbip_survey *survey, size_t mode, double log_weight, bool *found, bool *is_at_fold,
                        sbip_error *err) {
    *found = false;
    if (log_weight < log(SBIP_HEAVY) || is_too_faint(survey, mode)) return SBIP_OK;
    sbip_proposal trial = {.target = survey->target, .sobol = survey->proposal.sobol};
    sbip_pool pool = {0};
    sbip_gap part = {0};
    const sbip_status status = measure_gap(survey, &trial, &pool, mode, &part, err);
    *is_at_fold = trial.components->is_at_fold;
    sbip_arena_free(&trial.arena);
    sbip_arena_free(&pool.arena);
    *found = status == SBIP_OK && part.variance > SBIP_WORTH_A_CHART;
    if (*found)
        survey->missed_weight = exp(fmin(log_weight, 100));
    else
        survey->neglected_share = fmax(survey->neglected_share, part.share);
    return status;
}

sbip_status sbip_measure_unmapped(sbip_survey *survey, sbip_error *err) {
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
            if (is_unmapped(survey, i - first, sbip_potential(target, row)))
                survey->unmapped_share += sbip_pool_share(pilot, i) * sbip_leverage_in(survey, pilot, i);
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
