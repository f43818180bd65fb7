/* The baselines that are Python scripts. */
#ifndef BENCH_PYTHON_H
#define BENCH_PYTHON_H

#include "tests/bench/bench.h"

/* Prints a note when the answer is no. */
bool python_has(const bench_setup *setup, const char *module);

/* Runs a script with one argument, and reads `count` numbers from its output. After a failure they are NaN.
 */
void python_run(const bench_setup *setup, const char *script, const char *argument, size_t count,
                double *values);

#endif
