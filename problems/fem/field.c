#include "problems/fem/field.h"

#include <string.h>

#include "core/parallel.h"
#include "problems/parameters.h"

static size_t place_of_j(const sbip_mesh *mesh) { return mesh->dimension + mesh->groups; }

static void hint_at_space(const sbip_mesh *mesh, sbip_formulas *formulas) {
    formulas->restless = mesh->dimension;
    formulas->sweeps_grid = mesh->dimension > 1;
}

static sbip_status read_formula(sbip_node node, const sbip_mesh *mesh, sbip_arena *arena,
                                sbip_formulas *formula, sbip_error *err) {
    SBIP_TRY(sbip_formulas_init(place_of_j(mesh), mesh->variables, arena, formula, err));
    hint_at_space(mesh, formula);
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

static size_t threads_for(sbip_places places) {
    return sbip_min(sbip_thread_count(0), 1 + places.count / PLACES_PER_THREAD);
}

void sbip_place(sbip_places places, size_t index, double *x) {
    const size_t n = places.space->mesh.dimension;
    if (index < places.gauss)
        sbip_space_point(places.space, index, x);
    else
        memcpy(x, places.further + (index - places.gauss) * n, n * sizeof *x);
}

sbip_status sbip_node_places(const sbip_space *space, const bool *chosen, sbip_arena *arena,
                             sbip_places *places, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    const size_t n = mesh->dimension, shapes = space->element.shapes;
    double *position = sbip_take(arena, space->nodes * n, sizeof *position);
    uint64_t *groups = sbip_take(arena, space->nodes * mesh->words, sizeof *groups);
    SBIP_TRY(sbip_arena_check(arena, "sampling a formula", err));
    for (size_t i = 0; mesh->cell_groups && i < mesh->cells * shapes; i++)
        sbip_join_groups(mesh, mesh->cell_groups, i / shapes, groups + space->node[i] * mesh->words);
    for (size_t i = 0; i < mesh->facet_count * shapes; i++) {
        const sbip_facet facet = mesh->facets[i / shapes];
        if (sbip_lies_on_face(mesh, space->element.degree, i % shapes, facet.face))
            sbip_join_groups(mesh, mesh->facet_groups, i / shapes,
                             groups + space->node[facet.cell * shapes + i % shapes] * mesh->words);
    }
    *places = (sbip_places){.space = space, .further = position, .groups = groups};
    for (size_t node = 0; node < space->nodes; node++) {
        if (!chosen[node]) continue;
        memcpy(position + places->count * n, space->position + node * n, n * sizeof *position);
        memmove(groups + places->count++ * mesh->words, groups + node * mesh->words,
                mesh->words * sizeof *groups);
    }
    return SBIP_OK;
}

sbip_status sbip_pick_places(sbip_places places, size_t count, const size_t *index, sbip_arena *arena,
                             sbip_places *picked, sbip_error *err) {
    const sbip_mesh *mesh = &places.space->mesh;
    double *position = sbip_take(arena, count * mesh->dimension, sizeof *position);
    uint64_t *groups = sbip_take(arena, count * mesh->words, sizeof *groups);
    SBIP_TRY(sbip_arena_check(arena, "sampling a formula", err));
    for (size_t i = 0; i < count; i++) {
        sbip_place(places, index[i], position + i * mesh->dimension);
        if (index[i] < places.gauss)
            sbip_join_groups(mesh, mesh->cell_groups, index[i] / places.space->element.points,
                             groups + i * mesh->words);
        else
            sbip_join_groups(mesh, places.groups, index[i] - places.gauss, groups + i * mesh->words);
    }
    *picked = (sbip_places){.space = places.space, .count = count, .further = position, .groups = groups};
    return SBIP_OK;
}

/* Sets the groups' variables to the set number `index`, unless the set before it has left them so. */
static void enter_groups(const sbip_mesh *mesh, const uint64_t *sets, size_t index, bool is_first,
                         double *variables) {
    const uint64_t *set = sets ? sets + index * mesh->words : NULL;
    if (!is_first && (!set || memcmp(set, set - mesh->words, mesh->words * sizeof *set) == 0)) return;
    for (size_t g = 0; g < mesh->groups; g++) variables[mesh->dimension + g] = set && sbip_has_group(set, g);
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
    const size_t first = s->places.gauss, cells = first ? space->mesh.cells : 0, n = space->mesh.dimension,
                 further = s->places.count - first;
    for (size_t start = cells * share / s->threads, cell = start; cell < cells * (share + 1) / s->threads;
         cell++) {
        enter_groups(&space->mesh, space->mesh.cell_groups, cell, cell == start, calculator->variables);
        const sbip_cell_map map = sbip_mesh_map(&space->mesh, cell);
        for (size_t q = 0; q < space->element.points; q++) {
            sbip_map_point(&map, n, space->element.reference + q * n, calculator->variables);
            SBIP_TRY(calculate_finite(calculator, s->formula, n, &s->values[cell * space->element.points + q],
                                      err));
        }
    }
    for (size_t start = first + further * share / s->threads, i = start;
         i < first + further * (share + 1) / s->threads; i++) {
        enter_groups(&space->mesh, s->places.groups, i - first, i == start, calculator->variables);
        sbip_place(s->places, i, calculator->variables);
        SBIP_TRY(calculate_finite(calculator, s->formula, n, &s->values[i], err));
    }
    return SBIP_OK;
}

static bool meets_group(sbip_places places, size_t group) {
    const sbip_mesh *mesh = &places.space->mesh;
    for (size_t cell = 0; places.gauss && mesh->cell_groups && cell < mesh->cells; cell++)
        if (sbip_has_group(mesh->cell_groups + cell * mesh->words, group)) return true;
    for (size_t i = 0; places.groups && i < places.count - places.gauss; i++)
        if (sbip_has_group(places.groups + i * mesh->words, group)) return true;
    return false;
}

/* Refuses the name of a group that would be 0 at every place. */
static sbip_status check_groups(const sbip_formulas *formulas, sbip_places places, sbip_error *err) {
    const sbip_mesh *mesh = &places.space->mesh;
    for (size_t g = 0; formulas->count && g < mesh->groups; g++) {
        if (!formulas->uses[mesh->dimension + g] || meets_group(places, g)) continue;
        return sbip_fail(
            err, SBIP_BAD_INPUT, "the group '%.80s' would be 0 throughout, since %s",
            mesh->variables[mesh->dimension + g],
            places.gauss
                ? "this formula is sampled inside the cells and the group holds none; name a group of cells, "
                  "such as a thin layer, or use flux or boundary to drive a part of the boundary"
                : "it touches none of the places where this formula applies; name a group that does, or "
                  "leave it out");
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
    SBIP_TRY(check_groups(formula, places, err));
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
    sbip_status status = read_formula(node, &places.space->mesh, &arena, &formula, err);
    if (status == SBIP_OK) status = sbip_blame(node, sample_once(&formula, places, values, err), err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sample_boundary(sbip_node node, const sbip_space *space, double *values, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_places places;
    double *sampled = sbip_take(&arena, space->nodes, sizeof *sampled);
    sbip_status status = sbip_node_places(space, space->on_boundary, &arena, &places, err);
    if (status == SBIP_OK) status = sbip_sample_formula(node, places, sampled, err);
    for (size_t i = 0; status == SBIP_OK && i < space->nodes; i++)
        if (space->on_boundary[i]) values[i] = *sampled++;
    sbip_arena_free(&arena);
    return status;
}

/* ---- Fields ---- */

sbip_status sbip_field_read(sbip_node node, const sbip_mesh *mesh, size_t parameters, sbip_arena *arena,
                            sbip_field *field, sbip_error *err) {
    *field = (sbip_field){0};
    SBIP_TRY(sbip_formulas_init(place_of_j(mesh) + 1, mesh->variables, arena, &field->modes, err));
    hint_at_space(mesh, &field->modes);
    if (sbip_node_kind_of(node) == SBIP_SCALAR) return read_formula(node, mesh, arena, &field->mean, err);

    SBIP_TRY(
        sbip_node_keys(node, (const char *const[]){"mean", "modes", "form", "first", "count", NULL}, err));
    const sbip_node form = sbip_node_get(node, "form"), modes = sbip_node_get(node, "modes");
    size_t choice = 0;
    if (sbip_node_exists(form))
        SBIP_TRY(sbip_node_choice(form, (const char *const[]){"affine", "exp", NULL}, &choice, err));
    SBIP_TRY(sbip_span_read(node, parameters, &field->first, &field->terms, err));
    SBIP_TRY(read_formula(sbip_node_get(node, "mean"), mesh, arena, &field->mean, err));
    SBIP_TRY(sbip_formulas_add_list(&field->modes, modes, err));
    field->exponential = choice == 1;
    if (sbip_node_kind_of(modes) != SBIP_SCALAR) field->terms = sbip_min(field->terms, field->modes.count);
    field->endless =
        sbip_node_kind_of(modes) == SBIP_SCALAR && !sbip_node_exists(sbip_node_get(node, "count"));
    return SBIP_OK;
}

sbip_status sbip_field_sampler_open(const sbip_field *field, sbip_places places, sbip_arena *arena,
                                    sbip_field_sampler *sampler, sbip_error *err) {
    *sampler = (sbip_field_sampler){.places = places, .field = field, .threads = threads_for(places)};
    SBIP_TRY(check_groups(&field->modes, places, err));
    SBIP_TAKE(arena, sampler->values, places.count);
    return open_calculators(&field->modes, sampler->threads, arena, &sampler->calculators, err);
}

void sbip_field_sampler_close(sbip_field_sampler *sampler) {
    close_calculators(sampler->threads, sampler->calculators);
}

sbip_status sbip_sample_mean(const sbip_field_sampler *sampler, sbip_error *err) {
    return sample_once(&sampler->field->mean, sampler->places, sampler->values, err);
}

/* Sets j in every calculator, and returns the mode's formula. */
static size_t select_mode(const sbip_field_sampler *sampler, size_t j) {
    for (size_t i = 0; i < sampler->threads; i++)
        sampler->calculators[i].variables[place_of_j(&sampler->places.space->mesh)] = (double)(j + 1);
    return sbip_min(j, sampler->field->modes.count - 1);
}

sbip_status sbip_sample_mode(const sbip_field_sampler *sampler, size_t j, sbip_error *err) {
    j -= sampler->field->first;
    sampling job = {sampler->places, sampler->threads, sampler->calculators, select_mode(sampler, j),
                    sampler->values};
    sbip_error cause;
    const sbip_status status = sbip_parallel(job.threads, job.threads, sample_share, &job, &cause);
    return status == SBIP_OK ? status : sbip_fail(err, status, "%s, for j = %zu", cause.message, j + 1);
}

static sbip_status sample_parts(const sbip_field_sampler *sampler, sbip_arena *arena, sbip_series *series,
                                sbip_error *err) {
    const sbip_field *field = sampler->field;
    SBIP_TRY(sample_once(&field->mean, sampler->places, series->mean, err));
    for (size_t j = field->first; j < field->first + field->terms; j++) {
        SBIP_TRY(sbip_sample_mode(sampler, j, err));
        SBIP_TRY(sbip_series_set(series, j, sampler->values, arena, err));
    }
    return SBIP_OK;
}

sbip_status sbip_sample_field(const sbip_field *field, sbip_places places, size_t parameters,
                              sbip_arena *arena, sbip_series *series, sbip_error *err) {
    SBIP_TRY(sbip_series_init(places.count, parameters, arena, series, err));
    sbip_arena scratch = {0};
    sbip_field_sampler sampler;
    sbip_status status = sbip_field_sampler_open(field, places, &scratch, &sampler, err);
    if (status == SBIP_OK) status = sample_parts(&sampler, arena, series, err);
    sbip_field_sampler_close(&sampler);
    sbip_arena_free(&scratch);
    return status;
}

void sbip_field_evaluate(const sbip_field *field, const sbip_series *series, const double *y,
                         double *values) {
    sbip_series_evaluate(series, 1, y, values);
    for (size_t i = 0; field->exponential && i < series->size; i++) values[i] = exp(values[i]);
}
