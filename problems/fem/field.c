#include "problems/fem/field.h"

#include <string.h>

#include "core/parallel.h"
#include "problems/parameters.h"

/* The coordinates come first, so that they have the same places whether or not j follows. */
static const char *const variable_names[SBIP_MAX_SPACE][SBIP_MAX_SPACE + 1] = {
    {"x1", "j"}, {"x1", "x2", "j"}, {"x1", "x2", "x3", "j"}};

sbip_status sbip_blame(sbip_node node, sbip_status status, sbip_error *err) {
    if (status != SBIP_BAD_INPUT || !err) return status;
    const sbip_error cause = *err;
    return sbip_node_fail(node, err, "%s", cause.message);
}

static sbip_status read_formula(sbip_node node, size_t dimension, sbip_arena *arena, sbip_formulas *formula,
                                sbip_error *err) {
    SBIP_TRY(sbip_formulas_init(dimension, variable_names[dimension - 1], arena, formula, err));
    formula->axes = dimension;
    return sbip_formulas_add(formula, node, err);
}

static sbip_status refuse_value(const sbip_calculator *calculator, size_t formula, size_t dimension,
                                sbip_error *err) {
    return sbip_fail(err, SBIP_BAD_INPUT, "%.80s is not finite at x = %s",
                     calculator->formulas->text[formula],
                     sbip_phrase_point(dimension, calculator->variables, 1).text);
}

static inline sbip_status calculate_finite(const sbip_calculator *calculator, size_t formula,
                                           size_t dimension, double *value, sbip_error *err) {
    *value = sbip_calculate(calculator, formula);
    return isfinite(*value) ? SBIP_OK : refuse_value(calculator, formula, dimension, err);
}

/* ---- A formula at every Gauss point ---- */

typedef struct {
    const sbip_space *space;
    size_t threads;
    const sbip_calculator *calculators;
    size_t formula;
    double *values;
} sampling;

static sbip_status sample_share(void *context, size_t share, sbip_error *err) {
    const sampling *s = context;
    const sbip_mesh *mesh = &s->space->mesh;
    const sbip_element *element = &s->space->element;
    const sbip_calculator *calculator = &s->calculators[share];
    const size_t end = mesh->cells * (share + 1) / s->threads;
    for (size_t cell = mesh->cells * share / s->threads; cell < end; cell++)
        for (size_t q = 0; q < element->points; q++) {
            sbip_space_place(s->space, cell, q, calculator->variables);
            SBIP_TRY(calculate_finite(calculator, s->formula, mesh->dimension,
                                      &s->values[cell * element->points + q], err));
        }
    return SBIP_OK;
}

static sbip_status open_calculators(const sbip_formulas *formulas, size_t count, sbip_arena *arena,
                                    sbip_calculator **calculators, sbip_error *err) {
    SBIP_TAKE(arena, *calculators, count);
    SBIP_TRY(sbip_arena_check(arena, "sampling a formula", err));
    for (size_t i = 0; i < count; i++) SBIP_TRY(sbip_calculator_open(formulas, &(*calculators)[i], err));
    return SBIP_OK;
}

static void close_calculators(size_t count, sbip_calculator *calculators) {
    for (size_t i = 0; calculators && i < count; i++) sbip_calculator_close(&calculators[i]);
}

static sbip_status sample_once(const sbip_formulas *formula, const sbip_space *space, double *values,
                               sbip_error *err) {
    const size_t threads = sbip_space_threads(space);
    sbip_arena arena = {0};
    sbip_calculator *calculators = NULL;
    sbip_status status = open_calculators(formula, threads, &arena, &calculators, err);
    if (status == SBIP_OK)
        status = sbip_parallel(threads, threads, sample_share,
                               &(sampling){space, threads, calculators, 0, values}, err);
    close_calculators(threads, calculators);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sample_formula(sbip_node node, const sbip_space *space, double *values, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_formulas formula;
    sbip_status status = read_formula(node, space->mesh.dimension, &arena, &formula, err);
    if (status == SBIP_OK) status = sbip_blame(node, sample_once(&formula, space, values, err), err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sample_boundary(sbip_node node, sbip_space *space, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    sbip_arena arena = {0};
    sbip_formulas formula;
    sbip_calculator calculator = {0};
    sbip_status status = read_formula(node, mesh->dimension, &arena, &formula, err);
    if (status == SBIP_OK) status = sbip_calculator_open(&formula, &calculator, err);
    for (size_t v = 0; status == SBIP_OK && v < mesh->vertices; v++) {
        if (space->unknown[v] != SBIP_PRESCRIBED) continue;
        memcpy(calculator.variables, mesh->position + v * mesh->dimension, mesh->dimension * sizeof(double));
        status = sbip_blame(
            node, calculate_finite(&calculator, 0, mesh->dimension, &space->prescribed[v], err), err);
    }
    sbip_calculator_close(&calculator);
    sbip_arena_free(&arena);
    return status;
}

/* ---- Fields ---- */

sbip_status sbip_field_read(sbip_node node, size_t dimension, size_t parameters, sbip_arena *arena,
                            sbip_field *field, sbip_error *err) {
    *field = (sbip_field){0};
    SBIP_TRY(sbip_formulas_init(dimension + 1, variable_names[dimension - 1], arena, &field->modes, err));
    field->modes.axes = dimension;
    if (sbip_node_kind_of(node) == SBIP_SCALAR)
        return read_formula(node, dimension, arena, &field->mean, err);

    SBIP_TRY(sbip_node_keys(node, (const char *const[]){"mean", "modes", "form", NULL}, err));
    const sbip_node form = sbip_node_get(node, "form"), modes = sbip_node_get(node, "modes");
    size_t choice = 0;
    if (sbip_node_exists(form))
        SBIP_TRY(sbip_node_choice(form, (const char *const[]){"affine", "exp", NULL}, &choice, err));
    SBIP_TRY(read_formula(sbip_node_get(node, "mean"), dimension, arena, &field->mean, err));
    SBIP_TRY(sbip_formulas_add_list(&field->modes, modes, err));
    field->exponential = choice == 1;
    field->endless = sbip_node_kind_of(modes) == SBIP_SCALAR;
    field->terms = field->endless ? parameters : sbip_min(parameters, field->modes.count);
    return SBIP_OK;
}

sbip_status sbip_sampler_open(const sbip_field *field, const sbip_space *space, sbip_arena *arena,
                              sbip_sampler *sampler, sbip_error *err) {
    *sampler = (sbip_sampler){.space = space, .field = field, .threads = sbip_space_threads(space)};
    SBIP_TAKE(arena, sampler->values, space->points);
    return open_calculators(&field->modes, sampler->threads, arena, &sampler->calculators, err);
}

void sbip_sampler_close(sbip_sampler *sampler) { close_calculators(sampler->threads, sampler->calculators); }

sbip_status sbip_sample_mean(const sbip_sampler *sampler, sbip_error *err) {
    return sample_once(&sampler->field->mean, sampler->space, sampler->values, err);
}

/* Sets j in every calculator, and returns the mode's formula. */
static size_t select_mode(const sbip_sampler *sampler, size_t j) {
    for (size_t i = 0; i < sampler->threads; i++)
        sampler->calculators[i].variables[sampler->space->mesh.dimension] = (double)(j + 1);
    return sampler->field->endless ? 0 : j;
}

sbip_status sbip_sample_mode(const sbip_sampler *sampler, size_t j, sbip_error *err) {
    sampling job = {sampler->space, sampler->threads, sampler->calculators, select_mode(sampler, j),
                    sampler->values};
    sbip_error cause;
    const sbip_status status = sbip_parallel(job.threads, job.threads, sample_share, &job, &cause);
    return status == SBIP_OK ? status : sbip_fail(err, status, "%s, for j = %zu", cause.message, j + 1);
}

double sbip_mode_at(const sbip_sampler *sampler, size_t j, const double *x) {
    memcpy(sampler->calculators->variables, x, sampler->space->mesh.dimension * sizeof *x);
    return sbip_calculate(sampler->calculators, select_mode(sampler, j));
}

/* ---- Fields at the vertices ---- */

static void average_at_vertices(const sbip_sampler *sampler, double *values, double *counts) {
    const sbip_mesh *mesh = &sampler->space->mesh;
    const size_t points = sampler->space->element.points;
    for (size_t v = 0; v < mesh->vertices; v++) values[v] = counts[v] = 0;
    for (size_t cell = 0; cell < mesh->cells; cell++) {
        double sum = 0;
        for (size_t q = 0; q < points; q++) sum += sampler->values[cell * points + q];
        for (const size_t *v = mesh->vertex + cell * mesh->corners;
             v < mesh->vertex + (cell + 1) * mesh->corners; v++) {
            values[*v] += sum;
            counts[*v] += (double)points;
        }
    }
    for (size_t v = 0; v < mesh->vertices; v++) values[v] /= counts[v];
}

sbip_status sbip_field_at_vertices(const sbip_field *field, const sbip_space *space, size_t parameters,
                                   sbip_arena *arena, sbip_series *series, sbip_error *err) {
    const size_t n = space->mesh.vertices;
    SBIP_TRY(sbip_series_init(n, parameters, arena, series, err));
    sbip_arena scratch = {0};
    sbip_sampler sampler;
    double *values = sbip_take(&scratch, 2 * n, sizeof *values);
    sbip_status status = sbip_sampler_open(field, space, &scratch, &sampler, err);
    if (status == SBIP_OK) status = sbip_sample_mean(&sampler, err);
    if (status == SBIP_OK) average_at_vertices(&sampler, series->mean, values);
    for (size_t j = 0; status == SBIP_OK && j < field->terms; j++) {
        status = sbip_sample_mode(&sampler, j, err);
        if (status != SBIP_OK) break;
        average_at_vertices(&sampler, values, values + n);
        status = sbip_series_set(series, j, values, arena, err);
    }
    sbip_sampler_close(&sampler);
    sbip_arena_free(&scratch);
    return status;
}

void sbip_field_evaluate(const sbip_field *field, const sbip_series *series, const double *y,
                         double *values) {
    sbip_series_evaluate(series, 1, y, values);
    for (size_t i = 0; field->exponential && i < series->size; i++) values[i] = exp(values[i]);
}
