/* No one route suits every posterior, and which one does is best found out by trying. Each instalment goes
 * to the route that is projected to finish first, but a lagging route keeps a small share, since sparse grids
 * and subdivision converge suddenly. All decisions rest on counts, so a run repeats exactly. */
#include <math.h>

#include "inference/route.h"

/* The log of the posterior's concentration up to which a sparse grid starts first, and is tried at all. */
#define MILD 2.5
#define HOPELESS_FOR_GRIDS 12.0
#define HIGHEST_RATE 4.0

enum { MOST_ROUTES = 3, LAGGING_SHARE = 8, LEAST_PARTITION = 10000 };

typedef struct {
    const sbip_route *route;
    void *state;
    bool exhausted;
    double spent, error, rate;
} runner;

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    double tolerance, spent;
    size_t count;
    runner runners[MOST_ROUTES];
    sbip_estimate estimate;
} race;

static void enter(race *r, const sbip_route *route) {
    r->runners[r->count++] = (runner){.route = route, .error = INFINITY, .rate = route->usual_rate};
}

static sbip_status line_up(race *r, sbip_estimate *best, sbip_error *err) {
    const sbip_target *target = r->survey->target;
    const bool subdivides_first = target->dimension <= 2 && sbip_target_spare(target) >= LEAST_PARTITION;
    if (subdivides_first) {
        enter(r, &sbip_subdivision_route);
        enter(r, &sbip_sobol_route);
        return SBIP_OK;
    }
    SBIP_TRY(sbip_survey_fit(r->survey, err));
    if (r->survey->pilot.count) {
        SBIP_TRY(sbip_survey_estimate(r->survey, &r->estimate, err));
        sbip_estimate_offer(best, &r->estimate);
    }
    const double concentration = sbip_survey_concentration(r->survey);

    if (concentration <= MILD) enter(r, &sbip_sparse_grid_route);
    enter(r, &sbip_sobol_route);
    if (concentration > MILD && concentration <= HOPELESS_FOR_GRIDS) enter(r, &sbip_sparse_grid_route);
    if (target->dimension <= SBIP_MAX_SUBDIVIDED) enter(r, &sbip_subdivision_route);
    return SBIP_OK;
}

/* The further evaluations that a route needs at a rate. */
static double projection(const race *r, const runner *one, double rate) {
    if (!one->state) return 2 * r->spent;
    return one->spent * (one->error < 1 ? pow(one->error / r->tolerance, 1 / rate) - 1 : 1000);
}

static runner *leader(race *r) {
    runner *best = NULL;
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        if (!one->exhausted && (!best || projection(r, one, one->rate) < projection(r, best, best->rate)))
            best = one;
    return best;
}

static runner *next_runner(race *r, size_t remaining) {
    runner *best = leader(r);
    if (!best || remaining == 0) return NULL;
    const double needed = projection(r, best, best->rate);
    const bool finishes = needed <= (double)remaining;
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        if (!one->exhausted && LAGGING_SHARE * 3 * one->spent < r->spent && needed > r->spent &&
            (!finishes || 2 * needed < (double)remaining))
            return one;
    /* Past a fair try, a budget that is far too small is not worth spending. */
    const bool is_hopeless = projection(r, best, best->rate + 0.25) > 16 * (double)remaining;
    return is_hopeless && 8 * r->spent > (double)remaining ? NULL : best;
}

static sbip_status run_instalment(race *r, runner *one, sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->survey->target;
    sbip_job_report(target->job, one->route->stage, best->error);
    if (!one->state) {
        one->state = sbip_take(&r->arena, 1, one->route->state_size);
        SBIP_TRY(sbip_arena_check(&r->arena, "a route", err));
        SBIP_TRY(one->route->open(one->state, r->survey, err));
    }
    const size_t first = sbip_max(sbip_target_spare(target) / 8, 16 * (target->dimension + 16)),
                 before = target->spent;
    const size_t allowance =
        sbip_min(sbip_max(first, (size_t)(2 * one->spent)), sbip_target_remaining(target));
    const sbip_status status =
        one->route->advance(one->state, r->tolerance, allowance, &r->estimate, &one->exhausted, err);
    const double spent = (double)(target->spent - before);
    target->job->evaluations += target->spent - before;
    SBIP_TRY(status);
    one->exhausted |= !(spent > 0);
    if (spent > 0 && one->error < 1) {
        const double rate = log(one->error / r->estimate.error) / log1p(spent / one->spent);
        one->rate = fmin(fmax((rate + one->rate) / 2, one->route->lowest_rate), HIGHEST_RATE);
    }
    one->spent += spent;
    r->spent += spent;
    one->error = r->estimate.error;
    if (spent > 0 && !isnan(r->estimate.log_evidence)) sbip_estimate_offer(best, &r->estimate);
    return SBIP_OK;
}

static sbip_status give_up(race *r, const sbip_estimate *best, sbip_error *err) {
    const sbip_target *target = r->survey->target;
    const runner *one = r->runners;
    for (size_t i = 1; i < r->count; i++) one = r->runners[i].error < one->error ? &r->runners[i] : one;
    const double needed = (double)target->spent + projection(r, one, one->rate);
    if (!(best->error < 1))
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "%zu points did not resolve the integrand, which is too concentrated or too rough",
                         (size_t)target->spent);
    if (one->exhausted && 2 * sbip_target_remaining(target) > target->allowance)
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the error stalled at %.2g: the integrand is too rough, or that is the level of its "
                         "rounding errors",
                         best->error);
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the error is %.2g after %zu points, and the tolerance would take about %.1g",
                     best->error, (size_t)target->spent, needed);
}

static sbip_status run(race *r, const sbip_route *only, sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->survey->target;
    SBIP_TRY(sbip_estimate_init(&r->estimate, target, &r->arena, err));
    if (only)
        enter(r, only);
    else
        SBIP_TRY(line_up(r, best, err));
    for (runner *one; (one = next_runner(r, sbip_target_remaining(target)));) {
        SBIP_TRY(run_instalment(r, one, best, err));
        if (best->error <= r->tolerance) return SBIP_OK;
    }
    return give_up(r, best, err);
}

sbip_status sbip_race(sbip_survey *survey, const sbip_route *only, double tolerance, sbip_estimate *best,
                      sbip_error *err) {
    race r = {.survey = survey, .tolerance = tolerance};
    const sbip_status status = run(&r, only, best, err);
    for (size_t i = 0; i < r.count; i++)
        if (r.runners[i].state) r.runners[i].route->close(r.runners[i].state);
    sbip_arena_free(&r.arena);
    return status;
}
