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

/* ---- A formula at every place ---- */

enum { PLACES_PER_THREAD = 1 << 13 };

static size_t gauss_count(sbip_places places) { return places.space ? places.space->points : 0; }
static size_t threads_for(sbip_places places) {
    return sbip_min(sbip_thread_count(0), 1 + places.count / PLACES_PER_THREAD);
}

void sbip_place(sbip_places places, size_t index, double *x) {
    if (index < gauss_count(places))
        sbip_space_point(places.space, index, x);
    else
        memcpy(x, places.further + (index - gauss_count(places)) * places.dimension,
               places.dimension * sizeof *x);
}

typedef struct {
    sbip_places places;
    size_t threads;
    const sbip_calculator *calculators;
    size_t formula;
    double *values;
} sampling;

static sbip_status sample_share(void *context, size_t share, sbip_error *err) {
    const sampling *s = context;
    const sbip_space *space = s->places.space;
    const sbip_calculator *calculator = &s->calculators[share];
    const size_t cells = space ? space->mesh.cells : 0, n = s->places.dimension,
                 first = gauss_count(s->places), further = s->places.count - first;
    for (size_t cell = cells * share / s->threads; space && cell < cells * (share + 1) / s->threads; cell++) {
        const sbip_cell_map map = sbip_mesh_map(&space->mesh, cell);
        for (size_t q = 0; q < space->element.points; q++) {
            sbip_map_point(&map, n, space->element.reference + q * n, calculator->variables);
            SBIP_TRY(calculate_finite(calculator, s->formula, n, &s->values[cell * space->element.points + q],
                                      err));
        }
    }
    for (size_t i = first + further * share / s->threads; i < first + further * (share + 1) / s->threads;
         i++) {
        sbip_place(s->places, i, calculator->variables);
        SBIP_TRY(calculate_finite(calculator, s->formula, n, &s->values[i], err));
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

static sbip_status sample_once(const sbip_formulas *formula, sbip_places places, double *values,
                               sbip_error *err) {
    const size_t threads = threads_for(places);
    sbip_arena arena = {0};
    sbip_calculator *calculators = NULL;
    sbip_status status = open_calculators(formula, threads, &arena, &calculators, err);
    if (status == SBIP_OK)
        status = sbip_parallel(threads, threads, sample_share,
                               &(sampling){places, threads, calculators, 0, values}, err);
    close_calculators(threads, calculators);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sample_formula(sbip_node node, sbip_places places, double *values, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_formulas formula;
    sbip_status status = read_formula(node, places.dimension, &arena, &formula, err);
    if (status == SBIP_OK) status = sbip_blame(node, sample_once(&formula, places, values, err), err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sample_boundary(sbip_node node, const sbip_space *space, double *values, sbip_error *err) {
    const size_t n = space->mesh.dimension;
    sbip_arena arena = {0};
    double *position = sbip_take(&arena, space->nodes * (n + 1), sizeof *position);
    SBIP_TRY(sbip_arena_check(&arena, "the boundary", err));
    sbip_places places = {.dimension = n, .further = position};
    for (size_t i = 0; i < space->nodes; i++)
        if (space->on_boundary[i])
            memcpy(position + places.count++ * n, space->position + i * n, n * sizeof *position);
    double *sampled = position + places.count * n;
    const sbip_status status = sbip_sample_formula(node, places, sampled, err);
    for (size_t i = 0; i < space->nodes; i++)
        if (space->on_boundary[i]) values[i] = *sampled++;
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

sbip_status sbip_sampler_open(const sbip_field *field, sbip_places places, sbip_arena *arena,
                              sbip_sampler *sampler, sbip_error *err) {
    *sampler = (sbip_sampler){.places = places, .field = field, .threads = threads_for(places)};
    SBIP_TAKE(arena, sampler->values, places.count);
    return open_calculators(&field->modes, sampler->threads, arena, &sampler->calculators, err);
}

void sbip_sampler_close(sbip_sampler *sampler) { close_calculators(sampler->threads, sampler->calculators); }

sbip_status sbip_sample_mean(const sbip_sampler *sampler, sbip_error *err) {
    return sample_once(&sampler->field->mean, sampler->places, sampler->values, err);
}

/* Sets j in every calculator, and returns the mode's formula. */
static size_t select_mode(const sbip_sampler *sampler, size_t j) {
    for (size_t i = 0; i < sampler->threads; i++)
        sampler->calculators[i].variables[sampler->places.dimension] = (double)(j + 1);
    return sampler->field->endless ? 0 : j;
}

sbip_status sbip_sample_mode(const sbip_sampler *sampler, size_t j, sbip_error *err) {
    sampling job = {sampler->places, sampler->threads, sampler->calculators, select_mode(sampler, j),
                    sampler->values};
    sbip_error cause;
    const sbip_status status = sbip_parallel(job.threads, job.threads, sample_share, &job, &cause);
    return status == SBIP_OK ? status : sbip_fail(err, status, "%s, for j = %zu", cause.message, j + 1);
}

double sbip_mode_at(const sbip_sampler *sampler, size_t j, const double *x) {
    memcpy(sampler->calculators->variables, x, sampler->places.dimension * sizeof *x);
    return sbip_calculate(sampler->calculators, select_mode(sampler, j));
}

void sbip_field_evaluate(const sbip_field *field, const sbip_series *series, const double *y,
                         double *values) {
    sbip_series_evaluate(series, 1, y, values);
    for (size_t i = 0; field->exponential && i < series->size; i++) values[i] = exp(values[i]);
}
