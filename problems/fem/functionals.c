#include "problems/fem/functionals.h"

#include "problems/fem/assembly.h"
#include "problems/fem/field.h"

typedef struct {
    const sbip_space *space;
    sbip_arena *arena;
    sbip_outputs *outputs;
    const char **names; /* of the outputs from `first` on; NULL if they need none */
    size_t first;
    sbip_integrals *kept; /* may be NULL */
} writer;

/* Adds weight * u(vertex) to the newest output. */
static sbip_status add_vertex(const writer *w, size_t vertex, double weight, sbip_error *err) {
    const size_t unknown = w->space->row[vertex];
    if (weight == 0) return SBIP_OK;
    if (unknown != SBIP_PRESCRIBED) return sbip_outputs_add(w->outputs, unknown, weight, w->arena, err);
    w->outputs->offset[w->outputs->weights.rows - 1] += weight * w->space->prescribed[vertex];
    return SBIP_OK;
}

static sbip_status begin_output(const writer *w, const char *prefix, const char *name, sbip_error *err) {
    if (w->names) w->names[w->outputs->weights.rows - w->first] = sbip_print(w->arena, "%s%s", prefix, name);
    return sbip_outputs_begin(w->outputs, w->arena, err);
}

sbip_status sbip_points_read(sbip_node node, const sbip_mesh *mesh, sbip_arena *arena, sbip_dense *points,
                             sbip_error *err) {
    const size_t dimension = mesh->dimension;
    *points = (sbip_dense){.columns = dimension};
    if (sbip_node_exists(node)) SBIP_TRY(sbip_node_dense(node, arena, points, err));
    if (dimension == 1 && points->rows == 1)
        *points = (sbip_dense){.rows = points->columns, .columns = 1, .value = points->value};
    if (points->columns != dimension)
        return sbip_node_fail(node, err,
                              "each point needs %zu coordinate%s, not %zu; give one row for each point",
                              dimension, dimension == 1 ? "" : "s", points->columns);
    for (size_t i = 0, cell; i < points->rows; i++)
        if (!sbip_mesh_locate(mesh, points->value + i * dimension, &cell, (double[SBIP_MAX_SPACE]){0}))
            return sbip_node_fail(node, err, "the point %s lies outside the domain",
                                  sbip_phrase_point(dimension, points->value + i * dimension, 1).text);
    return SBIP_OK;
}

static sbip_status add_point(const writer *w, const double *x, sbip_error *err) {
    const sbip_mesh *mesh = &w->space->mesh;
    const sbip_phrase place = sbip_phrase_point(mesh->dimension, x, 1);
    size_t vertex[SBIP_MAX_CORNERS];
    double weight[SBIP_MAX_CORNERS];
    SBIP_TRY(begin_output(w, "u", place.text, err));
    for (size_t a = 0, count = sbip_space_stencil(w->space, x, vertex, weight); a < count; a++)
        SBIP_TRY(add_vertex(w, vertex[a], weight[a], err));
    return SBIP_OK;
}

static sbip_status add_integral(const writer *w, sbip_node node, sbip_error *err) {
    const sbip_space *space = w->space;
    const char *text = NULL;
    SBIP_TRY(sbip_node_text(node, &text, err));
    double *weight = sbip_take(w->arena, space->points, sizeof *weight);
    double *load = sbip_take(w->arena, space->mesh.vertices, sizeof *load);
    SBIP_TRY(begin_output(w, "integral of u, weight ", text, err));
    SBIP_TRY(sbip_sample_formula(node, sbip_gauss_places(space), weight, err));
    sbip_assemble_load(space, weight, load);
    for (size_t v = 0; v < space->mesh.vertices; v++) SBIP_TRY(add_vertex(w, v, load[v], err));
    sbip_release(w->arena, load);
    if (!w->kept) {
        sbip_release(w->arena, weight);
        return SBIP_OK;
    }
    SBIP_RESERVE(w->arena, w->kept->each, w->kept->count + 1);
    SBIP_TRY(sbip_arena_check(w->arena, "the model's outputs", err));
    w->kept->each[w->kept->count].output = w->outputs->weights.rows - 1;
    w->kept->each[w->kept->count++].weight = weight;
    return SBIP_OK;
}

sbip_status sbip_functionals_read(sbip_node node, const sbip_space *space, sbip_arena *arena,
                                  sbip_outputs *outputs, const char ***names, sbip_integrals *kept,
                                  sbip_error *err) {
    SBIP_TRY(sbip_node_keys(node, (const char *const[]){"points", "integrals", NULL}, err));
    const sbip_node at = sbip_node_get(node, "points"), integrals = sbip_node_get(node, "integrals");
    sbip_dense points;
    SBIP_TRY(sbip_points_read(at, &space->mesh, arena, &points, err));

    writer w = {space, arena, outputs, NULL, outputs->weights.rows, kept};
    if (names) *names = SBIP_TAKE(arena, w.names, points.rows + sbip_list_size(integrals));
    SBIP_TRY(sbip_arena_check(arena, "the model's outputs", err));
    for (size_t i = 0; i < points.rows; i++) SBIP_TRY(add_point(&w, points.value + i * points.columns, err));
    for (size_t i = 0; i < sbip_list_size(integrals); i++)
        SBIP_TRY(add_integral(&w, sbip_list_item(integrals, i), err));
    return SBIP_OK;
}

sbip_status sbip_functionals_field(const sbip_space *space, sbip_arena *arena, sbip_outputs *outputs,
                                   sbip_error *err) {
    const writer w = {space, arena, outputs, NULL, 0, NULL};
    for (size_t v = 0; v < space->mesh.vertices; v++) {
        SBIP_TRY(sbip_outputs_begin(outputs, arena, err));
        SBIP_TRY(add_vertex(&w, v, 1, err));
    }
    return SBIP_OK;
}
