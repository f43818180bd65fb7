#include "core/parallel.h"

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
