/* The initial value problem x' = f(t, x, y), x(0) = x0(y), as formulas. */
#ifndef SBIP_PROBLEMS_ODE_EQUATIONS_H
#define SBIP_PROBLEMS_ODE_EQUATIONS_H

#include "input/formula.h"
#include "problems/parameters.h"

/* The states that one formula names. */
typedef struct {
    size_t count, *state;
} sbip_ode_inputs;

/* The variables are the states, then t, then the parameters. Formula i is state i's rate, and formula
 * states + i is its initial value; the caller may append others. */
typedef struct {
    size_t states;
    const char **names; /* of all variables */
    sbip_formulas formulas;
    sbip_ode_inputs *inputs;          /* 2 x states: for each of those formulas */
    size_t *start_order;              /* states: an initial value comes after those that it names */
    bool is_forced;                   /* some rate names t */
    double rates_cost, jacobian_cost; /* nanoseconds */
} sbip_ode_equations;

/* Reads the map `states`. */
sbip_status sbip_ode_read_equations(sbip_node node, const sbip_parameters *parameters, sbip_arena *arena,
                                    sbip_ode_equations *equations, sbip_error *err);

/* Gives the calculator the parameters y, and writes x(0). */
void sbip_ode_start(const sbip_ode_equations *equations, const sbip_calculator *calculator, const double *y,
                    double *x);

/* Gives the calculator a time and the states. */
void sbip_ode_place(const sbip_ode_equations *equations, const sbip_calculator *calculator, double t,
                    const double *x);

/* Places the calculator, and writes the rates up to the first that is not finite. Returns its number, or that
 * of the states. */
size_t sbip_ode_rates(const sbip_ode_equations *equations, const sbip_calculator *calculator, double t,
                      const double *x, double *rates);

/* d f_i / d x_j at the calculator's place, where f_i = rate, by a difference over `shift`. */
double sbip_ode_slope(const sbip_calculator *calculator, size_t i, double rate, size_t j, double shift);

#endif
