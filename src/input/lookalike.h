/* Tells text that was meant as a value from a heading or a comment, either of which is passed over. */
#ifndef SBIP_INPUT_LOOKALIKE_H
#define SBIP_INPUT_LOOKALIKE_H

#include <stdbool.h>
#include <stddef.h>

/* A digit comes first, but for signs, brackets and symbols such as those of currencies. */
bool sbip_starts_like_number(const char *text);

/* Whether the text starts with what a spreadsheet writes for a failed formula, such as #N/A or #WERT!. */
bool sbip_starts_with_fault(const char *text);

/* True for a number, a spoilt one such as "5 kg" or "<3", and the usual marks of a missing one. */
bool sbip_looks_like_value(const char *cell);

/* Text that is none of those. */
static inline bool sbip_is_word(const char *cell) { return *cell && !sbip_looks_like_value(cell); }

/* Words for a result that is lacking, such as "n.d." or "<LOD". Unlike those above, one may name a column. */
bool sbip_looks_like_no_result(const char *text, size_t length);

/* Such as "mm", "m/s", "counts", or anything in brackets. */
bool sbip_looks_like_unit(const char *cell);

/* Such as "blank" or "Neg. control 2", which stand for a dose. */
bool sbip_names_control(const char *cell);

/* What a row's text says about it, from the least suspect to the most. */
typedef enum {
    SBIP_PLAIN,
    SBIP_GRADE,     /* "good" */
    SBIP_STATISTIC, /* "SD" or "Max", which also name places and people */
    SBIP_COMPOUND,  /* "Total protein" */
    SBIP_AVERAGE,   /* "average", which is also a grade */
    SBIP_SUMMARY    /* "Total", "OECD mean" or "Sum of all" */
} sbip_meaning;

sbip_meaning sbip_label_meaning(const char *cell);
/* A note may mention anything, so only a word that fills it counts. */
sbip_meaning sbip_note_meaning(const char *cell);

#endif
