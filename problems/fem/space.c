#include "problems/fem/space.h"

#include <gsl/gsl_integration.h>
#include <math.h>

#include "core/parallel.h"

enum { POINTS_PER_THREAD = 1 << 13 };

/* phi_corner, or its derivative in the direction `along` if that is below the dimension. */
static double shape(size_t dimension, size_t corner, const double *reference, size_t along) {
    double product = 1;
    for (size_t d = 0; d < dimension; d++) {
        const bool far = corner >> d & 1;
        if (d == along)
            product *= far ? 1 : -1;
        else
            product *= far ? reference[d] : 1 - reference[d];
    }
    return product;
}

void sbip_space_shapes(const sbip_space *space, const double *reference, double *shapes) {
    const size_t dimension = space->mesh.dimension;
    for (size_t a = 0; a < space->mesh.corners; a++) shapes[a] = shape(dimension, a, reference, dimension);
}

static void tabulate_point(const sbip_space *space, size_t q, const double *reference, double weight) {
    const sbip_mesh *mesh = &space->mesh;
    const sbip_element *element = &space->element;
    const double side = (double)mesh->side;
    for (size_t d = 0; d < mesh->dimension; d++)
        element->offset[q * mesh->dimension + d] = reference[d] / side;
    for (size_t a = 0, pair = 0; a < mesh->corners; a++) {
        element->load[q * mesh->corners + a] = weight * shape(mesh->dimension, a, reference, mesh->dimension);
        for (size_t b = 0; b <= a; b++, pair++) {
            double dot = 0;
            for (size_t d = 0; d < mesh->dimension; d++)
                dot += shape(mesh->dimension, a, reference, d) * shape(mesh->dimension, b, reference, d);
            element->stiffness[q * SBIP_MAX_PAIRS + pair] = weight * side * side * dot;
        }
    }
}

static sbip_status tabulate(const sbip_space *space, size_t order, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(order);
    if (!rule) return sbip_fail(err, SBIP_FAILED, "no memory for a Gauss rule");
    for (size_t q = 0; q < space->element.points; q++) {
        double reference[SBIP_MAX_SPACE] = {0}, product = 1 / (double)mesh->cells;
        for (size_t d = 0, rest = q; d < mesh->dimension; d++, rest /= order) {
            double weight = 0;
            gsl_integration_glfixed_point(0, 1, rest % order, &reference[d], &weight, rule);
            product *= weight;
        }
        tabulate_point(space, q, reference, product);
    }
    gsl_integration_glfixed_table_free(rule);
    return SBIP_OK;
}

sbip_status sbip_space_init(sbip_space *space, size_t gauss_points, sbip_arena *arena, sbip_error *err) {
    const sbip_mesh *mesh = &space->mesh;
    sbip_element *element = &space->element;
    *element = (sbip_element){.points = 1, .pairs = mesh->corners * (mesh->corners + 1) / 2};
    for (size_t d = 0; d < mesh->dimension; d++) element->points *= gauss_points;
    space->points = mesh->cells * element->points;
    SBIP_TAKE(arena, element->offset, element->points * mesh->dimension);
    SBIP_TAKE(arena, element->load, element->points * mesh->corners);
    SBIP_TAKE(arena, element->stiffness, element->points * SBIP_MAX_PAIRS);
    SBIP_TAKE(arena, space->unknown, mesh->vertices);
    SBIP_TAKE(arena, space->prescribed, mesh->vertices);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    space->unknowns = 0;
    for (size_t v = 0; v < mesh->vertices; v++)
        space->unknown[v] = mesh->on_boundary[v] ? SBIP_PRESCRIBED : space->unknowns++;
    return tabulate(space, gauss_points, err);
}

void sbip_space_point(const sbip_space *space, size_t point, double *x) {
    sbip_space_place(space, point / space->element.points, point % space->element.points, x);
}

size_t sbip_space_threads(const sbip_space *space) {
    return sbip_min(sbip_thread_count(0), 1 + space->points / POINTS_PER_THREAD);
}
