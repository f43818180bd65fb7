/* Measurements, each in a process of its own: it starts cold, has its own peak memory, and can be cut off. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <smolyak-bip/status.h>
#include <stdio.h>

#include "tests/bench/bench.h"

#define NO_LIMIT 0

/* Does a job, writes what it finds to `result`, and returns the seconds that count. */
typedef double timed_task(const void *job, void *result);

typedef enum { FINISHED, CUT_OFF, FAILED } ending;

typedef struct {
    ending ending;
    double seconds, mebibytes; /* NaN unless finished. Memory is the peak, less an idle process's */
} measurement;

/* Runs the task for at most `limit` seconds of processor time. `result` (size bytes) starts as zeros, and
 * comes back even from a task that is cut off. */
measurement measure_once(timed_task *task, const void *job, unsigned limit, void *result, size_t size);

/* The same, but repeats a quick task and keeps its best run. */
measurement measure_best(timed_task *task, const void *job, unsigned limit, void *result, size_t size);

/* The wall time of the program with these NULL-ended arguments, whose output is dropped. */
measurement measure_program(const bench_setup *setup, const char *const *arguments);

/* Of this thread: unlike the wall clock, it leaves out the time given to other programs. */
double processor_seconds(void);
double wall_seconds(void);

_Noreturn void quit(const char *cause);

/* These end the process when they fail. SBIP_NOT_CONVERGED is no failure. */
void require(sbip_status status, const sbip_error *err);
double *new_doubles(size_t count);
FILE *create_file(const char *name);

#endif
