/* The settings as a tree of values, each of which knows where it was written. */
#ifndef SBIP_INPUT_TREE_H
#define SBIP_INPUT_TREE_H

#include <smolyak-bip/cluster.h>

#include "input/node.h"

enum { SBIP_MAX_NESTING = 64 };

typedef struct sbip_tree {
    sbip_node_kind kind; /* SBIP_ABSENT under a key that was set to null */
    unsigned line;       /* 0 for what sbip_settings_set has put there */
    bool is_string;      /* in quotes, or tagged !!str */
    struct sbip_tree *parent;
    const char *key; /* NULL unless the parent is a map */
    size_t size;     /* of `items` */
    union {
        const char *text;
        struct sbip_tree **items;
    };
} sbip_tree;

/* The files that have been named so far. */
typedef struct {
    sbip_arena arena;
    size_t count;
    const char **paths;
} sbip_inputs;

struct sbip_settings {
    sbip_arena arena;
    char *pool; /* values are many and small, so they share allocations */
    size_t pool_size;
    const char *source; /* for messages */
    const char *folder; /* empty, or ends with a slash */
    bool is_rewritten;  /* by sbip_node_write, whose quotes mean nothing */
    sbip_tree *root;
    const sbip_tree *as_read; /* the root before the first assignment; NULL until then */
    const char *store;        /* may be NULL, as may the next */
    sbip_cluster *cluster;
    sbip_inputs own_inputs, *inputs; /* a copy points to the original's */
};

/* These return NULL when memory runs out, which the settings' arena records. */
sbip_tree *sbip_tree_new(sbip_settings *settings, sbip_node_kind kind, unsigned line);
sbip_tree **sbip_tree_slots(sbip_settings *settings, size_t count);
char *sbip_tree_string(sbip_settings *settings, const char *text, size_t length);
/* Text is shared with the original. */
sbip_tree *sbip_tree_copy(sbip_settings *settings, const sbip_tree *tree, sbip_tree *parent);

/* Where a map holds `key`, in any letter case; NULL if it does not. */
sbip_tree **sbip_tree_find(const sbip_tree *map, const char *key);

/* Writes "FILE:LINE: path: cause", or "--set path: cause" for line 0, and returns SBIP_BAD_INPUT. */
sbip_status sbip_settings_fail(const sbip_settings *settings, unsigned line, const char *path,
                               sbip_error *err, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Parses one YAML document. `set_path` is NULL for the problem file, and otherwise the path being set, of
 * `depth` steps. */
sbip_status sbip_yaml_parse(sbip_settings *settings, const char *yaml, const char *set_path, size_t depth,
                            sbip_tree **tree, sbip_error *err);

#endif
