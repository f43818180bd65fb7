#include "problems/fem/rim.h"

#include <math.h>

/* Point q of the face's rule, on the reference cell, and the face's outward normal there. The normal's length
 * is the face's size over the cell's volume. */
static void place_on_face(const sbip_element *face, size_t number, size_t q, double *reference,
                          double *normal) {
    const size_t n = face->dimension + 1,
                 across = face->is_simplex ? (number ? number - 1 : n - 1) : number / 2;
    const bool is_slanted = face->is_simplex && number == 0;
    double rest = 1;
    for (size_t k = 0; k < n; k++) {
        reference[k] = k == across ? 0 : face->reference[q * (n - 1) + k - (k > across)];
        rest -= reference[k];
        normal[k] = is_slanted ? (double)n : 0;
    }
    reference[across] = is_slanted ? rest : face->is_simplex ? 0 : (double)(number % 2);
    if (!is_slanted) normal[across] = face->is_simplex ? -(double)n : number % 2 ? 1 : -1;
}

static sbip_rim_point place_point(const sbip_space *space, size_t facet, const sbip_element *face, size_t q) {
    const size_t n = space->mesh.dimension;
    sbip_rim_point point = {.facet = facet, .cell = space->mesh.facets[facet].cell};
    const sbip_cell_map map = sbip_mesh_map(&space->mesh, point.cell);
    double reference[SBIP_MAX_SPACE], normal[SBIP_MAX_SPACE] = {0},
                                      gradient[SBIP_MAX_SHAPES * SBIP_MAX_SPACE] = {0};
    place_on_face(face, space->mesh.facets[facet].face, q, reference, normal);
    sbip_map_gradient(&map, n, normal, point.normal);
    const double length = hypot(hypot(point.normal[0], point.normal[1]), point.normal[2]);
    for (size_t d = 0; d < n; d++) point.normal[d] /= length;
    point.weight = face->weight[q] * map.volume * length;
    sbip_map_point(&map, n, reference, point.x);
    sbip_element_shapes(&space->element, reference, point.value, gradient);
    for (size_t a = 0; a < space->element.shapes; a++)
        sbip_map_gradient(&map, n, gradient + a * n, point.gradient[a]);
    return point;
}

sbip_status sbip_rim_add(const sbip_space *space, size_t group, sbip_arena *arena, sbip_rim *rim,
                         sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    sbip_element face = {.dimension = mesh->dimension - 1,
                         .degree = 1,
                         .order = space->element.order,
                         .is_simplex = !mesh->side};
    SBIP_TRY(sbip_element_init(&face, arena, err));
    for (size_t facet = 0; facet < mesh->facet_count; facet++) {
        if (group < mesh->groups && !sbip_has_group(mesh->facet_groups + facet * mesh->words, group))
            continue;
        SBIP_RESERVE(arena, rim->points, rim->count + face.points);
        SBIP_TRY(sbip_arena_check(arena, "the boundary", err));
        for (size_t q = 0; q < face.points; q++)
            rim->points[rim->count++] = place_point(space, facet, &face, q);
    }
    return SBIP_OK;
}
