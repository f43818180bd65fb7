/* The baselines: ratio estimators on random or Sobol points of the prior. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "core/random.h"
#include "inference/method.h"
#include "inference/routes/constants.h"
#include "inference/stand_in/reduced.h"
#include "inference/target/replicates.h"
#include "inference/target/sketch.h"
#include "quadrature/sobol.h"

/* Below this effective sample size, the standard errors mean nothing. */
#define LEAST_ESS 100.0

/* Each scramble costs Sobol points some of their accuracy, so a given number of them is split least. */
enum { FIXED_SCRAMBLES = 8, SCRAMBLES = 16, FIRST_POINTS = 1024, MOST_GROUP_VALUES = 1 << 22 };

typedef struct {
    sbip_lanes *tile;
    double *u, *rows, *log_weight;
} space;

typedef struct {
    sbip_arena arena;
    sbip_target *target;
    bool is_quasi;
    sbip_sobol sobol;
    sbip_layout layout;
    sbip_replicates replicates;
    double log_square[SBIP_MAX_REPLICATES]; /* of the sum of the squared weights */
    size_t drawn, wanted;                   /* over all replicates */
    size_t group;  /* the replicates that share their batches: one, or for a costly model all */
    space *spaces; /* one for each thread, or one for that group */
    double *kept_u, *kept_log_weight; /* each replicate's first points, for the pictures */
    size_t kept;
} sampling;

static size_t share_of(const sampling *s, size_t points, size_t replicate) {
    return (points + s->replicates.count - 1 - replicate) / s->replicates.count;
}

/* Writes a replicate's points first ... first + count - 1. */
static void place_points(const sampling *s, size_t replicate, size_t first, size_t count, space own) {
    const size_t d = s->target->dimension;
    const uint64_t stream = sbip_stream(SBIP_REPLICATES, replicate);
    for (size_t i = first; i < first + count;) {
        const size_t tile = i / SBIP_LANES, end = sbip_min(first + count, (tile + 1) * SBIP_LANES);
        if (s->is_quasi)
            sbip_sobol_tile(&s->sobol, stream, tile, own.tile);
        else
            sbip_random_uniforms(&(sbip_random){s->sobol.seed, stream, tile * d}, d, own.tile);
        sbip_prior_tile(s->target, own.tile, own.tile);
        for (; i < end; i++)
            for (size_t j = 0; j < d; j++) own.u[(i - first) * d + j] = own.tile[j][i % SBIP_LANES];
    }
}

static double log_add(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }

static void add_block(sampling *s, size_t replicate, size_t first, size_t count, space own) {
    const size_t d = s->target->dimension;
    sbip_moments *moments = &s->replicates.each[replicate];
    double *scratch = s->replicates.scratch[sbip_worker()], square = DBL_MIN;
    for (size_t i = 0; i < count; i++)
        own.log_weight[i] = -sbip_potential(s->target, own.rows + i * sbip_target_width(s->target));
    sbip_moments_add(moments, &s->layout, &(sbip_points){count, own.u, own.rows, own.log_weight, NULL},
                     scratch);
    sbip_exponentiate(count, own.log_weight, moments->shift, scratch);
    for (size_t i = 0; i < count; i++) square += scratch[i] * scratch[i];
    s->log_square[replicate] = log_add(s->log_square[replicate], log(square) + 2 * moments->shift);
    for (size_t i = 0, at = replicate * s->kept + first; i < count && first + i < s->kept; i++, at++) {
        memcpy(s->kept_u + at * d, own.u + i * d, d * sizeof *own.u);
        s->kept_log_weight[at] = own.log_weight[i];
    }
}

/* The part of a space that starts at its point `at`. */
static space space_from(const sampling *s, const space *own, size_t at) {
    return (space){own->tile, own->u + at * s->target->dimension,
                   own->rows + at * sbip_target_width(s->target), own->log_weight};
}

/* Each batch has the next block of every replicate in the group. */
static sbip_status extend_group(void *context, size_t group, sbip_error *err) {
    sampling *s = context;
    const space *own = &s->spaces[s->group > 1 ? 0 : sbip_worker()];
    const size_t block = sbip_target_block(s->target), lowest = group * s->group;
    for (size_t done = 0;; done += block) {
        size_t first[SBIP_MAX_REPLICATES], at[SBIP_MAX_REPLICATES + 1] = {0};
        for (size_t k = 0; k < s->group; k++) {
            const size_t end = share_of(s, s->wanted, lowest + k);
            first[k] = sbip_min(share_of(s, s->drawn, lowest + k) + done, end);
            at[k + 1] = at[k] + sbip_min(block, end - first[k]);
            place_points(s, lowest + k, first[k], at[k + 1] - at[k], space_from(s, own, at[k]));
        }
        if (at[s->group] == 0) return SBIP_OK;
        SBIP_TRY(sbip_target_evaluate(s->target, at[s->group], own->u, own->rows, err));
        for (size_t k = 0; k < s->group; k++)
            if (at[k + 1] > at[k])
                add_block(s, lowest + k, first[k], at[k + 1] - at[k], space_from(s, own, at[k]));
    }
}

static void summarise(sampling *s, sbip_estimate *estimate) {
    sbip_diagnostics *diagnostics = &s->target->job->diagnostics;
    const double points = (double)s->drawn;
    diagnostics->coverage =
        sbip_replicates_summarise(&s->replicates, (sbip_draw){.points = points, .copies = 1}, estimate);
    double log_square = -INFINITY;
    for (size_t r = 0; r < s->replicates.count; r++) log_square = log_add(log_square, s->log_square[r]);
    diagnostics->samples = s->drawn;
    diagnostics->acceptance_rate = diagnostics->max_rhat = NAN;
    diagnostics->min_ess = points * points * exp(2 * estimate->log_evidence - log_square);
    snprintf(estimate->route, sizeof estimate->route, "%zu %s points of the prior", s->drawn,
             s->is_quasi ? "Sobol" : "random");
}

static sbip_status start(sampling *s, sbip_error *err) {
    sbip_target *target = s->target;
    const sbip_job *job = target->job;
    const size_t d = target->dimension, width = sbip_target_width(target), block = sbip_target_block(target);
    const size_t most = !s->is_quasi             ? SBIP_MAX_REPLICATES
                        : job->settings->samples ? FIXED_SCRAMBLES
                                                 : SCRAMBLES;
    const size_t count = sbip_min(most, job->settings->samples ? job->settings->samples : most);
    s->group = sbip_is_costly(target->cost) && count * block * (d + width) <= MOST_GROUP_VALUES ? count : 1;
    const size_t spaces = s->group > 1 ? 1 : job->threads;
    SBIP_TAKE(&s->arena, s->spaces, spaces);
    for (space *own = s->spaces; own && own < s->spaces + spaces; own++) {
        SBIP_TAKE(&s->arena, own->tile, d);
        SBIP_TAKE(&s->arena, own->u, s->group * block * d);
        SBIP_TAKE(&s->arena, own->rows, s->group * block * width);
        SBIP_TAKE(&s->arena, own->log_weight, block);
    }
    s->kept = job->sketch ? sbip_sketch_capacity(d) / count : 0;
    SBIP_TAKE(&s->arena, s->kept_u, count * s->kept * d);
    SBIP_TAKE(&s->arena, s->kept_log_weight, count * s->kept);
    SBIP_TRY(sbip_sobol_init(&s->sobol, d, job->settings->seed, &s->arena, err));
    /* The moments are centred on the first point. */
    place_points(s, 0, 0, 1, *s->spaces);
    SBIP_TRY(sbip_target_evaluate(target, 1, s->spaces->u, s->spaces->rows, err));
    SBIP_TRY(sbip_layout_init(&s->layout, target, s->spaces->u, s->spaces->rows, &s->arena, err));
    SBIP_TRY(sbip_replicates_init(&s->replicates, &s->layout, &s->arena, err));
    s->replicates.count = count;
    for (size_t r = 0; r < count; r++) s->log_square[r] = -INFINITY;
    add_block(s, 0, 0, 1, *s->spaces);
    target->job->evaluations += s->drawn = 1;
    return SBIP_OK;
}

/* Sobol points are best in powers of 2. Random ones go to where the error should meet the tolerance. */
static size_t next_total(const sampling *s, const sbip_estimate *estimate) {
    const sbip_method_settings *settings = s->target->job->settings;
    const size_t doubled = sbip_max(FIRST_POINTS, 2 * s->drawn),
                 most = s->drawn + sbip_target_remaining(s->target);
    if (settings->samples) return sbip_min(sbip_min(doubled, settings->samples), most);
    const double needed = (double)s->drawn * fmax(1.1 * pow(estimate->error / settings->tolerance, 2), 1.25);
    const bool is_near = !s->is_quasi && needed < (double)doubled;
    return sbip_min(is_near ? (size_t)needed : doubled, most);
}

static sbip_status sample(sampling *s, sbip_estimate *estimate, sbip_error *err) {
    sbip_job *job = s->target->job;
    const sbip_method_settings *settings = job->settings;
    SBIP_TRY(
        sbip_require_solves(s->target, settings->samples ? settings->samples : SBIP_MAX_REPLICATES, err));
    SBIP_TRY(start(s, err));
    bool has_collapsed = false;
    while ((s->wanted = next_total(s, estimate)) > s->drawn) {
        sbip_job_report(job, "sampling the prior", estimate->error);
        SBIP_TRY(sbip_parallel(job->threads, s->replicates.count / s->group, extend_group, s, err));
        job->evaluations += s->wanted - s->drawn;
        s->drawn = s->wanted;
        summarise(s, estimate);
        has_collapsed = !(job->diagnostics.min_ess >= fmin(LEAST_ESS, 0.9 * (double)s->drawn));
        if (settings->samples || has_collapsed || !(estimate->error <= settings->tolerance)) continue;
        SBIP_TRY(sbip_doubt_constant_tails(s->target, estimate, err));
        if (estimate->error <= settings->tolerance) break;
    }
    if (has_collapsed)
        return sbip_fail(
            err, SBIP_NOT_CONVERGED,
            "the weights have collapsed: %zu points are worth %.3g, and %.0f are needed; method.type: auto "
            "suits informative data",
            s->drawn, job->diagnostics.min_ess, LEAST_ESS);
    if (settings->samples || estimate->error <= settings->tolerance) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "the error is %.2g after %zu points", estimate->error,
                     s->drawn);
}

static sbip_status estimate_ratios(sbip_target *target, bool is_quasi, sbip_estimate *estimate,
                                   sbip_error *err) {
    sampling s = {.target = target, .is_quasi = is_quasi};
    const sbip_status status = sample(&s, estimate, err);
    for (size_t r = 0; s.kept && r < s.replicates.count; r++)
        sbip_sketch_add_points(target->job->sketch, target->dimension,
                               sbip_min(s.kept, share_of(&s, s.drawn, r)),
                               s.kept_u + r * s.kept * target->dimension, s.kept_log_weight + r * s.kept);
    sbip_arena_free(&s.arena);
    return status;
}

static sbip_status sample_randomly(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return estimate_ratios(&full->target, false, &answer->estimate, err);
}

static sbip_status sample_evenly(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return estimate_ratios(&full->target, true, &answer->estimate, err);
}

static sbip_status run_mc(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return sbip_run_sampler(full, sample_randomly, answer, err);
}

static sbip_status run_qmc(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return sbip_run_sampler(full, sample_evenly, answer, err);
}

const sbip_method sbip_mc_method = {.run = run_mc, .samples = true};
const sbip_method sbip_qmc_method = {.run = run_qmc, .samples = true};
