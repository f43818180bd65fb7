/* The library's one use of threads. Tasks are fixed by the job and write to their own places, so results do
 * not depend on how many threads share them. */
#ifndef SBIP_CORE_PARALLEL_H
#define SBIP_CORE_PARALLEL_H

#include "core/numerics.h"
#include "core/status.h"

typedef sbip_status sbip_task(void *context, size_t task, sbip_error *err);

/* Runs the tasks 0 ... count - 1 and returns the failure of the lowest one that fails. Inside another
 * task, they run in order on that task's thread. */
sbip_status sbip_parallel(size_t threads, size_t count, sbip_task *task, void *context, sbip_error *err);

/* The same, but inside another task, the threads that have run out of tasks help. */
sbip_status sbip_parallel_with_help(size_t threads, size_t count, sbip_task *task, void *context,
                                    sbip_error *err);

/* The calling thread's number, below the `threads` of the sbip_parallel that it serves; 0 outside one. */
size_t sbip_worker(void);

#endif
