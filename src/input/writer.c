#include "input/writer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/names.h"
#include "core/utf8.h"
#include "input/tree.h"

/* YAML wants its keys short, unless a question mark comes first. */
enum { LONGEST_PLAIN_KEY = 128 };

/* YAML takes these for line breaks, or refuses them. */
static bool needs_long_escape(unsigned code) {
    return code == 0x2028 || code == 0x2029 || code == 0xFEFF || code == 0xFFFE || code == 0xFFFF;
}

static void write_quoted(const char *text, FILE *stream) {
    fputc('"', stream);
    for (size_t length; *text; text += length) {
        unsigned code = 0;
        length = sbip_max(sbip_utf8_read(text, &code), 1);
        if (sbip_is_control(code) || code == '"' || code == '\\')
            fprintf(stream, "\\x%02x", code);
        else if (needs_long_escape(code))
            fprintf(stream, "\\u%04x", code);
        else
            fwrite(text, 1, length, stream);
    }
    fputc('"', stream);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is at most SBIP_MAX_NESTING */
static void write_tree(const sbip_tree *tree, FILE *stream) {
    if (tree->key) {
        if (strlen(tree->key) > LONGEST_PLAIN_KEY) fputs("? ", stream);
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
        if (key && sbip_compare_names(item->key, key) <= 0) continue;
        if (!next || sbip_compare_names(item->key, next->key) < 0) next = item;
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
