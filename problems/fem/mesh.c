#include "problems/fem/mesh.h"

#include <math.h>
#include <string.h>

#include "input/formula.h"
#include "input/number.h"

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

static void list_facets(sbip_mesh *mesh) {
    for (size_t cell = 0; cell < mesh->cells; cell++)
        for (size_t d = 0, rest = cell; d < mesh->dimension; d++, rest /= mesh->side)
            for (size_t end = 0; end < 2; end++) {
                if (rest % mesh->side != end * (mesh->side - 1)) continue;
                sbip_add_group(mesh->facet_groups + mesh->facet_count, 2 * d + end);
                mesh->facets[mesh->facet_count++] = (sbip_facet){cell, 2 * d + end};
            }
}

static bool is_taken(const sbip_mesh *mesh, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (mesh->variables[i] && strcmp(mesh->variables[i], name) == 0) return true;
    return strcmp(name, "j") == 0 || sbip_is_digit(*name) || sbip_formula_reserves(name);
}

sbip_status sbip_mesh_name_variables(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err) {
    const size_t count = mesh->dimension + mesh->groups;
    SBIP_TAKE(arena, mesh->variables, count + 1);
    for (size_t i = 0; i < count; i++) {
        char *name = i < mesh->dimension ? sbip_print(arena, "x%zu", i + 1)
                                         : sbip_print(arena, "%.48s", mesh->group_names[i - mesh->dimension]);
        SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
        for (char *c = name; *c; c++)
            if (!sbip_is_digit(*c) && !((*c | ' ') >= 'a' && (*c | ' ') <= 'z')) *c = '_';
        while (name && is_taken(mesh, i, name)) name = sbip_print(arena, "group_%s", name);
        SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
        mesh->variables[i] = name;
    }
    mesh->variables[count] = "j";
    return SBIP_OK;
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
    static const char *const sides[] = {"left", "right", "bottom", "top", "back", "front"};
    mesh->groups = 2 * mesh->dimension;
    mesh->group_names = sides;
    mesh->words = 1;
    SBIP_TAKE(arena, mesh->facets, mesh->groups * mesh->cells / mesh->side);
    SBIP_TAKE(arena, mesh->facet_groups, mesh->groups * mesh->cells / mesh->side);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    place_vertices(mesh);
    connect_cells(mesh);
    list_facets(mesh);
    return sbip_mesh_name_variables(mesh, arena, err);
}

bool sbip_lies_on_face(const sbip_mesh *mesh, size_t degree, size_t shape, size_t face) {
    if (!mesh->side) return shape != face;
    for (size_t d = 0; d < face / 2; d++) shape /= degree + 1;
    return shape % (degree + 1) == face % 2 * degree;
}

static sbip_cell_map map_simplex(const sbip_mesh *mesh, const size_t *vertex) {
    const size_t n = mesh->dimension;
    sbip_cell_map map = {.origin = mesh->position + vertex[0] * n, .jacobian[2][2] = 1};
    for (size_t d = 0; d < n; d++)
        for (size_t k = 0; k < n; k++)
            map.jacobian[d][k] = mesh->position[vertex[k + 1] * n + d] - map.origin[d];
    const double determinant = sbip_adjugate(map.jacobian, map.inverse);
    for (size_t d = 0; d < n; d++)
        for (size_t k = 0; k < n; k++) map.inverse[d][k] /= determinant;
    map.volume = fabs(determinant) / (n == 2 ? 2 : 6);
    return map;
}

sbip_cell_map sbip_mesh_map(const sbip_mesh *mesh, size_t cell) {
    const size_t *vertex = mesh->vertex + cell * mesh->corners;
    if (!mesh->side) return map_simplex(mesh, vertex);
    const double *far = mesh->position + vertex[mesh->corners - 1] * mesh->dimension;
    sbip_cell_map map = {.origin = mesh->position + vertex[0] * mesh->dimension, .volume = 1};
    for (size_t d = 0; d < mesh->dimension; d++) {
        map.volume *= map.jacobian[d][d] = far[d] - map.origin[d];
        map.inverse[d][d] = 1 / map.jacobian[d][d];
    }
    return map;
}
