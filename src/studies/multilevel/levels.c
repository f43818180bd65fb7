#include "studies/multilevel/levels.h"

#include "core/parallel.h"
#include "core/random.h"

#define STANDARD_ERRORS 3.0
#define LEVEL_RATIO 4.0
#define BIAS_SHARE (1.0 / 3)
#define JUMP 8.0
#define MOST_POINTS 1e11

enum { LEAST_SAMPLES = 32, BLOCK = 4096, SAMPLES_PER_TASK = 16 };

typedef struct {
    const sbip_levels *levels;
    size_t level, first, count;
    double coarse, fine;
    sbip_correction *corrections;
    size_t room; /* in each thread's scratch */
    double *scratch;
} batch;

static size_t rank_of(const sbip_levels *levels) { return levels->rule->quantities.rank; }
static size_t eta_tiles(const sbip_levels *levels) {
    return sbip_shares(levels->rule->residuals.rank, SBIP_LANES);
}

/* Each level goes through the given rows once, from a place of its own. */
static void find_eta(const sbip_levels *levels, size_t level, size_t sample, double *eta) {
    const sbip_shared_rule *rule = levels->rule;
    sbip_random random = {rule->widened.job->settings->seed, sbip_stream(SBIP_MEASUREMENTS, 1 + level),
                          sample * eta_tiles(levels)};
    if (levels->rows == 0) {
        sbip_random_normals(&random, eta_tiles(levels), (sbip_lanes *)eta);
        return;
    }
    const size_t row = levels->order[(sample + level * levels->rows / SBIP_MAX_LEVELS) % levels->rows];
    sbip_subspace_project(&rule->residuals, levels->eta + row * rule->residuals.length, eta);
}

static sbip_status correct_some(void *context, size_t task, sbip_error *err) {
    const batch *b = context;
    double *eta = b->scratch + sbip_worker() * b->room;
    for (size_t i = task * SAMPLES_PER_TASK; i < sbip_min((task + 1) * SAMPLES_PER_TASK, b->count); i++) {
        if (b->corrections[i].error <= b->fine) continue;
        find_eta(b->levels, b->level, b->first + i, eta);
        sbip_shared_rule_apply(b->levels->rule, eta, b->coarse, b->fine,
                               eta + eta_tiles(b->levels) * SBIP_LANES, &b->corrections[i]);
    }
    return sbip_evaluator_poll(&b->levels->rule->widened.job->evaluator, err);
}

/* The rule grows for as long as some measurement needs it to. */
static sbip_status correct_all(sbip_levels *levels, batch *b, sbip_error *err) {
    for (size_t i = 0; i < b->count; i++) b->corrections[i].error = NAN;
    for (bool again = true; again;) {
        SBIP_TRY(sbip_parallel(levels->rule->widened.job->threads, sbip_shares(b->count, SAMPLES_PER_TASK),
                               correct_some, b, err));
        again = false;
        double lost = 0;
        for (size_t i = 0; i < b->count; i++)
            lost += b->corrections[i].error <= b->fine ? 0 : (double)b->corrections[i].points;
        if (lost > 0) SBIP_TRY(sbip_shared_rule_grow(levels->rule, &again, err));
        levels->points += again ? lost : 0;
    }
    for (size_t i = 0; i < b->count; i++) levels->points += (double)b->corrections[i].points;
    return SBIP_OK;
}

static sbip_status add_samples_in(sbip_levels *levels, size_t level, size_t samples, sbip_arena *arena,
                                  sbip_error *err) {
    sbip_tier *tier = &levels->level[level];
    const size_t n = rank_of(levels), block = sbip_min(samples - tier->samples, BLOCK);
    batch b = {levels, level, .coarse = level ? tier[-1].tolerance : INFINITY, .fine = tier->tolerance};
    b.room =
        SBIP_LANES * (eta_tiles(levels) + sbip_shares(sbip_shared_rule_scratch(levels->rule), SBIP_LANES));
    double *changes = sbip_take(arena, block * n, sizeof *changes);
    SBIP_TAKE(arena, b.corrections, block);
    SBIP_TAKE(arena, b.scratch, levels->rule->widened.job->threads * b.room);
    SBIP_TRY(sbip_arena_check(arena, "a level's samples", err));
    for (size_t i = 0; i < block; i++) b.corrections[i].change = changes + i * n;
    for (; tier->samples < samples; tier->samples += b.count) {
        b.first = tier->samples;
        b.count = sbip_min(block, samples - tier->samples);
        SBIP_TRY(correct_all(levels, &b, err));
        for (const sbip_correction *c = b.corrections; c < b.corrections + b.count; c++) {
            tier->points += (double)c->points;
            tier->errors += c->error;
            tier->unmet += c->error <= b.fine ? 0 : c->error;
            for (size_t k = 0; k < n; k++) {
                sbip_binned_add(&tier->sums[k], c->change[k]);
                sbip_binned_add(&tier->squares[k], c->change[k] * c->change[k]);
            }
        }
    }
    return SBIP_OK;
}

static sbip_status add_samples(sbip_levels *levels, size_t level, double samples, sbip_error *err) {
    const size_t wanted = (size_t)ceil(levels->rows ? fmin(samples, (double)levels->rows) : samples);
    if (wanted <= levels->level[level].samples) return SBIP_OK;
    sbip_job_report(levels->rule->widened.job, "sampling measurements",
                    level < levels->count ? sbip_levels_error(levels) : INFINITY);
    sbip_arena arena = {0};
    const sbip_status status = add_samples_in(levels, level, wanted, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

static sbip_status add_level(sbip_levels *levels, double tolerance, sbip_error *err) {
    sbip_tier *tier = &levels->level[levels->count];
    *tier = (sbip_tier){.tolerance = tolerance};
    SBIP_TAKE(&levels->rule->arena, tier->sums, rank_of(levels));
    SBIP_TAKE(&levels->rule->arena, tier->squares, rank_of(levels));
    SBIP_TRY(sbip_arena_check(&levels->rule->arena, "a level", err));
    SBIP_TRY(add_samples(levels, levels->count, LEAST_SAMPLES, err));
    levels->count++;
    return SBIP_OK;
}

/* ---- Statistics ---- */

static double norm_of_moment(const sbip_levels *levels, size_t level, bool is_variance) {
    const sbip_tier *tier = &levels->level[level];
    const double count = (double)tier->samples;
    for (size_t k = 0; k < rank_of(levels); k++) {
        const double square = pow(sbip_binned_value(&tier->sums[k]) / count, 2);
        levels->moments[k] =
            is_variance ? fmax(sbip_binned_value(&tier->squares[k]) - count * square, 0) / fmax(count - 1, 1)
                        : square;
    }
    return sbip_shared_rule_norm(levels->rule, levels->moments);
}

double sbip_level_mean(const sbip_levels *levels, size_t level) {
    return norm_of_moment(levels, level, false);
}
double sbip_level_deviation(const sbip_levels *levels, size_t level) {
    return norm_of_moment(levels, level, true);
}

/* A rare measurement may differ from all that were drawn, so one more is allowed for. It is as large as the
 * coarser tolerance, or at level 0 as the jump to another mode. */
static double variance_of(const sbip_levels *levels, size_t level) {
    const double unseen =
        (level ? levels->level[level - 1].tolerance : JUMP * levels->rule->spread) / STANDARD_ERRORS;
    return pow(sbip_level_deviation(levels, level), 2) +
           unseen * unseen / (double)levels->level[level].samples;
}

static double cost_of(const sbip_tier *tier) { return tier->points / (double)tier->samples; }

static double quadrature_error(const sbip_levels *levels) {
    const sbip_tier *finest = &levels->level[levels->count - 1];
    return finest->errors / (double)finest->samples;
}

/* A measurement that the rule failed on one level fails on the finer ones, even if they have not drawn it. */
static double bias_of(const sbip_levels *levels) {
    double unmet = 0;
    for (const sbip_tier *tier = levels->level; tier + 1 < levels->level + levels->count; tier++)
        unmet = fmax(unmet, tier->unmet / (double)tier->samples);
    return quadrature_error(levels) + unmet + levels->rule->flaw;
}

double sbip_levels_error(const sbip_levels *levels) {
    double variance = 0;
    for (size_t l = 0; l < levels->count; l++)
        variance += variance_of(levels, l) *
                    (1 / (double)levels->level[l].samples - (levels->rows ? 1 / (double)levels->rows : 0));
    return bias_of(levels) + STANDARD_ERRORS * sqrt(variance);
}

double sbip_single_level_points(const sbip_levels *levels, double error) {
    const double samples = variance_of(levels, 0) * pow(STANDARD_ERRORS / (error - bias_of(levels)), 2);
    return cost_of(&levels->level[levels->count - 1]) *
           (levels->rows ? 1 / (1 / fmax(samples, 1) + 1 / (double)levels->rows) : fmax(samples, 1));
}

void sbip_levels_estimate(const sbip_levels *levels, double *quantities) {
    for (size_t k = 0; k < rank_of(levels); k++) {
        sbip_binned total = {0};
        for (const sbip_tier *tier = levels->level; tier < levels->level + levels->count; tier++)
            sbip_binned_add(&total, sbip_binned_value(&tier->sums[k]) / (double)tier->samples);
        levels->moments[k] = sbip_binned_value(&total);
    }
    sbip_shared_rule_lift(levels->rule, levels->moments, quantities);
}

/* ---- The choice of levels and samples ---- */

/* The first tolerance is the one that the rule's first points meet for most measurements. Level 0
 * takes every given row, so that no outlier goes unseen. */
static sbip_status start(sbip_levels *levels, sbip_error *err) {
    sbip_shared_rule *rule = levels->rule;
    SBIP_TAKE(&rule->arena, levels->moments, rank_of(levels));
    SBIP_TAKE(&rule->arena, levels->order, levels->rows);
    SBIP_TRY(sbip_arena_check(&rule->arena, "the levels", err));
    sbip_random random = {.seed = rule->widened.job->settings->seed,
                          .stream = sbip_stream(SBIP_MEASUREMENTS, 0)};
    for (size_t i = 0; i < levels->rows; i++) {
        const size_t other = sbip_random_bits(&random) % (i + 1);
        levels->order[i] = levels->order[other];
        levels->order[other] = i;
    }
    bool grew;
    SBIP_TRY(sbip_shared_rule_grow(rule, &grew, err));
    SBIP_TRY(add_level(levels, 1, err));
    const double first = fmin(2 * quadrature_error(levels), 1);
    levels->count = 0;
    SBIP_TRY(add_level(levels, first, err));
    return add_samples(levels, 0, (double)levels->rows, err);
}

static bool can_deepen(const sbip_levels *levels) {
    return levels->count < SBIP_MAX_LEVELS &&
           quadrature_error(levels) <= levels->level[levels->count - 1].tolerance;
}

/* The least work for a given variance takes M_l in proportion to sqrt(V_l / C_l). */
sbip_status sbip_levels_refine(sbip_levels *levels, double tolerance, sbip_error *err) {
    if (levels->count == 0) SBIP_TRY(start(levels, err));
    for (;;) {
        while (quadrature_error(levels) > BIAS_SHARE * tolerance && can_deepen(levels))
            SBIP_TRY(add_level(levels, levels->level[levels->count - 1].tolerance / LEVEL_RATIO, err));
        if (sbip_levels_error(levels) <= tolerance || !(bias_of(levels) < tolerance)) return SBIP_OK;
        double total = 0;
        for (size_t l = 0; l < levels->count; l++)
            total += sqrt(variance_of(levels, l) * cost_of(&levels->level[l]));
        const double factor = 1.05 * total * pow(STANDARD_ERRORS / (tolerance - bias_of(levels)), 2),
                     before = levels->points;
        if (!levels->rows && factor * total > MOST_POINTS) return SBIP_OK;
        for (size_t l = 0; l < levels->count; l++) {
            const double best = factor * sqrt(variance_of(levels, l) / cost_of(&levels->level[l]));
            SBIP_TRY(add_samples(levels, l, fmin(best, 8 * (double)levels->level[l].samples), err));
        }
        if (!(levels->points > before)) return SBIP_OK;
    }
}
