/* A model that solves A(y) x = b(y) and reports linear functionals of x. */
#ifndef SBIP_PROBLEMS_OPERATOR_SYSTEM_H
#define SBIP_PROBLEMS_OPERATOR_SYSTEM_H

#include <smolyak-bip/model.h>

#include "input/matrix.h"
#include "problems/operator/solver.h"
#include "problems/parameters.h"

/* Where an assembler writes, for `width` points (see width.h). */
typedef struct {
    size_t width;
    double *entries, *rhs, *scratch;
} sbip_assembly;

/* How A and b depend on y. */
typedef struct {
    void *source;
    size_t scratch; /* values for each point */
    /* Called once for each width in use. Gives the nanoseconds that a point's assembly takes. */
    sbip_status (*prepare)(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err);
    bool (*ignores)(const void *source, size_t j);
    void (*assemble)(const void *source, const double *y, const sbip_assembly *to);
    /* dA/dy_j and db/dy_j, at the one point that was last assembled with this scratch. */
    void (*differentiate)(const void *source, size_t j, const sbip_assembly *to);
} sbip_assembler;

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
/* Writes one output's weights out in full. */
void sbip_output_weights(const sbip_outputs *outputs, size_t output, size_t unknowns, double *weights);

typedef struct {
    sbip_parameters box;
    sbip_pattern pattern; /* symmetric exactly when A should be positive definite */
    sbip_assembler assembler;
    sbip_outputs outputs;
    /* The sign of det A at the box's centre, or 0 if it is not watched. A point of the box with the other
     * sign shows that A is singular somewhere between. */
    double centre_sign;
    bool always_regular; /* so that a breakdown is the fault of rounding, not of the problem */
    sbip_plan plan;
    size_t least_tile; /* fewer points than this are solved faster one by one */
} sbip_system;

/* Analyses a system whose box, pattern and assembler are set. Free the plan even after a failure. */
sbip_status sbip_system_analyse(sbip_system *system, sbip_arena *arena, sbip_error *err);

/* Fills in the model's sizes, cost and solving functions. Its state must begin with the analysed system. */
sbip_status sbip_system_serve(sbip_model *model, sbip_arena *arena, sbip_error *err);

/* One thread's memory for solving `width` points at once. */
typedef struct {
    const sbip_system *system;
    double *y; /* parameters x width */
    sbip_assembly assembly;
    sbip_factor factor;
} sbip_solve;

/* y starts at the box's centre. Close solve->factor even after a failure. */
sbip_status sbip_solve_open(const sbip_system *system, size_t width, sbip_arena *arena, sbip_solve *solve,
                            sbip_error *err);
/* Assembles and factorises at solve->y. A breakdown only shows in solve->factor.sign. */
sbip_status sbip_solve_factorise(sbip_solve *solve, sbip_error *err);
/* The same, and leaves x in solve->assembly.rhs. A breakdown is an error that names y. */
sbip_status sbip_solve_run(sbip_solve *solve, sbip_error *err);

/* Solves at one point in a workspace of a served model. Writes the observations; *x lasts until the next
 * solve. */
sbip_status sbip_system_reveal(void *opened, const double *y, double *observations,
                               const sbip_system **system, const double **x, sbip_error *err);

#endif
