#include "core/suitesparse.h"

#include <malloc.h>
#include <stdlib.h>
#include <suitesparse/SuiteSparse_config.h>

#include "core/allowance.h"

#if SUITESPARSE_MAIN_VERSION >= 7
#define GET(function) SuiteSparse_config_##function##_get()
#define SET(function, value) SuiteSparse_config_##function##_set(value)
#else
#define GET(function) SuiteSparse_config.function
#define SET(function, value) (SuiteSparse_config.function = (value))
#endif

static _Thread_local size_t last_request;

/* A block counts with its usable size, since that is all there is to know of it when it is freed. */
static void *rationed_realloc(void *memory, size_t bytes) {
    const size_t before = malloc_usable_size(memory);
    if (!sbip_memory_claim(before, last_request = bytes)) return NULL;
    void *moved = realloc(memory, bytes);
    sbip_memory_note(bytes, moved ? malloc_usable_size(moved) : before);
    return moved;
}

static void *rationed_malloc(size_t bytes) { return rationed_realloc(NULL, bytes); }

/* SuiteSparse has checked that the product fits. */
static void *rationed_calloc(size_t count, size_t size) {
    if (!sbip_memory_claim(0, last_request = count * size)) return NULL;
    void *memory = calloc(count, size);
    sbip_memory_note(count * size, malloc_usable_size(memory));
    return memory;
}

static void rationed_free(void *memory) {
    sbip_memory_note(malloc_usable_size(memory), 0);
    free(memory);
}

void sbip_ration_suitesparse(void) {
    if (GET(malloc_func) != malloc) return;
    SET(malloc_func, rationed_malloc);
    SET(calloc_func, rationed_calloc);
    SET(realloc_func, rationed_realloc);
    SET(free_func, rationed_free);
}

sbip_status sbip_fail_suitesparse(const char *purpose, sbip_error *err) {
    if (!last_request) return sbip_fail(err, SBIP_FAILED, "no memory for %s", purpose);
    sbip_memory_blame(purpose, (double)last_request, err);
    return SBIP_FAILED;
}

__attribute__((destructor)) static void end_rationing(void) {
    if (GET(malloc_func) != rationed_malloc) return;
    SET(malloc_func, malloc);
    SET(calloc_func, calloc);
    SET(realloc_func, realloc);
    SET(free_func, free);
}
