#include "problems/operator/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A counting sort by row: the first pass has no `column` and only counts. */
struct sbip_pattern_builder {
    bool symmetric;
    size_t *cursor, *column;
};

static void fold(bool symmetric, size_t *row, size_t *column) {
    if (!symmetric || *column <= *row) return;
    const size_t upper_row = *row;
    *row = *column;
    *column = upper_row;
}

void sbip_pattern_note(sbip_pattern_builder *builder, size_t row, size_t column) {
    fold(builder->symmetric, &row, &column);
    if (builder->column) builder->column[builder->cursor[row]] = column;
    builder->cursor[row]++;
}

static void list_with_diagonal(size_t size, sbip_place_lister *list, const void *source,
                               sbip_pattern_builder builder) {
    list(source, &builder);
    for (size_t i = 0; i < size; i++) sbip_pattern_note(&builder, i, i);
}

int sbip_compare_indices(const void *a, const void *b) {
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* Drops the repeats in each row and sorts it, in place. `seen_in` starts as zeros. */
static void tidy_rows(size_t size, size_t *start, size_t *column, size_t *seen_in) {
    size_t kept = 0, next = 0;
    for (size_t i = 0; i < size; i++) {
        for (; next < start[i + 1]; next++) {
            if (seen_in[column[next]] == i + 1) continue;
            seen_in[column[next]] = i + 1;
            column[kept++] = column[next];
        }
        qsort(column + start[i], kept - start[i], sizeof *column, sbip_compare_indices);
        start[i + 1] = kept;
    }
}

sbip_status sbip_pattern_build(size_t size, bool symmetric, sbip_place_lister *list, const void *source,
                               sbip_arena *arena, sbip_pattern *pattern, sbip_error *err) {
    size_t *start = sbip_take(arena, size + 2, sizeof *start);
    size_t *seen_in = sbip_take(arena, size, sizeof *seen_in);
    SBIP_TRY(sbip_arena_check(arena, "a sparse matrix", err));
    list_with_diagonal(size, list, source, (sbip_pattern_builder){symmetric, start + 2, NULL});
    for (size_t i = 0; i < size; i++) start[i + 2] += start[i + 1];
    size_t *listed = sbip_take(arena, start[size + 1], sizeof *listed);
    SBIP_TRY(sbip_arena_check(arena, "a sparse matrix", err));
    list_with_diagonal(size, list, source, (sbip_pattern_builder){symmetric, start + 1, listed});
    tidy_rows(size, start, listed, seen_in);

    *pattern = (sbip_pattern){.size = size, .entries = start[size], .symmetric = symmetric, .start = start};
    SBIP_TAKE(arena, pattern->row, pattern->entries);
    SBIP_TAKE(arena, pattern->column, pattern->entries);
    SBIP_TRY(sbip_arena_check(arena, "a sparse matrix", err));
    memcpy(pattern->column, listed, pattern->entries * sizeof *listed);
    for (size_t i = 0; i < size; i++)
        for (size_t e = start[i]; e < start[i + 1]; e++) pattern->row[e] = i;
    sbip_release(arena, listed);
    sbip_release(arena, seen_in);
    return SBIP_OK;
}

static void list_square(const void *source, sbip_pattern_builder *builder) {
    const size_t size = *(const size_t *)source;
    for (size_t i = 0; i < size; i++)
        for (size_t k = 0; k < size; k++) sbip_pattern_note(builder, i, k);
}

sbip_status sbip_pattern_plain(size_t size, bool symmetric, bool dense, sbip_arena *arena,
                               sbip_pattern *pattern, sbip_error *err) {
    const size_t filled = dense ? size : 0;
    return sbip_pattern_build(size, symmetric, list_square, &filled, arena, pattern, err);
}

size_t sbip_pattern_find(const sbip_pattern *pattern, size_t row, size_t column) {
    fold(pattern->symmetric, &row, &column);
    size_t low = pattern->start[row], high = pattern->start[row + 1] - 1;
    if (column < pattern->column[low] || column > pattern->column[high]) return SBIP_NO_ENTRY;
    const bool has_no_gaps = pattern->column[high] - pattern->column[low] == high - low;
    if (has_no_gaps) return low + column - pattern->column[low];
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (pattern->column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return pattern->column[low] == column ? low : SBIP_NO_ENTRY;
}

void sbip_pattern_multiply(const sbip_pattern *pattern, const double *entries, bool transposed, double factor,
                           const double *x, double *b) {
    const size_t *row = transposed ? pattern->column : pattern->row;
    const size_t *column = transposed ? pattern->row : pattern->column;
    for (size_t e = 0; e < pattern->entries; e++) {
        if (entries[e] == 0) continue;
        b[row[e]] += factor * entries[e] * x[column[e]];
        if (sbip_pattern_mirrors(pattern, e)) b[column[e]] += factor * entries[e] * x[row[e]];
    }
}

void sbip_pattern_densify(const sbip_pattern *pattern, const double *entries, double *dense) {
    const size_t n = pattern->size;
    memset(dense, 0, n * n * sizeof *dense);
    for (size_t e = 0; e < pattern->entries; e++) {
        dense[pattern->row[e] * n + pattern->column[e]] = entries[e];
        if (pattern->symmetric) dense[pattern->column[e] * n + pattern->row[e]] = entries[e];
    }
}

void sbip_pattern_row_sizes(const sbip_pattern *pattern, size_t width, const double *entries,
                            const double *base, double *sizes) {
    for (size_t i = 0; i < pattern->size; i++)
        for (size_t lane = 0; lane < width; lane++) sizes[i * width + lane] = base ? base[i] : 0;
    for (size_t e = 0; e < pattern->entries; e++) {
        double *row = sizes + pattern->row[e] * width, *column = sizes + pattern->column[e] * width;
        for (size_t lane = 0; lane < width; lane++) row[lane] += fabs(entries[e * width + lane]);
        if (!sbip_pattern_mirrors(pattern, e)) continue;
        for (size_t lane = 0; lane < width; lane++) column[lane] += fabs(entries[e * width + lane]);
    }
}
