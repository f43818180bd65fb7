/* One whole run of a problem file, from reading it to its result. */
#ifndef BENCH_PROBLEM_RUN_H
#define BENCH_PROBLEM_RUN_H

#include <limits.h>
#include <smolyak-bip/settings.h>
#include <stdint.h>

#include "tests/bench/bench.h"

enum { MOST_SETTINGS = 4 };

typedef struct {
    const char *name;                    /* of a file in problems/, without .yaml */
    const char *settings[MOST_SETTINGS]; /* KEY=VALUE; the rest are NULL */
} problem_spec;

/* A run that fails or is cut off says so in `status`, and has NaN for its numbers. */
typedef struct {
    const char *status;
    double seconds, solves, log_evidence, qoi_mean;
    uint64_t digest; /* of every digit of the result */
} problem_run;

void problem_path(const bench_setup *setup, const char *name, char path[PATH_MAX]);

sbip_settings *read_settings(const char *path, const problem_spec *spec);

/* `clock` is wall_seconds or, for one thread, processor_seconds. */
problem_run run_problem(const bench_setup *setup, const problem_spec *spec, size_t threads,
                        double (*clock)(void));

/* The same for any file, with the spec's settings. */
problem_run run_file(const char *path, const problem_spec *spec, size_t threads, double (*clock)(void));

/* Prints the name and the settings as one cell. */
void put_problem(const problem_spec *spec);

#endif
