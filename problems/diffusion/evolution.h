/* From the steady problem's A and b to the outputs: by steps in time, or on a mesh that moves. */
#ifndef SBIP_PROBLEMS_DIFFUSION_EVOLUTION_H
#define SBIP_PROBLEMS_DIFFUSION_EVOLUTION_H

#include "problems/diffusion/diffusion.h"

/* A step's matrix is M + SBIP_IMPLICIT_SHARE h A. */
#define SBIP_IMPLICIT_SHARE (1 - M_SQRT1_2)

/* Reads the value of `time`, which may be absent. The boundary must be prescribed. */
sbip_status sbip_schedule_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err);

/* Sets the system's assembler from the steady one, and its conclusion if it needs one. */
sbip_status sbip_evolution_start(sbip_diffusion *model, sbip_arena *arena, sbip_error *err);

#endif
