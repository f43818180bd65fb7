/* Adaptive quadrature of the reciprocal function, to a given true error. */
#include <math.h>
#include <smolyak-bip/quadrature.h>

#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "tests/bench/strategies.h"
#include "tests/bench/table.h"

/* The ladder of budgets climbs by a twentieth. */
enum { FIRST_BUDGET = 20, LAST_BUDGET = 1000000, STEP_DIVISOR = 20 };

/* So tight that the budget ends the run. */
#define UNREACHED_TOLERANCE 1e-14

typedef struct {
    const quadrature_goal *goal;
    sbip_options options;
} integral_job;

typedef struct {
    quadrature_run run;
    bool converged;
} integral_result;

static double integrate(const void *argument, void *result) {
    const integral_job *job = argument;
    reciprocal *function = job->goal->function;
    double mean;
    size_t evaluations;
    sbip_error err;
    const double start = processor_seconds();
    const sbip_status status = sbip_integrate(function->dimension, 1, reciprocal_values, function,
                                              &job->options, &mean, NULL, &evaluations, &err);
    const double seconds = processor_seconds() - start;
    require(status, &err);
    *(integral_result *)result = (integral_result){
        {(double)evaluations, seconds, true_error(job->goal, mean), job->options.max_evaluations},
        status == SBIP_OK};
    return seconds;
}

static integral_job within_budget(const quadrature_goal *goal, size_t budget) {
    return (integral_job){goal, {.tolerance = UNREACHED_TOLERANCE, .max_evaluations = budget, .threads = 1}};
}

static double climb_ladder(const void *goal, void *state) {
    for (size_t budget = FIRST_BUDGET; budget <= LAST_BUDGET; budget += budget / STEP_DIVISOR) {
        const integral_job job = within_budget(goal, budget);
        integral_result result;
        integrate(&job, &result);
        if (has_arrived(state, goal, result.run)) break;
    }
    return 0;
}

static const integral_result no_result = {.run = {.evaluations = NAN, .seconds = NAN, .error = NAN}};

static integral_result best_run(integral_job job) {
    integral_result result;
    const measurement run = measure_best(integrate, &job, NO_LIMIT, &result, sizeof result);
    return run.ending == FINISHED ? result : no_result;
}

static quadrature_run least_budget_run(const quadrature_goal *goal) {
    arrival state;
    const measurement search = measure_once(climb_ladder, goal, NO_LIMIT, &state, sizeof state);
    if (search.ending != FINISHED || !state.is_within) return no_result.run;
    return best_run(within_budget(goal, state.first.budget)).run;
}

static void put_strategy(const strategy *how) {
    if (how)
        put_text("%s +%d%%", how->selection, how->growth);
    else
        put_text("none arrived");
}

static void put_peer(const peer_records *theirs, quadrature_run ours, quadrature_run certified) {
    put_count(theirs->evaluations.cost);
    put_strategy(theirs->evaluations.by);
    put_seconds(theirs->seconds.cost);
    put_strategy(theirs->seconds.by);
    put_text("%zu", theirs->cut_off);
    put_ratio(theirs->evaluations.cost, ours.evaluations);
    put_ratio(theirs->seconds.cost, ours.seconds);
    put_ratio(theirs->evaluations.cost, certified.evaluations);
    put_ratio(theirs->seconds.cost, certified.seconds);
}

static bool print_row(const peer_library *peer, int decay, const quadrature_goal *goal) {
    const quadrature_run ours = least_budget_run(goal);
    const integral_result certified =
        best_run((integral_job){goal, {.tolerance = goal->target, .threads = 1}});
    put_text("%d | %zu | %.0e", decay, goal->function->dimension, goal->target);
    put_count(ours.evaluations);
    put_seconds(ours.seconds);
    put_text("%.0f%s", certified.run.evaluations, certified.converged ? "" : ", not converged");
    put_seconds(certified.run.seconds);
    put_error(certified.run.error);
    if (peer) {
        const peer_records theirs = try_strategies(peer, goal);
        put_peer(&theirs, ours, certified.run);
    }
    end_row();
    return isfinite(ours.seconds) && isfinite(certified.run.seconds);
}

bool bench_adaptive(const bench_setup *setup) {
    static const size_t dimensions[] = {16, 64, 256};
    static const double targets[] = {1e-6, 1e-8, 1e-10};
    print_heading(
        "Adaptive quadrature",
        "The mean of 1/(1 + sum 0.5 y_j j^-s / zeta(s)), one thread, processor time. Both sides are stopped\n"
        "where the true relative error meets the target and stays there for a quarter more evaluations.\n"
        "\"Certified\" is what a user pays: sbip_integrate is given the target as its tolerance and stops "
        "by\n"
        "itself. Tasmanian has no such estimate. Its fewest evaluations and its least time are each the "
        "best\n"
        "of six strategies; \"cut off\" counts those that met the limit of a minute, or of three for the "
        "row.");
    begin_table("s | J | Target | Evaluations | Time | Certified: evaluations | Time | True error",
                setup->peer ? "Tasmanian: fewest evaluations | By | Least time | By | Cut off | "
                              "Evaluations ratio | Time ratio | Certified: evaluations ratio | Time ratio"
                            : NULL);
    bool passed = true;
    for (int decay = 2; decay <= 3; decay++) {
        for (size_t d = 0; d < LENGTH(dimensions); d++) {
            reciprocal function = reciprocal_make(dimensions[d], 1, decay);
            const double mean = reciprocal_mean(&function);
            for (size_t t = 0; t < LENGTH(targets); t++)
                passed &= print_row(setup->peer, decay, &(quadrature_goal){&function, mean, targets[t]});
        }
    }
    return passed;
}
