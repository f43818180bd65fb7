/* The settings that OpenBLAS, GSL, SuiteSparse and OpenMP need while the library computes. */
#ifndef SBIP_CORE_NUMERICS_H
#define SBIP_CORE_NUMERICS_H

#include <stddef.h>

#define SBIP_MAX_THREADS 4096

/* `requested`, or for 0 one thread for each core (OMP_NUM_THREADS, if that is set). Fewer if ulimit -v or -d
 * leaves no room for so many. */
size_t sbip_thread_count(size_t requested);

/* Every public entry point that computes brackets its work with these. They hold OpenBLAS to one thread,
 * since its sums depend on its thread count, and turn off GSL's aborting error handler. They may nest and
 * overlap. */
void sbip_numerics_enter(void);
void sbip_numerics_leave(void);

#endif
