/* A model that solves A(y) x = b(y) and reports linear functionals of x. */
#ifndef SBIP_PROBLEMS_OPERATOR_SYSTEM_H
#define SBIP_PROBLEMS_OPERATOR_SYSTEM_H

#include <float.h>
#include <smolyak-bip/model.h>

#include "problems/operator/outputs.h"
#include "problems/operator/solver.h"
#include "problems/parameters.h"

/* Where an assembler writes, for `width` points (see width.h). */
typedef struct {
    size_t width;
    double *entries, *rhs, *scratch;
    void *state; /* what the assembler has opened */
} sbip_assembly;

/* How A and b depend on y. */
typedef struct {
    void *source;
    size_t scratch; /* values for each point */
    /* Called once for each width in use. Gives the nanoseconds that a point's assembly takes. */
    sbip_status (*prepare)(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err);
    bool (*ignores)(const void *source, size_t j);
    sbip_status (*assemble)(const void *source, const double *y, const sbip_assembly *to, sbip_error *err);
    /* dA/dy_j and db/dy_j, at the one point that was last assembled with this scratch. May be NULL. */
    void (*differentiate)(const void *source, size_t j, const sbip_assembly *to);
    /* For what a thread needs beside the scratch. Both may be NULL. */
    sbip_status (*open)(const void *source, sbip_arena *arena, void **state, sbip_error *err);
    void (*close)(void *state);
    /* Adds up the sizes of each entry's terms, at one point. NULL if that is the entry's own size. */
    void (*add_up_sizes)(const void *source, const double *y, double *entries, double *rhs);
} sbip_assembler;

typedef struct sbip_solve sbip_solve;
typedef struct sbip_gauge sbip_gauge;

/* How far rounding can move a row, against the sizes of its terms: an entry is a sum of some dozens. */
#define SBIP_ROW_ROUNDING (64 * DBL_EPSILON)

typedef struct {
    sbip_parameters box;
    sbip_pattern pattern; /* symmetric exactly when A should be positive definite */
    sbip_assembler assembler;
    sbip_outputs outputs;
    /* The sign of det A at the box's centre, or 0 if it is not watched. A point of the box with the other
     * sign shows that A is singular somewhere between. */
    double centre_sign;
    const double *cancelled; /* for each row, the size of further terms that may have cancelled; or NULL */
    /* Then A is symmetric in value, and a factorisation breaks down if A is singular to within rounding. */
    bool is_probed;
    bool always_regular; /* so that a breakdown is the fault of rounding, not of the problem */
    /* If set, it takes over from a factorised matrix: it leaves x in the right-hand side, and writes `count`
     * rows of `repeats` times the outputs, all observations first. It takes `conclusion_cost` substitutions'
     * time. */
    sbip_status (*conclude)(sbip_solve *solve, size_t count, double *f, sbip_error *err);
    /* Set with it. Concludes once more, and adds up how far the gauge's errors move the outputs. */
    sbip_status (*retrace)(const sbip_gauge *gauge, sbip_error *err);
    size_t repeats;
    double conclusion_cost;
    sbip_plan plan;
    double lone_cost;  /* nanoseconds for a point that is solved on its own */
    size_t least_tile; /* fewer points than this are solved faster one by one */
} sbip_system;

/* Analyses a system whose box, pattern and assembler are set. Free the plan even after a failure. */
sbip_status sbip_system_analyse(sbip_system *system, sbip_arena *arena, sbip_error *err);

/* Sets centre_sign, by a factorisation. `fell_back` may be NULL, and is otherwise set as in sbip_factor. */
sbip_status sbip_system_watch_sign(sbip_system *system, bool *fell_back, sbip_error *err);
/* Fills in the model's sizes, cost and solving functions. Its state must begin with the analysed system. */
sbip_status sbip_system_serve(sbip_model *model, sbip_arena *arena, sbip_error *err);

/* One thread's memory for solving `width` points at once. */
struct sbip_solve {
    const sbip_system *system;
    double *y; /* parameters x width */
    sbip_assembly assembly;
    sbip_factor factor;
    double *probe, *row_sizes; /* rows x width, if the system is probed */
};

/* y starts at the box's centre. Close it even after a failure; closing one that is all zero does nothing. */
sbip_status sbip_solve_open(const sbip_system *system, size_t width, sbip_arena *arena, sbip_solve *solve,
                            sbip_error *err);
void sbip_solve_close(sbip_solve *solve);
/* Factorises the matrix that is assembled. A breakdown only shows in solve->factor.sign. */
sbip_status sbip_solve_decompose(sbip_solve *solve, sbip_error *err);
/* Assembles and factorises at solve->y, likewise. */
sbip_status sbip_solve_factorise(sbip_solve *solve, sbip_error *err);
/* The same, and leaves x in solve->assembly.rhs. A breakdown is an error that names y. */
sbip_status sbip_solve_run(sbip_solve *solve, sbip_error *err);

/* Solves at one point in a workspace of a served model. Writes the observations; *x lasts until the next
 * solve. */
sbip_status sbip_system_reveal(void *opened, const double *y, double *observations,
                               const sbip_system **system, const double **x, sbip_error *err);

#endif
