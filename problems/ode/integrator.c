#include "problems/ode/integrator.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <string.h>

#include "core/batch.h"

enum {
    REVIEW_STEPS = 16,     /* between two choices of the method */
    TRIAL_STEPS = 16,      /* for the stiff method to find its stride */
    MOST_REJECTIONS = 12,  /* in a row, after which the explicit method takes over */
    PATIENT_STEPS = 20000, /* after which a state may err by the rounding of its peak */
    ERROR_ORDER = 8,       /* of either method's estimate */
    MOST_JUMPS = 64,       /* in a row */
    LEVEL_STEPS = 16,      /* shortest ones, over which a rate is level on each side of a jump */
    /* At least, where a rate names t: a state at rest gives no sign of a coming pulse. The stages leave gaps
     * of up to 0.275 of a step, which is then 1/466 of the span. */
    FORCED_STEPS = 128,
};

/* A step's share of the accuracy. Both methods advance with a higher order than they estimate. */
#define STEP_SHARE 0.1
#define LOOSEST_TOLERANCE 1e-3
#define LEAST_TOLERANCE (16 * DBL_EPSILON)
/* The explicit method is stable while h times a decay is below this. */
#define STABLE_REACH 5
/* Beside a jump, a rate changes by less than this share of it. Beside a pole it changes by a large share. */
#define LEVEL_SHARE 1e-3
/* A dip is thin if over DIP_REMAINDER of it is left on a span DIP_ZOOM times shorter. A smooth rate leaves
 * DIP_ZOOM^-2 of it, and a kink DIP_ZOOM^-1. */
#define DIP_ZOOM 16
#define DIP_REMAINDER (2.0 / DIP_ZOOM)
/* A dip of this share of the rate may hold the state, so it is never stepped across. */
#define DEEP_DIP 0.125

/* The state that has taken rate i out of its domain: one whose old value makes it finite again, or else i. */
static size_t find_stray(const sbip_ode_integrator *s, size_t i) {
    const sbip_ode_inputs *inputs = &s->equations->inputs[i];
    for (const size_t *j = inputs->state; j < inputs->state + inputs->count; j++) {
        s->calculator.variables[*j] = s->x[*j];
        if (isfinite(sbip_calculate(&s->calculator, i))) return *j;
    }
    return i;
}

/* What GSL calls. */
static int write_rates(double t, const double *x, double *rates, void *integrator) {
    sbip_ode_integrator *s = integrator;
    const size_t undefined = sbip_ode_lifted_rates(&s->scales, s->equations, &s->calculator, t, x, rates);
    if (undefined == s->equations->states) return GSL_SUCCESS;
    s->pass.culprit = find_stray(s, undefined);
    s->pass.undefined = undefined;
    return GSL_EBADFUNC;
}

/* ---- The choice of method ---- */

/* Nanoseconds. An explicit step has 13 stages. */
static double step_cost(const sbip_ode_integrator *s, bool is_stiff) {
    return is_stiff ? sbip_radau_cost(s->radau)
                    : 13 * (s->equations->rates_cost + 3 * (double)s->equations->states + 10);
}

static void choose(sbip_ode_integrator *s, bool is_stiff) {
    s->pass.is_stiff = is_stiff;
    s->pass.stint = 0;
    sbip_radau_forget(s->radau);
}

static double survey(sbip_ode_integrator *s) {
    sbip_ode_place(s->equations, &s->calculator, s->pass.t, s->x);
    s->pass.work += s->equations->jacobian_cost;
    return sbip_ode_survey(&s->scales, s->equations, &s->calculator, s->pass.h);
}

/* The stiff method gets a trial when decay may be what holds the explicit steps back, and finishing with
 * those would cost several trials or half the steps that are left. It stays while it covers more time for its
 * cost than explicit steps of reach / damping would. Each lost trial doubles the wait for the next. */
static void review(sbip_ode_integrator *s) {
    sbip_ode_pass *p = &s->pass;
    const double damping = survey(s), price = step_cost(s, true) / step_cost(s, false);
    if (p->is_stiff) {
        if (p->h * damping > price * p->reach) return;
        p->wait = p->stint > TRIAL_STEPS ? 0 : 2 * p->wait + (size_t)(TRIAL_STEPS * price);
        choose(s, false);
        return;
    }
    const double affordable = fmin(4 * TRIAL_STEPS * price, (double)(s->limits.max_steps - p->steps) / 2);
    if (p->stint < p->wait || p->h * damping < 0.5 || s->limits.end - p->t < affordable * p->h) return;
    p->reach = p->h * damping;
    choose(s, true);
}

/* ---- Steps ---- */

/* Writes `next` and `error`. Returns the largest error over its allowance: infinity if the step failed. */
static double attempt(sbip_ode_integrator *s, double h) {
    sbip_ode_pass *p = &s->pass;
    p->steps++;
    p->stint++;
    p->work += step_cost(s, p->is_stiff);
    p->undefined = s->equations->states;
    memcpy(s->next, s->x, s->equations->states * sizeof *s->x);
    if (p->is_stiff ? !sbip_radau_step(s->radau, p->t, h, s->next, s->error)
                    : gsl_odeiv2_step_apply(s->explicit_stepper, p->t, h, s->next, s->error, NULL, NULL,
                                            &s->system) != GSL_SUCCESS)
        return INFINITY;
    double worst = 0;
    for (size_t i = 0; i < s->equations->states; i++) {
        const double size = fabs(s->x[i]) > fabs(s->next[i]) ? s->x[i] : s->next[i],
                     excess = isfinite(size + s->error[i])
                                  ? fabs(s->error[i]) / sbip_ode_allowance(&s->scales, i, size)
                                  : INFINITY;
        if (excess <= worst) continue;
        worst = excess;
        p->culprit = i;
    }
    return worst;
}

/* The next step's length over this one's. It is continuous in the error, so that the outputs are smooth in y.
 */
static double growth(const sbip_ode_pass *p, double excess) {
    return fmax(0.2, fmin(0.8 * pow(excess, -1.0 / ERROR_ORDER), p->rejections ? 1 : 5));
}

/* How far rate i, where its state is 0, lies outside its values where that state is a and b. */
static double dip(const sbip_calculator *calculator, size_t i, double a, double b) {
    const double places[] = {a, 0, b};
    double rate[3];
    for (size_t k = 0; k < 3; k++) {
        calculator->variables[i] = places[k];
        rate[k] = sbip_calculate(calculator, i);
    }
    if (isnan(rate[0] + rate[2])) return 0;
    return fmax(fmin(rate[0], rate[2]) - rate[1], rate[1] - fmax(rate[0], rate[2]));
}

/* A rate such as -s / (K + s) is level but for a thin layer at s = 0, which all the stages can miss. Whether
 * the step to `next` takes a state across such a layer. The shortest step may cross a shallow one. */
static bool skips_layer(sbip_ode_integrator *s, double h, bool is_shortest) {
    const sbip_calculator *c = &s->calculator;
    const size_t n = s->equations->states;
    for (size_t i = 0; i < n; i++) {
        const double from = s->x[i], to = s->next[i];
        if (!(from > 0 ? to < 0 : from < 0 && to > 0)) continue;
        const sbip_ode_inputs *inputs = &s->equations->inputs[i];
        const double share = from / (from - to);
        for (const size_t *j = inputs->state; j < inputs->state + inputs->count; j++)
            c->variables[*j] = s->x[*j] + share * (s->next[*j] - s->x[*j]);
        c->variables[n] = s->pass.t + share * h;
        const double depth = dip(c, i, from, to);
        if (!(h * depth > s->scales.tolerance * fabs(to - from) + s->scales.scale[i].rounding)) continue;
        c->variables[i] = from;
        const bool is_deep = depth > DEEP_DIP * fabs(sbip_calculate(c, i));
        if (is_deep) s->scales.scale[i].layer = fabs(from);
        if (is_deep || (!is_shortest && dip(c, i, from / DIP_ZOOM, to / DIP_ZOOM) > DIP_REMAINDER * depth)) {
            s->pass.culprit = i;
            return true;
        }
    }
    return false;
}

/* Rate i at the given time from now, on the solution's tangent. `error` holds the tangent's slopes. */
static double rate_on_tangent(sbip_ode_integrator *s, size_t i, double time) {
    for (size_t j = 0; j < s->equations->states; j++) s->next[j] = s->x[j] + time * s->error[j];
    sbip_ode_place(s->equations, &s->calculator, s->pass.t + time, s->next);
    return sbip_calculate(&s->calculator, i);
}

/* A jump of any height is crossed on the tangent, which only delays it by the shortest step h. Writes `next`,
 * if the culprit's rate has such a jump. */
static bool leap(sbip_ode_integrator *s, double h) {
    const size_t i = s->pass.culprit;
    if (write_rates(s->pass.t, s->x, s->error, s) != GSL_SUCCESS) return false;
    const double earlier = rate_on_tangent(s, i, -LEVEL_STEPS * h),
                 later = rate_on_tangent(s, i, LEVEL_STEPS * h);
    const double before = s->error[i], after = rate_on_tangent(s, i, h);
    return fabs(earlier - before) + fabs(later - after) < LEVEL_SHARE * fabs(after - before);
}

static double culprit_decay(const sbip_ode_integrator *s) {
    const size_t i = s->pass.culprit;
    sbip_ode_place(s->equations, &s->calculator, s->pass.t, s->x);
    return -sbip_ode_slope(&s->calculator, i, sbip_calculate(&s->calculator, i), i,
                           sbip_ode_shift(&s->scales, i, s->x[i]));
}

/* Whether a jump is to blame for the error of the shortest step, and not a pole or a decay within that step.
 */
static bool crosses_jump(sbip_ode_integrator *s, double h) {
    return (sbip_ode_is_jump(&s->scales, s->error) && h * culprit_decay(s) < STABLE_REACH) || leap(s, h);
}

static sbip_status fail_stuck(const sbip_ode_integrator *s, sbip_error *err) {
    const sbip_ode_pass *p = &s->pass;
    const char *name = s->equations->names[p->culprit];
    const bool settles = s->scales.scale[p->culprit].layer > 0 || culprit_decay(s) > 0;
    if (p->undefined < s->equations->states)
        return sbip_fail(err, SBIP_FAILED, "the rate of %.64s is not finite at t = %.9g, where %.64s = %.6g",
                         s->equations->names[p->undefined], p->t, name, s->x[p->culprit]);
    return sbip_fail(err, SBIP_FAILED, "%s at t = %.9g, where %.64s = %.6g",
                     settles ? "the solution changes faster than the digits of t can follow"
                             : "the solution or its rate blows up",
                     p->t, name, s->x[p->culprit]);
}

static sbip_status reject(sbip_ode_integrator *s, bool is_shortest, sbip_error *err) {
    sbip_ode_pass *p = &s->pass;
    if (is_shortest && !p->is_stiff) return fail_stuck(s, err);
    p->rejections++;
    survey(s);
    if (p->is_stiff && (is_shortest || p->rejections > MOST_REJECTIONS)) choose(s, false);
    return SBIP_OK;
}

/* Tries one step toward `time`. */
static sbip_status step(sbip_ode_integrator *s, double time, sbip_error *err) {
    sbip_ode_pass *p = &s->pass;
    const double shortest = 4 * DBL_EPSILON * p->t + DBL_MIN, left = time - p->t;
    if (s->equations->is_forced) p->h = fmin(p->h, s->limits.end / FORCED_STEPS);
    p->h = fmax(p->h, shortest);
    const double stop = left <= p->h ? time : p->t + p->h, h = stop - p->t;
    const bool is_shortest = p->h <= shortest;
    const double excess = attempt(s, h), proposal = h * growth(p, excess);
    const bool jumps = excess > 1 && isfinite(excess) && is_shortest && !p->is_stiff &&
                       p->jumps < MOST_JUMPS && crosses_jump(s, h);
    const bool is_inaccurate = excess > 1 && !jumps;
    if (is_inaccurate || skips_layer(s, h, is_shortest)) {
        p->h = is_inaccurate ? proposal : h * growth(p, INFINITY);
        return reject(s, is_shortest, err);
    }
    /* An error from a step that an output cut short says little about a full one. */
    p->h = stop == time ? fmax(p->h, proposal) : proposal;
    p->t = stop;
    p->rejections = 0;
    p->jumps = jumps ? p->jumps + 1 : 0;
    memcpy(s->x, s->next, s->equations->states * sizeof *s->x);
    const size_t lost = sbip_ode_record_step(&s->scales, s->equations, &s->calculator, p->t, h, s->x);
    if (lost == s->equations->states) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED,
                     "%.64s falls below 1e-290 and grows again by t = %.9g: make its logarithm the state",
                     s->equations->names[lost], p->t);
}

sbip_status sbip_ode_advance(sbip_ode_integrator *integrator, double time, sbip_error *err) {
    sbip_ode_integrator *s = integrator;
    const sbip_ode_pass *p = &s->pass;
    /* An interval that is all rounding, as from 0.3 to 0.1 + 0.2, is not worth a step. */
    while (time - p->t > 2 * DBL_EPSILON * time && !s->scales.has_deepened) {
        if (p->steps >= s->limits.max_steps)
            return sbip_fail(
                err, SBIP_FAILED,
                "max_steps = %zu steps reach only t = %.9g of %.9g, where %.64s = %.6g holds them to "
                "a length of %.2g",
                p->steps, p->t, s->limits.end, s->equations->names[p->culprit], s->x[p->culprit], p->h);
        /* Rounding that no slope shows, as in 1 - exp(x) near 0, can stall a state far below its peak. */
        if (p->steps == PATIENT_STEPS) s->scales.slack = LEAST_TOLERANCE;
        SBIP_TRY(step(s, time, err));
        if (p->stint > 0 && p->stint % REVIEW_STEPS == 0) review(s);
    }
    if (sbip_ode_has_sunken(&s->scales)) survey(s);
    sbip_ode_place(s->equations, &s->calculator, time, s->x);
    return SBIP_OK;
}

double sbip_ode_read(sbip_ode_integrator *integrator, double time, size_t formula) {
    sbip_ode_integrator *s = integrator;
    if (sbip_ode_has_sunken(&s->scales)) {
        sbip_ode_check_output(&s->scales, &s->calculator, formula);
        sbip_ode_place(s->equations, &s->calculator, time, s->x);
    }
    const double value = sbip_calculate(&s->calculator, formula);
    return isnan(value) && sbip_ode_lift_to_zero(&s->scales, s->calculator.variables)
               ? sbip_calculate(&s->calculator, formula)
               : value;
}

sbip_status sbip_ode_begin(sbip_ode_integrator *integrator, const double *y, bool is_first, sbip_error *err) {
    sbip_ode_integrator *s = integrator;
    s->pass = (sbip_ode_pass){.h = s->limits.end / FORCED_STEPS, .work = is_first ? 0 : s->pass.work};
    choose(s, false);
    sbip_ode_start(s->equations, &s->calculator, y, s->x);
    const size_t bad = sbip_first_non_finite(s->equations->states, s->x);
    if (bad < s->equations->states)
        return sbip_fail(err, SBIP_FAILED, "the initial value of %.64s is not finite at t = 0",
                         s->equations->names[bad]);
    if (is_first) sbip_ode_guess_scales(&s->scales, s->x);
    sbip_ode_restart_scales(&s->scales, s->x);
    return SBIP_OK;
}

/* ---- Workspaces ---- */

sbip_status sbip_ode_open(const sbip_ode_equations *equations, sbip_ode_limits limits,
                          sbip_ode_integrator *integrator, sbip_error *err) {
    sbip_ode_integrator *s = integrator;
    const size_t n = equations->states;
    *s = (sbip_ode_integrator){
        .equations = equations,
        .limits = limits,
        .scales = {.states = n,
                   .tolerance = fmin(fmax(STEP_SHARE * limits.accuracy, LEAST_TOLERANCE), LOOSEST_TOLERANCE)},
        .system = {write_rates, NULL, n, s},
        .explicit_stepper = gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, n)};
    if (!s->explicit_stepper) return sbip_fail(err, SBIP_FAILED, "no memory for the integrator");
    SBIP_TAKE(&s->arena, s->scales.scale, n);
    SBIP_TAKE(&s->arena, s->x, n);
    SBIP_TAKE(&s->arena, s->next, n);
    SBIP_TAKE(&s->arena, s->error, n);
    SBIP_TRY(sbip_arena_check(&s->arena, "the integrator", err));
    SBIP_TRY(sbip_radau_open(equations, &s->calculator, &s->scales, &s->radau, err));
    return sbip_calculator_open(&equations->formulas, &s->calculator, err);
}

void sbip_ode_close(sbip_ode_integrator *integrator) {
    if (integrator->explicit_stepper) gsl_odeiv2_step_free(integrator->explicit_stepper);
    sbip_radau_close(integrator->radau);
    sbip_calculator_close(&integrator->calculator);
    sbip_arena_free(&integrator->arena);
}
