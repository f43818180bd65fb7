#include "core/batch.h"

#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "core/vector.h"

/* Nanoseconds. On a busy machine, waking the other threads can take far longer than a smaller batch does. */
#define WORTH_THREADS 2e5

enum { SHARES_PER_THREAD = 8, COSTLY_SHARES_PER_THREAD = 64, MOST_GRAINS = 8, LONGEST_LIST = 800 };

typedef struct {
    const sbip_shared_function *shared;
    size_t count, share;
    const double *y;
    double *f;
} batch;

static sbip_status run_share(void *context, size_t task, sbip_error *err) {
    const batch *b = context;
    const sbip_shared_function *shared = b->shared;
    const size_t first = task * b->share;
    return shared->function(shared->user, sbip_min(b->share, b->count - first),
                            b->y + first * shared->dimension, b->f + first * shared->outputs, err);
}

sbip_status sbip_share_batch(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    const sbip_shared_function *shared = user;
    if (shared->cost > 0 ? (double)count * shared->cost < WORTH_THREADS : shared->threads == 1)
        return shared->function(shared->user, count, y, f, err);
    const bool is_costly = sbip_is_costly(shared->cost);
    const size_t shares = shared->threads * (is_costly ? COSTLY_SHARES_PER_THREAD : SHARES_PER_THREAD);
    const size_t grains = count / (shared->grain * shares);
    batch b = {shared, count, shared->grain * sbip_min(sbip_max(grains, 1), MOST_GRAINS), y, NULL};
    b.f = f;
    return (is_costly ? sbip_parallel_with_help : sbip_parallel)(shared->threads, sbip_shares(count, b.share),
                                                                 run_share, &b, err);
}

SBIP_KERNEL static bool all_finite(size_t count, const double *values) {
    double zero = 0;
#pragma omp simd reduction(+ : zero)
    for (size_t i = 0; i < count; i++) zero += 0 * values[i];
    return !isnan(zero);
}

size_t sbip_first_non_finite(size_t count, const double *values) {
    if (all_finite(count, values)) return count;
    size_t i = 0;
    while (isfinite(values[i])) i++;
    return i;
}

sbip_status sbip_fail_non_finite(sbip_error *err, const char *output, double value, size_t dimension,
                                 const char *const *names, const double *y) {
    if (!err) return SBIP_FAILED;
    sbip_fail(err, SBIP_FAILED, "%.100s is not finite (%s) at", output,
              isnan(value) ? "NaN"
              : value > 0  ? "+infinity"
                           : "-infinity");
    /* A sparse grid's node is mostly zero, so a long point is given by its other coordinates. */
    const bool skips_zeros = dimension > 8;
    size_t listed = 0, j = 0;
    for (; j < dimension && strlen(err->message) < LONGEST_LIST; j++) {
        if (skips_zeros && fpclassify(y[j]) == FP_ZERO) continue;
        char numbered[24];
        snprintf(numbered, sizeof numbered, "y%zu", j + 1);
        sbip_fail(err, SBIP_FAILED, "%s%s %.60s = %.17g", err->message, listed++ ? "," : "",
                  names ? names[j] : numbered, y[j]);
    }
    if (j < dimension) return sbip_fail(err, SBIP_FAILED, "%s, ...", err->message);
    if (listed == dimension) return SBIP_FAILED;
    return sbip_fail(err, SBIP_FAILED, "%s%s", err->message, listed ? ", the rest 0" : " y = 0");
}
