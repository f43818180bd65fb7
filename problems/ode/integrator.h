/* Steps an initial value problem with GSL's Prince-Dormand pair of order 8 and, while it is stiff, with
 * Radau's collocation. */
#ifndef SBIP_PROBLEMS_ODE_INTEGRATOR_H
#define SBIP_PROBLEMS_ODE_INTEGRATOR_H

#include <gsl/gsl_odeiv2.h>

#include "problems/ode/radau.h"

typedef struct {
    double accuracy, end; /* `end` is the last output time */
    size_t max_steps;
} sbip_ode_limits;

/* All that changes in one pass from t = 0. */
typedef struct {
    double t, h; /* h is the length that the next step would like */
    bool is_stiff;
    size_t steps;      /* tried, whether or not accepted */
    size_t rejections; /* in a row */
    size_t jumps;      /* in a row */
    size_t stint;      /* steps since the method last changed */
    size_t wait;       /* the explicit method's least stint */
    double reach;      /* its h times the damping, when it last gave way */
    size_t culprit;    /* the state that spoilt the last step */
    size_t undefined;  /* the rate that it made not finite; otherwise the number of states */
    double work;       /* nanoseconds, from counts of operations */
} sbip_ode_pass;

/* For one thread at a time. It must not move. */
typedef struct {
    const sbip_ode_equations *equations;
    sbip_ode_limits limits;
    sbip_calculator calculator;
    sbip_ode_scales scales;
    sbip_ode_pass pass;
    double *x, *next, *error; /* states */

    gsl_odeiv2_system system;
    gsl_odeiv2_step *explicit_stepper;
    sbip_radau *radau;
    sbip_arena arena;
} sbip_ode_integrator;

/* Close the integrator even after a failure. */
sbip_status sbip_ode_open(const sbip_ode_equations *equations, sbip_ode_limits limits,
                          sbip_ode_integrator *integrator, sbip_error *err);
void sbip_ode_close(sbip_ode_integrator *integrator);

/* Starts a pass at the parameters y. All but the first pass at y keep the scales' guesses. */
sbip_status sbip_ode_begin(sbip_ode_integrator *integrator, const double *y, bool is_first, sbip_error *err);
/* Steps on to a time that is not before pass.t, and places the calculator there. A failure's message names
 * the cause and the time. */
sbip_status sbip_ode_advance(sbip_ode_integrator *integrator, double time, sbip_error *err);
/* An output's formula at that time. It is void if the scales have deepened. */
double sbip_ode_read(sbip_ode_integrator *integrator, double time, size_t formula);

#endif
