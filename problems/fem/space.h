/* Continuous finite-element functions on a mesh, which may be prescribed on its boundary. */
#ifndef SBIP_PROBLEMS_FEM_SPACE_H
#define SBIP_PROBLEMS_FEM_SPACE_H

#include "problems/fem/element.h"

#define SBIP_PRESCRIBED ((size_t)-1)

/* A field is held as its values at the Gauss points, cell by cell. With degree 1, the nodes are the vertices.
 */
typedef struct {
    sbip_mesh mesh;
    sbip_element element;
    size_t points, nodes, unknowns;
    size_t *node;      /* cells x shapes */
    double *position;  /* nodes x dimension */
    bool *on_boundary; /* nodes */
    size_t *unknown;   /* nodes: each one's unknown, or SBIP_PRESCRIBED */
    /* Prescribed values are either fixed, or vary with the parameters. Then each has a row of its own in the
     * system, after the unknowns', which holds it to its value. */
    double *prescribed; /* nodes: the fixed values, and otherwise 0 */
    size_t rows, *row;  /* nodes: each one's row, or SBIP_PRESCRIBED */
    /* If all cells are alike: points x pairs, the weighted grad phi_a . grad phi_b on each. Otherwise NULL.
     */
    double *stiffness;
} sbip_space;

/* Completes a space whose mesh is built. All nodes are unknowns. */
sbip_status sbip_space_init(sbip_space *space, size_t degree, size_t gauss_points, sbip_arena *arena,
                            sbip_error *err);

/* Prescribes the boundary, but for the facets in one of the groups `spared`. With `holds`, its values will
 * vary; otherwise they start as 0. */
sbip_status sbip_space_prescribe(sbip_space *space, const uint64_t *spared, bool holds, sbip_arena *arena,
                                 sbip_error *err);

/* Where Gauss point number `point` of the whole mesh lies. */
void sbip_space_point(const sbip_space *space, size_t point, double *x);

/* Writes the vertices and weights that interpolate linearly at x, and returns their number: 0 outside the
 * mesh. */
size_t sbip_space_stencil(const sbip_space *space, const double *x, size_t *vertex, double *weight);

#endif
