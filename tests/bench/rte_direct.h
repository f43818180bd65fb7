/* The baseline for problems/tomography.yaml: all directions in one matrix, for CHOLMOD. It shares no code
 * with the model, so equal observations check both. */
#ifndef BENCH_RTE_DIRECT_H
#define BENCH_RTE_DIRECT_H

#include "tests/bench/measure.h"

enum { RTE_TRACES = 4, RTE_OBSERVATIONS = RTE_TRACES * RTE_TRACES };

typedef struct {
    size_t cells, angles;
    double knudsen;
} rte_job;

/* These take an rte_job, and count neither assembly nor analysis. The first factorises the coupled system and
 * solves for every source; its result is the observations. The second factorises one direction's matrix. */
timed_task solve_coupled, factorise_one_direction;

#endif
