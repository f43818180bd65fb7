#include "tests/bench/strategies.h"

#include <math.h>

#include "tests/bench/bench.h"
#include "tests/bench/measure.h"

/* Limits on one run, and on the start of a goal's last run. */
enum { RUN_SECONDS = 60, GOAL_SECONDS = 180 };

/* The quickest come first, so that their records stop the others early. */
static const strategy strategies[] = {{"qptotal", 100}, {"qptotal", 50}, {"qpcurved", 100},
                                      {"qpcurved", 50}, {"qptotal", 20}, {"qpcurved", 20}};

typedef struct {
    const peer_library *peer;
    const quadrature_goal *goal;
    const strategy *strategy;
    const peer_records *records;
} attempt;

/* Integrates on a grid that took `seconds` to build. */
static quadrature_run integrate(const attempt *job, void *grid, double seconds) {
    const double start = processor_seconds();
    double integral;
    job->peer->integrate(grid, &integral);
    return (quadrature_run){.evaluations = job->peer->size(grid),
                            .seconds = seconds + processor_seconds() - start,
                            .error = true_error(job->goal, ldexp(integral, -job->peer->dimension(grid)))};
}

static bool can_break_record(const peer_records *records, quadrature_run run) {
    return run.evaluations < records->evaluations.cost || run.seconds < records->seconds.cost;
}

/* The integrals before the last only serve to stop the refinement, so their time is not counted. */
static double refine(const void *argument, void *result) {
    const attempt *job = argument;
    const peer_library *peer = job->peer;
    arrival *state = result;
    double start = processor_seconds(), seconds = 0;
    void *grid = peer->create();
    peer->make_sequence(grid, (int)job->goal->function->dimension, 1, 1, "level", "leja", NULL, NULL);
    for (;;) {
        peer_fill(peer, grid, reciprocal_values, job->goal->function);
        seconds += processor_seconds() - start;
        if (has_arrived(state, job->goal, integrate(job, grid, seconds))) break;
        if (!can_break_record(job->records, state->first)) break;
        start = processor_seconds();
        const int growth = 1 + peer->size(grid) * job->strategy->growth / 100;
        peer->refine_anisotropic(grid, job->strategy->selection, growth, 0, NULL);
    }
    peer->destroy(grid);
    return state->is_within ? state->first.seconds : NAN;
}

static void keep_record(peer_record *record, double cost, const strategy *by) {
    if (cost < record->cost) *record = (peer_record){cost, by};
}

peer_records try_strategies(const peer_library *peer, const quadrature_goal *goal) {
    peer_records records = {.evaluations.cost = INFINITY, .seconds.cost = INFINITY};
    const double end = wall_seconds() + GOAL_SECONDS;
    for (const strategy *how = strategies; how < strategies + LENGTH(strategies); how++) {
        const attempt job = {peer, goal, how, &records};
        arrival state = {0};
        if (wall_seconds() > end ||
            measure_best(refine, &job, RUN_SECONDS, &state, sizeof state).ending == CUT_OFF)
            records.cut_off++;
        /* A run that is cut off while within the target gets the benefit of the doubt. */
        if (!state.is_within) continue;
        keep_record(&records.evaluations, state.first.evaluations, how);
        keep_record(&records.seconds, state.first.seconds, how);
    }
    return records;
}
