/* The error that one step may make in each state. It is relative to that state alone, so units do not matter,
 * with a floor for where the state vanishes or rounding swamps it. */
#ifndef SBIP_PROBLEMS_ODE_SCALES_H
#define SBIP_PROBLEMS_ODE_SCALES_H

#include "problems/ode/equations.h"

typedef struct {
    double peak;   /* the largest |x_i| so far */
    double guess;  /* of the peak, for a state that starts at 0; otherwise 0 */
    double depth;  /* the share of its size down to which it keeps its relative accuracy */
    bool has_sunk; /* far below that */
    bool has_underflowed;
    double unseen_growth; /* the logarithm of what it would have grown by since */
    double layer;    /* bounds the width of a layer in its rate at x_i = 0, if one was met; otherwise 0 */
    double rounding; /* what the rounding of its rate's terms adds in a step */
} sbip_ode_scale;

typedef struct {
    size_t states;
    double tolerance;      /* relative, for one step */
    double slack;          /* a share of its peak that any state may err by */
    bool has_deepened;     /* a state has proved to need a greater depth than this pass gave it */
    sbip_ode_scale *scale; /* states */
} sbip_ode_scales;

/* Guesses that a state which starts at 0 will be as large as the largest in x(0). */
void sbip_ode_guess_scales(sbip_ode_scales *scales, const double *x);
/* Lowers the guesses that a pass has shown to be far too large, and says whether there were any. */
bool sbip_ode_correct_guesses(sbip_ode_scales *scales);
/* Forgets all but the guesses and the depths, for a pass from x. */
void sbip_ode_restart_scales(sbip_ode_scales *scales, const double *x);
/* After a step of length h to x, at the time t. A state that has underflowed is set to 0. Returns one that
 * would have grown back since, or else the number of states. */
size_t sbip_ode_record_step(sbip_ode_scales *scales, const sbip_ode_equations *equations,
                            const sbip_calculator *calculator, double t, double h, double *x);

bool sbip_ode_has_sunken(const sbip_ode_scales *scales);
/* Deepens those if an output, such as a logarithm, needs their digits. It moves the calculator. */
void sbip_ode_check_output(sbip_ode_scales *scales, const sbip_calculator *calculator, size_t formula);

/* The error allowed in state i where it has the value x. It is positive. */
double sbip_ode_allowance(const sbip_ode_scales *scales, size_t i, double x);
/* A shift of state i for a difference quotient. */
double sbip_ode_shift(const sbip_ode_scales *scales, size_t i, double x);

/* A state that has vanished can fall just below 0, where a root of it is undefined. This moves such states to
 * 0, and says whether there were any. */
bool sbip_ode_lift_to_zero(const sbip_ode_scales *scales, double *x);
/* As sbip_ode_rates, but tries again with those states lifted if a rate is not finite. */
size_t sbip_ode_lifted_rates(const sbip_ode_scales *scales, const sbip_ode_equations *equations,
                             const sbip_calculator *calculator, double t, const double *x, double *rates);

/* Estimates the rounding in a step of length h from the calculator's place. Returns -trace(df/dx), the sum
 * of the modes' rates of decay. */
double sbip_ode_survey(sbip_ode_scales *scales, const sbip_ode_equations *equations,
                       const sbip_calculator *calculator, double h);
/* Whether the errors of the shortest possible step are those of a jump in a rate, and not of a pole. */
bool sbip_ode_is_jump(const sbip_ode_scales *scales, const double *error);

#endif
