/* What the fuzzers share. Each holds its reader to some properties, beside the sanitizers' own checks. */
#ifndef SBIP_TESTS_FUZZ_FUZZ_H
#define SBIP_TESTS_FUZZ_FUZZ_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition)                                                                                   \
    do {                                                                                                     \
        if (condition) break;                                                                                \
        fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);                            \
        abort();                                                                                             \
    } while (0)

/* The bytes as a file, in an allocation of their own size, so that the sanitizer sees any overrun. Text ends
 * at its first NUL. The caller frees *memory. */
static inline sbip_file file_of(const uint8_t *bytes, size_t size, bool is_text, char **memory) {
    if (is_text) size = strnlen((const char *)bytes, size);
    char *copy = *memory = calloc(size + 1, 1);
    REQUIRE(copy);
    memcpy(copy, bytes, size);
    return (sbip_file){.path = "input", .next = copy, .end = copy + size};
}

/* Whether a reader accepted its input. A refusal must give a cause, and only a lack of memory is a failure.
 */
static inline bool is_accepted(sbip_status status, const sbip_error *err) {
    if (status == SBIP_BAD_INPUT) REQUIRE(*err->message);
    if (status != SBIP_OK && status != SBIP_BAD_INPUT) REQUIRE(strstr(err->message, "were asked for"));
    return status == SBIP_OK;
}

#endif
