#include "problems/fem/mesh.h"

static void place_vertices(sbip_mesh *mesh) {
    const size_t side = mesh->side;
    for (size_t v = 0; v < mesh->vertices; v++)
        for (size_t d = 0, rest = v; d < mesh->dimension; d++, rest /= side + 1) {
            const size_t step = rest % (side + 1);
            mesh->position[v * mesh->dimension + d] = (double)step / (double)side;
            if (step == 0 || step == side) mesh->on_boundary[v] = true;
        }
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

sbip_status sbip_mesh_new(size_t dimension, size_t side, sbip_arena *arena, sbip_mesh *mesh,
                          sbip_error *err) {
    *mesh = (sbip_mesh){.dimension = dimension, .side = side, .vertices = 1, .cells = 1, .corners = 1};
    for (size_t d = 0; d < dimension; d++) {
        mesh->vertices *= side + 1;
        mesh->cells *= side;
        mesh->corners *= 2;
    }
    SBIP_TAKE(arena, mesh->position, mesh->vertices * dimension);
    SBIP_TAKE(arena, mesh->vertex, mesh->cells * mesh->corners);
    SBIP_TAKE(arena, mesh->on_boundary, mesh->vertices);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    place_vertices(mesh);
    connect_cells(mesh);
    return SBIP_OK;
}

bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference) {
    *cell = 0;
    for (size_t d = mesh->dimension; d-- > 0;) {
        if (!(x[d] >= 0 && x[d] <= 1)) return false;
        const double scaled = x[d] * (double)mesh->side;
        const size_t step = sbip_min((size_t)scaled, mesh->side - 1);
        reference[d] = scaled - (double)step;
        *cell = *cell * mesh->side + step;
    }
    return true;
}
