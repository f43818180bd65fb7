/* A mesh whose nodes move with the parameters. With F the gradient of x + d(x), the problem on the moved mesh
 * is one on the unmoved mesh with det F F^-1 a F^-T for a, and with det F on every other integral. */
#ifndef SBIP_PROBLEMS_DIFFUSION_DISPLACEMENT_H
#define SBIP_PROBLEMS_DIFFUSION_DISPLACEMENT_H

#include "problems/diffusion/diffusion.h"

/* An absent node leaves the mesh where it is. */
sbip_status sbip_displacement_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err);

/* The values for each point that follow the parts' in the scratch, and the nanoseconds that they take. */
size_t sbip_displacement_scratch(const sbip_diffusion *model);
double sbip_displacement_cost(const sbip_diffusion *model);

/* As sbip_assembler has them. */
sbip_status sbip_displacement_open(const void *source, sbip_arena *arena, void **state, sbip_error *err);
void sbip_displacement_close(void *state);

/* Takes the parts' values in the scratch, and their form, to the unmoved mesh. A cell that inverts gives
 * SBIP_BAD_INPUT, with its place and the y. One that rounding flattens, far out in a normal prior, gives
 * SBIP_FAILED. */
sbip_status sbip_pull_back(const sbip_diffusion *model, const double *y, const sbip_assembly *to,
                           sbip_form *form, sbip_error *err);

/* Where that leaves det F (Gauss points x width). */
static inline double *sbip_swelling(const sbip_diffusion *model, const sbip_assembly *to) {
    return to->scratch + model->values * to->width;
}

#endif
