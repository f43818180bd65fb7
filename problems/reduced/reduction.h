/* A reduced basis for any model that solves an affine system. */
#ifndef SBIP_PROBLEMS_REDUCED_REDUCTION_H
#define SBIP_PROBLEMS_REDUCED_REDUCTION_H

#include "problems/operator/affine.h"

/* Sets model->reduce. The model is complete, served by sbip_system_serve, and has sbip_affine_assembler. */
sbip_status sbip_offer_reduction(sbip_model *model, sbip_arena *arena, sbip_error *err);

#endif
