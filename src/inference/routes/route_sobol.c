/* Importance sampling on independent scrambles of the Sobol points, whose spread gives the errors. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/routes/route.h"

/* The chance that an error passes its estimate on one side. */
#define RISK 2e-5
/* A spread cannot show a part of the integral that no point has met. Such a part weighs up to a few points:
 * UNSEEN mean ones, as beside a jump, and UNSEEN_HEAVY of the heaviest, as in a tail. */
#define UNSEEN 6.0
#define UNSEEN_HEAVY 3.0
/* A point of this many mean weights lies in a gap of the proposal, and not just in its tail. */
#define GAP_WEIGHT 2000.0
/* sqrt(pi / 2) for a normal sample, and a little for its being centred on its own median. */
#define DEVIATION_PER_ABSOLUTE 1.33

enum { MOST_SCRAMBLES = 32, LEAST_SCRAMBLES = 8, MOST_RESTARTS = 3 };

typedef struct {
    sbip_moments moments;
    double *heaviest, log_weight;
} scramble;

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    size_t count, cycles, next_cycles, restarts;
    scramble scrambles[MOST_SCRAMBLES];
    sbip_moments total;
    double **scratch; /* one for each thread */
} sampling;

static void close_route(void *state) { sbip_arena_free(&((sampling *)state)->arena); }

static void restart(sampling *s) {
    const sbip_proposal *proposal = &s->survey->proposal;
    const size_t cycle = sbip_proposal_points(proposal) * sbip_proposal_evaluations(proposal);
    s->count = sbip_min(sbip_max(sbip_target_remaining(s->survey->target) / cycle / 2, LEAST_SCRAMBLES),
                        MOST_SCRAMBLES);
    s->cycles = 0;
    for (scramble *one = s->scrambles; one < s->scrambles + MOST_SCRAMBLES; one++) {
        if (isfinite(one->moments.shift)) sbip_moments_clear(&one->moments, &s->survey->layout);
        one->log_weight = -INFINITY;
    }
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    sampling *s = state;
    const sbip_target *target = survey->target;
    s->survey = survey;
    SBIP_TRY(sbip_survey_fit(survey, err));
    SBIP_TAKE(&s->arena, s->scratch, target->job->threads);
    SBIP_TRY(sbip_moments_init(&s->total, &survey->layout, &s->arena, err));
    for (size_t i = 0; i < target->job->threads; i++)
        SBIP_TAKE(&s->arena, s->scratch[i], sbip_moments_scratch(&survey->layout, sbip_target_block(target)));
    for (scramble *one = s->scrambles; one < s->scrambles + MOST_SCRAMBLES; one++) {
        SBIP_TAKE(&s->arena, one->heaviest, target->dimension);
        SBIP_TRY(sbip_moments_init(&one->moments, &survey->layout, &s->arena, err));
    }
    restart(s);
    return SBIP_OK;
}

typedef struct {
    const sampling *sampling;
    scramble *scramble;
} visit;

static void add_block(void *context, const sbip_sampler *block) {
    const visit *v = context;
    const sbip_survey *survey = v->sampling->survey;
    const sbip_points points = {block->count, block->u, block->rows, block->log_weight, NULL};
    sbip_moments_add(&v->scramble->moments, &survey->layout, &points, v->sampling->scratch[sbip_worker()]);
    for (size_t i = 0; v->scramble->log_weight < v->scramble->moments.shift && i < block->count; i++) {
        if (block->log_weight[i] < v->scramble->moments.shift) continue;
        v->scramble->log_weight = block->log_weight[i];
        memcpy(v->scramble->heaviest, block->u + i * survey->target->dimension,
               survey->target->dimension * sizeof *block->u);
    }
}

static sbip_status extend_scramble(void *context, size_t task, sbip_error *err) {
    sampling *s = context;
    visit v = {s, &s->scrambles[task]};
    return sbip_proposal_draw(&s->survey->proposal, &s->survey->samplers[sbip_worker()], SBIP_REPLICATES,
                              s->restarts * MOST_SCRAMBLES + task, s->cycles, s->next_cycles, add_block, &v,
                              err);
}

/* The error of (sum of coefficient[i] * the sum at place[i]) / Z, from its spread over the scrambles. Each
 * statistic is such a combination, to first order. Now and then one scramble is far off, and then it alone is
 * the error; the mean absolute deviation gives that, where a variance would give five times as much. */
static double spread(const sampling *s, const double *factor, size_t terms, const size_t *place,
                     const double *coefficient) {
    double values[MOST_SCRAMBLES] = {0};
    for (size_t r = 0; r < s->count; r++)
        for (size_t i = 0; i < terms; i++)
            values[r] += coefficient[i] * s->scrambles[r].moments.sums[place[i]] * factor[r];
    const double median = gsl_stats_median(values, 1, s->count);
    return DEVIATION_PER_ABSOLUTE * gsl_stats_absdev_m(values, 1, s->count, median) / sqrt((double)s->count);
}

static double covariance_spread(const sampling *s, const double *factor, size_t a, size_t b, size_t product) {
    const double *sums = s->total.sums, mean_a = sums[1 + a] / sums[0], mean_b = sums[1 + b] / sums[0];
    return spread(s, factor, 4, (size_t[]){product, 1 + a, 1 + b, 0},
                  (double[]){1, -mean_b, -mean_a, 2 * mean_a * mean_b - sums[product] / sums[0]});
}

static double points_of(const sampling *s) {
    return (double)(s->count * s->cycles * sbip_proposal_points(&s->survey->proposal));
}

static void summarise(sampling *s, sbip_estimate *estimate) {
    const sbip_survey *survey = s->survey;
    const sbip_layout *layout = &survey->layout;
    const double points = points_of(s), quantile = gsl_cdf_tdist_Qinv(RISK, (double)s->count - 1);
    sbip_moments_clear(&s->total, layout);
    for (size_t r = 0; r < s->count; r++)
        sbip_moments_merge(&s->total, layout, &s->scrambles[r].moments, 1 / points);
    sbip_estimate_from_moments(estimate, layout, &s->total);

    const double *sums = s->total.sums, *peak = s->total.peak;
    double factor[MOST_SCRAMBLES];
    for (size_t r = 0; r < s->count; r++)
        factor[r] = quantile * exp(s->scrambles[r].moments.shift - s->total.shift) * (double)s->count /
                    points / sums[0];
    const double copies = sbip_proposal_has_pairs(&survey->proposal) ? 2 : 1;
    const double missed = UNSEEN * survey->missed_weight / points;
    const double unseen =
        layout->parameters ? copies * (UNSEEN / points + UNSEEN_HEAVY * peak[0] / sums[0] + missed) : 0;
    estimate->log_evidence_error = fmax(unseen, spread(s, factor, 1, (size_t[]){0}, (double[]){1}));
    const size_t skipped = estimate->dimension - layout->parameters;
    for (size_t c = 0, i = skipped; c < layout->count; c++, i++) {
        const double hidden = unseen * estimate->std[i] +
                              (c < layout->parameters ? 0 : copies * UNSEEN * peak[1 + c] / sums[0]);
        estimate->mean_error[i] =
            fmax(hidden, spread(s, factor, 2, (size_t[]){1 + c, 0}, (double[]){1, -sums[1 + c] / sums[0]}));
        estimate->std_error[i] =
            fmax(hidden,
                 sbip_std_error(estimate->std[i], covariance_spread(s, factor, c, c, 1 + layout->count + c)));
    }
    for (size_t a = 0; layout->covariance && a < layout->parameters; a++)
        for (size_t b = a + 1; b < layout->parameters; b++) {
            const double error =
                covariance_spread(s, factor, a, b, layout->covariance + a * layout->parameters + b);
            estimate->covariance_error =
                fmax(estimate->covariance_error, error / (3 * (estimate->std[a] + estimate->std[b])));
        }
    sbip_estimate_score(estimate);
    const size_t anchors = sbip_proposal_anchors(&survey->proposal);
    snprintf(estimate->route, sizeof estimate->route,
             anchors ? "%.0f Sobol points through %zu Laplace map%s" : "%.0f Sobol points", points, anchors,
             anchors == 1 ? "" : "s");
}

/* When single points rule the error, a chart at the heaviest is worth more than the points so far. */
static sbip_status mend_tail(sampling *s, double tolerance, const sbip_estimate *estimate, sbip_error *err) {
    const double share = s->total.peak[0] / s->total.sums[0];
    const bool is_heavy = share * points_of(s) > GAP_WEIGHT && 8 * share > estimate->error;
    if (!is_heavy || estimate->error < 3 * tolerance || s->restarts == MOST_RESTARTS) return SBIP_OK;
    const scramble *worst = s->scrambles;
    for (size_t r = 1; r < s->count; r++)
        worst = s->scrambles[r].log_weight > worst->log_weight ? &s->scrambles[r] : worst;
    if (8 * points_of(s) * (double)sbip_proposal_evaluations(&s->survey->proposal) >
        (double)sbip_target_remaining(s->survey->target))
        return SBIP_OK;
    bool changed;
    SBIP_TRY(sbip_survey_reinforce(s->survey, worst->heaviest, &changed, err));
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
        const size_t cycle = s->count * sbip_proposal_points(proposal) * sbip_proposal_evaluations(proposal);
        /* The first look is at no fewer points than are cheap. Later ones double, as far as the budget goes.
         */
        size_t more = sbip_max(s->cycles, 1);
        while (s->cycles == 0 && 2 * more * cycle <= allowance) more *= 2;
        while (more * cycle > sbip_target_remaining(target)) more /= 2;
        standing->exhausted = more == 0 || 8 * more < s->cycles;
        if (standing->exhausted) return SBIP_OK;
        s->next_cycles = s->cycles + more;
        SBIP_TRY(sbip_parallel(target->job->threads, s->count, extend_scramble, s, err));
        s->cycles = s->next_cycles;
        standing->overhead +=
            (double)(more * s->count * sbip_proposal_points(proposal)) * sbip_proposal_overhead(proposal);
        summarise(s, estimate);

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
