/* Runs the instalments that the schedule asks for, and judges their estimates. */
#include <math.h>

#include "inference/routes/schedule.h"

#define HIGHEST_RATE 4.0
/* A disputed route is asked for this many times less than its error, down to a share of the tolerance. */
#define DISPUTED_FALL 4.0
#define LOWEST_AIM 1e-3

/* Routes fail in different ways, so an estimate is no better than its disagreement with another route's. */
static void offer(sbip_contest *r, sbip_runner *one, sbip_estimate *best) {
    sbip_estimate *confronted = &r->estimate;
    sbip_estimate_copy(confronted, &one->estimate);
    for (sbip_runner *other = r->runners; other < r->runners + r->count; other++) {
        if (other == one || !(other->error < SBIP_CREDIBLE)) continue;
        if (sbip_estimate_confront(confronted, &other->estimate) && one->error <= r->tolerance)
            one->is_disputed = other->is_disputed = true;
    }
    if (one->is_disputed)
        one->aim = fmax(fmin(one->aim, one->error / DISPUTED_FALL), LOWEST_AIM * r->tolerance);
    if (!isnan(confronted->log_evidence)) sbip_estimate_offer(best, confronted);
}

/* A route that has met the tolerance is heard again, since the others' estimates have moved. */
static void judge(sbip_contest *r, const sbip_runner *latest, sbip_estimate *best) {
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++) one->is_disputed = false;
    for (sbip_runner *one = r->runners; one < r->runners + r->count; one++)
        if (one == latest || one->error <= r->tolerance) offer(r, one, best);
}

static sbip_status run_instalment(sbip_contest *r, sbip_runner *one, sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->target;
    sbip_job_report(target->job, one->route->stage, best->error);
    if (!one->state) {
        one->state = sbip_take(&r->arena, 1, one->route->state_size);
        SBIP_TRY(sbip_estimate_init(&one->estimate, target, &r->arena, err));
        SBIP_TRY(one->route->open(one->state, r->survey, err));
    }
    const size_t first = sbip_first_instalment(target), before = target->spent;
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

static sbip_status give_up(sbip_contest *r, const sbip_estimate *best, sbip_error *err) {
    sbip_target *target = r->target;
    const sbip_runner *closest = sbip_closest_of(r);
    target->needed = INFINITY;
    for (const sbip_runner *one = r->runners; one < r->runners + r->count; one++)
        if (one->error < 1) target->needed = fmin(target->needed, one->spent * (1 + sbip_growth(r, one, 0)));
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

static sbip_status run(sbip_contest *r, const sbip_route *only, sbip_estimate *best, sbip_error *err) {
    SBIP_TRY(sbip_estimate_init(&r->estimate, r->target, &r->arena, err));
    SBIP_TRY(sbip_line_up(r, only, best, err));
    for (sbip_runner *one; (one = sbip_next_runner(r));) {
        SBIP_TRY(run_instalment(r, one, best, err));
        if (best->error <= r->tolerance) return SBIP_OK;
        if (best->error <= sbip_estimate_rounding(best) && isfinite(best->error)) {
            r->target->needed = INFINITY;
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "the rounding of the misfit leaves log Z an error of %.2g", best->error);
        }
    }
    return give_up(r, best, err);
}

sbip_status sbip_race(sbip_survey *survey, const sbip_route *only, double tolerance, sbip_estimate *best,
                      sbip_error *err) {
    sbip_contest r = {.survey = survey, .target = survey->target, .tolerance = tolerance};
    const sbip_status status = run(&r, only, best, err);
    for (size_t i = 0; i < r.count; i++)
        if (r.runners[i].state) r.runners[i].route->close(r.runners[i].state);
    sbip_arena_free(&r.arena);
    return status;
}
