/* Steps for a stiff system: collocation at the seven Radau points, which is L-stable and of order 13. */
#ifndef SBIP_PROBLEMS_ODE_RADAU_H
#define SBIP_PROBLEMS_ODE_RADAU_H

#include "problems/ode/scales.h"

typedef struct sbip_radau sbip_radau;

/* The calculator and the scales must outlive it. Close it even after a failure; NULL is allowed there. */
sbip_status sbip_radau_open(const sbip_ode_equations *equations, const sbip_calculator *calculator,
                            const sbip_ode_scales *scales, sbip_radau **radau, sbip_error *err);
void sbip_radau_close(sbip_radau *radau);

/* Nanoseconds for a typical step. */
double sbip_radau_cost(const sbip_radau *radau);

/* A step starts its iteration from the one before. This forgets that one. */
void sbip_radau_forget(sbip_radau *radau);

/* Moves x from t to t + h, and writes an estimate of its error that falls as h^8. False if the step is too
 * long to be solved for. */
bool sbip_radau_step(sbip_radau *radau, double t, double h, double *x, double *error);

#endif
