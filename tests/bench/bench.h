/* The benchmark's sections. Each prints Markdown, and returns false if one of our own runs failed. They run
 * in a scratch folder. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "tests/bench/peer.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const peer_library *peer; /* NULL when none is named */
    const char *folder;       /* holds the scripts and problems/ */
    const char *python, *program, *sleeper;
    const char *mpiexec; /* NULL without MPI */
} bench_setup;

bool bench_grids(const bench_setup *setup);
bool bench_adaptive(const bench_setup *setup);
bool bench_evaluate(const bench_setup *setup);
bool bench_posteriors(const bench_setup *setup);
bool bench_besov(const bench_setup *setup);
bool bench_command(const bench_setup *setup);
bool bench_cookies(const bench_setup *setup);
bool bench_ode(const bench_setup *setup);
bool bench_rte(const bench_setup *setup);
bool bench_sizes(const bench_setup *setup);
bool bench_operators(const bench_setup *setup);
bool bench_studies(const bench_setup *setup);
bool bench_store(const bench_setup *setup);
bool bench_threads(const bench_setup *setup);
bool bench_workers(const bench_setup *setup);

#endif
