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

/* Mode j, from 0: an item of a list, or the file whose name has j + 1 for each {j}. */
static sbip_status read_mode(collection *c, sbip_node modes, size_t j, sbip_node *node, const char **name,
                             sbip_sparse *mode, sbip_error *err) {
    const bool is_list = sbip_node_kind_of(modes) == SBIP_LIST;
    *node = is_list ? sbip_node_item(modes, j) : modes;
    *name = "the mode";
    if (is_list) return sbip_node_sparse(*node, &c->newest, mode, err);
    if (sbip_node_kind_of(modes) == SBIP_SCALAR) SBIP_TRY(sbip_node_text(modes, name, err));
    if (!strstr(*name, "{j}"))
        return sbip_node_expected(modes, "a list of modes, or a pattern of files such as A{j}.mtx", err);
    for (const char *mark = strstr(*name, "{j}"); mark; mark = strstr(*name, "{j}")) {
        *name = sbip_print(&c->newest, "%.*s%zu%s", (int)(mark - *name), *name, j + 1, mark + strlen("{j}"));
        SBIP_TRY(sbip_arena_check(&c->newest, "a file's name", err));
    }
    return sbip_node_sparse_file(modes, *name, &c->newest, mode, err);
}

/* If the right-hand side has modes, the matrix may have fewer than there are parameters. A pattern of files
 * then ends where those start, unless they start at the first. */
static sbip_status read_matrices(collection *c, sbip_node model, size_t terms, size_t rhs_first,
                                 sbip_error *err) {
    const sbip_node mean = sbip_node_get(model, "mean"), modes = sbip_node_get(model, "modes");
    const bool is_list = sbip_node_kind_of(modes) == SBIP_LIST,
               rhs_varies = sbip_node_exists(sbip_node_get(sbip_node_get(model, "rhs"), "modes"));
    sbip_sparse matrix;
    SBIP_TRY(sbip_node_sparse(mean, &c->newest, &matrix, err));
    SBIP_TRY(collect(c, mean, "the matrix", &matrix, err));
    if (rhs_varies)
        terms = is_list || !sbip_node_exists(modes) ? sbip_min(terms, sbip_node_size(modes))
                : rhs_first                         ? rhs_first
                                                    : terms;
    if (is_list && sbip_node_size(modes) < terms)
        return sbip_node_fail(modes, err, "%zu parameters need as many matrices, but the list has %zu", terms,
                              sbip_node_size(modes));
    for (size_t j = 0; j < terms; j++) {
        sbip_node node;
        const char *name;
        SBIP_TRY(read_mode(c, modes, j, &node, &name, &matrix, err));
        SBIP_TRY(collect(c, node, is_list ? "the matrix" : name, &matrix, err));
    }
    return SBIP_OK;
}

static sbip_status read_rhs(collection *c, sbip_node node, size_t first, size_t terms, sbip_arena *arena,
                            sbip_series *rhs, sbip_error *err) {
    const sbip_node modes = sbip_node_get(node, "modes"),
                    mean = sbip_node_exists(modes) ? sbip_node_get(node, "mean") : node;
    size_t count = 0;
    if (sbip_node_exists(modes))
        SBIP_TRY(sbip_node_keys(node, (const char *const[]){"mean", "modes", "first", "count", NULL}, err));
    SBIP_TRY(sbip_node_vector(mean, arena, &count, &rhs->mean, err));
    if (count != c->size)
        return sbip_node_fail(mean, err, "there are %zu values, but the matrix has %zu rows", count, c->size);
    if (sbip_node_kind_of(modes) == SBIP_LIST || !sbip_node_exists(modes))
        terms = sbip_min(terms, sbip_node_size(modes));
    for (size_t j = 0; j < terms; j++) {
        sbip_sparse mode = {0};
        const char *name = NULL;
        SBIP_TRY(read_mode(c, modes, j, &node, &name, &mode, err));
        if (sbip_min(mode.rows, mode.columns) != 1 || mode.rows * mode.columns != c->size)
            return sbip_node_fail(node, err, "%s is %zu x %zu, but must be a vector of %zu values", name,
                                  mode.rows, mode.columns, c->size);
        double *values = sbip_take(&c->newest, c->size, sizeof *values);
        SBIP_TRY(sbip_arena_check(&c->newest, "the right-hand side", err));
        for (size_t i = 0; i < mode.rows; i++)
            for (size_t p = mode.start[i]; p < mode.start[i + 1]; p++)
                values[i + mode.column[p]] = mode.value[p];
        SBIP_TRY(sbip_series_set(rhs, first + j, values, arena, err));
        sbip_arena_free(&c->newest);
    }
    return SBIP_OK;
}

static void list_entries(const void *source, sbip_pattern_builder *builder) {
    const collection *c = source;
    for (size_t k = 0; k < c->count; k++) sbip_pattern_note(builder, c->entries[k].row, c->entries[k].column);
}

static sbip_status merge(collection *c, size_t terms, sbip_arena *arena, sbip_pattern *pattern,
                         sbip_affine *affine, sbip_error *err) {
    SBIP_TRY(sbip_pattern_build(c->size, false, list_entries, c, arena, pattern, err));
    SBIP_TRY(sbip_affine_init(pattern, terms, arena, affine, err));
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
    const sbip_node rhs = sbip_node_get(node, "rhs");
    size_t first = 0, count = 0;
    sbip_status status = sbip_span_read(rhs, terms, &first, &count, err);
    if (status == SBIP_OK) status = read_matrices(&c, node, terms, first, err);
    if (status == SBIP_OK) status = merge(&c, terms, arena, pattern, affine, err);
    if (status == SBIP_OK) status = read_rhs(&c, rhs, first, count, arena, &affine->rhs, err);
    sbip_arena_free(&c.newest);
    sbip_arena_free(&c.arena);
    return status;
}
