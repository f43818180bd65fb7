#include "input/storage.h"

#include <math.h>

enum { MAX_DENSE_ENTRIES = 1 << 28 };

static sbip_status take_sparse(size_t rows, size_t columns, size_t entries, sbip_arena *arena,
                               sbip_sparse *matrix, sbip_error *err) {
    *matrix = (sbip_sparse){.rows = rows, .columns = columns};
    SBIP_TAKE(arena, matrix->start, rows + 1);
    SBIP_TAKE(arena, matrix->column, entries);
    SBIP_TAKE(arena, matrix->value, entries);
    return sbip_arena_check(arena, "a sparse matrix", err);
}

static sbip_status refuse_sum(sbip_triplet at, sbip_error *err) {
    return sbip_fail(err, SBIP_BAD_INPUT, "the sum of the entries in row %u, column %u is not finite",
                     at.row + 1, at.column + 1);
}

/* A stable counting sort. `next` holds one more zero than there are keys. */
static void sort_by(bool row, size_t count, const sbip_triplet *from, sbip_triplet *to, size_t keys,
                    size_t *next) {
    for (size_t k = 0; k < count; k++) next[(row ? from[k].row : from[k].column) + 1]++;
    for (size_t key = 0; key < keys; key++) next[key + 1] += next[key];
    for (size_t k = 0; k < count; k++) to[next[row ? from[k].row : from[k].column]++] = from[k];
}

static sbip_status sort_triplets(const sbip_triplets *matrix, sbip_error *err) {
    sbip_arena scratch = {0};
    sbip_triplet *by_column = sbip_take(&scratch, matrix->count, sizeof *by_column);
    size_t *columns = sbip_take(&scratch, matrix->columns + 1, sizeof *columns);
    size_t *rows = sbip_take(&scratch, matrix->rows + 1, sizeof *rows);
    const sbip_status status = sbip_arena_check(&scratch, "sorting a sparse matrix", err);
    if (status == SBIP_OK) {
        sort_by(false, matrix->count, matrix->entry, by_column, matrix->columns, columns);
        sort_by(true, matrix->count, by_column, matrix->entry, matrix->rows, rows);
    }
    sbip_arena_free(&scratch);
    return status;
}

sbip_status sbip_triplets_to_sparse(const sbip_triplets *from, sbip_arena *arena, sbip_sparse *to,
                                    sbip_error *err) {
    SBIP_TRY(sort_triplets(from, err));
    SBIP_TRY(take_sparse(from->rows, from->columns, from->count, arena, to, err));
    const sbip_triplet *entry = from->entry;
    for (size_t k = 0, stored = 0; k < from->count;) {
        sbip_triplet sum = entry[k++];
        for (; k < from->count && entry[k].row == sum.row && entry[k].column == sum.column; k++)
            sum.value += entry[k].value;
        if (!isfinite(sum.value)) return refuse_sum(sum, err);
        if (sum.value == 0) continue;
        to->column[stored] = sum.column;
        to->value[stored++] = sum.value;
        to->start[sum.row + 1]++;
    }
    for (size_t i = 0; i < to->rows; i++) to->start[i + 1] += to->start[i];
    return SBIP_OK;
}

sbip_status sbip_triplets_to_dense(const sbip_triplets *from, sbip_arena *arena, sbip_dense *to,
                                   sbip_error *err) {
    if (from->rows > MAX_DENSE_ENTRIES / from->columns)
        return sbip_fail(err, SBIP_BAD_INPUT, "a dense matrix has at most %d entries, and this is %zu x %zu",
                         MAX_DENSE_ENTRIES, from->rows, from->columns);
    *to = (sbip_dense){.rows = from->rows, .columns = from->columns};
    SBIP_TAKE(arena, to->value, to->rows * to->columns);
    SBIP_TRY(sbip_arena_check(arena, "a dense matrix", err));
    for (size_t k = 0; k < from->count; k++) {
        const sbip_triplet entry = from->entry[k];
        double *sum = &to->value[entry.row * to->columns + entry.column];
        *sum += entry.value;
        if (!isfinite(*sum)) return refuse_sum(entry, err);
    }
    return SBIP_OK;
}

sbip_status sbip_dense_to_sparse(const sbip_dense *from, sbip_arena *arena, sbip_sparse *to,
                                 sbip_error *err) {
    size_t entries = 0;
    for (size_t k = 0; k < from->rows * from->columns; k++) entries += from->value[k] != 0;
    SBIP_TRY(take_sparse(from->rows, from->columns, entries, arena, to, err));
    for (size_t i = 0, stored = 0; i < from->rows; i++) {
        const double *row = from->value + i * from->columns;
        for (size_t j = 0; j < from->columns; j++) {
            if (row[j] == 0) continue;
            to->column[stored] = j;
            to->value[stored++] = row[j];
        }
        to->start[i + 1] = stored;
    }
    return SBIP_OK;
}
