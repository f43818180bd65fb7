/* The content of a file, as part of a hash. */
#ifndef SBIP_CORE_DIGEST_H
#define SBIP_CORE_DIGEST_H

#include <xxhash.h>

#include "core/status.h"

/* Adds the bytes and their count to a 128-bit hash. Stores on users' disks depend on just that. */
sbip_status sbip_digest_file(const char *path, XXH3_state_t *state, sbip_error *err);

#endif
