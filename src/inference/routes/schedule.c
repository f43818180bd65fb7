#include "inference/routes/schedule.h"

#include <math.h>

/* The log of the posterior's concentration up to which a sparse grid starts first, and is tried at all. */
#define MILD 1.0
#define CONCENTRATED 10.0
/* The share of the tolerance that a grid through the maps may leave out. */
#define UNMAPPED_SHARE 0.1
/* Nanoseconds after which a lost race is called off. */
#define FAIR_TRY 1.5e9
/* The first routes get this share of the time that a learnt mixture would take, or of the budget. They get
 * more if subdivision, which converges suddenly, is among them. */
#define TRIAL 0.0625
#define SUBDIVIDED_TRIAL 0.6

enum {
    MOST_MAPPED = 8,
    FEW = 6,
    HEAD_START = 3,
    LAGGING_SHARE = 10,
    LEAST_PARTITION = 10000,
    UNRESOLVED_GROWTH = 100
};

static void enter(sbip_contest *r, const sbip_route *route, size_t patience) {
    if (route->roams && r->target->is_local) return;
    r->runners[r->count++] = (sbip_runner){.route = route,
                                           .patience = patience,
                                           .aim = r->tolerance,
                                           .error = INFINITY,
                                           .rate = route->usual_rate};
}

sbip_status sbip_line_up(sbip_contest *r, const sbip_route *only, sbip_estimate *best, sbip_error *err) {
    r->is_open = !only;
    if (only) {
        enter(r, only, SIZE_MAX);
        return SBIP_OK;
    }
    /* In one or two dimensions, subdivision is cheap and misses least. */
    if (r->target->dimension <= 2 && !r->target->is_local &&
        sbip_target_spare(r->target) >= LEAST_PARTITION && (r->target->residuals || !r->target->bells)) {
        if (r->target->bells) SBIP_TRY(sbip_survey_fit(r->survey, err));
        enter(r, &sbip_subdivision_route, SIZE_MAX);
        enter(r, &sbip_sobol_route, SIZE_MAX);
        r->head_start = HEAD_START;
        return SBIP_OK;
    }
    SBIP_TRY(sbip_survey_fit(r->survey, err));
    if (r->survey->pilot.count) sbip_estimate_offer(best, &r->survey->rough);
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

static double time_of(const sbip_contest *r, const sbip_runner *one) {
    return one->spent * r->target->cost + one->standing.overhead;
}

static double overhead_limit(const sbip_contest *r, const sbip_runner *one) {
    return sbip_target_patience(r->target) + one->spent * r->target->cost;
}

double sbip_growth(const sbip_contest *r, const sbip_runner *one, double luck) {
    if (!(one->error < 1)) return UNRESOLVED_GROWTH;
    return (1 - one->standing.set_up_points / one->spent) *
           (pow(one->error / r->tolerance, 1 / (one->rate + luck)) - 1);
}

/* The share of what is left, of the budget or of the time, that a route needs. */
static double strain(const sbip_contest *r, const sbip_runner *one, double luck) {
    const double points = one->spent / (double)sbip_target_remaining(r->target);
    const double time = one->standing.overhead / fmax(overhead_limit(r, one) - one->standing.overhead, 1);
    return sbip_growth(r, one, luck) * fmax(points, time);
}

static bool is_ahead(const sbip_contest *r, const sbip_runner *one, const sbip_runner *other) {
    if (strain(r, one, 0) > 1 || strain(r, other, 0) > 1) return strain(r, one, 0) < strain(r, other, 0);
    return sbip_growth(r, one, 0) * time_of(r, one) < sbip_growth(r, other, 0) * time_of(r, other);
}

/* A steady route's projection can be trusted, so once that fails, its points are better spent elsewhere. */
static bool is_beaten(const sbip_contest *r, const sbip_runner *one) {
    const sbip_runner *latest = &r->runners[r->count - 1];
    if (latest->route->supersedes == one->route && latest->error < fmin(SBIP_CREDIBLE, 2 * one->error))
        return true;
    if (!(one->error < one->route->promising)) return one->instalments >= one->patience;
    return one->route->is_steady && one->instalments > 2 && strain(r, one, 0.25) > 4;
}

size_t sbip_first_instalment(const sbip_target *target) {
    return sbip_max(sbip_target_spare(target) / 8, 16 * (target->dimension + 16));
}

static bool can_run(const sbip_contest *r, const sbip_runner *one) {
    return !one->standing.exhausted && one->standing.overhead <= overhead_limit(r, one);
}

/* Of two routes that disagree, either may be the one that misses a part. They take turns. */
static sbip_runner *disputant(sbip_contest *r) {
    sbip_runner *last = NULL;
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->is_disputed && can_run(r, one) && (!last || time_of(r, one) < time_of(r, last))) last = one;
    return last;
}

/* Learning a mixture has a high price of entry. It is paid once the routes that have had a try would take far
 * longer to the same error. */
static bool calls_for_blend(const sbip_contest *r) {
    const sbip_prospect blend = sbip_blend_prospect(r->survey, r->tolerance);
    if (!(blend.error < SBIP_CREDIBLE)) return false;
    double time = 0, points = 0;
    for (const sbip_runner *one = r->runners; one < r->runners + r->count; one++) {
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

static sbip_runner *contender(sbip_contest *r) {
    if (sbip_target_remaining(r->target) == 0) return NULL;
    if (r->runners->instalments < r->head_start && can_run(r, r->runners)) return r->runners;
    if (disputant(r)) return disputant(r);
    if (r->is_open && calls_for_blend(r)) {
        enter(r, &sbip_blend_route, 2);
        return &r->runners[r->count - 1];
    }
    sbip_runner *leader = NULL, *last = NULL;
    double time = 0;
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++) {
        time += time_of(r, one);
        if (!can_run(r, one) || is_beaten(r, one)) continue;
        if (one->state && (!leader || is_ahead(r, one, leader))) leader = one;
        if (!last || time_of(r, one) < time_of(r, last)) last = one;
    }
    if (!leader) return last;
    const double needed = sbip_growth(r, leader, 0) * time_of(r, leader), share = strain(r, leader, 0);
    const bool has_no_slack = share > 0.5 && share <= 1;
    const double entry =
        (double)sbip_first_instalment(r->target) * (r->target->cost + last->route->usual_overhead);
    const bool is_worth_a_turn = needed > 4 * (last->state ? time_of(r, last) : entry);
    if (!has_no_slack && is_worth_a_turn && LAGGING_SHARE * time_of(r, last) < time) return last;
    if (strain(r, leader, 0.25) <= 2) return leader;
    if (time < FAIR_TRY) return last;
    /* A costly model's user would rather have the best that the budget buys. */
    return sbip_is_costly(r->target->cost) && strain(r, leader, 0.5) <= 16 ? leader : NULL;
}

sbip_runner *sbip_closest_of(sbip_contest *r) {
    sbip_runner *closest = r->runners;
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++)
        closest = one->error < closest->error ? one : closest;
    return closest;
}

/* A route that fills the box may yet converge suddenly. Failing that, a lost race should still leave the best
 * result that comes quickly, or for no more than was spent to set out. */
static sbip_runner *consolation(sbip_contest *r) {
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->route->fills_the_box && can_run(r, one) && time_of(r, one) < FAIR_TRY &&
            (!(one->error < SBIP_CREDIBLE) || strain(r, one, 1) <= 1))
            return one;
    sbip_runner *one = sbip_closest_of(r);
    const bool is_quick = one->route->is_steady &&
                          (time_of(r, one) < FAIR_TRY / 8 || one->spent < 2 * one->standing.set_up_points);
    return is_quick && !one->standing.exhausted && sbip_target_remaining(r->target) ? one : NULL;
}

sbip_runner *sbip_next_runner(sbip_contest *r) {
    sbip_runner *one = contender(r);
    return one ? one : consolation(r);
}
