/* Typed access to the settings. Every failure is SBIP_BAD_INPUT and names the file, the line and the key. */
#ifndef SBIP_INPUT_NODE_H
#define SBIP_INPUT_NODE_H

#include <smolyak-bip/model.h>
#include <smolyak-bip/settings.h>

#include "core/arena.h"

typedef enum { SBIP_ABSENT, SBIP_SCALAR, SBIP_LIST, SBIP_MAP } sbip_node_kind;

/* A place in the settings, passed by value. It may be absent, and then still knows its key and its parent's
 * line, so that reading it reports a missing key. */
typedef struct {
    const sbip_settings *settings;
    const struct sbip_tree *tree; /* the value, or for an absent one the nearest ancestor */
    const char *missing_key;      /* NULL unless absent */
} sbip_node;

sbip_node sbip_settings_root(const sbip_settings *settings);
sbip_node_kind sbip_node_kind_of(sbip_node node);
bool sbip_node_exists(sbip_node node);

/* The value under `key`, which must outlive the node; absent if `map` is no map, lacks the key, or
 * has null there. */
sbip_node sbip_node_get(sbip_node map, const char *key);
/* The number of items of a list or a map; otherwise 0. */
size_t sbip_node_size(sbip_node node);
sbip_node sbip_node_item(sbip_node node, size_t index);
/* The same for a list in which a lone value counts as a list of one, and an absent node as an empty one. */
size_t sbip_list_size(sbip_node list);
sbip_node sbip_list_item(sbip_node list, size_t index);
/* The key that the node stands under; NULL in a list. */
const char *sbip_node_key(sbip_node node);

/* Writes "FILE:LINE: dotted.key: cause" and returns SBIP_BAD_INPUT. */
sbip_status sbip_node_fail(sbip_node node, sbip_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Fails with "expected WHAT", and says what is there instead. */
sbip_status sbip_node_expected(sbip_node node, const char *what, sbip_error *err);

/* Passes on `status`. If that is SBIP_BAD_INPUT, it puts the node's place before the message. */
sbip_status sbip_blame(sbip_node node, sbip_status status, sbip_error *err);
/* Refuses at once a size that cannot fit in memory. `what` is plural, as in "1e9 cells". */
sbip_status sbip_node_check_memory(sbip_node node, const char *what, double bytes, sbip_error *err);

/* Requires a map whose keys are all in the NULL-ended list, and suggests the nearest for one that is not. */
sbip_status sbip_node_keys(sbip_node map, const char *const *allowed, sbip_error *err);

/* Whether a value that reads as a number, true or false is marked as text, by quotes or by the tag !!str. */
bool sbip_node_is_quoted_literal(sbip_node node);

/* An absent node is an error for each of these. Text lives as long as the settings. */
sbip_status sbip_node_text(sbip_node node, const char **text, sbip_error *err);
sbip_status sbip_node_number(sbip_node node, double *number, sbip_error *err); /* finite */
sbip_status sbip_node_count(sbip_node node, size_t least, size_t most, size_t *count, sbip_error *err);
/* The index of the node's text in the NULL-ended list. */
sbip_status sbip_node_choice(sbip_node node, const char *const *choices, size_t *index, sbip_error *err);
/* The same among the names of a registry. */
sbip_status sbip_node_entry(sbip_node node, sbip_registry *registry, size_t *index, sbip_error *err);

/* Settings that can be changed without changing these, which must outlive them. They share their inputs.
 * Free the copy even after a failure. */
sbip_status sbip_settings_copy(const sbip_settings *settings, sbip_settings **copy, sbip_error *err);

#endif
