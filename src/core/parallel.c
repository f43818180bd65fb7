#include "core/parallel.h"

#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <omp.h>
#include <stdatomic.h>

static _Thread_local size_t worker;
static _Thread_local bool in_team;

size_t sbip_worker(void) { return worker; }

typedef struct {
    sbip_task *task;
    void *context;
    atomic_size_t next, lowest_failure;
    sbip_status status;
    sbip_error *err;
} agenda;

static void take_tasks(agenda *a) {
    for (size_t i = a->next++; i < a->lowest_failure; i = a->next++) {
        sbip_error cause;
        cause.message[0] = '\0';
        const sbip_status outcome = a->task(a->context, i, &cause);
        if (outcome == SBIP_OK) continue;
#pragma omp critical(sbip_failure)
        if (i < a->lowest_failure) {
            a->lowest_failure = i;
            a->status = sbip_fail(a->err, outcome, "%s", cause.message);
        }
    }
}

sbip_status sbip_parallel(size_t threads, size_t count, sbip_task *task, void *context, sbip_error *err) {
    if (in_team || threads <= 1 || count <= 1) {
        for (size_t i = 0; i < count; i++) SBIP_TRY(task(context, i, err));
        return SBIP_OK;
    }
    agenda a = {task, context, 0, count, SBIP_OK, err};
#pragma omp parallel num_threads((int)threads)
    {
        worker = (size_t)omp_get_thread_num();
        in_team = true;
        take_tasks(&a);
        /* It is here that a thread helps the others, and it needs its number for that. */
#pragma omp barrier
        worker = 0;
        in_team = false;
    }
    return a.status;
}

/* A thread that waits for its helpers runs none but its own, so what its outer task holds is safe. */
sbip_status sbip_parallel_with_help(size_t threads, size_t count, sbip_task *task, void *context,
                                    sbip_error *err) {
    if (!in_team || threads < (size_t)omp_get_num_threads())
        return sbip_parallel(threads, count, task, context, err);
    agenda a = {task, context, 0, count, SBIP_OK, err};
    for (size_t helper = 1; helper < sbip_min(threads, count); helper++) {
#pragma omp task shared(a)
        take_tasks(&a);
    }
    take_tasks(&a);
#pragma omp taskwait
    return a.status;
}

static size_t entered;
static int blas_threads, openmp_threads;

size_t sbip_thread_count(size_t requested) {
    if (requested) return sbip_min(requested, SBIP_MAX_THREADS);
    int available;
    /* An OpenMP build of OpenBLAS lowers OpenMP's count along with its own. */
#pragma omp critical(sbip_numerics)
    available = entered ? openmp_threads : omp_get_max_threads();
    return sbip_min((size_t)available, SBIP_MAX_THREADS);
}

void sbip_numerics_enter(void) {
#pragma omp critical(sbip_numerics)
    if (entered++ == 0) {
        gsl_set_error_handler_off();
        openmp_threads = omp_get_max_threads();
        blas_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
}

void sbip_numerics_leave(void) {
#pragma omp critical(sbip_numerics)
    if (--entered == 0) openblas_set_num_threads(blas_threads);
}
