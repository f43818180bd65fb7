/* Remembers recent results of costly functions of two numbers. A newer result may push out an older one. */
#ifndef SBIP_INPUT_MEMO_H
#define SBIP_INPUT_MEMO_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SBIP_MEMO_BITS = 14, SBIP_MEMO_SIZE = 1 << SBIP_MEMO_BITS };

/* All zero is an empty entry. Arguments are compared by their bits, which tell 0 from -0. */
typedef struct sbip_memo {
    uint64_t function, first, second;
    double result;
} sbip_memo;

static inline sbip_memo sbip_memo_key(size_t function, double first, double second) {
    sbip_memo key = {.function = function + 1};
    memcpy(&key.first, &first, sizeof first);
    memcpy(&key.second, &second, sizeof second);
    return key;
}

/* Where a table of SBIP_MEMO_SIZE entries keeps this result. */
static inline size_t sbip_memo_place(sbip_memo key) {
    const uint64_t golden = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
    const uint64_t mixed = key.first + key.second + key.function * golden;
    return (mixed ^ mixed >> 32) * golden >> (64 - SBIP_MEMO_BITS);
}

/* Returns true if the entry has this result already; otherwise the caller must write it. */
static inline bool sbip_memo_claim(sbip_memo *entry, sbip_memo key) {
    if (entry->function == key.function && entry->first == key.first && entry->second == key.second)
        return true;
    *entry = key;
    return false;
}

#endif
