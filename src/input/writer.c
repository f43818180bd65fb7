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
    if (tree->kind == SBIP_SCALAR) write_quoted(tree->text, stream);
    if (tree->kind == SBIP_LIST || tree->kind == SBIP_MAP) {
        fputc(tree->kind == SBIP_MAP ? '{' : '[', stream);
        for (size_t i = 0; i < tree->size; i++) write_tree(tree->items[i], stream);
        fputc(tree->kind == SBIP_MAP ? '}' : ']', stream);
    }
    fputs(", ", stream);
}

const char *sbip_node_write(sbip_node map, const char *const *left_out, sbip_arena *arena) {
    char *text = NULL;
    size_t size, index;
    FILE *stream = open_memstream(&text, &size);
    for (const sbip_tree *last = NULL, *next; stream; last = next) {
        next = NULL;
        for (sbip_tree *const *item = map.tree->items; item < map.tree->items + map.tree->size; item++)
            if ((!last || strcasecmp((*item)->key, last->key) > 0) &&
                (!next || strcasecmp((*item)->key, next->key) < 0))
                next = *item;
        if (!next) break;
        if (next->kind != SBIP_ABSENT && !sbip_find_name(next->key, left_out, &index))
            write_tree(next, stream);
    }
    const bool is_whole = stream && !(ferror(stream) | fclose(stream));
    const char *written = is_whole ? sbip_print(arena, "{%s}", text) : sbip_take(arena, SIZE_MAX, 2);
    free(text);
    return written;
}
