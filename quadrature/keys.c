#include "quadrature/keys.h"

#include <string.h>

sbip_status sbip_check_dimension(size_t dimension, sbip_error *err) {
    if (dimension >= 1 && dimension <= SBIP_MAX_DIMENSION) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "the dimension is %zu, but must be from 1 to %d", dimension,
                     SBIP_MAX_DIMENSION);
}

void sbip_key_lower(sbip_key *key, size_t place) {
    if (sbip_pair_value(--key->pair[place])) return;
    key->order--;
    for (size_t a = place; a < key->order; a++) key->pair[a] = key->pair[a + 1];
}

bool sbip_key_raise(sbip_key *key, size_t dimension) {
    size_t place = 0;
    while (place < key->order && sbip_pair_dimension(key->pair[place]) < dimension) place++;
    if (place == key->order || sbip_pair_dimension(key->pair[place]) != dimension) {
        if (key->order == SBIP_MAX_ORDER) return false;
        for (size_t a = key->order++; a > place; a--) key->pair[a] = key->pair[a - 1];
        key->pair[place] = sbip_pair_of(dimension, 0);
    }
    key->pair[place]++;
    return true;
}

void sbip_keys_get(const sbip_keys *keys, size_t i, sbip_key *key) {
    key->order = sbip_keys_order(keys, i);
    memcpy(key->pair, sbip_keys_pairs(keys, i), key->order * sizeof *key->pair);
}

static size_t hash(size_t order, const sbip_pair *pairs) {
    uint64_t mixed = 0;
    for (size_t a = 0; a < order; a++) {
        mixed = (mixed + pairs[a]) * 0x9e3779b97f4a7c15U;
        mixed ^= mixed >> 32;
    }
    return (size_t)mixed;
}

static bool holds(const sbip_keys *keys, size_t i, const sbip_key *key) {
    if (sbip_keys_order(keys, i) != key->order) return false;
    const sbip_pair *pairs = sbip_keys_pairs(keys, i);
    for (size_t a = 0; a < key->order; a++)
        if (pairs[a] != key->pair[a]) return false;
    return true;
}

/* The key's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const sbip_keys *keys, const sbip_key *key) {
    for (size_t at = hash(key->order, key->pair);; at++) {
        uint32_t *slot = keys->slots + (at & (keys->slot_count - 1));
        if (!*slot || holds(keys, *slot - 1, key)) return slot;
    }
}

size_t sbip_keys_find(const sbip_keys *keys, const sbip_key *key) {
    return keys->count ? (size_t)*slot_of(keys, key) - 1 : SBIP_NO_KEY;
}

static bool grow_slots(sbip_keys *keys, sbip_arena *arena) {
    const size_t slot_count = sbip_max(64, 4 * keys->slot_count);
    uint32_t *slots = sbip_take(arena, slot_count, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < keys->count; i++) {
        size_t at = hash(sbip_keys_order(keys, i), sbip_keys_pairs(keys, i));
        while (slots[at & (slot_count - 1)]) at++;
        slots[at & (slot_count - 1)] = (uint32_t)(i + 1);
    }
    sbip_release(arena, keys->slots);
    keys->slots = slots;
    keys->slot_count = slot_count;
    return true;
}

size_t sbip_keys_add(sbip_keys *keys, const sbip_key *key, sbip_arena *arena) {
    if (2 * keys->count >= keys->slot_count && !grow_slots(keys, arena)) return SBIP_NO_KEY;
    uint32_t *slot = slot_of(keys, key);
    if (*slot) return *slot - 1;
    const size_t used = keys->count ? keys->start[keys->count] : 0;
    SBIP_RESERVE(arena, keys->start, keys->count + 2);
    SBIP_RESERVE(arena, keys->pairs, used + key->order);
    if (arena->refused > 0) return SBIP_NO_KEY;
    memcpy(keys->pairs + used, key->pair, key->order * sizeof *key->pair);
    keys->start[keys->count] = used;
    keys->start[++keys->count] = used + key->order;
    *slot = (uint32_t)keys->count;
    return keys->count - 1;
}

void sbip_walk_below(sbip_walk *walk, const sbip_key *top) {
    walk->order = top->order;
    walk->key.order = 0;
    for (size_t a = 0; a < top->order; a++) {
        walk->axis[a].dimension = sbip_pair_dimension(top->pair[a]);
        walk->axis[a].first = 1;
        walk->axis[a].count = sbip_pair_value(top->pair[a]) + 1;
        walk->axis[a].at = 0;
    }
}

size_t sbip_walk_size(const sbip_walk *walk) {
    size_t size = 1;
    for (size_t a = 0; a < walk->order; a++) size *= walk->axis[a].count;
    return size;
}

bool sbip_walk_step(sbip_walk *walk) {
    for (size_t a = walk->order; a-- > 0;) {
        if (walk->axis[a].at) walk->key.order--;
        if (++walk->axis[a].at < walk->axis[a].count) {
            walk->key.pair[walk->key.order++] =
                sbip_pair_of(walk->axis[a].dimension, walk->axis[a].first + walk->axis[a].at - 1);
            return true;
        }
        walk->axis[a].at = 0;
    }
    return false;
}
