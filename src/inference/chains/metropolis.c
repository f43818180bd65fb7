#include "inference/chains/metropolis.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/target/gaussian.h"

#define SHORT_STEP 0.3

enum { WINDOWS = 4, TUNINGS_PER_WINDOW = 6, SHORT_PERIOD = 4 };

static size_t team_size(const sbip_metropolis *w) { return w->chains.ledger.team_size; }
static size_t noise_tiles(const sbip_metropolis *w) {
    return sbip_shares(team_size(w) * w->target->dimension, SBIP_LANES);
}

static void take_trial(const sbip_metropolis *w, const sbip_walkers *team, size_t i, double potential) {
    const sbip_target *target = w->target;
    const size_t d = target->dimension;
    double *draw = team->draws + i * (d + target->qois);
    memcpy(draw, team->trial + i * d, d * sizeof *draw);
    memcpy(draw + d, team->rows + i * sbip_target_width(target) + target->residuals,
           target->qois * sizeof *draw);
    team->potential[i] = potential;
    if (w->centre) memcpy(team->white + i * d, team->trial_white + i * d, d * sizeof *team->white);
}

/* What a step is accepted by: the height, less that of the normal which the steps keep. */
static double potential_of_trial(const sbip_metropolis *w, const sbip_walkers *team, size_t i) {
    const size_t d = w->target->dimension;
    const double *u = team->trial + i * d, *white = team->trial_white + i * d,
                 height = sbip_height(w->target, u, team->rows + i * sbip_target_width(w->target));
    if (!w->centre) return height;
    return fabs(u[cblas_idamax((int)d, u, 1)]) < SBIP_EDGE
               ? height - cblas_ddot((int)d, white, 1, white, 1) / 2
               : INFINITY;
}

/* Now and then a step is short, since long ones neither reach nor leave a tail that is heavier than the
 * normal's. */
static void propose_about_centre(const sbip_metropolis *w, sbip_walkers *team) {
    const size_t d = w->target->dimension, values = team_size(w) * d;
    const double fresh = w->scale * (++team->steps % SHORT_PERIOD ? 1 : SHORT_STEP),
                 kept = sqrt(1 - fresh * fresh);
    const double *noise = (const double *)team->noise;
    for (size_t k = 0; k < values; k++)
        team->trial[k] = team->trial_white[k] = kept * team->white[k] + fresh * noise[k];
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, (int)team_size(w),
                1, w->factor, (int)d, team->trial, (int)d);
    for (size_t i = 0; i < team_size(w); i++)
        for (size_t j = 0; j < d; j++)
            team->trial[i * d + j] = sbip_inside(w->centre[j] + team->trial[i * d + j]);
}

SBIP_KERNEL static void propose(const sbip_metropolis *w, const sbip_walkers *team) {
    const size_t d = w->target->dimension, stride = d + w->target->qois;
    const double *restrict noise = *team->noise;
    for (size_t i = 0; i < team_size(w); i++, noise += d) {
        double *restrict u = team->trial + i * d;
        memcpy(u, team->draws + i * stride, d * sizeof *u);
        /* Row k of the factor's transpose is the effect of the k-th normal number. */
        for (size_t k = 0; k < d; k++) {
            const double *restrict column = w->factor + k * d, size = w->scale * noise[k];
            for (size_t j = 0; j < d; j++) u[j] += size * column[j];
        }
        for (size_t j = 0; j < d; j++) u[j] = sbip_inside(u[j] - 2 * rint(u[j] / 2));
    }
}

/* Moves each chain of a team once, and counts the moves that are accepted. */
static sbip_status step(const sbip_metropolis *w, sbip_walkers *team, size_t *moved, sbip_error *err) {
    sbip_lanes chance;
    sbip_random_normals(&team->random, noise_tiles(w), team->noise);
    sbip_random_uniforms(&team->random, 1, &chance);
    if (w->centre)
        propose_about_centre(w, team);
    else
        propose(w, team);
    SBIP_TRY(sbip_target_evaluate(w->target, team_size(w), team->trial, team->rows, err));
    *moved = 0;
    for (size_t i = 0; i < team_size(w); i++) {
        const double potential = potential_of_trial(w, team, i);
        if (!(log(chance[i]) <= team->potential[i] - potential)) continue;
        take_trial(w, team, i, potential);
        ++*moved;
    }
    return SBIP_OK;
}

static sbip_status advance(void *state, size_t team, size_t steps, sbip_error *err) {
    const sbip_metropolis *w = state;
    for (size_t i = 0, moved; i < steps; i++) {
        SBIP_TRY(step(w, &w->teams[team], &moved, err));
        sbip_ledger_add(&w->chains.ledger, team, w->teams[team].draws, moved);
    }
    return SBIP_OK;
}

/* ---- The start ---- */

/* A covariance that rounding has made indefinite keeps its diagonal. */
static void factorise(const sbip_metropolis *w) {
    const size_t d = w->target->dimension;
    for (size_t i = 0; i < d * d; i++) w->factor[i] = i % d >= i / d ? w->covariance[i] : 0;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)d, w->factor, (int)d) == 0) return;
    for (size_t i = 0; i < d * d; i++) w->factor[i] = i % (d + 1) ? 0 : sqrt(fabs(w->covariance[i]));
}

/* The normal approximation at the first chain, with the prior's variance in place of its bounds. */
static sbip_status guess_covariance(sbip_metropolis *w, const double *start, sbip_gaussian *gaussian,
                                    sbip_arena *arena, sbip_error *err) {
    sbip_tangent tangent;
    SBIP_TRY(sbip_tangent_at(&tangent, w->target, w->target->residuals ? start : NULL, arena, err));
    SBIP_TRY(sbip_gaussian_fit(gaussian, w->target, &tangent, true, arena, err));
    if (w->target->bells) {
        w->centre = gaussian->mean;
        w->scale = 0.5;
        w->chains.name = "Crank-Nicolson";
        sbip_gaussian_axes(gaussian, w->factor);
    } else {
        sbip_gaussian_covariance(gaussian, w->covariance);
        factorise(w);
    }
    return SBIP_OK;
}

static sbip_status open_team(sbip_metropolis *w, size_t number, const double *starts,
                             const sbip_gaussian *gaussian, sbip_arena *arena, sbip_error *err) {
    sbip_target *target = w->target;
    sbip_walkers *team = &w->teams[number];
    const size_t d = target->dimension, n = team_size(w), width = sbip_target_width(target);
    team->random =
        (sbip_random){.seed = target->job->settings->seed, .stream = sbip_stream(SBIP_CHAINS, number)};
    SBIP_TAKE(arena, team->draws, n * (d + target->qois));
    SBIP_TAKE(arena, team->potential, n);
    SBIP_TAKE(arena, team->trial, n * d);
    SBIP_TAKE(arena, team->white, n * d);
    SBIP_TAKE(arena, team->trial_white, n * d);
    SBIP_TAKE(arena, team->rows, n * width);
    SBIP_TAKE(arena, team->noise, noise_tiles(w));
    SBIP_TAKE(arena, team->sums, n * d);
    SBIP_TAKE(arena, team->origin, n * d);
    SBIP_TAKE(arena, team->offsets, n * d);
    SBIP_TAKE(arena, team->products, d * d);
    SBIP_TRY(sbip_arena_check(arena, "the chains", err));
    memcpy(team->trial, starts + number * n * d, n * d * sizeof *starts);
    SBIP_TRY(sbip_target_evaluate(target, n, team->trial, team->rows, err));
    for (size_t k = 0; k < n * d; k++) team->trial_white[k] = team->trial[k] - gaussian->mean[k % d];
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, (int)n, 1,
                gaussian->root, (int)d, team->trial_white, (int)d);
    for (size_t i = 0; i < n; i++) take_trial(w, team, i, potential_of_trial(w, team, i));
    return SBIP_OK;
}

sbip_status sbip_metropolis_init(sbip_metropolis *walk, size_t chains, const double *starts,
                                 sbip_arena *arena, sbip_error *err) {
    sbip_metropolis *w = walk;
    const size_t d = w->target->dimension, size = sbip_min(chains, SBIP_LANES);
    w->chains = (sbip_chains){.name = "adaptive Metropolis",
                              .ledger = {.target = w->target, .teams = chains / size, .team_size = size},
                              .state = w,
                              .advance = advance};
    w->scale = 2.38 / sqrt((double)d);
    SBIP_TAKE(arena, w->teams, chains / size);
    SBIP_TAKE(arena, w->covariance, d * d);
    SBIP_TAKE(arena, w->factor, d * d);
    SBIP_TRY(sbip_ledger_init(&w->chains.ledger, arena, err));
    sbip_gaussian gaussian;
    SBIP_TRY(guess_covariance(w, starts, &gaussian, arena, err));
    for (size_t team = 0; team < chains / size; team++)
        SBIP_TRY(open_team(w, team, starts, &gaussian, arena, err));
    return SBIP_OK;
}

/* ---- The warm-up ---- */

typedef struct {
    const sbip_metropolis *walk;
    size_t steps;
} lesson;

static sbip_status watch_team(void *context, size_t number, sbip_error *err) {
    const lesson *l = context;
    const sbip_metropolis *w = l->walk;
    sbip_walkers *team = &w->teams[number];
    const size_t d = w->target->dimension, n = team_size(w);
    for (size_t i = 0, moved; i < l->steps; i++) {
        SBIP_TRY(step(w, team, &moved, err));
        team->moved += moved;
        if (w->centre) continue;
        for (size_t walker = 0, k = 0; walker < n; walker++)
            for (size_t j = 0; j < d; j++, k++)
                team->sums[k] += team->offsets[k] =
                    team->draws[walker * (d + w->target->qois) + j] - team->origin[k];
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)d, (int)n, 1, team->offsets, (int)d, 1,
                    team->products, (int)d);
    }
    return SBIP_OK;
}

static size_t count_moves(const sbip_metropolis *w) {
    size_t moved = 0;
    for (size_t t = 0; t < w->chains.ledger.teams; t++) moved += w->teams[t].moved;
    return moved;
}

/* Blends in the covariance within the chains, so that separate modes do not stretch it. A move is worth about
 * 1 / d of an independent draw, and the old covariance counts for d draws. */
static void update_covariance(const sbip_metropolis *w, size_t steps) {
    const size_t d = w->target->dimension, n = team_size(w), teams = w->chains.ledger.teams;
    const double evidence = (double)count_moves(w) / (double)d,
                 trust = evidence / (evidence + (double)(2 * d + n * teams));
    cblas_dscal((int)(d * d), 1 - trust, w->covariance, 1);
    for (const sbip_walkers *team = w->teams; team < w->teams + teams; team++) {
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)d, (int)n, -1 / (double)steps, team->sums,
                    (int)d, 1, team->products, (int)d);
        cblas_daxpy((int)(d * d), trust / (double)(steps * n * teams), team->products, 1, w->covariance, 1);
    }
    factorise(w);
}

static sbip_status run_window(sbip_metropolis *w, size_t steps, sbip_error *err) {
    const size_t d = w->target->dimension, n = team_size(w), teams = w->chains.ledger.teams;
    for (sbip_walkers *team = w->teams; team < w->teams + teams; team++) {
        team->moved = 0;
        memset(team->sums, 0, n * d * sizeof *team->sums);
        memset(team->products, 0, d * d * sizeof *team->products);
        for (size_t i = 0; i < n; i++)
            memcpy(team->origin + i * d, team->draws + i * (d + w->target->qois), d * sizeof *team->origin);
    }
    /* The best rate of acceptance falls from 0.44 in one dimension to 0.234 in many. */
    const double best_rate = w->centre ? 0.4 : 0.234 + 0.2 / (double)d;
    for (size_t tuning = 0; tuning < TUNINGS_PER_WINDOW; tuning++) {
        const size_t before = count_moves(w), part = (steps + tuning) / TUNINGS_PER_WINDOW;
        if (part == 0) continue;
        SBIP_TRY(sbip_parallel(w->target->job->threads, teams, watch_team, &(lesson){w, part}, err));
        const double rate = ((double)(count_moves(w) - before) + best_rate) / (double)(part * n * teams + 1);
        w->scale = fmin(w->scale * sqrt(rate / best_rate), w->centre ? 1 : 10);
    }
    return SBIP_OK;
}

sbip_status sbip_metropolis_warm_up(sbip_metropolis *walk, size_t steps, sbip_error *err) {
    /* Windows of 1, 2, 4 and 8 parts; then one part tunes the scale to the last covariance. */
    const size_t part = steps >> WINDOWS;
    for (size_t window = 0; part && window < WINDOWS; window++) {
        sbip_job_report(walk->target->job, "warming up the chains", INFINITY);
        SBIP_TRY(run_window(walk, part << window, err));
        if (!walk->centre) update_covariance(walk, part << window);
    }
    SBIP_TRY(run_window(walk, part + steps % (1U << WINDOWS), err));
    const sbip_ledger *ledger = &walk->chains.ledger;
    memcpy(ledger->centre, walk->teams->draws, ledger->quantities * sizeof *ledger->centre);
    return SBIP_OK;
}
