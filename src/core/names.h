/* Finding a word in a list of names, and help when it is not there. Lists end with NULL. */
#ifndef SBIP_CORE_NAMES_H
#define SBIP_CORE_NAMES_H

#include <smolyak-bip/model.h>

/* Order and equality but for the case of ASCII letters, in any locale. */
int sbip_compare_names(const char *a, const char *b);
bool sbip_same_name(const char *a, const char *b);

/* Finds the name that is `word`, or else the first that is the same but for case. */
bool sbip_find_name(const char *word, const char *const *names, size_t *index);

typedef struct {
    char text[512];
} sbip_hint;

/* "did you mean 'a'?" if a name is a slip away from `word`, and otherwise "expected a, b or c". */
sbip_hint sbip_suggest(const char *word, const char *const *names);

enum { SBIP_MAX_ENTRIES = 64 };

typedef struct {
    const char *list[SBIP_MAX_ENTRIES + 1];
} sbip_names;

sbip_names sbip_names_of(sbip_registry *registry);

#endif
