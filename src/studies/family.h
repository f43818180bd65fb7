/* Posteriors on one prior that a study compares. One sparse grid interpolates the first one's residuals and
 * each other's difference from them, so every solve serves all, and a tiny difference keeps its relative
 * accuracy. A model that is cheaper than that interpolant stands for itself. */
#ifndef SBIP_STUDIES_FAMILY_H
#define SBIP_STUDIES_FAMILY_H

#include "evaluate/memory.h"
#include "inference/target/full_model.h"
#include "quadrature/adaptive.h"
#include "studies/study.h"

typedef struct {
    const sbip_problem *problem;
    size_t dropped; /* this many of the last parameters are set to 0 in the model */
} sbip_variant;

typedef struct {
    sbip_full_model exact;
    sbip_evaluator evaluator; /* unused if an earlier member has the same model */
    sbip_memory memory;
    sbip_expansion expansion;
    sbip_target interpolated;
    sbip_target *target; /* whichever of the two stands for the member */
} sbip_member;

typedef struct {
    sbip_studio *studio;
    sbip_arena arena, frozen;
    size_t count, models; /* members may share a model */
    sbip_member *members;
    size_t qois; /* of the first member that are interpolated: all or none */
    bool is_interpolated;
    sbip_adaptive adaptive;
    double *rows;
} sbip_family;

/* It must not move, and needs sbip_family_close even after a failure. Refine it before its targets are used.
 */
sbip_status sbip_family_open(sbip_family *family, sbip_studio *studio, size_t count,
                             const sbip_variant *variants, bool keeps_qoi, sbip_error *err);
/* Passes the status of a step on. If it did not converge, its message in `err` gains advice on the budget. */
sbip_status sbip_family_explain(const sbip_family *family, sbip_status status, sbip_error *err);
/* Adds its solves to the study's. */
void sbip_family_close(sbip_family *family);

/* Refines toward a root mean square over the prior: in units of the noise for the residuals, and relative for
 * a small difference or a QoI. *grew is false if there was nothing to do, or nothing that could be done. */
sbip_status sbip_family_refine(sbip_family *family, double accuracy, bool *grew, sbip_error *err);

/* The error that the last refinement reached; 0 if the models stand for themselves. */
static inline double sbip_family_error(const sbip_family *family) {
    return family->is_interpolated ? family->adaptive.error : 0;
}

/* The points that one integral on a target made from these members may take. */
size_t sbip_family_allowance(const sbip_family *family, const sbip_target *target);

#endif
