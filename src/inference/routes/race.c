/* No one route suits every posterior, and which one does is best found out by trying. Each instalment goes
 * to the route that is projected to finish first, but a lagging route keeps a small share, since sparse grids
 * and subdivision converge suddenly. Time is reckoned from counts of operations, so a run repeats exactly. */
#include <math.h>

#include "inference/routes/constants.h"
#include "inference/routes/route.h"

/* The log of the posterior's concentration up to which a sparse grid starts first, and is tried at all. */
#define MILD 1.0
#define CONCENTRATED 10.0
#define CREDIBLE 0.1
/* The share of the tolerance that a grid through the maps may leave out. */
#define UNMAPPED_SHARE 0.1
#define HIGHEST_RATE 4.0
/* Nanoseconds after which a lost race is called off. */
#define FAIR_TRY 1.5e9
/* A disputed route is asked for this many times less than its error, down to a share of the tolerance. */
#define DISPUTED_FALL 4.0
#define LOWEST_AIM 1e-3
/* The first routes get this share of the time that a learnt mixture would take, or of the budget. They get
 * more if subdivision, which converges suddenly, is among them. */
#define TRIAL 0.0625
#define SUBDIVIDED_TRIAL 0.6

enum {
    MOST_ROUTES = 5,
    MOST_MAPPED = 8,
    FEW = 6,
    HEAD_START = 3,
    LAGGING_SHARE = 10,
    LEAST_PARTITION = 10000,
    UNRESOLVED_GROWTH = 100
};

typedef struct {
    const sbip_route *route;
    void *state;
    sbip_standing standing;
    size_t instalments, patience; /* it drops out if that many leave its error above its route's promise */
    double spent, error, rate;
    double aim;             /* the tolerance, or less once it is disputed */
    bool is_disputed;       /* it has met its aim, or another route has that it disagrees with */
    sbip_estimate estimate; /* its own */
} runner;

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    sbip_target *target;
    double tolerance;
    bool is_open;             /* to routes that join later */
    size_t count, head_start; /* the instalments that the first runner has alone */
    runner runners[MOST_ROUTES];
    sbip_constants constants;
    sbip_estimate estimate;
} race;

static void enter(race *r, const sbip_route *route, size_t patience) {
    r->runners[r->count++] = (runner){.route = route,
                                      .patience = patience,
                                      .aim = r->tolerance,
                                      .error = INFINITY,
                                      .rate = route->usual_rate};
}

static sbip_status line_up(race *r, sbip_estimate *best, sbip_error *err) {
    /* In one or two dimensions, subdivision is cheap and misses least. */
    if (r->target->dimension <= 2 && sbip_target_spare(r->target) >= LEAST_PARTITION &&
        (r->target->residuals || !r->target->bells)) {
        if (r->target->bells) SBIP_TRY(sbip_survey_fit(r->survey, err));
        enter(r, &sbip_subdivision_route, SIZE_MAX);
        enter(r, &sbip_sobol_route, SIZE_MAX);
        r->head_start = HEAD_START;
        return SBIP_OK;
    }
    SBIP_TRY(sbip_survey_fit(r->survey, err));
    if (r->survey->pilot.count) {
        SBIP_TRY(sbip_survey_estimate(r->survey, &r->estimate, err));
        sbip_estimate_offer(best, &r->estimate);
    }
    const double concentration = sbip_survey_concentration(r->survey);
    /* In a few dimensions, a grid that is lost at first still fills the box in the end. */
    const size_t patience = r->target->dimension <= FEW ? SIZE_MAX : 2;
    const bool can_map = r->target->residuals && sbip_proposal_anchors(&r->survey->proposal) <= MOST_MAPPED &&
                         !(r->survey->missed_weight > 0) &&
                         r->survey->unmapped_share <= UNMAPPED_SHARE * r->tolerance;
    /* Under a normal prior no face bends the map, so it suits mild data too. */
    const bool maps_first = can_map && r->target->bells;
    if (maps_first) enter(r, &sbip_mapped_grid_route, sbip_min(patience, 3));
    if (concentration <= MILD) enter(r, &sbip_sparse_grid_route, patience);
    enter(r, &sbip_sobol_route, SIZE_MAX);
    if (concentration > MILD && can_map && !maps_first) enter(r, &sbip_mapped_grid_route, 1);
    if (concentration > MILD && concentration <= (r->target->dimension <= FEW ? CONCENTRATED : 2 * MILD))
        enter(r, &sbip_sparse_grid_route, patience);
    if (r->target->dimension <= SBIP_MAX_SUBDIVIDED) enter(r, &sbip_subdivision_route, SIZE_MAX);
    return SBIP_OK;
}

static double time_of(const race *r, const runner *one) {
    return one->spent * r->target->cost + one->standing.overhead;
}

static double overhead_limit(const race *r, const runner *one) {
    return sbip_target_patience(r->target) + one->spent * r->target->cost;
}

/* How many times its work so far a route still needs, if its rate improves by `luck`. */
static double growth(const race *r, const runner *one, double luck) {
    if (!(one->error < 1)) return UNRESOLVED_GROWTH;
    return (1 - one->standing.set_up_points / one->spent) *
           (pow(one->error / r->tolerance, 1 / (one->rate + luck)) - 1);
}

/* The share of what is left, of the budget or of the time, that a route needs. */
static double strain(const race *r, const runner *one, double luck) {
    const double points = one->spent / (double)sbip_target_remaining(r->target);
    const double time = one->standing.overhead / fmax(overhead_limit(r, one) - one->standing.overhead, 1);
    return growth(r, one, luck) * fmax(points, time);
}

static bool is_ahead(const race *r, const runner *one, const runner *other) {
    if (strain(r, one, 0) > 1 || strain(r, other, 0) > 1) return strain(r, one, 0) < strain(r, other, 0);
    return growth(r, one, 0) * time_of(r, one) < growth(r, other, 0) * time_of(r, other);
}

/* A steady route's projection can be trusted, so once that fails, its points are better spent elsewhere. */
static bool is_beaten(const race *r, const runner *one) {
    const runner *latest = &r->runners[r->count - 1];
    if (one->route == &sbip_sobol_route && latest->route == &sbip_blend_route &&
        latest->error < fmin(CREDIBLE, 2 * one->error))
        return true;
    if (!(one->error < one->route->promising)) return one->instalments >= one->patience;
    return one->route->is_steady && one->instalments > 2 && strain(r, one, 0.25) > 4;
}

static size_t first_instalment(const sbip_target *target) {
    return sbip_max(sbip_target_spare(target) / 8, 16 * (target->dimension + 16));
}

static bool can_run(const race *r, const runner *one) {
    return !one->standing.exhausted && one->standing.overhead <= overhead_limit(r, one);
}

/* Of two routes that disagree, either may be the one that misses a part. They take turns. */
static runner *disputant(race *r) {
    runner *last = NULL;
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->is_disputed && can_run(r, one) && (!last || time_of(r, one) < time_of(r, last))) last = one;
    return last;
}

/* Learning a mixture has a high price of entry. It is paid once the routes that have had a try would take far
 * longer to the same error. */
static bool calls_for_blend(const race *r) {
    const sbip_prospect blend = sbip_blend_prospect(r->survey, r->tolerance);
    if (!(blend.error < CREDIBLE)) return false;
    double time = 0, points = 0;
    for (const runner *one = r->runners; one < r->runners + r->count; one++) {
        if (one->route == &sbip_blend_route) return false;
        time += time_of(r, one);
        points += one->spent;
        if (!(one->error < 1) || one->standing.exhausted) continue;
        const double more = pow(one->error / blend.error, 1 / one->rate) - 1;
        if (more * time_of(r, one) < blend.time &&
            more * one->spent < (double)sbip_target_remaining(r->target))
            return false;
    }
    const double trial = r->target->dimension <= SBIP_MAX_SUBDIVIDED ? SUBDIVIDED_TRIAL : TRIAL;
    return (r->target->dimension > SBIP_MAX_SUBDIVIDED &&
            sbip_survey_points_for(r->survey, blend.error) > (double)sbip_target_remaining(r->target)) ||
           time > trial * blend.time || points > trial * (double)sbip_target_remaining(r->target);
}

static runner *next_runner(race *r) {
    if (sbip_target_remaining(r->target) == 0) return NULL;
    if (r->runners->instalments < r->head_start && can_run(r, r->runners)) return r->runners;
    if (disputant(r)) return disputant(r);
    if (r->is_open && calls_for_blend(r)) {
        enter(r, &sbip_blend_route, 2);
        return &r->runners[r->count - 1];
    }
    runner *leader = NULL, *last = NULL;
    double time = 0;
    for (runner *one = r->runners; one < r->runners + r->count; one++) {
        time += time_of(r, one);
        if (!can_run(r, one) || is_beaten(r, one)) continue;
        if (one->state && (!leader || is_ahead(r, one, leader))) leader = one;
        if (!last || time_of(r, one) < time_of(r, last)) last = one;
    }
    if (!leader) return last;
    const double needed = growth(r, leader, 0) * time_of(r, leader), share = strain(r, leader, 0);
    const bool has_no_slack = share > 0.5 && share <= 1;
    const double entry =
        (double)first_instalment(r->target) * (r->target->cost + last->route->usual_overhead);
    const bool is_worth_a_turn = needed > 4 * (last->state ? time_of(r, last) : entry);
    if (!has_no_slack && is_worth_a_turn && LAGGING_SHARE * time_of(r, last) < time) return last;
    if (strain(r, leader, 0.25) <= 2) return leader;
    if (time < FAIR_TRY) return last;
    /* A costly model's user would rather have the best that the budget buys. */
    return sbip_is_costly(r->target->cost) && strain(r, leader, 0.5) <= 16 ? leader : NULL;
}

/* Routes fail in different ways, so an estimate is no better than its disagreement with another route's. */
static void offer(race *r, runner *one, sbip_estimate *best) {
    sbip_estimate *confronted = &r->estimate;
    sbip_estimate_copy(confronted, &one->estimate);
    for (runner *other = r->runners; other < r->runners + r->count; other++) {
        if (other == one || !(other->error < CREDIBLE)) continue;
        if (sbip_estimate_confront(confronted, &other->estimate) && one->error <= r->tolerance)
            one->is_disputed = other->is_disputed = true;
    }
    if (one->is_disputed)
        one->aim = fmax(fmin(one->aim, one->error / DISPUTED_FALL), LOWEST_AIM * r->tolerance);
    if (!isnan(confronted->log_evidence)) sbip_estimate_offer(best, confronted);
}

/* A route that has met the tolerance is heard again, since the others' estimates have moved. */
static void judge(race *r, const runner *latest, sbip_estimate *best) {
    for (runner *one = r->runners; one < r->runners + r->count; one++) one->is_disputed = false;
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        if (one == latest || one->error <= r->tolerance) offer(r, one, best);
}

static sbip_status run_instalment(race *r, runner *one, sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->target;
    sbip_job_report(target->job, one->route->stage, best->error);
    if (!one->state) {
        one->state = sbip_take(&r->arena, 1, one->route->state_size);
        SBIP_TRY(sbip_estimate_init(&one->estimate, target, &r->arena, err));
        SBIP_TRY(one->route->open(one->state, r->survey, err));
    }
    const size_t first = first_instalment(target), before = target->spent;
    const size_t allowance =
        sbip_min(sbip_max(first, (size_t)(1.5 * one->spent)), sbip_target_remaining(target));
    const sbip_status status =
        one->route->advance(one->state, one->aim, allowance, &one->estimate, &one->standing, err);
    const double spent = (double)(target->spent - before);
    target->job->evaluations += target->spent - before;
    SBIP_TRY(status);
    if (!(spent > 0)) {
        one->standing.exhausted = true;
        return SBIP_OK;
    }
    if (one->estimate.error <= r->tolerance)
        SBIP_TRY(sbip_doubt_constants(&r->constants, r->survey, &one->estimate, err));
    if (one->error < 1) {
        const double rate =
            log(one->error / one->estimate.error) / log1p(spent / (one->spent - one->standing.set_up_points));
        one->rate = fmin(fmax((rate + one->rate) / 2, one->route->lowest_rate), HIGHEST_RATE);
    }
    one->instalments++;
    one->spent += spent;
    one->error = one->estimate.error;
    judge(r, one, best);
    return SBIP_OK;
}

static runner *closest_of(race *r) {
    runner *closest = r->runners;
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        closest = one->error < closest->error ? one : closest;
    return closest;
}

/* Subdivision may yet converge suddenly. Failing that, a lost race should still leave the best result that
 * comes quickly, or for no more than was spent to set out. */
static runner *consolation(race *r) {
    for (runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->route == &sbip_subdivision_route && can_run(r, one) && time_of(r, one) < FAIR_TRY &&
            (!(one->error < CREDIBLE) || strain(r, one, 1) <= 1))
            return one;
    runner *one = closest_of(r);
    const bool is_quick = one->route->is_steady &&
                          (time_of(r, one) < FAIR_TRY / 8 || one->spent < 2 * one->standing.set_up_points);
    return is_quick && !one->standing.exhausted && sbip_target_remaining(r->target) ? one : NULL;
}

static sbip_status give_up(race *r, const sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->target;
    const runner *closest = closest_of(r);
    target->needed = INFINITY;
    for (const runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->error < 1) target->needed = fmin(target->needed, one->spent * (1 + growth(r, one, 0)));
    if (!(best->error < 1) && r->survey->missed_weight > 0)
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the search for modes was still finding new ones when it had to end, with %zu maps",
                         sbip_proposal_anchors(&r->survey->proposal));
    if (!(best->error < 1))
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "%zu points did not resolve the integrand, which is too concentrated or too rough",
                         (size_t)target->spent);
    if (closest->is_disputed)
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "two ways to integrate still disagree by %.2g after %zu points", best->error,
                         (size_t)target->spent);
    if (closest->standing.exhausted && (double)sbip_target_remaining(target) > closest->spent) {
        target->needed = INFINITY;
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the error stalled at %.2g: the integrand is too rough, or that is the level of its "
                         "rounding errors",
                         best->error);
    }
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the error is %.2g after %zu points, and the tolerance would take about %.1g",
                     best->error, (size_t)target->spent, fmax(target->needed, 2 * (double)target->spent));
}

static sbip_status run(race *r, const sbip_route *only, sbip_estimate *best, sbip_error *err) {
    SBIP_TRY(sbip_estimate_init(&r->estimate, r->target, &r->arena, err));
    if (only)
        enter(r, only, SIZE_MAX);
    else
        SBIP_TRY(line_up(r, best, err));
    for (runner *one; (one = next_runner(r)) || (one = consolation(r));) {
        SBIP_TRY(run_instalment(r, one, best, err));
        if (best->error <= r->tolerance) return SBIP_OK;
    }
    return give_up(r, best, err);
}

sbip_status sbip_race(sbip_survey *survey, const sbip_route *only, double tolerance, sbip_estimate *best,
                      sbip_error *err) {
    race r = {.survey = survey, .target = survey->target, .tolerance = tolerance, .is_open = !only};
    const sbip_status status = run(&r, only, best, err);
    for (size_t i = 0; i < r.count; i++)
        if (r.runners[i].state) r.runners[i].route->close(r.runners[i].state);
    sbip_arena_free(&r.arena);
    return status;
}
