/* Functions of space, given by formulas and sampled where a model needs them. A formula may name a group of
 * the mesh, which is 1 on it and 0 elsewhere. */
#ifndef SBIP_PROBLEMS_FEM_FIELD_H
#define SBIP_PROBLEMS_FEM_FIELD_H

#include "input/formula.h"
#include "problems/fem/space.h"
#include "problems/operator/series.h"

/* Where a formula is sampled: the first `gauss` are a space's Gauss points, all or none, and the rest are
 * listed. */
typedef struct {
    const sbip_space *space;
    size_t count, gauss;
    const double *further;  /* their coordinates, point by point */
    const uint64_t *groups; /* a set for each of those; may be NULL */
} sbip_places;

static inline sbip_places sbip_gauss_places(const sbip_space *space) {
    return (sbip_places){.space = space, .count = space->points, .gauss = space->points};
}
/* The nodes that are `chosen`, in order. A node is in the groups of the cells and facets that it touches. */
sbip_status sbip_node_places(const sbip_space *space, const bool *chosen, sbip_arena *arena,
                             sbip_places *places, sbip_error *err);
/* The places with these numbers. */
sbip_status sbip_pick_places(sbip_places places, size_t count, const size_t *index, sbip_arena *arena,
                             sbip_places *picked, sbip_error *err);
void sbip_place(sbip_places places, size_t index, double *x);

/* Samples one formula. */
sbip_status sbip_sample_formula(sbip_node node, sbip_places places, double *values, sbip_error *err);

/* The same at the nodes on the boundary. The other entries of `values` (nodes) stay. */
sbip_status sbip_sample_boundary(sbip_node node, const sbip_space *space, double *values, sbip_error *err);

/* mean + sum_j y_(first + j) psi_j, or the exponential of that. */
typedef struct {
    bool exponential;
    sbip_formulas mean, modes;
    bool endless;        /* one formula gives a mode for every later parameter */
    size_t first, terms; /* the parameters first ... first + terms - 1 enter, counted from 0 */
} sbip_field;

/* Reads {mean, modes, form, first, count}, or a lone formula for the mean. */
sbip_status sbip_field_read(sbip_node node, const sbip_mesh *mesh, size_t parameters, sbip_arena *arena,
                            sbip_field *field, sbip_error *err);

/* Samples a field's parts one at a time, so that no more than one needs to be in memory. */
typedef struct {
    sbip_places places; /* may be exchanged for some that are picked from them */
    const sbip_field *field;
    size_t threads;
    sbip_calculator *calculators; /* threads: for the modes */
    double *values;               /* places.count: the part that was sampled last */
} sbip_field_sampler;

/* Close the sampler even after a failure. Closing one that is all zero does nothing. */
sbip_status sbip_field_sampler_open(const sbip_field *field, sbip_places places, sbip_arena *arena,
                                    sbip_field_sampler *sampler, sbip_error *err);
void sbip_field_sampler_close(sbip_field_sampler *sampler);

/* A value that is not finite gives SBIP_BAD_INPUT, with its place. A mode is that of parameter j, from 0. */
sbip_status sbip_sample_mean(const sbip_field_sampler *sampler, sbip_error *err);
sbip_status sbip_sample_mode(const sbip_field_sampler *sampler, size_t j, sbip_error *err);

/* Samples all parts, into a series with a term for each parameter. */
sbip_status sbip_sample_field(const sbip_field *field, sbip_places places, size_t parameters,
                              sbip_arena *arena, sbip_series *series, sbip_error *err);

/* The field at y, from a series of its sampled parts. */
void sbip_field_evaluate(const sbip_field *field, const sbip_series *series, const double *y, double *values);

#endif
