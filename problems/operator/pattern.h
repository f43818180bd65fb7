/* Where the entries of a family of square sparse matrices lie. A matrix is then just an array of entries. */
#ifndef SBIP_PROBLEMS_OPERATOR_PATTERN_H
#define SBIP_PROBLEMS_OPERATOR_PATTERN_H

#include "core/arena.h"

/* Compressed rows, with rising columns. The diagonal is always present. */
typedef struct {
    size_t size, entries;
    bool symmetric; /* only the lower triangle is stored */
    size_t *start;  /* size + 1 */
    size_t *row, *column;
} sbip_pattern;

typedef struct sbip_pattern_builder sbip_pattern_builder;

/* Calls sbip_pattern_note for each place, in any order, with repeats if that is easier. It runs twice. */
typedef void sbip_place_lister(const void *source, sbip_pattern_builder *builder);
void sbip_pattern_note(sbip_pattern_builder *builder, size_t row, size_t column);

sbip_status sbip_pattern_build(size_t size, bool symmetric, sbip_place_lister *list, const void *source,
                               sbip_arena *arena, sbip_pattern *pattern, sbip_error *err);

/* The diagonal alone, or with `dense` every place. */
sbip_status sbip_pattern_plain(size_t size, bool symmetric, bool dense, sbip_arena *arena,
                               sbip_pattern *pattern, sbip_error *err);

/* Orders two size_t, for qsort and bsearch. */
int sbip_compare_indices(const void *a, const void *b);

#define SBIP_NO_ENTRY ((size_t)-1)

/* The entry at a place, or SBIP_NO_ENTRY. */
size_t sbip_pattern_find(const sbip_pattern *pattern, size_t row, size_t column);

/* Whether an entry also stands for its mirror image. */
static inline bool sbip_pattern_mirrors(const sbip_pattern *pattern, size_t entry) {
    return pattern->symmetric && pattern->row[entry] != pattern->column[entry];
}

/* b += factor A x, or with A^T. */
void sbip_pattern_multiply(const sbip_pattern *pattern, const double *entries, bool transposed, double factor,
                           const double *x, double *b);

/* Sets `sizes` (size x width) to each row's sum of |A_ik|, plus base[i] unless `base` is NULL. */
void sbip_pattern_row_sizes(const sbip_pattern *pattern, size_t width, const double *entries,
                            const double *base, double *sizes);

/* Writes the whole matrix (size x size), by rows. */
void sbip_pattern_densify(const sbip_pattern *pattern, const double *entries, double *dense);

#endif
