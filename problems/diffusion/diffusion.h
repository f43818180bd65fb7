/* The state of the `diffusion` model, -div(a grad u) = f, which its files share. */
#ifndef SBIP_PROBLEMS_DIFFUSION_DIFFUSION_H
#define SBIP_PROBLEMS_DIFFUSION_DIFFUSION_H

#include "problems/fem/assembly.h"
#include "problems/fem/field.h"
#include "problems/operator/affine.h"

typedef struct {
    sbip_system system;
    sbip_space space;
    sbip_scatter scatter;
    sbip_field coefficient;
    double *load;         /* unknowns: the source's integrals */
    sbip_affine affine;   /* for an affine coefficient */
    sbip_series exponent; /* for an exponential one: log a at the Gauss points */
    sbip_posedness posedness;
    sbip_model served;
} sbip_diffusion;

/* Samples the coefficient, and from it sets system.assembler and posedness. */
sbip_status sbip_diffusion_discretise(sbip_diffusion *model, sbip_arena *arena, sbip_error *err);

/* As sbip_model has it. */
sbip_status sbip_diffusion_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                      const void *noise, sbip_truncation *truncation, sbip_error *err);

#endif
