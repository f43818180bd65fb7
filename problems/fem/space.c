#include "problems/fem/space.h"

#include <string.h>

/* The nodes lie on a grid that is `degree` times as fine as the cells. */
static void place_nodes(const sbip_space *space, size_t cell) {
    const sbip_mesh *mesh = &space->mesh;
    const size_t degree = space->element.degree, last = degree * mesh->side;
    const sbip_cell_map map = sbip_mesh_map(mesh, cell);
    for (size_t a = 0; a < space->element.shapes; a++) {
        size_t node = 0;
        bool on_boundary = false;
        double reference[SBIP_MAX_SPACE];
        for (size_t d = 0, cells = cell, shapes = a, stride = 1; d < mesh->dimension;
             d++, cells /= mesh->side, shapes /= degree + 1, stride *= last + 1) {
            const size_t step = degree * (cells % mesh->side) + shapes % (degree + 1);
            node += step * stride;
            on_boundary |= step == 0 || step == last;
            reference[d] = (double)(shapes % (degree + 1)) / (double)degree;
        }
        space->on_boundary[node] = on_boundary;
        if (degree == 1) continue;
        space->node[cell * space->element.shapes + a] = node;
        sbip_map_point(&map, mesh->dimension, reference, space->position + node * mesh->dimension);
    }
}

static void tabulate_stiffness(const sbip_space *space) {
    const sbip_element *e = &space->element;
    const double side = (double)space->mesh.side, factor = side * side / (double)space->mesh.cells;
    for (size_t q = 0; q < e->points; q++)
        for (size_t d = 0; d < e->dimension; d++)
            for (size_t pair = 0; pair < e->pairs; pair++)
                space->stiffness[q * e->pairs + pair] +=
                    factor * e->products[(q * (e->components + 1) + sbip_component(d, d)) * e->pairs + pair];
}

sbip_status sbip_space_init(sbip_space *space, size_t degree, size_t gauss_points, bool prescribes,
                            sbip_arena *arena, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    space->element = (sbip_element){.dimension = mesh->dimension, .degree = degree, .order = gauss_points};
    SBIP_TRY(sbip_element_init(&space->element, arena, err));
    space->points = mesh->cells * space->element.points;
    space->nodes = 1;
    for (size_t d = 0; d < mesh->dimension; d++) space->nodes *= degree * mesh->side + 1;
    space->node = degree == 1 ? mesh->vertex
                              : sbip_take(arena, mesh->cells * space->element.shapes, sizeof *space->node);
    space->position = degree == 1 ? mesh->position
                                  : sbip_take(arena, space->nodes * mesh->dimension, sizeof *space->position);
    SBIP_TAKE(arena, space->on_boundary, space->nodes);
    SBIP_TAKE(arena, space->unknown, space->nodes);
    SBIP_TAKE(arena, space->prescribed, space->nodes);
    if (!mesh->is_graded) SBIP_TAKE(arena, space->stiffness, space->element.points * space->element.pairs);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (size_t cell = 0; cell < mesh->cells; cell++) place_nodes(space, cell);
    if (space->stiffness) tabulate_stiffness(space);
    space->unknowns = 0;
    for (size_t node = 0; node < space->nodes; node++)
        space->unknown[node] = prescribes && space->on_boundary[node] ? SBIP_PRESCRIBED : space->unknowns++;
    return SBIP_OK;
}

void sbip_space_point(const sbip_space *space, size_t point, double *x) {
    const sbip_element *element = &space->element;
    const sbip_cell_map map = sbip_mesh_map(&space->mesh, point / element->points);
    sbip_map_point(&map, element->dimension,
                   element->reference + point % element->points * element->dimension, x);
}

size_t sbip_space_stencil(const sbip_space *space, const double *x, size_t *vertex, double *weight) {
    const sbip_mesh *mesh = &space->mesh;
    size_t cell;
    double reference[SBIP_MAX_SPACE];
    if (!sbip_mesh_locate(mesh, x, &cell, reference)) return 0;
    sbip_element_shapes(&(sbip_element){.dimension = mesh->dimension, .degree = 1, .shapes = mesh->corners},
                        reference, weight, NULL);
    memcpy(vertex, mesh->vertex + cell * mesh->corners, mesh->corners * sizeof *vertex);
    return mesh->corners;
}
