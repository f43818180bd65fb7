/* Continuous P1 or Q1 functions on a mesh, with prescribed values on its boundary. */
#ifndef SBIP_PROBLEMS_FEM_SPACE_H
#define SBIP_PROBLEMS_FEM_SPACE_H

#include "problems/fem/mesh.h"

#define SBIP_PRESCRIBED ((size_t)-1)

enum { SBIP_MAX_PAIRS = SBIP_MAX_CORNERS * (SBIP_MAX_CORNERS + 1) / 2 };

/* A Gauss rule and the shape functions phi_a on one cell; all cells are translates of it. A pair is two
 * corners a >= b, in the order (0, 0), (1, 0), (1, 1), (2, 0), ... */
typedef struct {
    size_t points, pairs;
    double *offset;    /* points x dimension: from the cell's first corner */
    double *load;      /* points x corners: weight * phi_a */
    double *stiffness; /* points x SBIP_MAX_PAIRS: weight * grad phi_a . grad phi_b */
} sbip_element;

/* A field is held as its values at the Gauss points, cell by cell. */
typedef struct {
    sbip_mesh mesh;
    sbip_element element;
    size_t points, unknowns;
    size_t *unknown;    /* vertices: each one's unknown, or SBIP_PRESCRIBED */
    double *prescribed; /* vertices: the boundary's values, and 0 inside */
} sbip_space;

/* Completes a space whose mesh is set. The boundary's values start as 0. */
sbip_status sbip_space_init(sbip_space *space, size_t gauss_points, sbip_arena *arena, sbip_error *err);

/* phi_a at a place in the reference cell, for each corner a. */
void sbip_space_shapes(const sbip_space *space, const double *reference, double *shapes);

/* Where Gauss point q of a cell lies. */
static inline void sbip_space_place(const sbip_space *space, size_t cell, size_t q, double *restrict x) {
    const sbip_mesh *mesh = &space->mesh;
    const double *origin = mesh->position + mesh->vertex[cell * mesh->corners] * mesh->dimension;
    const double *offset = space->element.offset + q * mesh->dimension;
    for (size_t d = 0; d < SBIP_MAX_SPACE; d++)
        if (d < mesh->dimension) x[d] = origin[d] + offset[d];
}

/* Where Gauss point number `point` of the whole mesh lies. */
void sbip_space_point(const sbip_space *space, size_t point, double *x);

/* How many threads a pass over all Gauss points is worth. */
size_t sbip_space_threads(const sbip_space *space);

#endif
