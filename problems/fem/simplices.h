/* A mesh of triangles or tetrahedra, from the simplices of a file. */
#ifndef SBIP_PROBLEMS_FEM_SIMPLICES_H
#define SBIP_PROBLEMS_FEM_SIMPLICES_H

#include "input/gmsh.h"
#include "problems/fem/mesh.h"

/* Halves every edge. The new vertices follow the old. */
sbip_status sbip_simplices_refine(sbip_gmsh *file, sbip_arena *arena, sbip_error *err);

/* The cells are the simplices of the highest dimension, and the vertices those that they use, in the file's
 * order. The boundary is the faces of one cell only. The file's simplices are reordered. */
sbip_status sbip_mesh_of_simplices(sbip_gmsh *file, sbip_arena *arena, sbip_mesh *mesh, sbip_error *err);

#endif
