/* The `linear` model: G(y) = M y, and quantities of interest Q y. */
#include <string.h>

#include "core/vector.h"
#include "input/matrix.h"
#include "problems/linear/blur.h"
#include "problems/operator/series.h"
#include "problems/registry.h"

typedef struct {
    sbip_parameters box;
    sbip_dense matrix;
    sbip_series outputs; /* term j is column j of M above column j of Q */
} linear;

typedef struct {
    sbip_arena arena;
    const linear *model;
    sbip_lanes *y, *outputs;
} workspace;

static void close_workspace(void *opened) { sbip_arena_free(&((workspace *)opened)->arena); }

static sbip_status open_workspace(void *state, void **opened, sbip_error *err) {
    workspace fresh = {.model = state};
    SBIP_TAKE(&fresh.arena, fresh.y, fresh.model->outputs.terms);
    SBIP_TAKE(&fresh.arena, fresh.outputs, fresh.model->outputs.size);
    workspace *work = sbip_take(&fresh.arena, 1, sizeof *work);
    const sbip_status status = sbip_arena_check(&fresh.arena, "the linear model", err);
    if (status != SBIP_OK) {
        close_workspace(&fresh);
        return status;
    }
    *work = fresh;
    *opened = work;
    return SBIP_OK;
}

static sbip_status solve(void *opened, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    const workspace *work = opened;
    const sbip_series *outputs = &work->model->outputs;
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        const size_t rows = sbip_min(SBIP_LANES, count - first);
        sbip_tile_load(rows, outputs->terms, y + first * outputs->terms, outputs->terms, work->y);
        sbip_series_evaluate(outputs, SBIP_LANES, (double *)work->y, (double *)work->outputs);
        sbip_tile_store(rows, outputs->size, work->outputs, f + first * outputs->size, outputs->size);
    }
    return SBIP_OK;
}

static sbip_status linearise(void *opened, const double *y, double *g, double *jacobian, sbip_error *err) {
    (void)err;
    const sbip_dense *m = &((const workspace *)opened)->model->matrix;
    for (size_t i = 0; i < m->rows; i++) {
        const double *row = m->value + i * m->columns;
        memcpy(jacobian + i * m->columns, row, m->columns * sizeof *row);
        g[i] = 0;
        for (size_t j = 0; j < m->columns; j++) g[i] += row[j] * y[j];
    }
    return SBIP_OK;
}

static sbip_status check(void *state, sbip_posedness *posedness, sbip_error *err) {
    (void)state;
    (void)err;
    *posedness = (sbip_posedness){SBIP_WELL_POSED, NAN, "a linear map is defined for every y"};
    return SBIP_OK;
}

static double length_of(size_t count, const double *v) {
    double length = 0;
    for (size_t i = 0; i < count; i++) length = hypot(length, v[i]);
    return length;
}

/* G - G^J' is the sum of y_j M_j over the dropped columns, whose Frobenius norm bounds |M - M^J'|_2. */
static sbip_status bound_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                    const void *noise, sbip_truncation *truncation, sbip_error *err) {
    (void)posedness;
    const linear *model = state;
    sbip_arena arena = {0};
    double *column = sbip_take(&arena, model->outputs.size, sizeof *column);
    SBIP_TRY(sbip_arena_check(&arena, "the truncation bounds", err));
    double dropped = 0, change = 0, radius = 0;
    for (size_t j = model->box.count; j-- > 0;) {
        sbip_series_get(&model->outputs, j, column);
        truncation->operator_bound[j] = dropped = hypot(dropped, length_of(model->matrix.rows, column));
        if (!whiten) continue;
        whiten(noise, 1, column);
        const double length = length_of(model->matrix.rows, column);
        truncation->observations[j] = change += sbip_reach(&model->box, j) * length;
        truncation->radius = radius += sbip_half_width(&model->box, j) * length;
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}

static sbip_status read_matrix(sbip_node node, size_t columns, sbip_arena *arena, sbip_dense *matrix,
                               sbip_error *err) {
    SBIP_TRY(sbip_node_dense(node, arena, matrix, err));
    if (matrix->columns == columns) return SBIP_OK;
    return sbip_node_fail(node, err, "the matrix is %zu x %zu, but needs a column for each of %zu parameters",
                          matrix->rows, matrix->columns, columns);
}

static sbip_status read_operator(sbip_node node, size_t columns, sbip_arena *arena, sbip_dense *matrix,
                                 sbip_error *err) {
    const sbip_node given = sbip_node_get(node, "matrix"), blur = sbip_node_get(node, "blur");
    if (!sbip_node_exists(blur)) return read_matrix(given, columns, arena, matrix, err);
    if (sbip_node_exists(given)) return sbip_node_fail(node, err, "give matrix or blur, not both");
    return sbip_blur_read(blur, columns, arena, matrix, err);
}

static sbip_status stack_columns(const sbip_dense *above, const sbip_dense *below, sbip_arena *arena,
                                 sbip_series *outputs, sbip_error *err) {
    const size_t columns = above->columns;
    double *column = sbip_take(arena, above->rows + below->rows, sizeof *column);
    SBIP_TRY(sbip_series_init(above->rows + below->rows, columns, arena, outputs, err));
    for (size_t j = 0; j < columns; j++) {
        for (size_t i = 0; i < above->rows; i++) column[i] = above->value[i * columns + j];
        for (size_t i = 0; i < below->rows; i++) column[above->rows + i] = below->value[i * columns + j];
        SBIP_TRY(sbip_series_set(outputs, j, column, arena, err));
    }
    return sbip_series_pack(outputs, arena, err);
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    linear *self = model->state;
    sbip_arena *arena = sbip_model_arena(self);
    self->box = *parameters;
    const sbip_node qoi_node = sbip_node_get(node, "qoi");
    sbip_dense qoi = {0};
    SBIP_TRY(read_operator(node, parameters->count, arena, &self->matrix, err));
    if (sbip_node_exists(qoi_node)) SBIP_TRY(read_matrix(qoi_node, parameters->count, arena, &qoi, err));
    bool *ignores = sbip_take(arena, parameters->count, sizeof *ignores);
    SBIP_TRY(stack_columns(&self->matrix, &qoi, arena, &self->outputs, err));
    for (size_t j = 0; j < parameters->count; j++) ignores[j] = self->outputs.term[j].count == 0;

    model->observations = self->matrix.rows;
    model->qois = qoi.rows;
    model->ignores = ignores;
    model->cost =
        sbip_series_cost(&self->outputs, SBIP_LANES) + 0.4 * (double)(parameters->count + self->outputs.size);
    model->open = open_workspace;
    model->close = close_workspace;
    model->solve = solve;
    model->is_analytic = model->is_linear = true;
    model->linearise = linearise;
    model->check = check;
    model->bound_truncation = bound_truncation;
    return SBIP_OK;
}

static const char starter[] = "# A straight line y1 + y2 t, measured at t = 0, 1 and 2.\n"
                              "model:\n"
                              "  type: linear\n"
                              "  matrix: [[1, 0], [1, 1], [1, 2]]   # G(y) = matrix y; rows, or a file\n"
                              "  qoi: [[1, 3]]                      # the line at t = 3\n"
                              "parameters: 2                        # y1 and y2, uniform on [-1, 1]\n"
                              "data: [0.22, 0.47, 0.83]\n"
                              "noise: {std: 0.05}\n"
                              "method: {tolerance: 1e-3}\n";

const sbip_model_type sbip_linear_model = {
    .entry = {"linear", "a matrix times the parameters", starter},
    .keys = (const char *const[]){"type", "matrix", "blur", "qoi", NULL},
    .state_size = sizeof(linear),
    .read = read_model,
};
