#include "input/tree.h"

#include <string.h>

#include "core/names.h"

enum { POOL_SIZE = 1 << 16 };

static void *take_pooled(sbip_settings *settings, size_t bytes) {
    bytes += -bytes % _Alignof(sbip_tree);
    if (bytes > POOL_SIZE / 4) return sbip_take(&settings->arena, bytes, 1);
    if (bytes >= settings->pool_size) {
        char *fresh = sbip_take(&settings->arena, POOL_SIZE, 1);
        if (!fresh) return NULL;
        settings->pool = fresh;
        settings->pool_size = POOL_SIZE;
    }
    settings->pool_size -= bytes;
    return settings->pool + settings->pool_size;
}

sbip_tree *sbip_tree_new(sbip_settings *settings, sbip_node_kind kind, unsigned line) {
    sbip_tree *tree = take_pooled(settings, sizeof *tree);
    if (tree) *tree = (sbip_tree){.kind = kind, .line = line};
    return tree;
}

sbip_tree **sbip_tree_slots(sbip_settings *settings, size_t count) {
    return take_pooled(settings, count * sizeof(sbip_tree *));
}

char *sbip_tree_string(sbip_settings *settings, const char *text, size_t length) {
    char *copy = take_pooled(settings, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

sbip_tree *sbip_tree_copy(sbip_settings *settings, const sbip_tree *tree, sbip_tree *parent) {
    sbip_tree *copy = sbip_tree_new(settings, tree->kind, tree->line);
    if (!copy) return NULL;
    *copy = *tree;
    copy->parent = parent;
    if (tree->kind != SBIP_LIST && tree->kind != SBIP_MAP) return copy;
    copy->items = sbip_tree_slots(settings, tree->size);
    for (size_t i = 0; copy->items && i < tree->size; i++)
        copy->items[i] = sbip_tree_copy(settings, tree->items[i], copy);
    return copy;
}

sbip_tree **sbip_tree_find(const sbip_tree *map, const char *key) {
    sbip_tree **other_case = NULL;
    for (size_t i = 0; map->kind == SBIP_MAP && i < map->size; i++) {
        if (strcmp(map->items[i]->key, key) == 0) return &map->items[i];
        if (sbip_same_name(map->items[i]->key, key)) other_case = &map->items[i];
    }
    return other_case;
}

sbip_status sbip_settings_fail(const sbip_settings *settings, unsigned line, const char *path,
                               sbip_error *err, const char *format, ...) {
    sbip_error cause;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    const char *joint = *path ? ": " : "";
    if (line == 0) return sbip_fail(err, SBIP_BAD_INPUT, "--set %s%s%s", path, joint, cause.message);
    return sbip_fail(err, SBIP_BAD_INPUT, "%s:%u: %s%s%s", settings->source, line, path, joint,
                     cause.message);
}
