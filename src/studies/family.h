/* Posteriors on one prior that a study compares. One sparse grid interpolates the first one's residuals and
 * each other's difference from them, so every solve serves all, and a tiny difference keeps its relative
 * accuracy. A model that is cheaper than that interpolant stands for itself. */
#ifndef SBIP_STUDIES_FAMILY_H
#define SBIP_STUDIES_FAMILY_H

#include "evaluate/memory.h"
#include "inference/stand_in/greedy.h"
#include "inference/stand_in/surrogate.h"
#include "studies/study.h"

typedef struct {
    const sbip_problem *problem;
    size_t dropped; /* this many of the last parameters are set to 0 in the model */
} sbip_variant;

typedef struct {
    sbip_full_model exact, reduced; /* the second gives the nodes while the family has a basis */
    sbip_evaluator evaluator;       /* unused if an earlier member has the same model */
    sbip_memory memory;
    sbip_surrogate surrogate;
    sbip_target *target; /* whichever of the two stands for the member */
    bool is_sharp;       /* an audit has found its difference accurate enough */
    double slack;        /* on that difference's accuracy */
    double rounding; /* the part of that difference which no interpolant can follow, in units of the noise */
} sbip_member;

typedef struct {
    sbip_studio *studio;
    sbip_arena arena, frozen;
    size_t count, models; /* members may share a model */
    sbip_member *members;
    size_t qois; /* of the first member that are interpolated: all or none */
    bool is_interpolated;
    sbip_subspace
        field;         /* if it has a basis, the first member's target gives its QoI as coordinates in that */
    bool keeps_data;   /* so that many interpolated residuals may be given by fewer coordinates */
    sbip_target stack; /* the first member's residuals and QoI, and then the differences */
    sbip_surrogate surrogate; /* of the stack */
    double accuracy;          /* that the last refinement aimed at */
    double *rows;
    sbip_greedy basis; /* all zero if there is none */
    sbip_memory basis_memory;
} sbip_family;

/* The member's model depends on no later coordinate. */
static inline size_t sbip_member_dimension(const sbip_member *member) {
    return member->exact.problem->prior.mixing ? member->exact.target.dimension : member->exact.kept;
}

/* Where a member's residuals or differences begin in the stack. */
static inline size_t sbip_family_place(const sbip_family *family, size_t member) {
    return member ? member * family->stack.residuals + family->qois : 0;
}

/* What their error is relative to, given the stack's root mean squares. */
double sbip_family_unit(const sbip_family *family, size_t member, const double *rms);

/* It must not move, and needs sbip_family_close even after a failure. Refine it before its targets are used.
 */
sbip_status sbip_family_open(sbip_family *family, sbip_studio *studio, size_t count,
                             const sbip_variant *variants, bool keeps_qoi, sbip_error *err);
/* Passes the status of a step on. If it did not converge, its message in `err` gains advice on the budget. */
sbip_status sbip_family_explain(const sbip_family *family, sbip_status status, sbip_error *err);
/* Adds its solves to the study's. */
void sbip_family_close(sbip_family *family);

/* Starts a stage, as sbip_surrogate_add_stage does. */
sbip_status sbip_family_add_stage(sbip_family *family, const double *mean, const double *std,
                                  sbip_error *err);
static inline sbip_adaptive *sbip_family_grid(sbip_family *family) {
    return sbip_surrogate_last(&family->surrogate);
}
/* The nodes that the budget has left. */
size_t sbip_family_room(const sbip_family *family);

/* Refines the last stage toward a root mean square: in units of the noise for the residuals, and relative for
 * a small difference or a QoI. *grew is false if there was nothing to do, or nothing that could be done. */
sbip_status sbip_family_refine(sbip_family *family, double accuracy, size_t most_nodes, bool *grew,
                               sbip_error *err);

/* Lets the models stand for themselves, if they are cheap enough for that. Returns whether it did. */
bool sbip_family_give_way(sbip_family *family);

/* The error that the last refinement reached; 0 if the models stand for themselves. */
static inline double sbip_family_error(sbip_family *family) {
    return family->is_interpolated ? sbip_family_grid(family)->error : 0;
}

/* The points that one integral on a target made from these members may take. */
size_t sbip_family_allowance(const sbip_family *family, const sbip_target *target);

#endif
