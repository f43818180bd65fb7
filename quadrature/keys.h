/* Multi-indices, nodes and monomials are all keys: their few non-zero entries, in order of dimension. */
#ifndef SBIP_QUADRATURE_KEYS_H
#define SBIP_QUADRATURE_KEYS_H

#include <stdint.h>

#include "core/arena.h"

/* A tensor grid with more active dimensions than this has over 2^28 nodes. */
enum { SBIP_MAX_ORDER = 28, SBIP_VALUE_BITS = 18 };

#define SBIP_NO_KEY SIZE_MAX

/* Refuses a dimension that a key cannot hold. */
sbip_status sbip_check_dimension(size_t dimension, sbip_error *err);

/* A dimension above a non-zero value. */
typedef uint32_t sbip_pair;

static inline sbip_pair sbip_pair_of(size_t dimension, size_t value) {
    return (sbip_pair)(dimension << SBIP_VALUE_BITS | value);
}
static inline size_t sbip_pair_dimension(sbip_pair pair) { return pair >> SBIP_VALUE_BITS; }
static inline unsigned sbip_pair_value(sbip_pair pair) { return pair & ((1U << SBIP_VALUE_BITS) - 1); }

typedef struct {
    size_t order;
    sbip_pair pair[SBIP_MAX_ORDER];
} sbip_key;

/* Subtracts 1 from the pair at `place`. */
void sbip_key_lower(sbip_key *key, size_t place);
/* Adds 1 in `dimension`; false if the key has no room. */
bool sbip_key_raise(sbip_key *key, size_t dimension);

/* Numbers its keys in the order of their arrival. Zero is an empty set. */
typedef struct {
    size_t count, slot_count;
    size_t *start; /* count + 1 places in `pairs` */
    sbip_pair *pairs;
    uint32_t *slots; /* a hash table of numbers plus 1 */
} sbip_keys;

static inline size_t sbip_keys_order(const sbip_keys *keys, size_t i) {
    return keys->start[i + 1] - keys->start[i];
}
static inline const sbip_pair *sbip_keys_pairs(const sbip_keys *keys, size_t i) {
    return keys->pairs + keys->start[i];
}
void sbip_keys_get(const sbip_keys *keys, size_t i, sbip_key *key);
size_t sbip_keys_find(const sbip_keys *keys, const sbip_key *key);
/* The key's number, old or new; SBIP_NO_KEY when the arena refuses. */
size_t sbip_keys_add(sbip_keys *keys, const sbip_key *key, sbip_arena *arena);

/* Walks a tensor product, last axis fastest. Axis a takes the value 0, then first[a], first[a] + 1, ... */
typedef struct {
    size_t order;
    struct {
        size_t dimension, first, count, at;
    } axis[SBIP_MAX_ORDER];
    sbip_key key;
} sbip_walk;

/* Starts a walk through all keys that are nowhere above `top`. Change an axis before the first step. */
void sbip_walk_below(sbip_walk *walk, const sbip_key *top);
size_t sbip_walk_size(const sbip_walk *walk);
/* Moves `key` on; false after the last. */
bool sbip_walk_step(sbip_walk *walk);

#endif
