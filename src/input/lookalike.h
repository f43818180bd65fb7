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

/* Words for a result that is lacking, such as "n.d." or "<LOD". Unlike those above, one may name a column. */
bool sbip_looks_like_no_result(const char *text, size_t length);

/* Such as "mm", "m/s", "counts", or anything in brackets. */
bool sbip_looks_like_unit(const char *cell);

/* Whether the cell has a word such as "total" or "mean"; with `is_alone`, as its only word. */
bool sbip_names_summary(const char *cell, bool is_alone);

#endif
