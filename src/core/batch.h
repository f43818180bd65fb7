/* What the engine and the evaluator both do to a batch of points. */
#ifndef SBIP_CORE_BATCH_H
#define SBIP_CORE_BATCH_H

#include "core/status.h"

typedef struct {
    sbip_function *function;
    void *user;
    size_t dimension, outputs;
    size_t threads;
    double cost;  /* nanoseconds per point, or 0 if that is not known */
    size_t grain; /* a thread takes a multiple of this many points at a time */
} sbip_shared_function;

/* Whether a point, at this many nanoseconds or an unknown 0, is worth a thread of its own. */
static inline bool sbip_is_costly(double cost) { return !(cost > 0) || cost > 1e5; }

/* An sbip_function that spreads its batch over threads; `user` is an sbip_shared_function. */
sbip_function sbip_share_batch;

/* The place of the first value that is NaN or infinite, or `count`. */
size_t sbip_first_non_finite(size_t count, const double *values);

/* Fails with "OUTPUT is NaN at y1 = ..., y2 = ...". Without names, the coordinates are y1, y2, ... */
sbip_status sbip_fail_non_finite(sbip_error *err, const char *output, double value, size_t dimension,
                                 const char *const *names, const double *y);

#endif
