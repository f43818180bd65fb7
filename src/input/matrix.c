#include "input/matrix.h"

#include <string.h>

#include "input/inputs.h"
#include "input/market.h"
#include "input/number.h"
#include "input/table.h"

/* A matrix is wanted in one of the two forms. */
typedef struct {
    sbip_dense *dense;
    sbip_sparse *sparse;
    sbip_arena *arena;
    sbip_arena scratch;
} request;

/* What is read as a dense matrix is kept only if it was wanted as one. */
static sbip_arena *dense_arena(request *want) { return want->dense ? want->arena : &want->scratch; }

static sbip_status deliver(const sbip_dense *matrix, const request *want, sbip_error *err) {
    if (!want->dense) return sbip_dense_to_sparse(matrix, want->arena, want->sparse, err);
    *want->dense = *matrix;
    return SBIP_OK;
}

static sbip_status read_row(sbip_node row, size_t columns, double *values, sbip_error *err) {
    if (sbip_node_kind_of(row) != SBIP_LIST) return sbip_node_expected(row, "a row of numbers", err);
    if (sbip_node_size(row) != columns)
        return sbip_node_fail(row, err, "this row has length %zu, and the first has length %zu",
                              sbip_node_size(row), columns);
    for (size_t j = 0; j < columns; j++) SBIP_TRY(sbip_node_number(sbip_node_item(row, j), &values[j], err));
    return SBIP_OK;
}

static sbip_status read_list(sbip_node list, request *want, sbip_error *err) {
    const bool is_nested = sbip_node_kind_of(sbip_node_item(list, 0)) == SBIP_LIST;
    sbip_dense matrix = {.rows = is_nested ? sbip_node_size(list) : 1,
                         .columns = sbip_node_size(is_nested ? sbip_node_item(list, 0) : list)};
    if (matrix.columns == 0) return sbip_node_fail(list, err, "the list has no numbers");
    for (size_t i = 0; i < matrix.rows; i++) {
        SBIP_RESERVE(dense_arena(want), matrix.value, (i + 1) * matrix.columns);
        SBIP_TRY(sbip_arena_check(dense_arena(want), "a matrix", err));
        const sbip_node row = is_nested ? sbip_node_item(list, i) : list;
        SBIP_TRY(read_row(row, matrix.columns, matrix.value + i * matrix.columns, err));
    }
    return deliver(&matrix, want, err);
}

static sbip_status read_path(const char *path, const char *const *picks, request *want, sbip_error *err) {
    sbip_file file;
    SBIP_TRY(sbip_file_read(path, SBIP_MAX_DATA_FILE, &want->scratch, &file, err));
    if (!sbip_is_market(&file)) {
        sbip_dense table;
        SBIP_TRY(sbip_table_read(&file, picks, dense_arena(want), &table, err));
        return deliver(&table, want, err);
    }
    if (picks[0])
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "%s is a Matrix Market file, and only tables have columns to pick", path);
    sbip_triplets entries;
    SBIP_TRY(sbip_market_read(&file, &want->scratch, &entries, err));
    return want->dense ? sbip_triplets_to_dense(&entries, want->arena, want->dense, err)
                       : sbip_triplets_to_sparse(&entries, want->arena, want->sparse, err);
}

static sbip_status read_file(sbip_node node, const char *name, const char *const *picks, request *want,
                             sbip_error *err) {
    const char *path;
    SBIP_TRY(sbip_node_path(node, name, &want->scratch, &path, err));
    return sbip_blame(node, read_path(path, picks, want, err), err);
}

static sbip_status read_columns(sbip_node map, request *want, sbip_error *err) {
    SBIP_TRY(sbip_node_keys(map, (const char *[]){"file", "column", NULL}, err));
    const char *name = NULL;
    SBIP_TRY(sbip_node_text(sbip_node_get(map, "file"), &name, err));
    const sbip_node column = sbip_node_get(map, "column");
    if (sbip_node_exists(column) && sbip_list_size(column) == 0)
        return sbip_node_fail(column, err, "the list has no columns");
    const size_t count = sbip_list_size(column);
    const char **picks = sbip_take(&want->scratch, count + 1, sizeof *picks);
    SBIP_TRY(sbip_arena_check(&want->scratch, name, err));
    for (size_t k = 0; k < count; k++) SBIP_TRY(sbip_node_text(sbip_list_item(column, k), &picks[k], err));
    return read_file(map, name, picks, want, err);
}

static sbip_status read_node(sbip_node node, request *want, sbip_error *err) {
    if (sbip_node_kind_of(node) == SBIP_LIST) return read_list(node, want, err);
    if (sbip_node_kind_of(node) == SBIP_MAP) return read_columns(node, want, err);
    const char *text = NULL;
    if (sbip_node_text(node, &text, NULL) != SBIP_OK)
        return sbip_node_expected(node, "numbers in [...], or the name of a file", err);
    double number = 0;
    if (strpbrk(text, ",; ") && !text[strspn(text, "0123456789+-.eE,; ")])
        return sbip_node_expected(node, "a number with a decimal point, or a list such as [1.5, 2]", err);
    if (!sbip_parse_number(text, '.', &number))
        return read_file(node, text, (const char *[]){NULL}, want, err);
    sbip_dense matrix = {.rows = 1, .columns = 1};
    SBIP_TAKE(dense_arena(want), matrix.value, 1);
    SBIP_TRY(sbip_arena_check(dense_arena(want), "a number", err));
    matrix.value[0] = number;
    return deliver(&matrix, want, err);
}

static sbip_status finish(request *want, sbip_status status) {
    sbip_arena_free(&want->scratch);
    return status;
}

sbip_status sbip_node_sparse(sbip_node node, sbip_arena *arena, sbip_sparse *matrix, sbip_error *err) {
    request want = {.sparse = matrix, .arena = arena};
    return finish(&want, read_node(node, &want, err));
}

sbip_status sbip_node_dense(sbip_node node, sbip_arena *arena, sbip_dense *matrix, sbip_error *err) {
    request want = {.dense = matrix, .arena = arena};
    return finish(&want, read_node(node, &want, err));
}

sbip_status sbip_node_sparse_file(sbip_node node, const char *name, sbip_arena *arena, sbip_sparse *matrix,
                                  sbip_error *err) {
    request want = {.sparse = matrix, .arena = arena};
    return finish(&want, read_file(node, name, (const char *[]){NULL}, &want, err));
}

sbip_status sbip_node_vector(sbip_node node, sbip_arena *arena, size_t *count, double **values,
                             sbip_error *err) {
    sbip_dense matrix = {0};
    SBIP_TRY(sbip_node_dense(node, arena, &matrix, err));
    *count = matrix.rows * matrix.columns;
    *values = matrix.value;
    if (matrix.rows == 1 || matrix.columns == 1) return SBIP_OK;
    if (matrix.may_be_one_column) return sbip_node_fail(node, err, "%s", SBIP_COMMA_DOUBT);
    return sbip_node_fail(node, err, "expected one row or one column, not %zu x %zu numbers", matrix.rows,
                          matrix.columns);
}
