/* Time, for deadlines and for timing: no result depends on it. */
#ifndef SBIP_CORE_CLOCK_H
#define SBIP_CORE_CLOCK_H

#include <time.h>

static inline double sbip_seconds_on(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double sbip_now(void) { return sbip_seconds_on(CLOCK_MONOTONIC); }

/* Rounded up, so 0 means that the deadline has passed. It must be less than 24 days away. */
static inline int sbip_milliseconds_to(double deadline) {
    const double left = deadline - sbip_now();
    return left > 0 ? (int)(1000 * left) + 1 : 0;
}

#endif
