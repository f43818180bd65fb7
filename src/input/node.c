#include "input/node.h"

#include <stdio.h>
#include <string.h>

#include "core/names.h"
#include "input/number.h"
#include "input/tree.h"

enum { MAX_PATH = 256 };

sbip_node sbip_settings_root(const sbip_settings *settings) {
    return (sbip_node){settings, settings->root, NULL};
}

sbip_node_kind sbip_node_kind_of(sbip_node node) { return node.missing_key ? SBIP_ABSENT : node.tree->kind; }

const char *sbip_node_key(sbip_node node) { return node.missing_key ? node.missing_key : node.tree->key; }

bool sbip_node_exists(sbip_node node) { return sbip_node_kind_of(node) != SBIP_ABSENT; }

sbip_node sbip_node_get(sbip_node map, const char *key) {
    if (!sbip_node_exists(map)) return map;
    sbip_tree *const *slot = sbip_tree_find(map.tree, key);
    return slot ? (sbip_node){map.settings, *slot, NULL} : (sbip_node){map.settings, map.tree, key};
}

size_t sbip_node_size(sbip_node node) { return node.missing_key ? 0 : node.tree->size; }

sbip_node sbip_node_item(sbip_node node, size_t index) {
    if (index >= sbip_node_size(node)) return (sbip_node){node.settings, node.tree, "item"};
    return (sbip_node){node.settings, node.tree->items[index], NULL};
}

static void append_key(char path[MAX_PATH], const char *key) {
    const size_t used = strlen(path);
    snprintf(path + used, MAX_PATH - used, "%s%.80s", used ? "." : "", key);
}

static void append_path(char path[MAX_PATH], const sbip_tree *tree) {
    if (!tree->parent) return;
    append_path(path, tree->parent);
    if (tree->key) {
        append_key(path, tree->key);
        return;
    }
    size_t index = 0;
    while (tree->parent->items[index] != tree) index++;
    const size_t used = strlen(path);
    snprintf(path + used, MAX_PATH - used, "[%zu]", index);
}

sbip_status sbip_node_fail(sbip_node node, sbip_error *err, const char *format, ...) {
    if (!err) return SBIP_BAD_INPUT;
    sbip_error cause;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    char path[MAX_PATH] = "";
    append_path(path, node.tree);
    if (node.missing_key) append_key(path, node.missing_key);
    return sbip_settings_fail(node.settings, node.tree->line, path, err, "%s", cause.message);
}

sbip_status sbip_blame(sbip_node node, sbip_status status, sbip_error *err) {
    return status == SBIP_BAD_INPUT && err ? sbip_node_fail(node, err, "%s", err->message) : status;
}

sbip_status sbip_node_check_memory(sbip_node node, const char *what, double bytes, sbip_error *err) {
    if (bytes <= sbip_memory_size()) return SBIP_OK;
    return sbip_node_fail(node, err, "%s need at least %s of memory, and %s", what,
                          sbip_show_bytes(bytes).text, sbip_show_memory_size().text);
}

static bool is_blank(sbip_node node) { return sbip_node_kind_of(node) == SBIP_SCALAR && !*node.tree->text; }

sbip_status sbip_node_expected(sbip_node node, const char *what, sbip_error *err) {
    const sbip_node_kind kind = sbip_node_kind_of(node);
    if (kind == SBIP_ABSENT) return sbip_node_fail(node, err, "is missing; expected %s", what);
    if (is_blank(node)) return sbip_node_fail(node, err, "has no value; expected %s", what);
    if (kind == SBIP_SCALAR)
        return sbip_node_fail(node, err, "expected %s, not '%.80s'", what, node.tree->text);
    return sbip_node_fail(node, err, "expected %s, not a %s", what, kind == SBIP_LIST ? "list" : "map");
}

static sbip_status refuse_key(sbip_node item, const char *const *allowed, sbip_error *err) {
    const char *key = item.tree->key;
    if (strchr(key, ':')) return sbip_node_fail(item, err, "unknown key; put a space after the colon");
    if (sbip_is_digit(*key) && is_blank(item))
        return sbip_node_fail(item, err,
                              "unknown key; a comma ends a value inside {...}, so write decimals with a "
                              "point and put a formula in quotes");
    return sbip_node_fail(item, err, "unknown key; %s", sbip_suggest(key, allowed).text);
}

sbip_status sbip_node_keys(sbip_node map, const char *const *allowed, sbip_error *err) {
    if (sbip_node_kind_of(map) != SBIP_MAP && !is_blank(map)) {
        sbip_error what;
        sbip_fail(&what, SBIP_BAD_INPUT, "a map with keys such as '%s'", allowed[0]);
        return sbip_node_expected(map, what.message, err);
    }
    for (size_t i = 0, index = 0; i < sbip_node_size(map); i++) {
        const sbip_node item = sbip_node_item(map, i);
        if (!sbip_find_name(item.tree->key, allowed, &index)) return refuse_key(item, allowed, err);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (sbip_same_name(map.tree->items[earlier]->key, item.tree->key))
                return sbip_node_fail(item, err, "the key '%s' is repeated", allowed[index]);
    }
    return SBIP_OK;
}

static const char *text_of(sbip_node node) {
    return sbip_node_kind_of(node) == SBIP_SCALAR ? node.tree->text : "";
}

bool sbip_node_is_quoted_literal(sbip_node node) {
    const char *text = text_of(node);
    double number = 0;
    return node.tree->is_string && (sbip_parse_number(text, '.', &number) || sbip_same_name(text, "true") ||
                                    sbip_same_name(text, "false"));
}

sbip_status sbip_node_text(sbip_node node, const char **text, sbip_error *err) {
    *text = text_of(node);
    return **text ? SBIP_OK : sbip_node_expected(node, "a single value", err);
}

sbip_status sbip_node_number(sbip_node node, double *number, sbip_error *err) {
    if (sbip_parse_number(text_of(node), '.', number)) return SBIP_OK;
    return sbip_node_expected(node, "a finite number", err);
}

sbip_status sbip_node_count(sbip_node node, size_t least, size_t most, size_t *count, sbip_error *err) {
    if (sbip_parse_count(text_of(node), count) && *count >= least && *count <= most) return SBIP_OK;
    sbip_error what;
    sbip_fail(&what, SBIP_BAD_INPUT, "a whole number from %zu to %zu", least, most);
    return sbip_node_expected(node, what.message, err);
}

sbip_status sbip_node_choice(sbip_node node, const char *const *choices, size_t *index, sbip_error *err) {
    const char *text = text_of(node);
    if (sbip_find_name(text, choices, index)) return SBIP_OK;
    const sbip_hint hint = sbip_suggest(text, choices);
    if (*text) return sbip_node_fail(node, err, "unknown choice '%.80s'; %s", text, hint.text);
    return sbip_node_fail(node, err, "%s; %s", sbip_node_exists(node) ? "must be one word" : "is missing",
                          hint.text);
}

sbip_status sbip_node_entry(sbip_node node, sbip_registry *registry, size_t *index, sbip_error *err) {
    const sbip_names names = sbip_names_of(registry);
    return sbip_node_choice(node, names.list, index, err);
}

size_t sbip_list_size(sbip_node list) {
    return sbip_node_kind_of(list) == SBIP_LIST ? sbip_node_size(list) : sbip_node_exists(list);
}

sbip_node sbip_list_item(sbip_node list, size_t index) {
    return sbip_node_kind_of(list) == SBIP_LIST ? sbip_node_item(list, index) : list;
}
