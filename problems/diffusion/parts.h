/* The keys of the `diffusion` model that are fields. */
#ifndef SBIP_PROBLEMS_DIFFUSION_PARTS_H
#define SBIP_PROBLEMS_DIFFUSION_PARTS_H

#include "problems/diffusion/diffusion.h"

/* Reads and samples `coefficient`, `reaction`, `source`, `boundary` and `flux`, and prescribes the boundary.
 * The space and the displacement must be there. */
sbip_status sbip_parts_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err);

/* Reads a field, and samples it into `samples`. */
sbip_status sbip_sampled_read(sbip_node node, sbip_places places, size_t parameters, sbip_arena *arena,
                              sbip_arena *samples, sbip_sampled *sampled, sbip_error *err);

/* a11, a12, a22, a13, a23, a33: in the order of the components. */
extern const char *const sbip_component_names[SBIP_MAX_COMPONENTS];

#endif
