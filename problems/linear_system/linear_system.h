/* The state of the `linear-system` model, which its files share. */
#ifndef SBIP_PROBLEMS_LINEAR_SYSTEM_LINEAR_SYSTEM_H
#define SBIP_PROBLEMS_LINEAR_SYSTEM_LINEAR_SYSTEM_H

#include "input/node.h"
#include "problems/operator/affine.h"

typedef struct {
    sbip_system system;
    sbip_pattern pattern;
    sbip_affine stated; /* as the user gave it, on `pattern` */
    /* What the system solves: the same, or for a definite matrix its lower triangle, made positive. */
    sbip_affine solved;
} sbip_linear_system;

/* Reads `mean`, `modes` and `rhs` for `terms` parameters. The matrices get one pattern. */
sbip_status sbip_matrices_read(sbip_node node, size_t terms, sbip_arena *arena, sbip_pattern *pattern,
                               sbip_affine *affine, sbip_error *err);

/* As sbip_model has them. */
sbip_status sbip_linear_system_check(void *state, sbip_posedness *posedness, sbip_error *err);
sbip_status sbip_linear_system_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                          const void *noise, sbip_truncation *truncation, sbip_error *err);

#endif
