/* Reads a linear system's matrices. Their common pattern is known only once all are read, so until then each
 * is held as a list of its entries, which takes no room for empty rows. */
#include <string.h>

#include "problems/linear_system/linear_system.h"

typedef struct {
    size_t matrix; /* 0 for the mean, and j for mode j */
    size_t row, column;
    double value;
} entry;

typedef struct {
    sbip_arena arena;
    sbip_arena newest; /* holds the matrix that was read last */
    size_t size, matrices, count;
    entry *entries;
} collection;

static sbip_status collect(collection *c, sbip_node node, const char *name, const sbip_sparse *m,
                           sbip_error *err) {
    if (c->matrices == 0) c->size = m->rows;
    if (m->rows != c->size || m->columns != c->size)
        return sbip_node_fail(node, err, "%s is %zu x %zu, but must be %zu x %zu", name, m->rows, m->columns,
                              c->size, c->size);
    SBIP_RESERVE(&c->arena, c->entries, c->count + m->start[m->rows]);
    SBIP_TRY(sbip_arena_check(&c->arena, "the matrices", err));
    for (size_t i = 0; i < m->rows; i++)
        for (size_t p = m->start[i]; p < m->start[i + 1]; p++)
            c->entries[c->count++] = (entry){c->matrices, i, m->column[p], m->value[p]};
    c->matrices++;
    sbip_arena_free(&c->newest);
    return SBIP_OK;
}

static sbip_status read_matrix(collection *c, sbip_node node, sbip_error *err) {
    sbip_sparse matrix;
    SBIP_TRY(sbip_node_sparse(node, &c->newest, &matrix, err));
    return collect(c, node, "the matrix", &matrix, err);
}

/* Reads the file whose name is `name` with each {j} replaced. */
static sbip_status read_numbered(collection *c, sbip_node node, const char *name, size_t j, sbip_error *err) {
    for (const char *mark = strstr(name, "{j}"); mark; mark = strstr(name, "{j}")) {
        name = sbip_print(&c->newest, "%.*s%zu%s", (int)(mark - name), name, j, mark + strlen("{j}"));
        SBIP_TRY(sbip_arena_check(&c->newest, "a file's name", err));
    }
    sbip_sparse matrix;
    SBIP_TRY(sbip_node_sparse_file(node, name, &c->newest, &matrix, err));
    return collect(c, node, name, &matrix, err);
}

static sbip_status read_modes(collection *c, sbip_node node, size_t terms, sbip_error *err) {
    if (sbip_node_kind_of(node) == SBIP_LIST) {
        if (sbip_node_size(node) < terms)
            return sbip_node_fail(node, err, "%zu parameters need as many matrices, but the list has %zu",
                                  terms, sbip_node_size(node));
        for (size_t j = 0; j < terms; j++) SBIP_TRY(read_matrix(c, sbip_node_item(node, j), err));
        return SBIP_OK;
    }
    const char *name = "";
    if (sbip_node_kind_of(node) == SBIP_SCALAR) SBIP_TRY(sbip_node_text(node, &name, err));
    if (!strstr(name, "{j}"))
        return sbip_node_expected(node, "a list of matrices, or a pattern of files such as A{j}.mtx", err);
    for (size_t j = 1; j <= terms; j++) SBIP_TRY(read_numbered(c, node, name, j, err));
    return SBIP_OK;
}

static void list_entries(const void *source, sbip_pattern_builder *builder) {
    const collection *c = source;
    for (size_t k = 0; k < c->count; k++) sbip_pattern_note(builder, c->entries[k].row, c->entries[k].column);
}

static sbip_status merge(collection *c, sbip_arena *arena, sbip_pattern *pattern, sbip_affine *affine,
                         sbip_error *err) {
    SBIP_TRY(sbip_pattern_build(c->size, false, list_entries, c, arena, pattern, err));
    SBIP_TRY(sbip_affine_init(pattern, c->matrices - 1, arena, affine, err));
    double *mode = sbip_take(&c->arena, pattern->entries, sizeof *mode);
    SBIP_TRY(sbip_arena_check(&c->arena, "the matrices", err));
    for (size_t matrix = 0, k = 0; matrix < c->matrices; matrix++) {
        double *values = matrix ? mode : affine->matrix.mean;
        memset(values, 0, pattern->entries * sizeof *values);
        for (; k < c->count && c->entries[k].matrix == matrix; k++)
            values[sbip_pattern_find(pattern, c->entries[k].row, c->entries[k].column)] = c->entries[k].value;
        if (matrix) SBIP_TRY(sbip_series_set(&affine->matrix, matrix - 1, mode, arena, err));
    }
    return SBIP_OK;
}

sbip_status sbip_matrices_read(sbip_node node, size_t terms, sbip_arena *arena, sbip_pattern *pattern,
                               sbip_affine *affine, sbip_error *err) {
    collection c = {0};
    sbip_status status = read_matrix(&c, sbip_node_get(node, "mean"), err);
    if (status == SBIP_OK) status = read_modes(&c, sbip_node_get(node, "modes"), terms, err);
    if (status == SBIP_OK) status = merge(&c, arena, pattern, affine, err);
    sbip_arena_free(&c.newest);
    sbip_arena_free(&c.arena);
    return status;
}
