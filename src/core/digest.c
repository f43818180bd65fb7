#include "core/digest.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

sbip_status sbip_digest_file(const char *path, XXH3_state_t *state, sbip_error *err) {
    FILE *file = fopen(path, "rbe");
    char block[1 << 16];
    uint64_t total = 0;
    for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0; total += size)
        XXH3_128bits_update(state, block, size);
    XXH3_128bits_update(state, &total, sizeof total);
    const sbip_status status =
        file && !ferror(file) ? SBIP_OK
                              : sbip_fail(err, SBIP_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (file) fclose(file);
    return status;
}
