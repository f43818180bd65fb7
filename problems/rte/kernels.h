/* Sensitivities of the observations to sigma, from one solve for each source and one for each detector. */
#ifndef SBIP_PROBLEMS_RTE_KERNELS_H
#define SBIP_PROBLEMS_RTE_KERNELS_H

#include "problems/rte/transport.h"

/* These are the model's `linearise`, and its scene's `sense`. */
sbip_status sbip_rte_linearise(void *workspace, const double *y, double *g, double *jacobian,
                               sbip_error *err);
sbip_sensor sbip_rte_sense;

#endif
