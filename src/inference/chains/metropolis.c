#include "inference/chains/metropolis.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/parallel.h"

#define UNIFORM_PRECISION 3.0

enum { WINDOWS = 4, TUNINGS_PER_WINDOW = 6 };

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
    propose(w, team);
    SBIP_TRY(sbip_target_evaluate(w->target, team_size(w), team->trial, team->rows, err));
    *moved = 0;
    for (size_t i = 0; i < team_size(w); i++) {
        const double potential = sbip_potential(w->target, team->rows + i * sbip_target_width(w->target));
        if (log(chance[i]) > team->potential[i] - potential) continue;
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

/* The Laplace approximation at the first chain, with the prior's variance in place of its bounds. */
static sbip_status guess_covariance(const sbip_metropolis *w, sbip_arena *arena, sbip_error *err) {
    sbip_target *target = w->target;
    const size_t d = target->dimension, m = target->residuals;
    double *jacobian = sbip_take(arena, m * d, sizeof *jacobian), *c = w->covariance;
    SBIP_TRY(sbip_arena_check(arena, "the chains", err));
    if (m) {
        SBIP_TRY(sbip_target_jacobian(target, w->teams->trial, w->teams->rows, jacobian, err));
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)d, (int)m, 1, jacobian, (int)d, 0, c, (int)d);
    }
    const double floor = UNIFORM_PRECISION + 1e-14 * cblas_dasum((int)d, c, (int)d + 1);
    for (size_t j = 0; j < d; j++) c[j * (d + 1)] += floor;
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', (int)d, c, (int)d) ||
        LAPACKE_dpotri(LAPACK_COL_MAJOR, 'L', (int)d, c, (int)d))
        for (size_t i = 0; i < d * d; i++) c[i] = i % (d + 1) ? 0 : 1 / UNIFORM_PRECISION;
    factorise(w);
    return SBIP_OK;
}

static sbip_status open_team(sbip_metropolis *w, size_t number, const double *starts, sbip_arena *arena,
                             sbip_error *err) {
    sbip_target *target = w->target;
    sbip_walkers *team = &w->teams[number];
    const size_t d = target->dimension, n = team_size(w), width = sbip_target_width(target);
    team->random =
        (sbip_random){.seed = target->job->settings->seed, .stream = sbip_stream(SBIP_CHAINS, number)};
    SBIP_TAKE(arena, team->draws, n * (d + target->qois));
    SBIP_TAKE(arena, team->potential, n);
    SBIP_TAKE(arena, team->trial, n * d);
    SBIP_TAKE(arena, team->rows, n * width);
    SBIP_TAKE(arena, team->noise, noise_tiles(w));
    SBIP_TAKE(arena, team->sums, n * d);
    SBIP_TAKE(arena, team->origin, n * d);
    SBIP_TAKE(arena, team->offsets, n * d);
    SBIP_TAKE(arena, team->products, d * d);
    SBIP_TRY(sbip_arena_check(arena, "the chains", err));
    memcpy(team->trial, starts + number * n * d, n * d * sizeof *starts);
    SBIP_TRY(sbip_target_evaluate(target, n, team->trial, team->rows, err));
    for (size_t i = 0; i < n; i++) take_trial(w, team, i, sbip_potential(target, team->rows + i * width));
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
    for (size_t team = 0; team < chains / size; team++) SBIP_TRY(open_team(w, team, starts, arena, err));
    return guess_covariance(w, arena, err);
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
        for (size_t k = 0; k < n * d; k++)
            team->sums[k] += team->offsets[k] =
                team->draws[k / d * (d + w->target->qois) + k % d] - team->origin[k];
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
    const double best_rate = 0.234 + 0.2 / (double)d;
    for (size_t tuning = 0; tuning < TUNINGS_PER_WINDOW; tuning++) {
        const size_t before = count_moves(w), part = (steps + tuning) / TUNINGS_PER_WINDOW;
        if (part == 0) continue;
        SBIP_TRY(sbip_parallel(w->target->job->threads, teams, watch_team, &(lesson){w, part}, err));
        const double rate = ((double)(count_moves(w) - before) + best_rate) / (double)(part * n * teams + 1);
        w->scale = fmin(w->scale * sqrt(rate / best_rate), 10);
    }
    return SBIP_OK;
}

sbip_status sbip_metropolis_warm_up(sbip_metropolis *walk, size_t steps, sbip_error *err) {
    /* Windows of 1, 2, 4 and 8 parts; then one part tunes the scale to the last covariance. */
    const size_t part = steps >> WINDOWS;
    for (size_t window = 0; part && window < WINDOWS; window++) {
        sbip_job_report(walk->target->job, "warming up the chains", INFINITY);
        SBIP_TRY(run_window(walk, part << window, err));
        update_covariance(walk, part << window);
    }
    SBIP_TRY(run_window(walk, part + steps % (1U << WINDOWS), err));
    const sbip_ledger *ledger = &walk->chains.ledger;
    memcpy(ledger->centre, walk->teams->draws, ledger->quantities * sizeof *ledger->centre);
    return SBIP_OK;
}
