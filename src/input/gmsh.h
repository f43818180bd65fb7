/* Gmsh's mesh files, of format 4.1 or 2.2, as text or binary. */
#ifndef SBIP_INPUT_GMSH_H
#define SBIP_INPUT_GMSH_H

#include <stdint.h>

#include "input/file.h"

#define SBIP_NO_GROUP UINT32_MAX

enum { SBIP_MAX_GROUPS = 1024 };

/* A segment, a triangle or a tetrahedron. One that is in several physical groups is listed once for each. */
typedef struct {
    uint32_t dimension, group;
    size_t vertex[4];
} sbip_simplex;

typedef struct {
    size_t vertices, count, groups;
    double (*position)[3];   /* in the order of the nodes' tags */
    sbip_simplex *simplices; /* never NULL */
    /* Groups of one name are one. A group without a name is called curve_7, surface_7 or volume_7. */
    const char **group_names;
} sbip_gmsh;

/* Reads what is left of a file. A fault gives SBIP_BAD_INPUT, with the path and the cause. */
sbip_status sbip_gmsh_parse(sbip_file file, sbip_arena *arena, sbip_gmsh *mesh, sbip_error *err);

#endif
