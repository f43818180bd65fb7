/* Functions of space, given by formulas and sampled where a model needs them. */
#ifndef SBIP_PROBLEMS_FEM_FIELD_H
#define SBIP_PROBLEMS_FEM_FIELD_H

#include "input/formula.h"
#include "problems/fem/space.h"
#include "problems/operator/series.h"

/* Passes a status on, and puts the node's file, line and key before the message if it is SBIP_BAD_INPUT. */
sbip_status sbip_blame(sbip_node node, sbip_status status, sbip_error *err);

/* Where a formula is sampled: the Gauss points of a space, if there is one, and then a list of further
 * points. */
typedef struct {
    size_t dimension, count;
    const sbip_space *space;
    const double *further; /* their coordinates, point by point */
} sbip_places;

static inline sbip_places sbip_gauss_places(const sbip_space *space) {
    return (sbip_places){space->mesh.dimension, space->points, space, NULL};
}
void sbip_place(sbip_places places, size_t index, double *x);

/* Samples one formula in x1, x2, ... */
sbip_status sbip_sample_formula(sbip_node node, sbip_places places, double *values, sbip_error *err);

/* The same at the nodes on the boundary. The other entries of `values` (nodes) stay. */
sbip_status sbip_sample_boundary(sbip_node node, const sbip_space *space, double *values, sbip_error *err);

/* mean + sum_j y_j psi_j, or the exponential of that. */
typedef struct {
    bool exponential;
    sbip_formulas mean, modes;
    bool endless; /* one formula gives a mode for every j */
    size_t terms; /* the modes in use; later parameters do not enter */
} sbip_field;

/* Reads {mean, modes, form}, or a lone formula for the mean. */
sbip_status sbip_field_read(sbip_node node, size_t dimension, size_t parameters, sbip_arena *arena,
                            sbip_field *field, sbip_error *err);

/* Samples a field's parts one at a time, so that no more than one needs to be in memory. */
typedef struct {
    sbip_places places;
    const sbip_field *field;
    size_t threads;
    sbip_calculator *calculators; /* threads: for the modes */
    double *values;               /* places.count: the part that was sampled last */
} sbip_sampler;

/* Close the sampler even after a failure. Closing one that is all zero does nothing. */
sbip_status sbip_sampler_open(const sbip_field *field, sbip_places places, sbip_arena *arena,
                              sbip_sampler *sampler, sbip_error *err);
void sbip_sampler_close(sbip_sampler *sampler);

/* A value that is not finite gives SBIP_BAD_INPUT, with its place. Modes count from 0 here. */
sbip_status sbip_sample_mean(const sbip_sampler *sampler, sbip_error *err);
sbip_status sbip_sample_mode(const sbip_sampler *sampler, size_t j, sbip_error *err);

/* One value of a mode. */
double sbip_mode_at(const sbip_sampler *sampler, size_t j, const double *x);

/* The field at y, from a series of its sampled parts. */
void sbip_field_evaluate(const sbip_field *field, const sbip_series *series, const double *y, double *values);

#endif
