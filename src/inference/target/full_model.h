/* The problem's model as a target: its active parameters scaled to [-1, 1], its observations whitened. */
#ifndef SBIP_INFERENCE_FULL_MODEL_H
#define SBIP_INFERENCE_FULL_MODEL_H

#include "evaluate/memory.h"
#include "inference/target/target.h"

typedef struct {
    sbip_target target;
    const sbip_problem *problem;
    sbip_evaluator *evaluator;
    sbip_memory *memory; /* if set, solves go through it */
    size_t kept;         /* the model gets 0 for the parameters from this one on */
    size_t *parameter;   /* dimension: the parameter that each coordinate stands for */
    bool is_unit_box;    /* u is y */
    /* The target's QoI are the model's times these powers of two, so that their squares are in range. */
    double *qoi_factor;
    double *largest; /* threads x qois: of the model's QoI so far, in magnitude */
} sbip_full_model;

/* With `drops_ignored`, parameters that the model ignores are no coordinates. It must not move. */
sbip_status sbip_full_model_init(sbip_full_model *full, const sbip_problem *problem, sbip_job *job,
                                 sbip_evaluator *evaluator, bool drops_ignored, sbip_arena *arena,
                                 sbip_error *err);

/* Gives the model 0 for its last `count` parameters. */
void sbip_full_model_drop(sbip_full_model *full, size_t count);

/* Makes `copy` the same target, on another evaluator's model. */
void sbip_full_model_replace(sbip_full_model *copy, const sbip_full_model *full, sbip_evaluator *evaluator);

/* Evaluates the target through a reduction's `grow`. */
sbip_status sbip_full_model_snapshots(sbip_full_model *full, const sbip_reduction *reduction, size_t count,
                                      const double *u, double *f, sbip_error *err);

/* Chooses new factors if the scaled QoI, of about these sizes, are too large or too small, and says so. */
bool sbip_full_model_rescale(sbip_full_model *full, const double *sizes);

/* The same from one solve, which shows QoI that are too large or too small to square. */
sbip_status sbip_full_model_size_up(sbip_full_model *full, sbip_error *err);

/* The parameters at u. */
void sbip_full_model_point(const sbip_full_model *full, const double *u, double *y);

#endif
