/* Recognises x' = A(t, y) x + b(t, y) with analytic coefficients. Its solution exists for all time, and is
 * analytic in y. */
#ifndef SBIP_PROBLEMS_ODE_LINEARITY_H
#define SBIP_PROBLEMS_ODE_LINEARITY_H

#include "problems/ode/equations.h"

/* How a formula depends on the states, while it is analytic in t and over the box of parameters. */
typedef enum { SBIP_ODE_FREE, SBIP_ODE_AFFINE, SBIP_ODE_ANALYTIC, SBIP_ODE_UNKNOWN } sbip_ode_form;

/* The last of those forms that one of the formulas first ... end - 1 has. It goes by their text alone, so it
 * may miss a simpler form. */
sbip_ode_form sbip_ode_form_of(const sbip_ode_equations *equations, const sbip_parameters *box, size_t first,
                               size_t end);

#endif
