/* A mesh of the unit interval, square or cube, by equal cells. */
#ifndef SBIP_PROBLEMS_FEM_MESH_H
#define SBIP_PROBLEMS_FEM_MESH_H

#include "core/arena.h"

enum { SBIP_MAX_SPACE = 3, SBIP_MAX_CORNERS = 8 };

/* Vertices and cells are numbered with x1 running fastest. Bit d of a corner's number says whether it lies at
 * the cell's far end in direction d. */
typedef struct {
    size_t dimension, side; /* `side` cells in each direction */
    size_t vertices, cells, corners;
    double *position;  /* vertices x dimension */
    size_t *vertex;    /* cells x corners */
    bool *on_boundary; /* vertices */
} sbip_mesh;

sbip_status sbip_mesh_new(size_t dimension, size_t side, sbip_arena *arena, sbip_mesh *mesh, sbip_error *err);

/* Finds a cell that holds x, and x's place in the reference cell [0, 1]^d. False if x is outside the mesh. */
bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference);

#endif
