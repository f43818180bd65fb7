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

/* Where a table of SBIP_MEMO_SIZE entries keeps this result. Returns true if it is there already; otherwise
 * the caller must write it. */
static inline bool sbip_memo_find(sbip_memo *table, size_t function, double first, double second,
                                  double **result) {
    const uint64_t golden = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
    sbip_memo key = {.function = function + 1};
    memcpy(&key.first, &first, sizeof first);
    memcpy(&key.second, &second, sizeof second);
    const uint64_t mixed = key.first + key.second + key.function * golden;
    sbip_memo *entry = table + ((mixed ^ mixed >> 32) * golden >> (64 - SBIP_MEMO_BITS));
    *result = &entry->result;
    if (entry->function == key.function && entry->first == key.first && entry->second == key.second)
        return true;
    *entry = key;
    return false;
}

#endif
