#ifndef SBIP_CORE_STATUS_H
#define SBIP_CORE_STATUS_H

#include <smolyak-bip/status.h>

#include "core/print.h"

/* Returns a failure to the caller. A function that holds anything outside an arena uses `goto` instead. */
#define SBIP_TRY(call)                                                                                       \
    do {                                                                                                     \
        const sbip_status tried_ = (call);                                                                   \
        if (tried_ != SBIP_OK) return tried_;                                                                \
    } while (0)

static inline bool sbip_has_result(sbip_status status) {
    return status == SBIP_OK || status == SBIP_NOT_CONVERGED;
}

#define SBIP_COUNT(array) (sizeof(array) / sizeof *(array))

static inline size_t sbip_min(size_t a, size_t b) { return a < b ? a : b; }
/* How many shares of `size` it takes to hold `count`. */
static inline size_t sbip_shares(size_t count, size_t size) { return (count + size - 1) / size; }
static inline size_t sbip_max(size_t a, size_t b) { return a > b ? a : b; }

#endif
