/* From the fields to A(y) and b(y) of the steady problem. */
#ifndef SBIP_PROBLEMS_DIFFUSION_STEADY_H
#define SBIP_PROBLEMS_DIFFUSION_STEADY_H

#include "core/vector.h"
#include "problems/diffusion/diffusion.h"

/* Lays the parts out in the scratch, and moves what never changes into the load. */
sbip_status sbip_steady_start(sbip_diffusion *model, sbip_arena *arena, sbip_error *err);

/* Writes the entries of a matrix that lies below every A(y), or with a `side` of 1 and not -1 above. The
 * scatter must be there, and the mesh must not move. */
sbip_status sbip_steady_extreme(const sbip_diffusion *model, double side, double *entries, sbip_error *err);

/* Sets model->steady, and says whether that adds up affine terms. */
sbip_status sbip_steady_finish(sbip_diffusion *model, sbip_arena *arena, bool *is_affine, sbip_error *err);

/* The values that a field of this size takes up for each point. */
static inline size_t sbip_padded(size_t size) { return sbip_shares(size, SBIP_LANES) * SBIP_LANES; }
/* Writes a field (padded size x width) at y (parameters x width). */
void sbip_sampled_evaluate(const sbip_sampled *sampled, size_t width, const double *y, double *values);

#endif
