#include "problems/fem/scene.h"

#include <stdlib.h>
#include <string.h>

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
    const sbip_space *space = ((const stage *)state)->cast.space;
    size_t cell;
    double reference[SBIP_MAX_SPACE];
    if (!sbip_mesh_locate(&space->mesh, x, &cell, reference)) return 0;
    sbip_space_shapes(space, reference, weight);
    memcpy(vertex, space->mesh.vertex + cell * space->mesh.corners, space->mesh.corners * sizeof *vertex);
    return space->mesh.corners;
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
                            .locate = locate};
    sbip_status status = SBIP_OK;
    for (size_t k = 0; status == SBIP_OK && k < cast->count; k++)
        status = sbip_field_at_vertices(cast->fields[k], cast->space, cast->model->parameters, &s->arena,
                                        &s->given[k], err);
    if (status == SBIP_OK)
        *scene = &s->scene;
    else
        destroy(s);
    return status;
}
