#include "problems/multigrid/rows.h"

#include <string.h>

static sbip_status reserve_entries(sbip_rows *m, size_t entries, sbip_arena *arena, sbip_error *err) {
    SBIP_RESERVE(arena, m->column, entries);
    SBIP_RESERVE(arena, m->value, entries);
    return sbip_arena_check(arena, "the multigrid's matrices", err);
}

sbip_status sbip_rows_shape(sbip_rows *m, size_t rows, size_t columns, size_t entries, sbip_arena *arena,
                            sbip_error *err) {
    m->rows = rows;
    m->columns = columns;
    SBIP_RESERVE(arena, m->start, rows + 2);
    SBIP_TRY(reserve_entries(m, entries, arena, err));
    m->start[0] = 0;
    return SBIP_OK;
}

/* ---- Counting sorts. While a matrix is filled, start[i + 1] is the next free place in row i. ---- */

static void count_columns(const sbip_rows *m, sbip_rows *to) {
    memset(to->start, 0, (to->rows + 2) * sizeof *to->start);
    for (size_t p = 0; p < m->start[m->rows]; p++) to->start[m->column[p] + 2]++;
}

static void put(sbip_rows *to, size_t row, size_t column, double value) {
    const size_t place = to->start[row + 1]++;
    to->column[place] = (uint32_t)column;
    to->value[place] = value;
}

sbip_status sbip_rows_transpose(const sbip_rows *m, sbip_arena *arena, sbip_rows *result, sbip_error *err) {
    SBIP_TRY(sbip_rows_shape(result, m->columns, m->rows, m->start[m->rows], arena, err));
    count_columns(m, result);
    for (size_t k = 0; k < m->columns; k++) result->start[k + 2] += result->start[k + 1];
    for (size_t i = 0; i < m->rows; i++)
        for (size_t p = m->start[i]; p < m->start[i + 1]; p++) put(result, m->column[p], i, m->value[p]);
    return SBIP_OK;
}

sbip_status sbip_rows_mirror(const sbip_rows *lower, const double *diagonal, sbip_arena *arena,
                             sbip_rows *whole, sbip_error *err) {
    const size_t n = lower->rows, *start = lower->start;
    SBIP_TRY(sbip_rows_shape(whole, n, n, 2 * start[n] + n, arena, err));
    count_columns(lower, whole);
    for (size_t i = 0; i < n; i++) whole->start[i + 2] += whole->start[i + 1] + 1 + start[i + 1] - start[i];
    for (size_t i = 0; i < n; i++) {
        put(whole, i, i, diagonal[i]);
        for (size_t p = start[i]; p < start[i + 1]; p++) {
            put(whole, i, lower->column[p], lower->value[p]);
            put(whole, lower->column[p], i, lower->value[p]);
        }
    }
    return SBIP_OK;
}

/* ---- Products, by Gustavson's method: each row is summed in a dense vector ---- */

size_t sbip_rows_product_work(const sbip_rows *a, const sbip_rows *b) {
    size_t work = 0;
    for (size_t p = 0; p < a->start[a->rows]; p++)
        work += b->start[a->column[p] + 1] - b->start[a->column[p]];
    return work;
}

typedef struct {
    double sum;
    size_t seen_in; /* the last row that had this column, counted from 1 */
} accumulator;

/* Every column is written to the next free place, which is kept only if the column is new. That spares a
 * branch which cannot be predicted. */
static void multiply_row(const sbip_rows *a, const sbip_rows *b, size_t i, accumulator *restrict row,
                         sbip_rows *result) {
    uint32_t *restrict column = result->column;
    size_t end = result->start[i];
    for (size_t p = a->start[i]; p < a->start[i + 1]; p++) {
        const double factor = a->value[p];
        for (size_t q = b->start[a->column[p]]; q < b->start[a->column[p] + 1]; q++) {
            const uint32_t k = column[end] = b->column[q];
            end += row[k].seen_in != i + 1;
            row[k].seen_in = i + 1;
            row[k].sum += factor * b->value[q];
        }
    }
    for (size_t p = result->start[i]; p < end; p++) {
        result->value[p] = row[column[p]].sum;
        row[column[p]].sum = 0;
    }
    result->start[i + 1] = end;
}

sbip_status sbip_rows_product(const sbip_rows *a, const sbip_rows *b, sbip_arena *arena, sbip_rows *result,
                              sbip_error *err) {
    accumulator *row = sbip_take(arena, b->columns, sizeof *row);
    SBIP_TRY(sbip_rows_shape(result, a->rows, b->columns, 0, arena, err));
    for (size_t i = 0; i < a->rows; i++) {
        SBIP_TRY(reserve_entries(result, result->start[i] + b->columns + 1, arena, err));
        multiply_row(a, b, i, row, result);
    }
    sbip_release(arena, row);
    return SBIP_OK;
}
