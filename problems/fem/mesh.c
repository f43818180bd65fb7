#include "problems/fem/mesh.h"

#include <math.h>

static double edge(const sbip_mesh *mesh, size_t step) {
    const double share = (double)step / (double)mesh->side;
    return mesh->is_graded ? (1 - cos(M_PI * share)) / 2 : share;
}

static void place_vertices(sbip_mesh *mesh) {
    for (size_t v = 0; v < mesh->vertices; v++)
        for (size_t d = 0, rest = v; d < mesh->dimension; d++, rest /= mesh->side + 1)
            mesh->position[v * mesh->dimension + d] = edge(mesh, rest % (mesh->side + 1));
}

static void connect_cells(sbip_mesh *mesh) {
    const size_t side = mesh->side;
    for (size_t cell = 0; cell < mesh->cells; cell++) {
        size_t *vertex = mesh->vertex + cell * mesh->corners;
        for (size_t d = 0, rest = cell, stride = 1; d < mesh->dimension;
             d++, rest /= side, stride *= side + 1)
            for (size_t corner = 0; corner < mesh->corners; corner++)
                vertex[corner] += (rest % side + (corner >> d & 1)) * stride;
    }
}

sbip_status sbip_mesh_build(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err) {
    mesh->vertices = mesh->cells = mesh->corners = 1;
    for (size_t d = 0; d < mesh->dimension; d++) {
        mesh->vertices *= mesh->side + 1;
        mesh->cells *= mesh->side;
        mesh->corners *= 2;
    }
    SBIP_TAKE(arena, mesh->position, mesh->vertices * mesh->dimension);
    SBIP_TAKE(arena, mesh->vertex, mesh->cells * mesh->corners);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    place_vertices(mesh);
    connect_cells(mesh);
    return SBIP_OK;
}

sbip_cell_map sbip_mesh_map(const sbip_mesh *mesh, size_t cell) {
    const size_t *vertex = mesh->vertex + cell * mesh->corners;
    const double *far = mesh->position + vertex[mesh->corners - 1] * mesh->dimension;
    sbip_cell_map map = {.origin = mesh->position + vertex[0] * mesh->dimension, .volume = 1};
    for (size_t d = 0; d < mesh->dimension; d++) {
        map.volume *= map.jacobian[d][d] = far[d] - map.origin[d];
        map.inverse[d][d] = 1 / map.jacobian[d][d];
    }
    return map;
}

bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference) {
    *cell = 0;
    for (size_t d = mesh->dimension; d-- > 0;) {
        if (!(x[d] >= 0 && x[d] <= 1)) return false;
        const double scaled = (mesh->is_graded ? acos(1 - 2 * x[d]) / M_PI : x[d]) * (double)mesh->side;
        const size_t step = sbip_min((size_t)scaled, mesh->side - 1);
        reference[d] = mesh->is_graded ? (x[d] - edge(mesh, step)) / (edge(mesh, step + 1) - edge(mesh, step))
                                       : scaled - (double)step;
        *cell = *cell * mesh->side + step;
    }
    return true;
}
