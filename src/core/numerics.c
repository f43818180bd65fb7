#include "core/numerics.h"

#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <math.h>
#include <omp.h>

#include "core/allowance.h"
#include "core/suitesparse.h"

/* OpenBLAS maps a workspace for each thread that is inside it at once, and keeps them in a pool. If mmap
 * fails it tries again for ever, so under a limit on addresses the pool is filled while there is room. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *workspace);

enum {
    WORKSPACE = 128 << 20,
    THREAD_SIZE = WORKSPACE + (72 << 20), /* with its stack and its heap */
    THREADS_SHARE = 4                     /* threads get one part in so many of the addresses */
};

static size_t entered, pooled;
static int blas_threads, openmp_threads;

static void fill_pool(size_t wanted) {
    static void *taken[SBIP_MAX_THREADS];
    size_t count = 0;
    for (; count < wanted && (count < pooled || sbip_address_room() >= (count ? THREAD_SIZE : WORKSPACE));
         count++)
        taken[count] = blas_memory_alloc(0);
    pooled = count;
    while (count > 0) blas_memory_free(taken[--count]);
}

/* How many of these threads can call OpenBLAS; 0 if not even one can. */
static size_t seat(size_t threads) {
    const double limit = sbip_address_limit();
    if (isinf(limit)) return threads;
    threads = sbip_min(threads, sbip_max((size_t)(limit / THREADS_SHARE / THREAD_SIZE), 1));
    if (threads > pooled && !omp_in_parallel()) fill_pool(threads);
    return sbip_min(threads, pooled);
}

size_t sbip_thread_count(size_t requested) {
    size_t threads;
#pragma omp critical(sbip_numerics)
    {
        /* An OpenMP build of OpenBLAS lowers OpenMP's count along with its own. */
        const int available = entered ? openmp_threads : omp_get_max_threads();
        threads = seat(sbip_min(requested ? requested : (size_t)available, SBIP_MAX_THREADS));
    }
    return sbip_max(threads, 1);
}

void sbip_numerics_enter(void) {
#pragma omp critical(sbip_numerics)
    if (entered++ == 0) {
        gsl_set_error_handler_off();
        sbip_ration_suitesparse();
        openmp_threads = omp_get_max_threads();
        blas_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
        sbip_memory_lack("the workspace of OpenBLAS", seat(1) ? 0 : WORKSPACE);
    }
}

void sbip_numerics_leave(void) {
#pragma omp critical(sbip_numerics)
    if (--entered == 0) {
        openblas_set_num_threads(blas_threads);
        sbip_memory_lack(NULL, 0);
    }
}
