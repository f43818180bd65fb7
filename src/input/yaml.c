/* From libyaml's events to a tree. Building on events lets every limit act before the memory is spent. */
#include <math.h>
#include <search.h>
#include <stdint.h>
#include <string.h>
#include <yaml.h>

#include "core/names.h"
#include "input/tree.h"

enum { MAX_ALIASED_VALUES = 2000000, MAX_ALIASED_BYTES = 64 << 20 };

/* A key of the map `scope`, or an anchor when `scope` is NULL. */
typedef struct {
    const sbip_tree *scope;
    const char *name;
    const sbip_tree *value; /* of an anchor; NULL while it is being read */
    unsigned line;
} label;

typedef struct {
    sbip_settings *settings;
    const char *yaml, *set_path;
    sbip_error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    sbip_arena scratch;
    void *labels;        /* a search tree */
    sbip_tree **pending; /* a stack of the items of the lists and maps that are still open */
    size_t pending_count, aliased_values, aliased_bytes;
} reader;

static unsigned line_at(const reader *r, yaml_mark_t mark) {
    return r->set_path ? 0 : (unsigned)mark.line + 1;
}

#define REFUSE_AT(r, mark, ...)                                                                              \
    sbip_settings_fail((r)->settings, line_at(r, mark), (r)->set_path ? (r)->set_path : "", (r)->err,        \
                       __VA_ARGS__)
#define REFUSE(r, ...) REFUSE_AT(r, (r)->event.start_mark, __VA_ARGS__)

static sbip_status out_of_memory(const reader *r) {
    const double refused = fmax(r->settings->arena.refused, r->scratch.refused);
    sbip_memory_blame(r->settings->source, refused > 0 ? refused : (double)strlen(r->yaml), r->err);
    return SBIP_FAILED;
}

/* A fault in the bytes comes with an offset and no line. */
static sbip_status refuse_bytes(const reader *r) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < r->parser.problem_offset && r->yaml[i]; i++) mark.line += r->yaml[i] == '\n';
    return REFUSE_AT(r, mark, "%s; the text must be plain UTF-8", r->parser.problem);
}

static sbip_status refuse_syntax(const reader *r) {
    const yaml_parser_t *parser = &r->parser;
    const char *hint = "";
    if (strstr(parser->problem, "cannot start any token") && strchr(r->yaml, '\t'))
        hint = "; indent with spaces, not tabs";
    else if (strstr(r->yaml, "\xC2\xA0"))
        hint = "; the text has a no-break space, which YAML takes for a letter";
    else if (parser->context && !r->set_path)
        return REFUSE_AT(r, parser->problem_mark, "invalid YAML: %s, %s from line %u", parser->problem,
                         parser->context, line_at(r, parser->context_mark));
    return REFUSE_AT(r, parser->problem_mark, "invalid YAML: %s%s", parser->problem, hint);
}

static sbip_status advance(reader *r) {
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event)) return SBIP_OK;
    if (r->parser.error == YAML_MEMORY_ERROR) return out_of_memory(r);
    return r->parser.error == YAML_READER_ERROR ? refuse_bytes(r) : refuse_syntax(r);
}

static int compare_labels(const void *left, const void *right) {
    const label *a = left, *b = right;
    if (a->scope == b->scope) return strcmp(a->name, b->name);
    return (uintptr_t)a->scope < (uintptr_t)b->scope ? -1 : 1;
}

static sbip_status add_label(reader *r, const sbip_tree *scope, const yaml_char_t *name, label **added) {
    label *fresh = *added = sbip_take(&r->scratch, 1, sizeof *fresh);
    const char *copy = sbip_tree_string(r->settings, (const char *)name, strlen((const char *)name));
    if (!fresh || !copy) return out_of_memory(r);
    *fresh = (label){.scope = scope, .name = copy, .line = line_at(r, r->event.start_mark)};
    label *const *stored = tsearch(fresh, &r->labels, compare_labels);
    if (!stored) return out_of_memory(r);
    if (*stored == fresh) return SBIP_OK;
    const char *kind = scope ? "key" : "anchor";
    if (r->set_path) return REFUSE(r, "the %s '%.80s' is repeated", kind, copy);
    return REFUSE(r, "the %s '%.80s' is repeated from line %u", kind, copy, (*stored)->line);
}

static sbip_status check_depth(const reader *r, unsigned depth) {
    if (depth <= SBIP_MAX_NESTING) return SBIP_OK;
    return REFUSE(r, "lists and maps are nested more than %d deep", SBIP_MAX_NESTING);
}

/* Holds a copy to the limits before it is made. */
static sbip_status count_copy(reader *r, const sbip_tree *original, unsigned depth) {
    SBIP_TRY(check_depth(r, depth));
    r->aliased_bytes += (original->kind == SBIP_SCALAR ? strlen(original->text) : 0) +
                        (original->key ? strlen(original->key) : 0);
    if (++r->aliased_values > MAX_ALIASED_VALUES || r->aliased_bytes > MAX_ALIASED_BYTES)
        return REFUSE(r, "aliases expand to at least %zu values in %s of text, and the limits are %d and %s",
                      r->aliased_values, sbip_show_bytes((double)r->aliased_bytes).text, MAX_ALIASED_VALUES,
                      sbip_show_bytes(MAX_ALIASED_BYTES).text);
    for (size_t i = 0; i < original->size; i++) SBIP_TRY(count_copy(r, original->items[i], depth + 1));
    return SBIP_OK;
}

/* An alias is a copy, so that each value has one path, and setting it changes nothing else. */
static sbip_status read_alias(reader *r, unsigned depth, sbip_tree **tree) {
    const label wanted = {.name = (const char *)r->event.data.alias.anchor};
    label *const *anchor = tfind(&wanted, &r->labels, compare_labels);
    if (!anchor || !(*anchor)->value)
        return REFUSE(r, "the alias *%.80s %s", wanted.name,
                      anchor ? "is part of its own value" : "has no anchor before it");
    SBIP_TRY(count_copy(r, (*anchor)->value, depth));
    *tree = sbip_tree_copy(r->settings, (*anchor)->value, NULL);
    if (!*tree || r->settings->arena.refused > 0) return out_of_memory(r);
    (*tree)->key = NULL;
    return SBIP_OK;
}

static sbip_status read_scalar(reader *r, sbip_tree *tree) {
    const char *text = (const char *)r->event.data.scalar.value;
    const size_t length = r->event.data.scalar.length;
    if (strlen(text) != length) return REFUSE(r, "the text holds a NUL character");
    const bool is_null = !strcmp(text, "~") || sbip_same_name(text, "null");
    const char *tag = (const char *)r->event.data.scalar.tag;
    const bool is_plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    tree->kind = is_null && is_plain ? SBIP_ABSENT : SBIP_SCALAR;
    tree->is_string = tag ? strcmp(tag, YAML_STR_TAG) == 0 : !is_plain && !r->settings->is_rewritten;
    tree->text = sbip_tree_string(r->settings, text, length);
    return tree->text ? SBIP_OK : out_of_memory(r);
}

static sbip_status read_value(reader *r, unsigned depth, sbip_tree **tree);

static sbip_status read_item(reader *r, sbip_tree *parent, unsigned depth) {
    label *key = NULL;
    if (parent->kind == SBIP_MAP) {
        if (r->event.type != YAML_SCALAR_EVENT) return REFUSE(r, "a key must be a plain word");
        SBIP_TRY(add_label(r, parent, r->event.data.scalar.value, &key));
        SBIP_TRY(advance(r));
    }
    sbip_tree *item = NULL;
    SBIP_TRY(read_value(r, depth, &item));
    item->parent = parent;
    if (key) {
        item->key = key->name;
        item->line = key->line;
    }
    r->pending = sbip_reserve(&r->scratch, r->pending, r->pending_count + 1, sizeof(sbip_tree *));
    SBIP_TRY(sbip_arena_check(&r->scratch, r->settings->source, r->err));
    r->pending[r->pending_count++] = item;
    return SBIP_OK;
}

static sbip_status read_items(reader *r, sbip_tree *tree, unsigned depth) {
    const size_t first = r->pending_count;
    tree->kind = r->event.type == YAML_MAPPING_START_EVENT ? SBIP_MAP : SBIP_LIST;
    for (;;) {
        SBIP_TRY(advance(r));
        if (r->event.type == YAML_MAPPING_END_EVENT || r->event.type == YAML_SEQUENCE_END_EVENT) break;
        SBIP_TRY(read_item(r, tree, depth + 1));
    }
    tree->size = r->pending_count - first;
    tree->items = sbip_tree_slots(r->settings, tree->size);
    if (!tree->items) return out_of_memory(r);
    for (size_t i = 0; i < tree->size; i++) tree->items[i] = r->pending[first + i];
    r->pending_count = first;
    return SBIP_OK;
}

static const yaml_char_t *anchor_of(const yaml_event_t *event) {
    switch (event->type) {
    case YAML_SCALAR_EVENT: return event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT: return event->data.sequence_start.anchor;
    default: return event->data.mapping_start.anchor;
    }
}

/* Starts on a value's first event, and ends on its last. */
static sbip_status read_value(reader *r, unsigned depth, sbip_tree **tree) {
    if (r->event.type == YAML_ALIAS_EVENT) return read_alias(r, depth, tree);
    SBIP_TRY(check_depth(r, depth));
    label *anchor = NULL;
    if (anchor_of(&r->event)) SBIP_TRY(add_label(r, NULL, anchor_of(&r->event), &anchor));
    *tree = sbip_tree_new(r->settings, SBIP_ABSENT, line_at(r, r->event.start_mark));
    if (!*tree) return out_of_memory(r);
    SBIP_TRY(r->event.type == YAML_SCALAR_EVENT ? read_scalar(r, *tree) : read_items(r, *tree, depth));
    if (anchor) anchor->value = *tree;
    return SBIP_OK;
}

static sbip_status read_stream(reader *r, unsigned depth, sbip_tree **tree) {
    SBIP_TRY(advance(r)); /* the stream's start */
    SBIP_TRY(advance(r));
    if (r->event.type == YAML_STREAM_END_EVENT)
        return REFUSE_AT(r, (yaml_mark_t){0}, r->set_path ? "no value is given" : "there are no settings");
    SBIP_TRY(advance(r));
    SBIP_TRY(read_value(r, depth, tree));
    SBIP_TRY(advance(r)); /* the document's end */
    SBIP_TRY(advance(r));
    if (r->event.type == YAML_STREAM_END_EVENT) return SBIP_OK;
    return REFUSE(r, "a second YAML document starts here, and a problem is one document");
}

static void leave_to_arena(void *memory) { (void)memory; }

sbip_status sbip_yaml_parse(sbip_settings *settings, const char *yaml, const char *set_path, size_t depth,
                            sbip_tree **tree, sbip_error *err) {
    reader r = {.settings = settings, .yaml = yaml, .set_path = set_path, .err = err};
    if (!yaml_parser_initialize(&r.parser)) return out_of_memory(&r);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)yaml, strlen(yaml));
    const sbip_status status = read_stream(&r, (unsigned)depth, tree);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    tdestroy(r.labels, leave_to_arena);
    sbip_arena_free(&r.scratch);
    return status;
}
