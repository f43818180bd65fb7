#include "problems/fem/scene.h"

#include <cblas.h>
#include <stdlib.h>

typedef struct {
    sbip_scene scene;
    sbip_arena arena;
    sbip_cast cast;
    sbip_series given[SBIP_MAX_SHOWN];
} stage;

typedef struct {
    const stage *stage;
    void *inner;
} workspace;

static void close_workspace(void *opened) {
    workspace *w = opened;
    w->stage->cast.model->close(w->inner);
    free(w);
}

static sbip_status open_workspace(void *state, void **opened, sbip_error *err) {
    const stage *s = state;
    workspace *w = *opened = malloc(sizeof *w);
    if (!w) return sbip_fail(err, SBIP_FAILED, "no memory for the pictures");
    w->stage = s;
    const sbip_status status = s->cast.model->open(s->cast.model->state, &w->inner, err);
    if (status != SBIP_OK) free(w);
    return status;
}

static sbip_status solve(void *opened, size_t count, const double *y, double *f, sbip_error *err) {
    const workspace *w = opened;
    const stage *s = w->stage;
    const sbip_model *model = &s->scene.model;
    for (size_t i = 0; i < count; i++, y += model->parameters, f += model->observations + model->qois) {
        double *values = f + model->observations;
        for (size_t k = 0; k < s->cast.count; k++, values += s->scene.vertices)
            sbip_field_evaluate(s->cast.fields[k], &s->given[k], y, values);
        SBIP_TRY(s->cast.reveal(w->inner, y, f, values, err));
    }
    return SBIP_OK;
}

static size_t locate(void *state, const double *x, size_t *vertex, double *weight) {
    return sbip_space_stencil(((const stage *)state)->cast.space, x, vertex, weight);
}

/* Gives each vertex the mean of a field over the cells around it. `counts` is scratch, as long as `values`.
 */
static void average_at_vertices(const sbip_space *space, const double *field, double *values,
                                double *counts) {
    const sbip_mesh *mesh = &space->mesh;
    const sbip_element *element = &space->element;
    for (size_t v = 0; v < mesh->vertices; v++) values[v] = counts[v] = 0;
    for (size_t cell = 0; cell < mesh->cells; cell++) {
        const double mean =
            cblas_ddot((int)element->points, element->weight, 1, field + cell * element->points, 1);
        for (const size_t *v = mesh->vertex + cell * mesh->corners;
             v < mesh->vertex + (cell + 1) * mesh->corners; v++) {
            values[*v] += mean;
            counts[*v]++;
        }
    }
    for (size_t v = 0; v < mesh->vertices; v++) values[v] /= counts[v];
}

static sbip_status sample_at_vertices(stage *s, size_t k, sbip_error *err) {
    const sbip_space *space = s->cast.space;
    const size_t n = space->mesh.vertices;
    SBIP_TRY(sbip_series_init(n, s->scene.model.parameters, &s->arena, &s->given[k], err));
    sbip_arena scratch = {0};
    sbip_field_sampler sampler;
    double *values = sbip_take(&scratch, 2 * n, sizeof *values);
    sbip_status status =
        sbip_field_sampler_open(s->cast.fields[k], sbip_gauss_places(space), &scratch, &sampler, err);
    if (status == SBIP_OK) status = sbip_sample_mean(&sampler, err);
    if (status == SBIP_OK) average_at_vertices(space, sampler.values, s->given[k].mean, values);
    for (size_t j = sampler.field->first;
         status == SBIP_OK && j < sampler.field->first + sampler.field->terms; j++) {
        status = sbip_sample_mode(&sampler, j, err);
        average_at_vertices(space, sampler.values, values, values + n);
        if (status == SBIP_OK) status = sbip_series_set(&s->given[k], j, values, &s->arena, err);
    }
    s->scene.model.cost += sbip_series_cost(&s->given[k], 1);
    sbip_field_sampler_close(&sampler);
    sbip_arena_free(&scratch);
    return status;
}

static void destroy(void *state) { sbip_arena_free(&((stage *)state)->arena); }

sbip_status sbip_scene_new(const sbip_cast *cast, sbip_scene **scene, sbip_error *err) {
    const sbip_mesh *mesh = &cast->space->mesh;
    sbip_arena arena = {0};
    stage *s = sbip_take(&arena, 1, sizeof *s);
    SBIP_TRY(sbip_arena_check(&arena, "the pictures", err));
    *s = (stage){.arena = arena, .cast = *cast};
    s->scene = (sbip_scene){.model = {.version = SBIP_MODEL_VERSION,
                                      .parameters = cast->model->parameters,
                                      .observations = cast->model->observations,
                                      .qois = (cast->count + 1) * mesh->vertices,
                                      .cost = cast->cost,
                                      .state = s,
                                      .open = open_workspace,
                                      .close = close_workspace,
                                      .solve = solve,
                                      .destroy = destroy},
                            .vertices = mesh->vertices,
                            .fields = cast->count + 1,
                            .qoi_field = cast->qoi_field,
                            .names = s->cast.names,
                            .position = mesh->position,
                            .cells = {mesh->dimension, mesh->cells, mesh->corners, mesh->vertex},
                            .locate = locate,
                            .sense = cast->sense};
    sbip_status status = SBIP_OK;
    for (size_t k = 0; status == SBIP_OK && k < cast->count; k++) status = sample_at_vertices(s, k, err);
    if (status == SBIP_OK)
        *scene = &s->scene;
    else
        destroy(s);
    return status;
}
