#include "tests/bench/arrival.h"

#include <math.h>

#define STAY_GROWTH 1.25

double true_error(const quadrature_goal *goal, double mean) { return fabs(mean / goal->mean - 1); }

bool has_arrived(arrival *state, const quadrature_goal *goal, quadrature_run run) {
    if (!state->is_within) state->first = run;
    state->is_within = run.error <= goal->target;
    return state->is_within && run.evaluations >= STAY_GROWTH * state->first.evaluations;
}
