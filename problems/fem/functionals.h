/* What is reported of a finite-element function u: values at points, and weighted integrals. */
#ifndef SBIP_PROBLEMS_FEM_FUNCTIONALS_H
#define SBIP_PROBLEMS_FEM_FUNCTIONALS_H

#include "problems/fem/space.h"
#include "problems/operator/outputs.h"

/* Reads points of the domain, one in each row. An absent node has none. */
sbip_status sbip_points_read(sbip_node node, const sbip_mesh *mesh, sbip_arena *arena, sbip_dense *points,
                             sbip_error *err);

/* The outputs that are integrals, in order, each with its weight at the Gauss points. */
typedef struct {
    size_t count;
    struct {
        size_t output;
        const double *weight;
    } * each;
} sbip_integrals;

/* Reads {points, integrals} and appends an output for each, points first. Unless `names` is NULL, *names
 * gets their names, and likewise `kept` is extended. The space's boundary values must be set. */
sbip_status sbip_functionals_read(sbip_node node, const sbip_space *space, sbip_arena *arena,
                                  sbip_outputs *outputs, const char ***names, sbip_integrals *kept,
                                  sbip_error *err);

/* Appends u at every vertex. */
sbip_status sbip_functionals_field(const sbip_space *space, sbip_arena *arena, sbip_outputs *outputs,
                                   sbip_error *err);

#endif
