/* The `linear-system` model: (mean + sum_j y_j modes_j) x = rhs. */
#include "problems/linear_system/linear_system.h"
#include <string.h>

#include "problems/reduced/reduction.h"
#include "problems/registry.h"

/* A longer x is reported as one field, not entry by entry. */
enum { MOST_SEPARATE_UNKNOWNS = 64 };

/* ---- Keys ---- */

static sbip_status add_identity(size_t n, sbip_arena *arena, sbip_outputs *outputs, sbip_error *err) {
    for (size_t i = 0; i < n; i++) {
        SBIP_TRY(sbip_outputs_begin(outputs, arena, err));
        SBIP_TRY(sbip_outputs_add(outputs, i, 1, arena, err));
    }
    return SBIP_OK;
}

static sbip_status read_outputs(sbip_node node, size_t n, sbip_arena *arena, sbip_outputs *outputs,
                                sbip_error *err) {
    if (!sbip_node_exists(node)) return add_identity(n, arena, outputs, err);
    sbip_sparse m;
    SBIP_TRY(sbip_node_sparse(node, arena, &m, err));
    if (m.columns != n)
        return sbip_node_fail(node, err,
                              "the matrix is %zu x %zu, but needs a column for each of %zu unknowns", m.rows,
                              m.columns, n);
    for (size_t i = 0; i < m.rows; i++) {
        SBIP_TRY(sbip_outputs_begin(outputs, arena, err));
        for (size_t p = m.start[i]; p < m.start[i + 1]; p++)
            SBIP_TRY(sbip_outputs_add(outputs, m.column[p], m.value[p], arena, err));
    }
    return SBIP_OK;
}

static sbip_status name_unknowns(size_t n, sbip_arena *arena, sbip_model *model, sbip_error *err) {
    model->qoi_is_field = n > MOST_SEPARATE_UNKNOWNS;
    if (model->qoi_is_field) return SBIP_OK;
    const char **names = sbip_take(arena, n, sizeof *names);
    for (size_t i = 0; names && i < n; i++) names[i] = sbip_print(arena, "x%zu", i + 1);
    model->qoi_names = names;
    return sbip_arena_check(arena, "the model", err);
}

/* ---- Choosing the form to solve ---- */

/* `entries` is zero before and after. */
static bool is_symmetric(const sbip_pattern *pattern, const sbip_term *term, double *entries) {
    bool symmetric = true;
    sbip_term_add(term, 1, entries);
    for (size_t t = 0; t < term->count && symmetric; t++) {
        const size_t e = sbip_term_index(term, t), i = pattern->row[e], k = pattern->column[e];
        const size_t mirror = sbip_pattern_find(pattern, k, i);
        symmetric = term->value[t] == (mirror == SBIP_NO_ENTRY ? 0 : entries[mirror]);
    }
    sbip_term_add(term, -1, entries);
    return symmetric;
}

/* 1 or -1 if every term is symmetric and the centre's whole diagonal has that sign; otherwise 0. */
static sbip_status possible_definiteness(const sbip_linear_system *self, sbip_arena *arena, double *sign,
                                         sbip_error *err) {
    const sbip_pattern *pattern = &self->pattern;
    const sbip_series *matrix = &self->stated.matrix;
    const sbip_term mean = {.count = pattern->entries, .value = matrix->mean};
    double *entries = sbip_take(arena, pattern->entries, sizeof *entries);
    SBIP_TRY(sbip_arena_check(arena, "the matrices", err));
    bool possible = is_symmetric(pattern, &mean, entries);
    for (size_t j = 0; j < matrix->terms && possible; j++)
        possible = is_symmetric(pattern, &matrix->term[j], entries);
    sbip_term_add(&mean, 1, entries);
    for (size_t j = 0; j < matrix->terms; j++)
        sbip_term_add(&matrix->term[j], sbip_centre(&self->system.box, j), entries);
    *sign = copysign(1, entries[0]);
    for (size_t i = 0; i < pattern->size && possible; i++)
        possible = *sign * entries[sbip_pattern_find(pattern, i, i)] > 0;
    if (!possible) *sign = 0;
    sbip_release(arena, entries);
    return SBIP_OK;
}

/* Analyses the system, and factorises it at the centre to learn the sign there. A definite matrix that
 * defeats the iteration there gets a direct solver for good. */
static sbip_status analyse(sbip_linear_system *self, sbip_arena *arena, sbip_error *err) {
    sbip_system *system = &self->system;
    system->assembler = sbip_affine_assembler(&self->solved);
    sbip_plan_free(&system->plan);
    SBIP_TRY(sbip_system_analyse(system, arena, err));
    bool fell_back;
    SBIP_TRY(sbip_system_watch_sign(system, &fell_back, err));
    if (!fell_back || system->centre_sign == 0) return SBIP_OK;
    sbip_plan_free(&system->plan);
    return sbip_plan_direct(&system->pattern, INFINITY, arena, &system->plan, err);
}

/* Takes the lower triangle of sign * A, with sign * b. */
static sbip_status try_definite(sbip_linear_system *self, double sign, sbip_arena *arena, sbip_error *err) {
    const size_t n = self->pattern.size;
    sbip_matrix scaling;
    SBIP_TAKE(arena, scaling.entries, n);
    SBIP_TRY(sbip_pattern_plain(n, false, false, arena, &scaling.pattern, err));
    for (size_t i = 0; i < n; i++) scaling.entries[i] = sign;
    SBIP_TRY(
        sbip_affine_symmetrise(&self->stated, &scaling, arena, &self->system.pattern, &self->solved, err));
    for (size_t i = 0; i < n; i++) self->solved.rhs.mean[i] = sign * self->stated.rhs.mean[i];
    double *mode = sbip_take(arena, n, sizeof *mode);
    SBIP_TRY(sbip_arena_check(arena, "the right-hand side", err));
    for (size_t j = 0; j < self->stated.rhs.terms && self->stated.rhs.stored; j++) {
        sbip_term_add(&self->stated.rhs.term[j], sign, memset(mode, 0, n * sizeof *mode));
        SBIP_TRY(sbip_series_set(&self->solved.rhs, j, mode, arena, err));
    }
    return analyse(self, arena, err);
}

/* A symmetric matrix that is definite at the centre cannot lose that without turning singular. So a solver
 * for definite matrices serves every such problem that is well posed. */
static sbip_status choose_form(sbip_linear_system *self, sbip_arena *arena, sbip_error *err) {
    double sign = 0;
    SBIP_TRY(possible_definiteness(self, arena, &sign, err));
    if (sign != 0) SBIP_TRY(try_definite(self, sign, arena, err));
    if (self->system.centre_sign != 0) return SBIP_OK;
    self->system.pattern = self->pattern;
    self->solved = self->stated;
    return analyse(self, arena, err);
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    sbip_linear_system *self = model->state;
    sbip_arena *arena = sbip_model_arena(self);
    sbip_outputs *outputs = &self->system.outputs;
    const sbip_node qoi = sbip_node_get(node, "qoi");
    self->system.box = *parameters;
    SBIP_TRY(sbip_matrices_read(node, parameters->count, arena, &self->pattern, &self->stated, err));
    const size_t n = self->pattern.size;
    SBIP_TRY(read_outputs(sbip_node_get(node, "observe"), n, arena, outputs, err));
    outputs->observations = outputs->weights.rows;
    SBIP_TRY(read_outputs(qoi, n, arena, outputs, err));
    if (!sbip_node_exists(qoi)) SBIP_TRY(name_unknowns(n, arena, model, err));
    SBIP_TRY(choose_form(self, arena, err));
    model->is_linear = self->stated.matrix.stored == 0;
    model->check = sbip_linear_system_check;
    model->bound_truncation = sbip_linear_system_truncation;
    SBIP_TRY(sbip_system_serve(model, arena, err));
    return sbip_offer_reduction(model, arena, err);
}

static void release(void *state) { sbip_plan_free(&((sbip_linear_system *)state)->system.plan); }

static const char starter[] =
    "# Three springs in a chain, of which the first two have uncertain stiffness.\n"
    "model:\n"
    "  type: linear-system       # (mean + the sum of y_j times mode j) x = rhs\n"
    "  mean: [[2, -1, 0], [-1, 2, -1], [0, -1, 1]]   # rows, or a Matrix Market file\n"
    "  modes:                    # a matrix for each parameter, or files such as A{j}.mtx\n"
    "    - [[0.5, 0, 0], [0, 0, 0], [0, 0, 0]]\n"
    "    - [[0.5, -0.5, 0], [-0.5, 0.5, 0], [0, 0, 0]]\n"
    "  rhs: [0, 0, 1]\n"
    "  observe: [[1, 0, 0], [0, 1, 0]]   # applied to x; by default, all of x\n"
    "  qoi: [[0, 0, 1]]                  # likewise\n"
    "parameters: 2               # y1 and y2, uniform on [-1, 1]\n"
    "data: [0.82, 2.05]\n"
    "noise: {std: 0.05}\n"
    "method: {tolerance: 1e-3}\n";

const sbip_model_type sbip_linear_system_model = {
    .entry = {"linear-system", "a system of equations whose matrix is affine in the parameters", starter},
    .keys = (const char *const[]){"type", "mean", "modes", "rhs", "observe", "qoi", NULL},
    .state_size = sizeof(sbip_linear_system),
    .read = read_model,
    .release = release,
};
