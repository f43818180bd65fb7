#include "inference/target/replicates.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The chance that an error passes its estimate on one side. */
#define RISK 2e-5
/* A spread cannot show a part of the integral that no point has met. Such a part weighs up to a few points:
 * UNSEEN mean ones, as beside a jump, and UNSEEN_HEAVY of the heaviest, as in a tail. */
#define UNSEEN 6.0
#define UNSEEN_HEAVY 3.0
/* sqrt(pi / 2) for a normal sample, and a little for its being centred on its own median. */
#define DEVIATION_PER_ABSOLUTE 1.33

sbip_status sbip_replicates_init(sbip_replicates *replicates, const sbip_layout *layout, sbip_arena *arena,
                                 sbip_error *err) {
    const sbip_target *target = layout->target;
    replicates->layout = layout;
    SBIP_TAKE(arena, replicates->scratch, target->job->threads);
    for (size_t i = 0; replicates->scratch && i < target->job->threads; i++)
        SBIP_TAKE(arena, replicates->scratch[i], sbip_moments_scratch(layout, sbip_target_block(target)));
    for (size_t r = 0; r < SBIP_MAX_REPLICATES; r++)
        SBIP_TRY(sbip_moments_init(&replicates->each[r], layout, arena, err));
    return sbip_moments_init(&replicates->total, layout, arena, err);
}

/* The error of (sum of coefficient[i] * the sum at place[i]) / Z, from its spread over the replicates. Each
 * statistic is such a combination, to first order. Now and then one replicate is far off, and then it alone
 * is the error; the mean absolute deviation gives that, where a variance would give five times as much. */
static double spread(const sbip_replicates *s, const double *factor, size_t terms, const size_t *place,
                     const double *coefficient) {
    double values[SBIP_MAX_REPLICATES] = {0};
    for (size_t r = 0; r < s->count; r++)
        for (size_t i = 0; i < terms; i++)
            values[r] += coefficient[i] * s->each[r].sums[place[i]] * factor[r];
    const double median = gsl_stats_median(values, 1, s->count);
    return DEVIATION_PER_ABSOLUTE * gsl_stats_absdev_m(values, 1, s->count, median) / sqrt((double)s->count);
}

static double covariance_spread(const sbip_replicates *s, const double *factor, size_t a, size_t b,
                                size_t product) {
    const double *sums = s->total.sums, mean_a = sums[1 + a] / sums[0], mean_b = sums[1 + b] / sums[0];
    return spread(s, factor, 4, (size_t[]){product, 1 + a, 1 + b, 0},
                  (double[]){1, -mean_b, -mean_a, 2 * mean_a * mean_b - sums[product] / sums[0]});
}

double sbip_replicates_summarise(sbip_replicates *replicates, sbip_draw draw, sbip_estimate *estimate) {
    sbip_replicates *s = replicates;
    const sbip_layout *layout = s->layout;
    const double points = draw.points, quantile = gsl_cdf_tdist_Qinv(RISK, (double)s->count - 1);
    sbip_moments_clear(&s->total, layout);
    for (size_t r = 0; r < s->count; r++) sbip_moments_merge(&s->total, layout, &s->each[r], 1 / points);
    sbip_estimate_from_moments(estimate, layout, &s->total);

    const double *sums = s->total.sums, *peak = s->total.peak;
    double factor[SBIP_MAX_REPLICATES];
    for (size_t r = 0; r < s->count; r++)
        factor[r] = quantile * exp(s->each[r].shift - s->total.shift) * (double)s->count / points / sums[0];
    const double missed = UNSEEN * draw.missed_weight / points;
    const double unseen =
        layout->parameters
            ? draw.copies * (UNSEEN / points + UNSEEN_HEAVY * peak[0] / sums[0] + missed) + draw.missed_share
            : 0;
    estimate->log_evidence_error = fmax(unseen, spread(s, factor, 1, (size_t[]){0}, (double[]){1}));
    const size_t skipped = estimate->dimension - layout->parameters;
    for (size_t c = 0, i = skipped; c < layout->count; c++, i++) {
        const double hidden = unseen * estimate->std[i] +
                              (c < layout->parameters ? 0 : draw.copies * UNSEEN * peak[1 + c] / sums[0]);
        estimate->mean_error[i] =
            fmax(hidden, spread(s, factor, 2, (size_t[]){1 + c, 0}, (double[]){1, -sums[1 + c] / sums[0]}));
        const size_t square = 1 + layout->count + c;
        const double variance_error =
            fmax(covariance_spread(s, factor, c, c, square), draw.copies * UNSEEN * peak[square] / sums[0]);
        estimate->std_error[i] = fmax(hidden, sbip_std_error(estimate->std[i], variance_error));
    }
    for (size_t a = 0; layout->covariance && a < layout->parameters; a++)
        for (size_t b = a + 1; b < layout->parameters; b++) {
            const double error =
                covariance_spread(s, factor, a, b, layout->covariance + a * layout->parameters + b);
            estimate->covariance_error = fmax(
                estimate->covariance_error,
                error / (3 * (estimate->std[a] * estimate->unit[b] + estimate->std[b] * estimate->unit[a])));
        }
    sbip_estimate_score(estimate);
    return quantile;
}
