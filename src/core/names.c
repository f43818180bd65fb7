#include "core/names.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "core/status.h"

enum { LONGEST_WORD = 40 };

static int folded(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c; }

int sbip_compare_names(const char *a, const char *b) {
    for (; *a && folded(*a) == folded(*b); a++) b++;
    return folded(*a) - folded(*b);
}

bool sbip_same_name(const char *a, const char *b) { return sbip_compare_names(a, b) == 0; }

bool sbip_find_name(const char *word, const char *const *names, size_t *index) {
    for (*index = 0; names[*index]; ++*index)
        if (strcmp(word, names[*index]) == 0) return true;
    for (*index = 0; names[*index]; ++*index)
        if (sbip_same_name(word, names[*index])) return true;
    return false;
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b) {
    const size_t m = strlen(a), n = strlen(b);
    if (m > LONGEST_WORD || n > LONGEST_WORD) return SIZE_MAX;
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= n; j++) edits[0][j] = j;
    for (size_t i = 1; i <= m; i++) {
        edits[i][0] = i;
        for (size_t j = 1; j <= n; j++) {
            size_t least = edits[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
            least = sbip_min(least, sbip_min(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = sbip_min(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[m][n];
}

/* One edit in three letters counts as a slip, and so does a name cut short or drawn out. */
static const char *nearest_name(const char *word, const char *const *names) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *names; names++) {
        const size_t edits = edit_distance(word, *names), shorter = sbip_min(strlen(word), strlen(*names));
        const bool is_slip = edits <= (shorter + 1) / 3 || (shorter >= 3 && !strncmp(word, *names, shorter));
        if (!is_slip || edits >= least) continue;
        nearest = *names;
        least = edits;
    }
    return nearest;
}

sbip_hint sbip_suggest(const char *word, const char *const *names) {
    sbip_hint hint = {""};
    const char *nearest = nearest_name(word, names);
    if (nearest) snprintf(hint.text, sizeof hint.text, "did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && names[i]; i++) {
        const char *joint = names[i + 1] ? ", " : " or ";
        const size_t used = strlen(hint.text);
        snprintf(hint.text + used, sizeof hint.text - used, "%s%s", i ? joint : "expected ", names[i]);
    }
    return hint;
}

sbip_names sbip_names_of(sbip_registry *registry) {
    sbip_names names = {{NULL}};
    for (size_t i = 0; i < SBIP_MAX_ENTRIES && registry(i); i++) names.list[i] = registry(i)->name;
    return names;
}

sbip_status sbip_entry_find(sbip_registry *registry, const char *kind, const char *name, size_t *index,
                            sbip_error *err) {
    const sbip_names names = sbip_names_of(registry);
    if (sbip_find_name(name, names.list, index)) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "there is no %s '%.80s'; %s", kind, name,
                     sbip_suggest(name, names.list).text);
}
