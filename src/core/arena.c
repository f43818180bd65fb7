#include "core/arena.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = SBIP_CACHE_LINE };

/* Stands directly before the memory that it describes. */
typedef struct sbip_block {
    struct sbip_block *older, *newer;
    void *allocation;
    size_t bytes; /* claimed */
} block;

/* A size that would overflow is one that no machine has. */
static size_t bytes_of(double size) { return size < 0x1p56 ? (size_t)size : (size_t)1 << 56; }

static void *refuse(sbip_arena *arena, double bytes, void *result) {
    if (!(arena->refused > 0)) arena->refused = bytes > 0 ? bytes : 1;
    return result;
}

static void *attach(sbip_arena *arena, block *fresh, void *allocation, size_t bytes) {
    *fresh = (block){.older = arena->newest, .allocation = allocation, .bytes = bytes};
    if (arena->newest) arena->newest->newer = fresh;
    arena->newest = fresh;
    return fresh + 1;
}

static void detach(sbip_arena *arena, const block *old) {
    if (old->older) old->older->newer = old->newer;
    *(old->newer ? &old->newer->older : &arena->newest) = old->older;
}

/* Claims `claimed` bytes, of which it allocates `kept`. */
static void *add_block(sbip_arena *arena, double claimed, double kept) {
    const size_t bytes = bytes_of(claimed);
    if (!sbip_memory_claim(0, bytes)) return refuse(arena, claimed, NULL);
    char *allocation = calloc(1, bytes_of(kept) + sizeof(block) + ALIGNMENT);
    if (!allocation) {
        sbip_memory_note(bytes, 0);
        return refuse(arena, claimed, NULL);
    }
    /* The padding goes first, so that a sanitizer sees an overrun as early as it can. */
    const size_t padding = ALIGNMENT - ((uintptr_t)allocation + sizeof(block)) % ALIGNMENT;
    return attach(arena, (void *)(allocation + padding), allocation, bytes);
}

static void free_block(const block *old) {
    sbip_memory_note(old->bytes, 0);
    free(old->allocation);
}

void *sbip_take(sbip_arena *arena, size_t count, size_t size) {
    const double bytes = (double)count * (double)size;
    return add_block(arena, bytes, bytes);
}

void sbip_book(sbip_arena *arena, double bytes) { add_block(arena, bytes, 0); }

void *sbip_reserve(sbip_arena *arena, void *array, size_t count, size_t size) {
    block *old = array ? (block *)array - 1 : NULL;
    const double needed = (double)count * (double)size;
    const size_t held = old ? old->bytes : 0;
    if (old && needed <= (double)held) return array;
    const size_t bytes = sbip_max(bytes_of(needed), held + held / 2);
    const double asked = fmax(needed, (double)bytes) - (double)held;
    if (!sbip_memory_claim(held, bytes)) return refuse(arena, asked, array);
    if (old) detach(arena, old);
    block *grown = realloc(old, sizeof(block) + bytes);
    if (grown) return attach(arena, grown, grown, bytes);
    sbip_memory_note(bytes, held);
    return refuse(arena, asked, old ? attach(arena, old, old, held) : NULL);
}

char *sbip_print_list(sbip_arena *arena, const char *format, va_list arguments) {
    char *text = NULL;
    const locale_t callers = sbip_use_c_locale();
    const int length = vasprintf(&text, format, arguments);
    uselocale(callers);
    if (length < 0) return refuse(arena, 0, NULL);
    char *kept = sbip_take(arena, (size_t)length + 1, 1);
    if (kept) memcpy(kept, text, (size_t)length);
    free(text);
    return kept;
}

char *sbip_print(sbip_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = sbip_print_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *sbip_print_numbers(sbip_arena *arena, size_t count, const double *values) {
    enum { WIDEST = 32 };
    char *list = sbip_take(arena, count + 1, WIDEST), *end = list;
    if (!list) return "";
    *end++ = '[';
    for (size_t i = 0; i < count; i++) end += sbip_print_to(end, WIDEST, "%s%.17g", i ? ", " : "", values[i]);
    *end = ']';
    return list;
}

void sbip_release(sbip_arena *arena, void *memory) {
    if (!memory) return;
    const block *old = (block *)memory - 1;
    detach(arena, old);
    free_block(old);
}

void sbip_arena_free(sbip_arena *arena) {
    const block *next = arena->newest;
    *arena = (sbip_arena){0};
    while (next) {
        const block *old = next;
        next = next->older;
        free_block(old);
    }
}
