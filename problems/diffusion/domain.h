/* The keys of the `diffusion` model that say where it lives. */
#ifndef SBIP_PROBLEMS_DIFFUSION_DOMAIN_H
#define SBIP_PROBLEMS_DIFFUSION_DOMAIN_H

#include "input/node.h"
#include "problems/fem/space.h"

/* Reads `domain`, `cells`, `subdivide` and `gauss_points`. */
sbip_status sbip_domain_read(sbip_node model, sbip_arena *arena, sbip_space *space, sbip_error *err);

#endif
