/* --set KEY=VALUE: puts a value at a path in the settings. */
#include <string.h>

#include "core/utf8.h"
#include "input/number.h"
#include "input/tree.h"

typedef struct {
    const char *path;
    const char *steps[SBIP_MAX_NESTING]; /* keys, and indices of lists */
    size_t count;
} destination;

static sbip_status read_destination(sbip_settings *settings, const char *text, size_t length, destination *to,
                                    sbip_error *err) {
    *to = (destination){.path = sbip_tree_string(settings, text, length)};
    char *words = sbip_tree_string(settings, text, length), *rest = NULL;
    SBIP_TRY(sbip_arena_check(&settings->arena, "a setting", err));
    for (size_t i = 0, bytes; i < length; i += bytes)
        if ((bytes = sbip_utf8_read(text + i, &(unsigned){0})) == 0)
            return sbip_settings_fail(settings, 0, to->path, err, "the key must be UTF-8 text");
    for (char *step = strtok_r(words, ".[] ", &rest); step; step = strtok_r(NULL, ".[] ", &rest)) {
        if (to->count == SBIP_MAX_NESTING)
            return sbip_fail(err, SBIP_BAD_INPUT, "--set: the path %.40s... has more than %d steps", text,
                             SBIP_MAX_NESTING);
        to->steps[to->count++] = step;
    }
    return SBIP_OK;
}

/* Gives the slot that `step` names in `tree`, or NULL if there is none yet. */
static sbip_status follow(const sbip_settings *settings, const sbip_tree *tree, const char *step,
                          const char *path, sbip_tree ***slot, sbip_error *err) {
    size_t index = 0;
    *slot = sbip_tree_find(tree, step);
    if (tree->kind != SBIP_LIST || !sbip_parse_whole(step, &index)) return SBIP_OK;
    if (index < tree->size) {
        *slot = &tree->items[index];
        return SBIP_OK;
    }
    return sbip_settings_fail(settings, 0, path, err,
                              "there is no item %zu: the list has %zu, counted from 0", index, tree->size);
}

/* Anything but a map gives way to one. */
static sbip_status add_entry(sbip_settings *settings, sbip_tree *map, const char *key, sbip_tree *value,
                             sbip_error *err) {
    const size_t kept = map->kind == SBIP_MAP ? map->size : 0;
    sbip_tree **items = sbip_tree_slots(settings, kept + 1);
    SBIP_TRY(sbip_arena_check(&settings->arena, "a setting", err));
    for (size_t i = 0; i < kept; i++) items[i] = map->items[i];
    items[kept] = value;
    value->parent = map;
    value->key = key;
    if (map->kind != SBIP_MAP) map->line = 0;
    map->kind = SBIP_MAP;
    map->items = items;
    map->size = kept + 1;
    return SBIP_OK;
}

/* Adds to `tree` the steps from `first` on, none of which exists. */
static sbip_status add_branch(sbip_settings *settings, sbip_tree *tree, const destination *to, size_t first,
                              sbip_tree *value, sbip_error *err) {
    for (size_t i = to->count - 1; i > first; i--) {
        sbip_tree *map = sbip_tree_new(settings, SBIP_MAP, 0);
        SBIP_TRY(sbip_arena_check(&settings->arena, "a setting", err));
        SBIP_TRY(add_entry(settings, map, to->steps[i], value, err));
        value = map;
    }
    return add_entry(settings, tree, to->steps[first], value, err);
}

sbip_status sbip_settings_set(sbip_settings *settings, const char *assignment, sbip_error *err) {
    const size_t length = strcspn(assignment, "=");
    destination to;
    SBIP_TRY(read_destination(settings, assignment, length, &to, err));
    if (!assignment[length] || to.count == 0)
        return sbip_settings_fail(settings, 0, assignment, err, "expected KEY=VALUE, as in noise.std=0.1");
    if (!settings->as_read) settings->as_read = sbip_tree_copy(settings, settings->root, NULL);
    SBIP_TRY(sbip_arena_check(&settings->arena, "a setting", err));
    sbip_tree *value = NULL, **slot = &settings->root;
    SBIP_TRY(sbip_yaml_parse(settings, assignment + length + 1, to.path, to.count, &value, err));
    for (size_t i = 0; i < to.count; i++) {
        sbip_tree *tree = *slot;
        SBIP_TRY(follow(settings, tree, to.steps[i], to.path, &slot, err));
        if (!slot) return add_branch(settings, tree, &to, i, value, err);
    }
    value->parent = (*slot)->parent;
    value->key = (*slot)->key;
    *slot = value;
    return SBIP_OK;
}
