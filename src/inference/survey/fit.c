/* Fits the proposal. It starts from one chart at the best mode, keeps each change of style that a pilot
 * sample shows to pay, and adds a chart wherever a descent ends in a part of the posterior that it does not
 * cover. */
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "inference/survey/gaps.h"
#include "inference/survey/guards.h"
#include "inference/survey/ridge.h"

/* An overlap that no change of style is tried on. */
#define GOOD_OVERLAP 0.88
#define LEAST_OVERLAP 0.05
/* What quasi-Monte Carlo has to resolve even under a perfect proposal, in units of lost overlap. */
#define BASE_VARIANCE 0.01
/* A change has to pay by this factor. */
#define MARGIN 1.02
/* In the potential. */
#define MOST_MISS 1.0

enum {
    MOST_PILOT = 4096,
    PILOTS_PER_SPARE = 32,
    MOST_TILES = 16,
    CYCLE_TILES = 64,
    MOST_TWINS = 4,
    MOST_PATCHED = 12,
    MOST_FINDS = 32,
    DESCENTS_PER_ANCHOR = 10,
};

static size_t pilot_points(const sbip_target *target) {
    return sbip_min(sbip_target_spare(target) / PILOTS_PER_SPARE, MOST_PILOT);
}

/* Shares a cycle among the components in proportion to `mass`, in powers of 2. */
static void allocate(sbip_proposal *proposal, const double *mass) {
    double largest = 0, total = 0;
    for (size_t c = 0; c < proposal->count; c++) {
        largest = fmax(largest, mass[c]);
        total += mass[c];
    }
    const double affordable = (double)sbip_target_spare(proposal->target) / (8 * SBIP_LANES);
    const double top = fmin(fmin(MOST_TILES, affordable), CYCLE_TILES * largest / total);
    for (size_t c = 0; c < proposal->count; c++) {
        const double tiles = proposal->components[c].anchor ? top * mass[c] / largest
                                                            : (double)proposal->components[c - 1].tiles / 8;
        proposal->components[c].tiles = (size_t)1 << (tiles > 1 ? lround(log2(tiles)) : 0);
    }
}

static sbip_status draw_pilot(const sbip_survey *survey, const sbip_proposal *proposal, sbip_pool *pilot,
                              sbip_error *err) {
    sbip_job_report(survey->target->job, "fitting a map to the posterior", INFINITY);
    return sbip_pool_draw(pilot, proposal, survey->samplers, SBIP_PILOTS, 0, pilot_points(survey->target),
                          err);
}

/* Draws a pilot, after one with equal shares that shows how the mass divides among several anchors. */
static sbip_status settle(const sbip_survey *survey, sbip_proposal *proposal, sbip_pool *pilot,
                          sbip_error *err) {
    double mass[SBIP_MAX_CHARTS] = {0};
    for (size_t c = 0; c < proposal->count; c++) mass[c] = proposal->components[c].anchor != NULL;
    allocate(proposal, mass);
    SBIP_TRY(draw_pilot(survey, proposal, pilot, err));
    if (sbip_proposal_anchors(proposal) <= 1) return SBIP_OK;
    sbip_pool_masses(pilot, mass);
    for (size_t c = 0; c < proposal->count; c++)
        mass[c] = pow(mass[c], 0.75); /* a small share is a noisy one */
    allocate(proposal, mass);
    return draw_pilot(survey, proposal, pilot, err);
}

static sbip_status resettle(sbip_survey *survey, sbip_error *err) {
    SBIP_TRY(settle(survey, &survey->proposal, &survey->pilot, err));
    return sbip_survey_sum_up(survey, err);
}

static size_t settling_cost(const sbip_proposal *proposal) {
    return 2 * sbip_proposal_evaluations(proposal) *
           (pilot_points(proposal->target) + sbip_proposal_points(proposal));
}

/* The integral of 2 p q / (p + q) for the posterior p and the proposal q: 1 if they agree. Unlike an
 * effective sample size, it has bounded terms and falls when q misses a part of p. */
static double overlap(const sbip_pool *pilot, double log_evidence) {
    double sum = 0;
    for (size_t i = 0; i < pilot->count; i++) sum += 2 / (1 + exp(log_evidence - pilot->log_weight[i]));
    return fmin(1, sum / (double)pilot->count);
}

/* The relative standard error of the pilot's mean weight, were its points independent. */
static double uncertainty(const sbip_pool *pilot) {
    return sqrt(sbip_pool_variance(pilot) / (double)pilot->count);
}

/* Proportional to the time that a given accuracy takes. `judge` is the pilot that knows Z best. Mass that the
 * pilot lacks, or holds in heavy points, costs far more than its share of the overlap. */
static double expense(const sbip_proposal *proposal, const sbip_pool *pilot, const sbip_pool *judge) {
    const double shared = overlap(pilot, judge->log_mean);
    const double cost = sbip_proposal_overhead(proposal) +
                        (double)sbip_proposal_evaluations(proposal) * proposal->target->cost;
    double lacking = 1 - 2 * uncertainty(judge);
    for (size_t i = 0; i < pilot->count; i++)
        lacking -= fmin(exp(pilot->log_weight[i] - judge->log_mean), SBIP_HEAVY) / (double)pilot->count;
    const double variance = sbip_pool_variance(pilot);
    return cost *
           ((1 + BASE_VARIANCE - shared) / (shared * shared) + variance / 2 + SBIP_HEAVY * fmax(lacking, 0));
}

static bool is_good(const sbip_survey *survey) {
    return overlap(&survey->pilot, survey->pilot.log_mean) >= GOOD_OVERLAP;
}

/* In many dimensions, no number of charts makes up for a shape that none of them has. */
static bool is_hopeless(const sbip_survey *survey) {
    return survey->target->bells && survey->target->dimension > MOST_PATCHED &&
           overlap(&survey->pilot, survey->pilot.log_mean) < LEAST_OVERLAP;
}

/* Among many anchors, only those with more than the least share get twins, while there is room. */
static sbip_status build(const sbip_survey *survey, sbip_style style, const double *extra,
                         sbip_proposal *proposal, sbip_error *err) {
    size_t anchors = sbip_proposal_anchors(&survey->proposal) + (extra != NULL);
    const bool are_few = anchors <= MOST_TWINS;
    for (const sbip_mixture_component *old = survey->proposal.components;
         old < survey->proposal.components + survey->proposal.count; old++) {
        if (!old->anchor) continue;
        const bool has_room = proposal->count + anchors-- + survey->guard_count < SBIP_MAX_CHARTS;
        style.is_at_fold = old->is_at_fold;
        SBIP_TRY(
            sbip_proposal_append(proposal, style, old->anchor, has_room && (are_few || old->tiles > 1), err));
    }
    style.is_at_fold = false;
    if (extra) SBIP_TRY(sbip_proposal_append(proposal, style, extra, are_few, err));
    for (size_t i = 0; i < survey->guard_count; i++)
        SBIP_TRY(sbip_proposal_guard(proposal, &survey->guards[i], style.chart.corrections, err));
    return SBIP_OK;
}

/* Tries the same anchors, and `extra` if there is one, in a style. With `insists`, any result is taken. */
static sbip_status challenge(sbip_survey *survey, sbip_style style, const double *extra, bool insists,
                             bool *won, sbip_error *err) {
    *won = false;
    const size_t anchors = sbip_proposal_anchors(&survey->proposal) + (extra != NULL);
    const size_t charts = anchors + survey->guard_count;
    if (charts + (anchors <= MOST_TWINS ? anchors : 0) > SBIP_MAX_CHARTS ||
        !sbip_affords(survey->target, charts * sbip_proposal_append_cost(&survey->proposal, style)))
        return SBIP_OK;
    sbip_proposal proposal = {.target = survey->target, .sobol = survey->proposal.sobol};
    sbip_pool pilot = {0};
    sbip_status status = build(survey, style, extra, &proposal, err);
    if (status == SBIP_OK && sbip_affords(survey->target, settling_cost(&proposal)))
        status = settle(survey, &proposal, &pilot, err);
    if (status == SBIP_OK && pilot.count) {
        /* A pilot can be sure of too small a Z, by missing mass, but hardly of too large a one. */
        const bool knows_more = pilot.log_mean - 3 * uncertainty(&pilot) >
                                survey->pilot.log_mean - 3 * uncertainty(&survey->pilot);
        const sbip_pool *judge = knows_more ? &pilot : &survey->pilot;
        *won = insists ||
               MARGIN * expense(&proposal, &pilot, judge) < expense(&survey->proposal, &survey->pilot, judge);
    }
    sbip_arena_free(*won ? &survey->proposal.arena : &proposal.arena);
    sbip_arena_free(*won ? &survey->pilot.arena : &pilot.arena);
    if (!*won) return status;
    survey->style = style;
    survey->proposal = proposal;
    survey->pilot = pilot;
    return sbip_survey_sum_up(survey, err);
}

static const unsigned corrections[] = {0, 1, 2, 4, 7};

static sbip_status tune(sbip_survey *survey, sbip_error *err) {
    bool won;
    sbip_style style = survey->style;
    style.centres = !style.centres;
    if (!survey->is_cursory) SBIP_TRY(challenge(survey, style, NULL, false, &won, err));
    const unsigned tried = survey->style.chart.corrections;
    for (size_t i = 0; i < SBIP_COUNT(corrections) && !is_good(survey) && (!survey->is_cursory || i < 2);
         i++) {
        style = survey->style;
        style.curves = false;
        style.chart.corrections = corrections[i];
        if (corrections[i] != tried) SBIP_TRY(challenge(survey, style, NULL, false, &won, err));
    }
    if (survey->is_cursory) return SBIP_OK;
    style = survey->style;
    style.shapes = !style.shapes;
    if (!is_hopeless(survey)) SBIP_TRY(challenge(survey, style, NULL, false, &won, err));
    style = survey->style;
    style.curves = true;
    style.chart.corrections = 0;
    if (!is_good(survey) && !survey->style.curves && survey->target->dimension <= SBIP_MOST_CURVED)
        SBIP_TRY(challenge(survey, style, NULL, false, &won, err));
    for (won = true; won && !is_good(survey) && survey->style.chart.widening < 100;) {
        style = survey->style;
        style.chart.widening *= 3;
        SBIP_TRY(challenge(survey, style, NULL, false, &won, err));
    }
    return SBIP_OK;
}

/* Takes the fewest corrections that keep to the ridge in the prior's tails. */
static sbip_status follow_ridge(sbip_survey *survey, sbip_error *err) {
    sbip_style style = survey->style;
    for (size_t i = 0; i + 1 < SBIP_COUNT(corrections); i++) {
        if (corrections[i] < style.chart.corrections) continue;
        double miss;
        SBIP_TRY(sbip_measure_miss(&survey->proposal, style, survey->samplers, &miss, err));
        if (miss <= MOST_MISS) break;
        style.curves = false;
        style.chart.corrections = corrections[i + 1];
    }
    bool won;
    if (style.chart.corrections == survey->style.chart.corrections) return SBIP_OK;
    return challenge(survey, style, NULL, true, &won, err);
}

/* Adds charts for the descents from `first` on. Sets *complete unless one had to go without. */
static sbip_status cover(sbip_survey *survey, size_t first, size_t *added, bool *complete, sbip_error *err) {
    sbip_proposal *proposal = &survey->proposal;
    *added = 0;
    *complete = false;
    survey->log_mass = survey->pilot.log_mean;
    sbip_lanes log_weight;
    for (size_t mode = first, lane = 0; mode < survey->modes.count; mode++) {
        const size_t cost = (size_t)8 * SBIP_LANES * sbip_proposal_evaluations(proposal) +
                            2 * sbip_proposal_append_cost(proposal, survey->style);
        if (cost > sbip_target_remaining(survey->target) / 2) return SBIP_OK;
        bool found;
        sbip_style style = survey->style;
        if (lane == 0) SBIP_TRY(sbip_weigh_modes(survey, mode, log_weight, err));
        SBIP_TRY(sbip_is_gap(survey, mode, log_weight[lane], &found, &style.is_at_fold, err));
        lane = found ? 0 : (lane + 1) % SBIP_LANES; /* a new chart changes the weights */
        if (!found) continue;
        if (proposal->count == SBIP_MAX_CHARTS || !sbip_affords(survey->target, settling_cost(proposal) / 8))
            return SBIP_OK;
        SBIP_TRY(sbip_proposal_append(proposal, style, sbip_mode(&survey->modes, mode), false, err));
        proposal->components[proposal->count - 1].tiles = proposal->components[0].tiles;
        ++*added;
    }
    *complete = true;
    return SBIP_OK;
}

/* A periodic signal has a minimum for each cycle that it can slip, and one batch of descents meets few of
 * them. */
static sbip_status canvass(sbip_modes *modes, sbip_error *err) {
    for (bool goes_on = true; goes_on && sbip_census_is_open(&modes->census, modes->target);)
        SBIP_TRY(sbip_modes_canvass(modes, &goes_on, err));
    return SBIP_OK;
}

static double telling_descents(const sbip_modes *modes) {
    return (double)modes->count - (double)sbip_census_misses(&modes->census);
}

/* A short search can end by luck where a longer one has not. */
static bool falls_short(const sbip_survey *survey) {
    const sbip_landmarks *earlier = survey->target->landmarks;
    return earlier && earlier->descents && survey->modes.from_prior <= earlier->descents;
}

/* Searches until so many descents in a row find nothing new that one more part like the others would have
 * been met. */
static sbip_status cover_all(sbip_survey *survey, sbip_error *err) {
    SBIP_TRY(sbip_follow_strays(survey, err));
    double at_last_find = 0;
    for (size_t first = 0, tuned = 1, finds = 0;;) {
        size_t added;
        bool complete;
        SBIP_TRY(sbip_follow_undercut(survey, err));
        SBIP_TRY(cover(survey, first, &added, &complete, err));
        const size_t anchors = sbip_proposal_anchors(&survey->proposal);
        if (added) at_last_find = telling_descents(&survey->modes);
        const double fruitless = telling_descents(&survey->modes) - at_last_find;
        const bool is_open =
            sbip_census_is_open(&survey->modes.census, survey->target) || falls_short(survey);
        if (complete && !added && !is_open && fruitless >= DESCENTS_PER_ANCHOR * (double)(anchors - 1)) {
            survey->missed_weight = 0;
            return SBIP_OK;
        }
        if (!complete || is_open || !(survey->missed_weight > 0)) survey->missed_weight = INFINITY;
        if (settling_cost(&survey->proposal) > sbip_target_remaining(survey->target) / 2) return SBIP_OK;
        if (added) SBIP_TRY(resettle(survey, err));
        if (anchors >= 2 * tuned) {
            tuned = anchors;
            SBIP_TRY(tune(survey, err));
        }
        finds += added > 0;
        first = survey->modes.count;
        bool has_searched = false;
        if (complete && finds < MOST_FINDS) SBIP_TRY(sbip_modes_canvass(&survey->modes, &has_searched, err));
        if (!has_searched) return SBIP_OK;
    }
}

static const sbip_mixture_component *heaviest_component(const sbip_survey *survey) {
    double mass[SBIP_MAX_CHARTS];
    sbip_pool_masses(&survey->pilot, mass);
    return &survey->proposal.components[gsl_stats_max_index(mass, 1, survey->proposal.count)];
}

/* A chart that the search has added comes without one. */
static bool lacks_twin(const sbip_survey *survey) {
    const sbip_mixture_component *end = survey->proposal.components + survey->proposal.count;
    for (const sbip_mixture_component *one = survey->proposal.components; one < end; one++)
        if (one->anchor && one->tiles > 1 && (one + 1 == end || one[1].anchor))
            return sbip_has_twins(survey->target, survey->style);
    return false;
}

static sbip_status post_guards(sbip_survey *survey, sbip_error *err) {
    bool won = false;
    SBIP_TRY(sbip_find_guards(survey, heaviest_component(survey), err));
    if (survey->guard_count || lacks_twin(survey))
        SBIP_TRY(challenge(survey, survey->style, NULL, true, &won, err));
    while (!won && survey->guard_count)
        survey->missed_weight = fmax(survey->missed_weight, survey->guards[--survey->guard_count].weight);
    return SBIP_OK;
}

sbip_status sbip_survey_fit(sbip_survey *survey, sbip_error *err) {
    if (survey->is_fitted) return SBIP_OK;
    sbip_target *target = survey->target;
    SBIP_TAKE(&survey->arena, survey->samplers, target->job->threads);
    SBIP_TRY(sbip_arena_check(&survey->arena, "the threads", err));
    for (size_t i = 0; i < target->job->threads; i++)
        SBIP_TRY(sbip_sampler_init(&survey->samplers[i], target, &survey->arena, err));
    SBIP_TRY(sbip_estimate_init(&survey->rough, target, &survey->arena, err));
    survey->is_fitted = true;
    if (target->residuals == 0) return sbip_survey_sum_up(survey, err);

    SBIP_TRY(canvass(&survey->modes, err));
    SBIP_TRY(sbip_proposal_append(&survey->proposal, survey->style,
                                  sbip_mode(&survey->modes, survey->modes.best), true, err));
    if (settling_cost(&survey->proposal) / 2 > sbip_target_remaining(target))
        return sbip_fail(
            err, SBIP_NOT_CONVERGED,
            "the budget of %zu solves is too small to survey the posterior: raise method.max_solves",
            target->job->settings->max_solves);
    SBIP_TRY(resettle(survey, err));
    SBIP_TRY(tune(survey, err));
    if (is_hopeless(survey))
        return sbip_fail(
            err, SBIP_NOT_CONVERGED,
            "the posterior is far from normal in too many directions for a sparse grid or for Sobol "
            "points: its best normal map overlaps it by %.1f%%",
            100 * overlap(&survey->pilot, survey->pilot.log_mean));
    if (target->bells) SBIP_TRY(follow_ridge(survey, err));
    SBIP_TRY(cover_all(survey, err));
    for (bool won = !survey->is_cursory; won && !is_good(survey);)
        SBIP_TRY(challenge(survey, survey->style,
                           survey->pilot.u + survey->pilot.heaviest * target->dimension, false, &won, err));
    SBIP_TRY(post_guards(survey, err));
    memcpy(survey->layout.centre, survey->rough.mean, survey->layout.count * sizeof *survey->rough.mean);
    return sbip_measure_unmapped(survey, err);
}

sbip_status sbip_survey_reinforce(sbip_survey *survey, const double *u, bool *changed, sbip_error *err) {
    return challenge(survey, survey->style, u, true, changed, err);
}
