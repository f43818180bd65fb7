#include "problems/fem/space.h"

#include <string.h>

/* The nodes lie on a grid that is `degree` times as fine as the cells. */
static void place_nodes(const sbip_space *space, size_t cell) {
    const sbip_mesh *mesh = &space->mesh;
    const size_t degree = space->element.degree, last = degree * mesh->side;
    const sbip_cell_map map = sbip_mesh_map(mesh, cell);
    for (size_t a = 0; a < space->element.shapes; a++) {
        size_t node = 0;
        double reference[SBIP_MAX_SPACE];
        for (size_t d = 0, cells = cell, shapes = a, stride = 1; d < mesh->dimension;
             d++, cells /= mesh->side, shapes /= degree + 1, stride *= last + 1) {
            const size_t step = degree * (cells % mesh->side) + shapes % (degree + 1);
            node += step * stride;
            reference[d] = (double)(shapes % (degree + 1)) / (double)degree;
        }
        space->node[cell * space->element.shapes + a] = node;
        sbip_map_point(&map, mesh->dimension, reference, space->position + node * mesh->dimension);
    }
}

static void mark_facet(const sbip_space *space, size_t facet, bool *marked) {
    const sbip_facet at = space->mesh.facets[facet];
    for (size_t a = 0; a < space->element.shapes; a++)
        if (sbip_lies_on_face(&space->mesh, space->element.degree, a, at.face))
            marked[space->node[at.cell * space->element.shapes + a]] = true;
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

sbip_status sbip_space_init(sbip_space *space, size_t degree, size_t gauss_points, sbip_arena *arena,
                            sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    space->element = (sbip_element){
        .dimension = mesh->dimension, .degree = degree, .order = gauss_points, .is_simplex = !mesh->side};
    SBIP_TRY(sbip_element_init(&space->element, arena, err));
    space->points = mesh->cells * space->element.points;
    space->nodes = degree == 1 ? mesh->vertices : 1;
    for (size_t d = 0; degree > 1 && d < mesh->dimension; d++) space->nodes *= degree * mesh->side + 1;
    space->node = degree == 1 ? mesh->vertex
                              : sbip_take(arena, mesh->cells * space->element.shapes, sizeof *space->node);
    space->position = degree == 1 ? mesh->position
                                  : sbip_take(arena, space->nodes * mesh->dimension, sizeof *space->position);
    SBIP_TAKE(arena, space->on_boundary, space->nodes);
    SBIP_TAKE(arena, space->unknown, space->nodes);
    SBIP_TAKE(arena, space->prescribed, space->nodes);
    if (mesh->side && !mesh->is_graded)
        SBIP_TAKE(arena, space->stiffness, space->element.points * space->element.pairs);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (size_t cell = 0; degree > 1 && cell < mesh->cells; cell++) place_nodes(space, cell);
    if (space->stiffness) tabulate_stiffness(space);
    for (size_t facet = 0; facet < mesh->facet_count; facet++) mark_facet(space, facet, space->on_boundary);
    for (size_t node = 0; node < space->nodes; node++) space->unknown[node] = node;
    space->rows = space->unknowns = space->nodes;
    space->row = space->unknown;
    return SBIP_OK;
}

sbip_status sbip_space_prescribe(sbip_space *space, const uint64_t *spared, bool holds, sbip_arena *arena,
                                 sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    bool *is_prescribed = sbip_take(arena, space->nodes, sizeof *is_prescribed);
    if (holds) SBIP_TAKE(arena, space->row, space->nodes);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (size_t facet = 0; facet < mesh->facet_count; facet++) {
        uint64_t shared = 0;
        for (size_t w = 0; w < mesh->words; w++)
            shared |= spared[w] & mesh->facet_groups[facet * mesh->words + w];
        if (!shared) mark_facet(space, facet, is_prescribed);
    }
    space->unknowns = 0;
    for (size_t node = 0; node < space->nodes; node++)
        space->unknown[node] = is_prescribed[node] ? SBIP_PRESCRIBED : space->unknowns++;
    space->rows = space->unknowns;
    for (size_t node = 0; holds && node < space->nodes; node++)
        space->row[node] = is_prescribed[node] ? space->rows++ : space->unknown[node];
    sbip_release(arena, is_prescribed);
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
    sbip_element_shapes(
        &(sbip_element){
            .dimension = mesh->dimension, .degree = 1, .is_simplex = !mesh->side, .shapes = mesh->corners},
        reference, weight, NULL);
    memcpy(vertex, mesh->vertex + cell * mesh->corners, mesh->corners * sizeof *vertex);
    return mesh->corners;
}
