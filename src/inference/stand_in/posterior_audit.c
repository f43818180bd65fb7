#include "inference/stand_in/posterior_audit.h"

#include <string.h>

#include "core/random.h"

#define STANDARD_ERRORS 4.0
/* A mode with the share m of the mass gets points in proportion to m^(1 - FAVOUR). */
#define FAVOUR 0.75
/* This share of the points follows exp(-(1 - WIDENING) Phi). */
#define TAIL_SHARE 0.2
#define WIDENING 0.5
/* Under a normal prior, this share follows how much a point moves the statistics. */
#define LEVERAGE_SHARE 0.4

enum {

    POOL_PER_POINT = 64,
    LEAST_POOL = 4096,
    LEAST_UNBOUNDED_POOL = 32768
};

/* Turns the pool's weights into the chances of being drawn, and fills `boost` with their ratios to the
 * posterior's. Small modes are favoured, and so are the tails, where a polynomial errs most. */
static void find_chances(const sbip_pool *pool, const sbip_target *target, double *chance, double *boost) {
    double favour[SBIP_MAX_CHARTS] = {0}, total = 0, highest = -INFINITY, widened = 0;
    for (size_t i = 0; i < pool->count; i++) {
        favour[pool->owner[i]] += sbip_pool_share(pool, i);
        chance[i] = pool->log_weight[i] + WIDENING * sbip_height(target, pool->u + i * target->dimension,
                                                                 pool->rows + i * sbip_target_width(target));
        highest = fmax(highest, chance[i]);
    }
    for (size_t c = 0; c < SBIP_MAX_CHARTS; c++) {
        total += pow(favour[c], 1 - FAVOUR);
        favour[c] = favour[c] > 0 ? pow(favour[c], -FAVOUR) : 0;
    }
    for (size_t i = 0; i < pool->count; i++) widened += chance[i] = exp(chance[i] - highest);
    for (size_t i = 0; i < pool->count; i++) {
        const double share = sbip_pool_share(pool, i);
        chance[i] =
            (1 - TAIL_SHARE) * share * favour[pool->owner[i]] / total + TAIL_SHARE * chance[i] / widened;
        boost[i] = chance[i] / share;
    }
}

/* Without a box, a polynomial may turn back to the data far out. Such a mode has little mass, but rules the
 * spreads. */
static sbip_status favour_leverage(sbip_pool *pool, const sbip_survey *survey, double *chance, double *boost,
                                   sbip_error *err) {
    double *effect = sbip_take(&pool->arena, pool->count, sizeof *effect), total = 0;
    SBIP_TRY(sbip_arena_check(&pool->arena, "posterior points", err));
    for (size_t i = 0; i < pool->count; i++) {
        const double share = sbip_pool_share(pool, i), leverage = sbip_leverage_in(survey, pool, i);
        total += effect[i] = share > 0 ? share * fmin(leverage - 1, 1e30) : 0;
    }
    for (size_t i = 0; total > 0 && i < pool->count; i++) {
        chance[i] += LEVERAGE_SHARE * (effect[i] / total - chance[i]);
        boost[i] = chance[i] / sbip_pool_share(pool, i);
    }
    return SBIP_OK;
}

/* Systematic resampling, which repeats a point only if it outweighs a whole draw. It takes one component
 * after another: in the pool's own order, its stride could match the cycle and meet one component alone. */
static sbip_status resample(sbip_pool *pool, const sbip_survey *survey, sbip_random *random, size_t count,
                            double *u, double *volume, sbip_error *err) {
    const sbip_target *target = survey->target;
    const size_t d = target->dimension;
    double *chance = sbip_take(&pool->arena, 2 * pool->count, sizeof *chance);
    SBIP_TRY(sbip_arena_check(&pool->arena, "posterior points", err));
    const double *boost = chance + pool->count;
    find_chances(pool, target, chance, chance + pool->count);
    if (target->bells) SBIP_TRY(favour_leverage(pool, survey, chance, chance + pool->count, err));
    double due = sbip_random_uniform(random);
    const size_t cycle = sbip_proposal_points(&survey->proposal), cycles = sbip_max(pool->count / cycle, 1);
    for (size_t step = 0, drawn = 0; drawn < count; step++) {
        const size_t i = step % cycles * cycle + step / cycles % cycle;
        due += (double)count * chance[i];
        for (; due >= 1 && drawn < count; drawn++) {
            due--;
            memcpy(u + drawn * d, pool->u + i * d, d * sizeof *u);
            volume[drawn] = 1 / boost[i];
        }
    }
    return SBIP_OK;
}

sbip_status sbip_draw_posterior_points(sbip_survey *survey, size_t batch, size_t count, double *u,
                                       double *volume, sbip_error *err) {
    const sbip_target *target = survey->target;
    const size_t affordable =
        sbip_target_remaining(target) / 16 / sbip_proposal_evaluations(&survey->proposal);
    const size_t points =
        sbip_min(sbip_max(POOL_PER_POINT * count, target->bells ? LEAST_UNBOUNDED_POOL : LEAST_POOL),
                 sbip_min(affordable, sbip_target_spare(target) + 4 * count));
    sbip_pool pool = {0};
    sbip_status status =
        sbip_pool_draw(&pool, &survey->proposal, survey->samplers, SBIP_AUDITS, batch << 14, points, err);
    sbip_random random = {.seed = target->job->settings->seed, .stream = sbip_stream(SBIP_RESAMPLING, batch)};
    if (status == SBIP_OK) status = resample(&pool, survey, &random, count, u, volume, err);
    sbip_arena_free(&pool.arena);
    return status;
}

typedef struct {
    double sum, square;
} tally;

static void add_term(tally *t, double term) {
    t->sum += term;
    t->square += term * term;
}

static double bound_on_mean(tally t, size_t count) {
    const double n = (double)count, mean = t.sum / n;
    const double bound = fabs(mean) + STANDARD_ERRORS * sqrt(fmax(0, t.square / n - mean * mean) / (n - 1));
    return isfinite(t.square) && count > 1 ? bound : INFINITY;
}

/* With rho the ratio of the true density to the stand-in's, a posterior mean of x moves, to first order, by
 * the mean of rho (x - mean) - (x_stand-in - mean); and a variance likewise. */
static sbip_status measure(const sbip_target *model, sbip_target *stand_in, const sbip_subspace *qoi,
                           const sbip_witnesses *w, sbip_estimate *flaw, sbip_arena *arena, sbip_error *err) {
    const size_t d = model->dimension, n = d + model->qois, width = sbip_target_width(stand_in);
    double *rows = sbip_take(arena, w->count * width, sizeof *rows),
           *lifted = sbip_take(arena, model->qois, sizeof *lifted);
    tally evidence = {0}, *means = sbip_take(arena, n, sizeof *means),
          *variances = sbip_take(arena, n, sizeof *variances);
    SBIP_TRY(sbip_arena_check(arena, "an audit", err));
    SBIP_TRY(sbip_target_evaluate(stand_in, w->count, w->u, rows, err));
    for (size_t i = 0; i < w->count; i++) {
        const double *exact = w->rows + i * sbip_target_width(model);
        const double rho = exp(sbip_potential(stand_in, rows + i * width) - sbip_potential(model, exact));
        sbip_subspace_lift(qoi, rows + i * width + stand_in->residuals, lifted);
        add_term(&evidence, w->volume[i] * (rho - 1));
        for (size_t c = model->residuals ? 0 : d; c < n; c++) {
            const double x = (c < d ? w->u[i * d + c] : exact[model->residuals + c - d]) - flaw->mean[c];
            const double other = c < d ? x : lifted[c - d] - flaw->mean[c],
                         variance = flaw->std[c] * flaw->std[c];
            add_term(&means[c], w->volume[i] * (rho * x - other));
            add_term(&variances[c], w->volume[i] * (rho * (x * x - variance) - (other * other - variance)));
        }
    }
    flaw->log_evidence_error = bound_on_mean(evidence, w->count);
    flaw->covariance_error = 0;
    for (size_t c = 0; c < n; c++) {
        flaw->mean_error[c] = bound_on_mean(means[c], w->count);
        flaw->std_error[c] = sbip_std_error(flaw->std[c], bound_on_mean(variances[c], w->count));
    }
    sbip_estimate_score(flaw);
    return SBIP_OK;
}

sbip_status sbip_measure_flaw(const sbip_target *model, sbip_target *stand_in, const sbip_subspace *qoi,
                              const sbip_witnesses *witnesses, sbip_estimate *flaw, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = measure(model, stand_in, qoi, witnesses, flaw, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

void sbip_add_flaw(sbip_estimate *estimate, const sbip_estimate *flaw) {
    estimate->log_evidence_error += flaw->log_evidence_error;
    for (size_t c = 0; c < estimate->dimension + estimate->qois; c++) {
        estimate->mean_error[c] += flaw->mean_error[c];
        estimate->std_error[c] += flaw->std_error[c];
    }
    sbip_estimate_score(estimate);
}
