/* A Gauss rule on the boundary of a mesh. */
#ifndef SBIP_PROBLEMS_FEM_RIM_H
#define SBIP_PROBLEMS_FEM_RIM_H

#include "problems/fem/space.h"

typedef struct {
    size_t facet, cell;
    double weight; /* with the surface's measure */
    double x[SBIP_MAX_SPACE], normal[SBIP_MAX_SPACE];
    double value[SBIP_MAX_SHAPES], gradient[SBIP_MAX_SHAPES][SBIP_MAX_SPACE]; /* of the cell's shapes */
} sbip_rim_point;

typedef struct {
    size_t count;
    sbip_rim_point *points;
} sbip_rim;

/* Appends the points of a group, or for SIZE_MAX of the whole boundary. All zero is an empty rim. */
sbip_status sbip_rim_add(const sbip_space *space, size_t group, sbip_arena *arena, sbip_rim *rim,
                         sbip_error *err);

#endif
