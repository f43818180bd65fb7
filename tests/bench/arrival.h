/* When has a sequence of ever larger runs reached a true error? An error can pass through zero by luck, so it
 * must stay within the target until the evaluations have grown by a quarter. Both sides obey this rule. */
#ifndef BENCH_ARRIVAL_H
#define BENCH_ARRIVAL_H

#include "tests/bench/reciprocal.h"

typedef struct {
    reciprocal *function;
    double mean, target; /* the true mean, and the relative error to reach */
} quadrature_goal;

typedef struct {
    double evaluations, seconds, error;
    size_t budget; /* our max_evaluations */
} quadrature_run;

typedef struct {
    bool is_within;
    quadrature_run first; /* of the latest unbroken series within the target */
} arrival;

double true_error(const quadrature_goal *goal, double mean);

/* Takes the next run, and says whether `first` has now stayed within the target for long enough. */
bool has_arrived(arrival *state, const quadrature_goal *goal, quadrature_run run);

#endif
