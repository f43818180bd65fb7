/* A mesh of the unit interval, square or cube, by a tensor product of cells. */
#ifndef SBIP_PROBLEMS_FEM_MESH_H
#define SBIP_PROBLEMS_FEM_MESH_H

#include "core/arena.h"

enum { SBIP_MAX_SPACE = 3, SBIP_MAX_CORNERS = 8 };

/* Vertices and cells are numbered with x1 running fastest. Bit d of a corner's number says whether it lies at
 * the cell's far end in direction d. */
typedef struct {
    size_t dimension, side; /* `side` cells in each direction */
    bool is_graded;         /* the cells' edges lie at (1 - cos(pi i / side)) / 2, and not evenly */
    size_t vertices, cells, corners;
    double *position; /* vertices x dimension */
    size_t *vertex;   /* cells x corners */
} sbip_mesh;

/* Completes a mesh whose dimension, side and grading are set. */
sbip_status sbip_mesh_build(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err);

/* x = origin + jacobian reference, from the reference cell [0, 1]^d. */
typedef struct {
    const double *origin;
    double jacobian[SBIP_MAX_SPACE][SBIP_MAX_SPACE], inverse[SBIP_MAX_SPACE][SBIP_MAX_SPACE];
    double volume;
} sbip_cell_map;

sbip_cell_map sbip_mesh_map(const sbip_mesh *mesh, size_t cell);

static inline void sbip_map_point(const sbip_cell_map *map, size_t dimension, const double *reference,
                                  double *restrict x) {
    for (size_t d = 0; d < dimension; d++) {
        x[d] = map->origin[d];
        for (size_t k = 0; k < dimension; k++) x[d] += map->jacobian[d][k] * reference[k];
    }
}

/* Takes a gradient on the reference cell to the cell itself. */
static inline void sbip_map_gradient(const sbip_cell_map *map, size_t dimension, const double *reference,
                                     double *restrict gradient) {
    for (size_t d = 0; d < dimension; d++) {
        gradient[d] = 0;
        for (size_t k = 0; k < dimension; k++) gradient[d] += map->inverse[k][d] * reference[k];
    }
}

/* Finds a cell that holds x, and x's place in the reference cell. False if x is outside the mesh. */
bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference);

#endif
