/* Linear functionals of a vector x. */
#ifndef SBIP_PROBLEMS_OPERATOR_OUTPUTS_H
#define SBIP_PROBLEMS_OPERATOR_OUTPUTS_H

#include "input/matrix.h"

/* outputs = weights x + offset: first the observations, then the QoI. */
typedef struct {
    sbip_sparse weights;
    double *offset;
    size_t observations;
} sbip_outputs;

/* Starts an output, whose value is 0 so far. All zero is an empty set of outputs. */
sbip_status sbip_outputs_begin(sbip_outputs *outputs, sbip_arena *arena, sbip_error *err);
/* Adds weight * x[unknown] to the newest output. */
sbip_status sbip_outputs_add(sbip_outputs *outputs, size_t unknown, double weight, sbip_arena *arena,
                             sbip_error *err);
/* weights x for one output, without its offset. */
double sbip_output_of(const sbip_outputs *outputs, size_t output, const double *x);
/* Writes one output, with its offset, for x of unknowns x width. */
void sbip_output_lanes(const sbip_outputs *outputs, size_t output, size_t width, const double *x,
                       double *values);
/* Writes one output's weights out in full. */
void sbip_output_weights(const sbip_outputs *outputs, size_t output, size_t unknowns, double *weights);
/* Writes all outputs of the first `count` lanes, a row for each. */
void sbip_outputs_store(const sbip_outputs *outputs, size_t width, const double *x, size_t count, double *f);

#endif
