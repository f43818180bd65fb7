/* Whether the `diffusion` model has one solution for every y. */
#ifndef SBIP_PROBLEMS_DIFFUSION_POSEDNESS_H
#define SBIP_PROBLEMS_DIFFUSION_POSEDNESS_H

#include "problems/diffusion/diffusion.h"

/* No count of eigenvalues may take more nanoseconds than this. */
#define SBIP_COUNT_CEILING 2e10

/* Sets model->posedness as far as proofs go, and builds the scatter on the pattern that the matrix needs. */
sbip_status sbip_diffusion_judge(sbip_diffusion *model, sbip_node node, sbip_arena *arena, sbip_error *err);

/* As sbip_model has it. It searches for the witnesses that no proof has ruled out. */
sbip_status sbip_diffusion_check(void *state, sbip_posedness *posedness, sbip_error *err);

#endif
