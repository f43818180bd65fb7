#include "problems/ode/scales.h"

#include <float.h>

/* A state keeps its relative accuracy down to this share of its size. */
#define DEPTH 1e-12
/* Below this share of that depth, its errors are no longer small beside it. */
#define SUNK 1e-2
/* A state that is followed to any depth is 0 below this, where its digits would end. */
#define UNDERFLOWING 1e-290
/* A decay that grows this many times faster over a fall of DEPTH is no exponential one. */
#define STEEPENING 4.0
/* An output needs a state's digits if it is this many times steeper near 0 than on average. */
#define MAGNIFYING 100.0
/* A peak below this share of its guess is worth another pass. */
#define POOR_GUESS 1e-6
/* An error estimate sums the rounding of about this many rates. */
#define ROUNDINGS 16
/* In allowances: how far the errors of some steps, or a stage, may take a state that is 0. */
#define NOISE 16
/* Across a jump, the shortest step errs by about eps t |jump|; across a pole, by about the state's size. */
#define JUMP_ERROR 1e-6

/* A layer must not be lost below the floor. */
static double size_of(const sbip_ode_scale *s) {
    return s->layer > 0 ? s->layer : s->peak > s->guess ? s->peak : s->guess;
}

void sbip_ode_guess_scales(sbip_ode_scales *scales, const double *x) {
    double largest = 0;
    for (size_t i = 0; i < scales->states; i++) largest = fmax(largest, fabs(x[i]));
    for (size_t i = 0; i < scales->states; i++)
        scales->scale[i] = (sbip_ode_scale){.guess = fabs(x[i]) > 0 ? 0
                                                     : largest > 0  ? largest
                                                                    : 1,
                                            .depth = DEPTH};
}

bool sbip_ode_correct_guesses(sbip_ode_scales *scales) {
    bool corrected = false;
    for (sbip_ode_scale *s = scales->scale; s < scales->scale + scales->states; s++) {
        if (!(s->peak > 0 && s->peak < POOR_GUESS * s->guess)) continue;
        s->guess = s->peak;
        corrected = true;
    }
    return corrected;
}

void sbip_ode_restart_scales(sbip_ode_scales *scales, const double *x) {
    scales->slack = 0;
    scales->has_deepened = false;
    for (size_t i = 0; i < scales->states; i++)
        scales->scale[i] = (sbip_ode_scale){
            .peak = fabs(x[i]), .guess = scales->scale[i].guess, .depth = scales->scale[i].depth};
}

/* Rate i over its state, where that is x and is all that drives it. */
static double own_growth(const sbip_calculator *calculator, size_t i, double x) {
    const double held = calculator->variables[i];
    calculator->variables[i] = 0;
    const double slope = sbip_ode_slope(calculator, i, sbip_calculate(calculator, i), i, x);
    calculator->variables[i] = held;
    return slope;
}

/* A state that falls ever faster, as with the rate -sqrt(x), does reach 0, and has no digits to keep. */
static void deepen(sbip_ode_scales *scales, const sbip_calculator *calculator) {
    for (size_t i = 0; i < scales->states; i++) {
        sbip_ode_scale *s = &scales->scale[i];
        if (!s->has_sunk || !(s->depth > 0) ||
            own_growth(calculator, i, DEPTH * DEPTH * s->peak) <
                STEEPENING * fmin(own_growth(calculator, i, DEPTH * s->peak), 0))
            continue;
        s->depth = 0;
        scales->has_deepened = true;
    }
}

bool sbip_ode_has_sunken(const sbip_ode_scales *scales) {
    for (size_t i = 0; i < scales->states; i++)
        if (scales->scale[i].has_sunk) return true;
    return false;
}

/* With the sunken states moved to this share of their peaks. */
static double with_sunken_at(const sbip_ode_scales *scales, const sbip_calculator *calculator, size_t formula,
                             double share) {
    for (size_t i = 0; i < scales->states; i++)
        if (scales->scale[i].has_sunk) calculator->variables[i] = share * scales->scale[i].peak;
    return sbip_calculate(calculator, formula);
}

void sbip_ode_check_output(sbip_ode_scales *scales, const sbip_calculator *calculator, size_t formula) {
    const double high = with_sunken_at(scales, calculator, formula, 1),
                 low = with_sunken_at(scales, calculator, formula, DEPTH),
                 least = with_sunken_at(scales, calculator, formula, 0);
    if (!isfinite(least) || fabs(low - least) > MAGNIFYING * DEPTH * (fabs(high - least) + fabs(least)))
        deepen(scales, calculator);
}

/* A population that has all but died out grows again from what is left, and so from the errors that were
 * allowed in it. Its rate then comes from the sunken states, where that of a state which is fed does not. */
static bool grows_from_errors(const sbip_ode_scales *scales, const sbip_calculator *calculator, size_t i) {
    const double rate = sbip_calculate(calculator, i);
    return fabs(with_sunken_at(scales, calculator, i, 0)) < fabs(rate) / 2;
}

size_t sbip_ode_record_step(sbip_ode_scales *scales, const sbip_ode_equations *equations,
                            const sbip_calculator *calculator, double t, double h, double *x) {
    for (size_t i = 0; i < scales->states; i++) {
        sbip_ode_scale *s = &scales->scale[i];
        const bool surfaces = s->has_sunk && fabs(x[i]) > s->depth * s->peak;
        if (surfaces || s->has_underflowed) sbip_ode_place(equations, calculator, t, x);
        if (surfaces && grows_from_errors(scales, calculator, i)) deepen(scales, calculator);
        if (s->has_underflowed) s->unseen_growth += h * own_growth(calculator, i, UNDERFLOWING * 1e10);
        if (s->unseen_growth > -log(UNDERFLOWING) / 2) return i;
    }
    for (size_t i = 0; i < scales->states; i++) {
        sbip_ode_scale *s = &scales->scale[i];
        s->has_underflowed = !(s->depth > 0) && s->peak > 0 && fabs(x[i]) < UNDERFLOWING;
        if (s->has_underflowed)
            x[i] = 0;
        else
            s->unseen_growth = 0;
        if (fabs(x[i]) > s->peak) s->peak = fabs(x[i]);
        s->has_sunk = fabs(x[i]) < (s->has_sunk ? 1 : SUNK) * s->depth * s->peak;
    }
    return scales->states;
}

double sbip_ode_allowance(const sbip_ode_scales *scales, size_t i, double x) {
    const sbip_ode_scale *s = &scales->scale[i];
    return scales->tolerance * (fabs(x) + s->depth * size_of(s)) + s->rounding +
           (s->depth > 0 ? scales->slack * s->peak : 0) + DBL_MIN;
}

/* sqrt(eps) |x|, and for a state near 0 enough to stand clear of its noise. */
double sbip_ode_shift(const sbip_ode_scales *scales, size_t i, double x) {
    return 0x1p-26 * fabs(x) + 0x1p10 * sbip_ode_allowance(scales, i, 0);
}

bool sbip_ode_lift_to_zero(const sbip_ode_scales *scales, double *x) {
    bool lifted = false;
    for (size_t i = 0; i < scales->states; i++) {
        if (!(x[i] < 0 && -x[i] < NOISE * sbip_ode_allowance(scales, i, 0))) continue;
        x[i] = 0;
        lifted = true;
    }
    return lifted;
}

size_t sbip_ode_lifted_rates(const sbip_ode_scales *scales, const sbip_ode_equations *equations,
                             const sbip_calculator *calculator, double t, const double *x, double *rates) {
    const size_t undefined = sbip_ode_rates(equations, calculator, t, x, rates);
    if (undefined == scales->states || !sbip_ode_lift_to_zero(scales, calculator->variables))
        return undefined;
    return sbip_ode_rates(equations, calculator, t, calculator->variables, rates);
}

/* What the rounding of t does to f_i: the lesser of two neighbouring changes, since one may be a jump. */
static double time_rounding(const sbip_calculator *calculator, size_t states, size_t i) {
    double *t = calculator->variables + states, rate[3];
    const double now = *t;
    for (int k = 0; k < 3; k++) {
        *t = now * (1 + (2 - k) * 2 * DBL_EPSILON);
        rate[k] = sbip_calculate(calculator, i);
    }
    return fmin(fabs(rate[1] - rate[0]), fabs(rate[2] - rate[1]));
}

/* The terms of f_i have about the sizes |x_j df_i/dx_j|. Their rounding builds up over the step, or over the
 * state's own time of decay if that is shorter. */
double sbip_ode_survey(sbip_ode_scales *scales, const sbip_ode_equations *equations,
                       const sbip_calculator *calculator, double h) {
    const double *x = calculator->variables;
    double damping = 0;
    for (size_t i = 0; i < scales->states; i++) {
        const double rate = sbip_calculate(calculator, i);
        double terms = 0, decay = 0;
        for (size_t k = 0; k < equations->inputs[i].count; k++) {
            const size_t j = equations->inputs[i].state[k];
            const double slope = sbip_ode_slope(calculator, i, rate, j, sbip_ode_shift(scales, j, x[j]));
            terms += fabs(slope * x[j]);
            if (j == i) decay = -slope;
        }
        const double span = ROUNDINGS * h / (1 + h * fabs(decay));
        double rounding = span * DBL_EPSILON * terms;
        if (equations->is_forced)
            rounding += fmin(span * time_rounding(calculator, scales->states, i),
                             JUMP_ERROR * size_of(&scales->scale[i]));
        scales->scale[i].rounding = isfinite(rounding) ? rounding : 0;
        damping += decay;
        /* The stiff method's long steps would damp such growth before it showed. */
        if (decay < 0 && scales->scale[i].has_sunk) deepen(scales, calculator);
    }
    return damping;
}

bool sbip_ode_is_jump(const sbip_ode_scales *scales, const double *error) {
    for (size_t i = 0; i < scales->states; i++) {
        const sbip_ode_scale *s = &scales->scale[i];
        if (s->peak > 0 && fabs(error[i]) > JUMP_ERROR * size_of(s)) return false;
    }
    return true;
}
