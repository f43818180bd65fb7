/* Importance sampling on independent scrambles of the Sobol points, whose spread gives the errors. */
#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/routes/route.h"
#include "inference/survey/holes.h"
#include "inference/target/replicates.h"

/* A point of this many mean weights lies in a gap of the proposal, and not just in its tail. */
#define GAP_WEIGHT 2000.0
/* One of this many shows a tail that the proposal is too thin for. The error then falls at the lower rate. */
#define TAIL_WEIGHT 16.0
#define TAILED_RATE 0.55
#define MENDED_RATE 0.8

enum { MOST_SCRAMBLES = SBIP_MAX_REPLICATES, LEAST_SCRAMBLES = 8, MOST_RESTARTS = 3, EARLY = 40 };

typedef struct {
    double *u, log_weight;
} weighted_point;

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    size_t cycles, next_cycles, restarts;
    sbip_replicates scrambles;
    weighted_point heaviest[MOST_SCRAMBLES];
    bool is_probed;
    sbip_holes holes;
} sampling;

static void close_route(void *state) { sbip_arena_free(&((sampling *)state)->arena); }

static void restart(sampling *s) {
    const sbip_proposal *proposal = &s->survey->proposal;
    const size_t cycle = sbip_proposal_points(proposal) * sbip_proposal_evaluations(proposal);
    s->scrambles.count = sbip_min(
        sbip_max(sbip_target_remaining(s->survey->target) / cycle / 2, LEAST_SCRAMBLES), MOST_SCRAMBLES);
    s->cycles = s->holes.count = 0;
    s->is_probed = false;
    for (size_t r = 0; r < MOST_SCRAMBLES; r++) {
        if (isfinite(s->scrambles.each[r].shift))
            sbip_moments_clear(&s->scrambles.each[r], &s->survey->layout);
        s->heaviest[r].log_weight = -INFINITY;
    }
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    sampling *s = state;
    const sbip_target *target = survey->target;
    s->survey = survey;
    SBIP_TRY(sbip_survey_fit(survey, err));
    for (size_t r = 0; r < MOST_SCRAMBLES; r++) SBIP_TAKE(&s->arena, s->heaviest[r].u, target->dimension);
    SBIP_TRY(sbip_replicates_init(&s->scrambles, &survey->layout, &s->arena, err));
    restart(s);
    return SBIP_OK;
}

typedef struct {
    const sampling *sampling;
    sbip_moments *moments;
    weighted_point *heaviest;
} visit;

static void add_block(void *context, const sbip_sampler *block) {
    const visit *v = context;
    const sbip_survey *survey = v->sampling->survey;
    const sbip_points points = {block->count, block->u, block->rows, block->log_weight, NULL};
    sbip_moments_add(v->moments, &survey->layout, &points, v->sampling->scrambles.scratch[sbip_worker()]);
    for (size_t i = 0; v->heaviest->log_weight < v->moments->shift && i < block->count; i++) {
        if (block->log_weight[i] < v->moments->shift) continue;
        v->heaviest->log_weight = block->log_weight[i];
        memcpy(v->heaviest->u, block->u + i * survey->target->dimension,
               survey->target->dimension * sizeof *block->u);
    }
}

static sbip_status extend_scramble(void *context, size_t task, sbip_error *err) {
    sampling *s = context;
    visit v = {s, &s->scrambles.each[task], &s->heaviest[task]};
    return sbip_proposal_draw(&s->survey->proposal, &s->survey->samplers[sbip_worker()], SBIP_REPLICATES,
                              s->restarts * MOST_SCRAMBLES + task, s->cycles, s->next_cycles, add_block, &v,
                              err);
}

static double points_of(const sampling *s) {
    return (double)(s->scrambles.count * s->cycles * sbip_proposal_points(&s->survey->proposal));
}

/* A part whose points would each move Z by the tolerance may have had none. */
static void summarise(sampling *s, double tolerance, sbip_estimate *estimate) {
    const sbip_survey *survey = s->survey;
    const double points = points_of(s);
    const double copies = sbip_proposal_has_pairs(&survey->proposal) ? 2 : 1;
    sbip_replicates_summarise(
        &s->scrambles,
        (sbip_draw){points, copies, survey->missed_weight, sbip_holes_above(&s->holes, tolerance * points)},
        estimate);
    const size_t anchors = sbip_proposal_anchors(&survey->proposal);
    snprintf(estimate->route, sizeof estimate->route,
             anchors ? "%.0f Sobol points through %zu Laplace map%s" : "%.0f Sobol points", points, anchors,
             anchors == 1 ? "" : "s");
}

/* The evaluations that the points so far have taken, over those that are left. */
static double spent_share(const sampling *s) {
    return points_of(s) * (double)sbip_proposal_evaluations(&s->survey->proposal) /
           (double)sbip_target_remaining(s->survey->target);
}

/* Whether little would be lost by starting again, a thin tail would outlast the budget, and a run without it
 * would not: at twice the cost, with half the error. */
static bool tail_decides(const sampling *s, double error, double tolerance) {
    const double spent = spent_share(s), shortfall = error / tolerance;
    return EARLY * spent < 1 && spent * pow(shortfall, 1 / TAILED_RATE) > 1 &&
           2 * spent * pow(shortfall / 2, 1 / MENDED_RATE) < 1;
}

/* When single points rule the error, a chart at the heaviest is worth more than the points so far. */
static sbip_status mend_tail(sampling *s, double tolerance, const sbip_estimate *estimate, sbip_error *err) {
    const double share = s->scrambles.total.peak[0] / s->scrambles.total.sums[0];
    const bool is_heavy = share * points_of(s) > GAP_WEIGHT && 8 * share > estimate->error;
    const bool is_decisive =
        share * points_of(s) > TAIL_WEIGHT && tail_decides(s, estimate->error, tolerance);
    if (!(is_heavy || is_decisive) || estimate->error < 3 * tolerance || s->restarts == MOST_RESTARTS)
        return SBIP_OK;
    const weighted_point *worst = s->heaviest;
    for (size_t r = 1; r < s->scrambles.count; r++)
        worst = s->heaviest[r].log_weight > worst->log_weight ? &s->heaviest[r] : worst;
    if (8 * spent_share(s) > 1) return SBIP_OK;
    bool changed;
    SBIP_TRY(sbip_survey_reinforce(s->survey, worst->u, &changed, err));
    s->restarts += changed;
    if (changed) restart(s);
    return SBIP_OK;
}

static sbip_status advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err) {
    sampling *s = state;
    sbip_target *target = s->survey->target;
    const sbip_proposal *proposal = &s->survey->proposal;
    for (const size_t before = target->spent;;) {
        const size_t cycle =
            s->scrambles.count * sbip_proposal_points(proposal) * sbip_proposal_evaluations(proposal);
        /* The first look is at no fewer points than are cheap. Later ones double, as far as the budget goes.
         */
        size_t more = sbip_max(s->cycles, 1);
        while (s->cycles == 0 && 2 * more * cycle <= allowance) more *= 2;
        while (more * cycle > sbip_target_remaining(target)) more /= 2;
        standing->exhausted = more == 0 || 8 * more < s->cycles;
        if (standing->exhausted) return SBIP_OK;
        s->next_cycles = s->cycles + more;
        SBIP_TRY(sbip_parallel(target->job->threads, s->scrambles.count, extend_scramble, s, err));
        s->cycles = s->next_cycles;
        standing->overhead += (double)(more * s->scrambles.count * sbip_proposal_points(proposal)) *
                              sbip_proposal_overhead(proposal);
        summarise(s, tolerance, estimate);
        if (estimate->error <= tolerance && !s->is_probed) {
            s->is_probed = true;
            SBIP_TRY(sbip_find_holes(s->survey, &s->holes, err));
            summarise(s, tolerance, estimate);
        }

        if (estimate->error <= tolerance) return SBIP_OK;
        SBIP_TRY(mend_tail(s, tolerance, estimate, err));
        if (2 * (target->spent - before) > allowance) return SBIP_OK;
    }
}

const sbip_route sbip_sobol_route = {
    .stage = "integrating on Sobol points",
    .usual_rate = 0.7,
    .lowest_rate = 0.5,
    .usual_overhead = 100,
    .promising = 1,
    .is_steady = true,
    .state_size = sizeof(sampling),
    .open = open_route,
    .advance = advance,
    .close = close_route,
};
