/* Memory that is freed all at once. An arena remembers a refusal, so a run of requests needs one check. */
#ifndef SBIP_CORE_ARENA_H
#define SBIP_CORE_ARENA_H

#include "core/allowance.h"

/* What threads write to is kept this many bytes from what they only read. */
enum { SBIP_CACHE_LINE = 64 };

/* Zero is an empty arena. One thread at a time may use it. */
typedef struct {
    struct sbip_block *newest;
    double refused; /* bytes in the first request that failed; 0 while none has */
} sbip_arena;

/* count * size zeroed bytes at the start of a cache line, or NULL. A count of 0 is fine. */
void *sbip_take(sbip_arena *arena, size_t count, size_t size);
#define SBIP_TAKE(arena, pointer, count) ((pointer) = sbip_take(arena, count, sizeof *(pointer)))

/* Grows `array` (NULL, or an earlier result of this call) geometrically to hold count * size bytes. The new
 * part is not zeroed. On failure it returns `array` as it was. */
void *sbip_reserve(sbip_arena *arena, void *array, size_t count, size_t size);
#define SBIP_RESERVE(arena, pointer, count)                                                                  \
    ((pointer) = sbip_reserve(arena, pointer, count, sizeof *(pointer)))

/* Counts memory that another library is about to allocate, for as long as the arena lives. */
void sbip_book(sbip_arena *arena, double bytes);

/* A formatted string, with a decimal point in any locale; or NULL. */
char *sbip_print(sbip_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *sbip_print_list(sbip_arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* "[1, 2.5]", in full. Empty if there is no memory. */
const char *sbip_print_numbers(sbip_arena *arena, size_t count, const double *values);

/* SBIP_FAILED if any request was refused, with its size and `purpose` in the message. */
static inline sbip_status sbip_arena_check(const sbip_arena *arena, const char *purpose, sbip_error *err) {
    if (!(arena->refused > 0)) return SBIP_OK;
    sbip_memory_blame(purpose, arena->refused, err);
    return SBIP_FAILED;
}

/* Frees one allocation early. Accepts NULL. */
void sbip_release(sbip_arena *arena, void *memory);

/* Frees all. The arena may lie inside its own memory. */
void sbip_arena_free(sbip_arena *arena);

#endif
