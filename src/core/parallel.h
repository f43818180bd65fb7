/* The library's one use of threads. Tasks are fixed by the job and write to their own places, so results do
 * not depend on how many threads share them. */
#ifndef SBIP_CORE_PARALLEL_H
#define SBIP_CORE_PARALLEL_H

#include "core/status.h"

#define SBIP_MAX_THREADS 4096

typedef sbip_status sbip_task(void *context, size_t task, sbip_error *err);

/* Runs the tasks 0 ... count - 1 and returns the failure of the lowest one that fails. Inside another
 * task, they run in order on that task's thread. */
sbip_status sbip_parallel(size_t threads, size_t count, sbip_task *task, void *context, sbip_error *err);

/* The same, but inside another task, the threads that have run out of tasks help. */
sbip_status sbip_parallel_with_help(size_t threads, size_t count, sbip_task *task, void *context,
                                    sbip_error *err);

/* The calling thread's number, below the `threads` of the sbip_parallel that it serves; 0 outside one. */
size_t sbip_worker(void);

/* `requested`, or for 0 one thread for each core (OMP_NUM_THREADS, if that is set). */
size_t sbip_thread_count(size_t requested);

/* Every public entry point that computes brackets its work with these. They hold OpenBLAS to one thread,
 * since its sums depend on its thread count, and turn off GSL's aborting error handler. They may nest and
 * overlap. */
void sbip_numerics_enter(void);
void sbip_numerics_leave(void);

#endif
