/* The Markov chain baseline. Chains start far apart among the good ends of a search for modes, so that they
 * need no long approach, and so that R-hat sees modes which they cannot pass between. */
#include <string.h>

#include "inference/chains/metropolis.h"
#include "inference/method.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/reduced.h"
#include "inference/target/gaussian.h"

/* A mode that is this much lighter than the best, in the logarithm of its mass, gets no chain. */
#define NEGLIGIBLE 12.0

enum { LEAST_CHAINS = 8, MOST_CHAINS = 256, LEAST_WARM_UP = 16, MOST_PARAMETERS = 2000 };

/* More chains fill more lanes and threads, but each must be long enough for R-hat. */
static size_t count_chains(const sbip_target *target, double draws) {
    size_t chains = LEAST_CHAINS;
    while (chains < MOST_CHAINS && draws >= (double)(128 * chains * chains * (target->dimension + 2)))
        chains *= 2;
    return chains;
}

static double distance_to(size_t count, size_t d, const double *points, const double *u) {
    double least = INFINITY;
    for (const double *point = points; point < points + count * d; point += d) {
        double square = 0;
        for (size_t j = 0; j < d; j++) square += (u[j] - point[j]) * (u[j] - point[j]);
        least = fmin(least, square);
    }
    return least;
}

/* How many times narrower than the prior a mode is, as a logarithm; 0 if the budget forbids asking. */
static sbip_status find_narrowing(const sbip_modes *modes, size_t i, double *narrowing, sbip_error *err) {
    sbip_target *target = modes->target;
    *narrowing = 0;
    if (sbip_target_remaining(target) <= 4 * (1 + sbip_jacobian_cost(target))) return SBIP_OK;
    sbip_arena arena = {0};
    sbip_tangent tangent;
    sbip_gaussian gaussian;
    sbip_status status = sbip_tangent_at(&tangent, target, sbip_mode(modes, i), &arena, err);
    if (status == SBIP_OK) status = sbip_gaussian_fit(&gaussian, target, &tangent, true, &arena, err);
    if (status == SBIP_OK) *narrowing = gaussian.narrowing;
    sbip_arena_free(&arena);
    return status;
}

/* A mode far above the best may make up for that by its volume. */
static sbip_status find_heavy(const sbip_modes *modes, bool *is_heavy, sbip_error *err) {
    double best = NAN, own = 0;
    for (size_t i = 0; i < modes->count; i++) {
        const double excess = modes->height[i] - modes->height[modes->best] - NEGLIGIBLE;
        if (excess > 0 && isnan(best)) SBIP_TRY(find_narrowing(modes, modes->best, &best, err));
        if (excess > 0 && excess < best) SBIP_TRY(find_narrowing(modes, i, &own, err));
        is_heavy[i] = excess <= 0 || excess < best - own;
    }
    return SBIP_OK;
}

/* The best mode, and then each time the heavy one that is furthest from those before. */
static void spread_starts(const sbip_modes *modes, const bool *is_heavy, size_t chains, double *starts) {
    const size_t d = modes->target->dimension;
    for (size_t c = 0; c < chains; c++) {
        size_t chosen = modes->best;
        double furthest = 0;
        for (size_t i = 0; c > 0 && i < modes->count; i++) {
            const double distance = distance_to(c, d, starts, sbip_mode(modes, i));
            if (!is_heavy[i] || distance <= furthest) continue;
            chosen = i;
            furthest = distance;
        }
        memcpy(starts + c * d, sbip_mode(modes, chosen), d * sizeof *starts);
    }
}

static sbip_status find_starts(sbip_modes *modes, size_t chains, double *starts, sbip_answer *answer,
                               sbip_error *err) {
    sbip_target *target = modes->target;
    if (target->residuals == 0) {
        sbip_prior_rows(target, &modes->sobol, sbip_stream(SBIP_STARTS, 0), 0, chains, starts);
        return SBIP_OK;
    }
    SBIP_TRY(sbip_modes_search(modes, err));
    bool *is_heavy = sbip_take(&modes->arena, modes->count, sizeof *is_heavy);
    SBIP_TRY(sbip_arena_check(&modes->arena, "the chains", err));
    SBIP_TRY(find_heavy(modes, is_heavy, err));
    spread_starts(modes, is_heavy, chains, starts);
    return sbip_polish_map(target, starts, sbip_target_remaining(target) / 4, answer, err);
}

static sbip_status walk(sbip_target *target, sbip_modes *modes, sbip_answer *answer, sbip_error *err) {
    const sbip_method_settings *settings = target->job->settings;
    const double d = (double)target->dimension, budget = (double)sbip_target_remaining(target);
    const double draws =
        settings->samples ? (double)settings->samples : fmin(budget, 8 * d / pow(settings->tolerance, 2));
    const size_t chains = count_chains(target, draws),
                 kept = chains * sbip_max(sbip_shares(settings->samples, chains), 4);
    const size_t set_up = chains + 1 + sbip_jacobian_cost(target);
    SBIP_TRY(sbip_require_solves(target, kept + 2 * (set_up + chains * LEAST_WARM_UP), err));
    SBIP_TRY(sbip_modes_init(modes, target, err));
    double *starts = sbip_take(&modes->arena, chains * target->dimension, sizeof *starts);
    SBIP_TRY(sbip_arena_check(&modes->arena, "the chains", err));

    const size_t held_back = kept + set_up + chains * LEAST_WARM_UP;
    target->allowance -= held_back;
    const sbip_status status = find_starts(modes, chains, starts, answer, err);
    target->allowance += held_back;
    SBIP_TRY(status);

    sbip_metropolis metropolis = {.target = target};
    SBIP_TRY(sbip_metropolis_init(&metropolis, chains, starts, &modes->arena, err));
    const double spare = (double)(sbip_target_remaining(target) - kept);
    const double warm_up = fmin(fmin(fmax(draws / 4, 100 * (double)chains), 200 * d * (d + (double)chains)),
                                settings->samples ? spare : spare / 4);
    SBIP_TRY(sbip_metropolis_warm_up(&metropolis, (size_t)warm_up / chains, err));
    metropolis.chains.most_draws = sbip_target_remaining(target);
    return sbip_run_chains(&metropolis.chains, &answer->estimate, err);
}

static sbip_status run_on_model(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    sbip_modes modes = {0};
    const sbip_status status = walk(&full->target, &modes, answer, err);
    sbip_modes_free(&modes);
    return status;
}

static sbip_status run(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    if (full->target.dimension > MOST_PARAMETERS)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "mcmc learns a dense covariance, and takes at most %d parameters, not %zu",
                         MOST_PARAMETERS, full->target.dimension);
    return sbip_run_sampler(full, run_on_model, answer, err);
}

const sbip_method sbip_mcmc_method = {.run = run, .samples = true, .lacks_evidence = true};
