/* The settings as text again. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "input/names.h"
#include "input/tree.h"

static void write_quoted(const char *text, FILE *stream) {
    fputc('"', stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == 0x7f || *c == '"' || *c == '\\')
            fprintf(stream, "\\x%02x", *c);
        else
            fputc(*c, stream);
    fputc('"', stream);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is at most SBIP_MAX_NESTING */
static void write_tree(const sbip_tree *tree, FILE *stream) {
    if (tree->key) {
        write_quoted(tree->key, stream);
        fputs(": ", stream);
    }
    if (tree->kind == SBIP_ABSENT) fputs("null", stream);
    if (sbip_node_is_quoted_literal((sbip_node){.tree = tree})) fputs("!!str ", stream);
    if (tree->kind == SBIP_SCALAR) write_quoted(tree->text, stream);
    if (tree->kind == SBIP_LIST || tree->kind == SBIP_MAP) {
        fputc(tree->kind == SBIP_MAP ? '{' : '[', stream);
        for (size_t i = 0; i < tree->size; i++) write_tree(tree->items[i], stream);
        fputc(tree->kind == SBIP_MAP ? '}' : ']', stream);
    }
    fputs(", ", stream);
}

/* In alphabetical order; the first if `key` is NULL. */
static const sbip_tree *key_after(const sbip_tree *map, const char *key) {
    const sbip_tree *next = NULL;
    for (size_t i = 0; i < map->size; i++) {
        const sbip_tree *item = map->items[i];
        if (key && strcasecmp(item->key, key) <= 0) continue;
        if (!next || strcasecmp(item->key, next->key) < 0) next = item;
    }
    return next;
}

const char *sbip_node_write(sbip_node map, const char *const *left_out, sbip_arena *arena) {
    char *text = NULL;
    size_t size, index;
    FILE *stream = open_memstream(&text, &size);
    for (const sbip_tree *item = key_after(map.tree, NULL); stream && item;
         item = key_after(map.tree, item->key))
        if (item->kind != SBIP_ABSENT && !sbip_find_name(item->key, left_out, &index))
            write_tree(item, stream);
    const bool is_whole = stream && !(ferror(stream) | fclose(stream));
    const char *written = is_whole ? sbip_print(arena, "{%s}", text) : sbip_take(arena, SIZE_MAX, 2);
    free(text);
    return written;
}
