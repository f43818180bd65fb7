/* A sum in bins by magnitude. Terms meet only others of their own size, so no number of small ones is lost
 * beside a large one, and large ones that cancel leave no noise. */
#ifndef SBIP_CORE_BINNED_H
#define SBIP_CORE_BINNED_H

#include <math.h>
#include <stddef.h>

#include "core/sum.h"

/* A bin spans a factor of 16. The outer two take all beyond 2^-192 and 2^64. */
enum { SBIP_BINS = 64, SBIP_BIN_BITS = 4, SBIP_LOWEST_BIN = -192 };

/* Zero is an empty sum. */
typedef struct {
    sbip_sum bin[SBIP_BINS];
} sbip_binned;

static inline void sbip_binned_add(sbip_binned *sum, double term) {
    const double place = fmin(fmax((logb(term) - SBIP_LOWEST_BIN) / SBIP_BIN_BITS, 0), SBIP_BINS - 1);
    sbip_sum_add(&sum->bin[(size_t)place], term);
}

static inline double sbip_binned_value(const sbip_binned *sum) {
    sbip_sum total = {0};
    for (size_t i = SBIP_BINS; i-- > 0;) {
        sbip_sum_add(&total, sum->bin[i].rounded);
        sbip_sum_add(&total, sum->bin[i].lost);
    }
    return sbip_sum_value(total);
}

#endif
