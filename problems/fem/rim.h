/* A Gauss rule on the boundary of a mesh. */
#ifndef SBIP_PROBLEMS_FEM_RIM_H
#define SBIP_PROBLEMS_FEM_RIM_H

#include "problems/fem/space.h"

typedef struct {
    size_t cell;
    double weight; /* with the surface's measure */
    double x[SBIP_MAX_SPACE], normal[SBIP_MAX_SPACE];
    double value[SBIP_MAX_SHAPES], gradient[SBIP_MAX_SHAPES][SBIP_MAX_SPACE]; /* of the cell's shapes */
} sbip_rim_point;

typedef struct {
    size_t count;
    sbip_rim_point *points;
} sbip_rim;

sbip_status sbip_rim_new(const sbip_space *space, sbip_arena *arena, sbip_rim *rim, sbip_error *err);

#endif
