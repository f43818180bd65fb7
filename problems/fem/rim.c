#include "problems/fem/rim.h"

/* The face across direction d, at its near or far end, with a point of the rule on it. */
static sbip_rim_point place_point(const sbip_space *space, size_t cell, size_t d, bool is_far,
                                  const sbip_element *face, size_t q) {
    const size_t n = space->mesh.dimension;
    const sbip_cell_map map = sbip_mesh_map(&space->mesh, cell);
    sbip_rim_point point = {.cell = cell, .weight = face->weight[q] * map.volume * map.inverse[d][d]};
    double reference[SBIP_MAX_SPACE], gradient[SBIP_MAX_SHAPES * SBIP_MAX_SPACE];
    for (size_t k = 0; k < n; k++)
        reference[k] = k == d ? is_far : face->reference[q * (n - 1) + k - (k > d)];
    point.normal[d] = is_far ? 1 : -1;
    sbip_map_point(&map, n, reference, point.x);
    sbip_element_shapes(&space->element, reference, point.value, gradient);
    for (size_t a = 0; a < space->element.shapes; a++)
        sbip_map_gradient(&map, n, gradient + a * n, point.gradient[a]);
    return point;
}

sbip_status sbip_rim_new(const sbip_space *space, sbip_arena *arena, sbip_rim *rim, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    sbip_element face = {.dimension = mesh->dimension - 1, .degree = 1, .order = space->element.order};
    SBIP_TRY(sbip_element_init(&face, arena, err));
    *rim = (sbip_rim){0};
    SBIP_TAKE(arena, rim->points, 2 * mesh->dimension * mesh->cells / mesh->side * face.points);
    SBIP_TRY(sbip_arena_check(arena, "the boundary", err));
    for (size_t cell = 0; cell < mesh->cells; cell++)
        for (size_t d = 0, rest = cell; d < mesh->dimension; d++, rest /= mesh->side)
            for (size_t end = 0; end < 2; end++)
                for (size_t q = 0; rest % mesh->side == end * (mesh->side - 1) && q < face.points; q++)
                    rim->points[rim->count++] = place_point(space, cell, d, end, &face, q);
    return SBIP_OK;
}
