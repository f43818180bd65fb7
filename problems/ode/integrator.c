#include "problems/ode/integrator.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <string.h>

#include "core/batch.h"

enum {
    REVIEW_STEPS = 32,     /* between two choices of the method */
    TRIAL_STEPS = 192,     /* for the stiff method to climb from order 1 to its stride */
    MOST_REJECTIONS = 8,   /* in a row, after which the explicit method takes over */
    PATIENT_STEPS = 20000, /* after which a state may err by the rounding of its peak */
    MOST_JUMPS = 64,       /* in a row */
    FORCED_STEPS = 128, /* at least, where a rate names t: a state at rest gives no sign of a coming pulse */
};

/* A step's share of the accuracy. The explicit pair advances with a higher order than it estimates, in tens
 * of steps; the stiff method's errors are as estimated, and hundreds of them add up. */
#define EXPLICIT_SHARE 1e-1
#define STIFF_SHARE 1e-3
#define LEAST_TOLERANCE (16 * DBL_EPSILON)

/* ---- What GSL calls ---- */

static int write_rates(double t, const double *x, double *rates, void *integrator) {
    sbip_ode_integrator *s = integrator;
    sbip_ode_place(s->equations, &s->calculator, t, x);
    for (size_t i = 0; i < s->equations->states; i++) {
        rates[i] = sbip_calculate(&s->calculator, i);
        if (isfinite(rates[i])) continue;
        s->pass.culprit = i;
        s->pass.is_undefined = true;
        return GSL_EBADFUNC;
    }
    return GSL_SUCCESS;
}

/* The stiff method makes no use of df/dt. */
static int write_jacobian(double t, const double *x, double *jacobian, double *by_time, void *integrator) {
    sbip_ode_integrator *s = integrator;
    const size_t n = s->equations->states;
    memset(jacobian, 0, n * n * sizeof *jacobian);
    memset(by_time, 0, n * sizeof *by_time);
    sbip_ode_place(s->equations, &s->calculator, t, x);
    for (size_t i = 0; i < n; i++) {
        const sbip_ode_inputs *inputs = &s->equations->inputs[i];
        const double rate = sbip_calculate(&s->calculator, i);
        for (const size_t *j = inputs->state; j < inputs->state + inputs->count; j++)
            jacobian[i * n + *j] =
                sbip_ode_slope(&s->calculator, i, rate, *j, sbip_ode_shift(&s->scales, *j, x[*j]));
    }
    return GSL_SUCCESS;
}

static int write_allowance(void *scales, double x, double rate, double h, size_t i, double *allowance) {
    (void)rate, (void)h;
    *allowance = sbip_ode_allowance(scales, i, x);
    return GSL_SUCCESS;
}

/* The stiff method asks its driver's control how far to take Newton's iteration. */
static const gsl_odeiv2_control_type allowances = {.name = "allowances", .errlevel = write_allowance};

/* ---- The choice of method ---- */

/* Nanoseconds. An explicit step has 13 stages. A stiff one has about two Newton iterations, a dense
 * factorisation every 20 steps, and a Jacobian every 50. */
static double step_cost(const sbip_ode_equations *e, bool is_stiff) {
    const double n = (double)e->states;
    if (!is_stiff) return 13 * (e->rates_cost + 3 * n + 10);
    return 2 * (e->rates_cost + 0.1 * n * n) + 0.02 * n * n * n / 20 + e->jacobian_cost / 50 + 60 * n + 500;
}

static void choose(sbip_ode_integrator *s, bool is_stiff) {
    s->pass.is_stiff = is_stiff;
    s->pass.stint = 0;
    s->scales.tolerance =
        fmax(s->limits.accuracy * (is_stiff ? STIFF_SHARE : EXPLICIT_SHARE), LEAST_TOLERANCE);
}

/* A new stepper, so that nothing of an earlier point stays in it. */
static sbip_status start_stiff(sbip_ode_integrator *s, sbip_error *err) {
    if (s->stiff_stepper) gsl_odeiv2_step_free(s->stiff_stepper);
    s->stiff_stepper = gsl_odeiv2_step_alloc(gsl_odeiv2_step_msbdf, s->equations->states);
    if (!s->stiff_stepper) return sbip_fail(err, SBIP_FAILED, "no memory for the stiff integrator");
    gsl_odeiv2_step_set_driver(s->stiff_stepper, &s->driver);
    choose(s, true);
    return SBIP_OK;
}

static double survey(sbip_ode_integrator *s) {
    sbip_ode_place(s->equations, &s->calculator, s->pass.t, s->x);
    s->pass.work += s->equations->jacobian_cost;
    return sbip_ode_survey(&s->scales, s->equations, &s->calculator, s->pass.h);
}

/* The stiff method gets a trial when decay may be what holds the explicit steps back, and finishing with
 * those would cost several trials or half the steps that are left. It stays while it covers more time for its
 * cost than explicit steps of reach / damping would. Each lost trial doubles the wait for the next. */
static sbip_status review(sbip_ode_integrator *s, sbip_error *err) {
    sbip_ode_pass *p = &s->pass;
    const double damping = survey(s), price = step_cost(s->equations, true) / step_cost(s->equations, false);
    if (p->is_stiff) {
        if (p->stint < TRIAL_STEPS || p->h * damping > fmin(price, TRIAL_STEPS) * p->reach) return SBIP_OK;
        p->wait = p->stint > TRIAL_STEPS ? 0 : 2 * p->wait + TRIAL_STEPS;
        choose(s, false);
        return SBIP_OK;
    }
    const double affordable = fmin(4 * TRIAL_STEPS * price, (double)(s->limits.max_steps - p->steps) / 2);
    if (p->stint < p->wait || p->h * damping < 0.5 || s->limits.end - p->t < affordable * p->h)
        return SBIP_OK;
    p->reach = p->h * damping;
    return start_stiff(s, err);
}

/* ---- Steps ---- */

/* Writes `next` and `error`. Returns the largest error over its allowance: infinity if the step failed. */
static double attempt(sbip_ode_integrator *s, gsl_odeiv2_step *stepper, double h) {
    sbip_ode_pass *p = &s->pass;
    p->steps++;
    p->stint++;
    p->work += step_cost(s->equations, p->is_stiff);
    p->is_undefined = false;
    memcpy(s->next, s->x, s->equations->states * sizeof *s->x);
    if (gsl_odeiv2_step_apply(stepper, p->t, h, s->next, s->error, NULL, NULL, &s->system)) return INFINITY;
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

/* The next step's length over this one's. For the explicit pair it is continuous in the error, so that the
 * outputs are smooth in y. The stiff method's history and factors last longer if the length seldom moves. */
static double growth(const sbip_ode_pass *p, double excess, unsigned order) {
    const double factor = 0.8 * pow(excess, -1.0 / (order + p->is_stiff));
    if (p->is_stiff && excess <= 1 && factor < 1.3) return 1;
    return fmax(0.2, fmin(factor, p->rejections ? 1 : 5));
}

static sbip_status fail_stuck(const sbip_ode_integrator *s, sbip_error *err) {
    const sbip_ode_pass *p = &s->pass;
    const char *name = s->equations->names[p->culprit];
    if (p->is_undefined)
        return sbip_fail(err, SBIP_FAILED, "the rate of %.64s is not finite at t = %.9g, where %.64s = %.6g",
                         name, p->t, name, s->x[p->culprit]);
    return sbip_fail(err, SBIP_FAILED, "the solution or its rate blows up at t = %.9g, where %.64s = %.6g",
                     p->t, name, s->x[p->culprit]);
}

static sbip_status reject(sbip_ode_integrator *s, bool is_shortest, sbip_error *err) {
    sbip_ode_pass *p = &s->pass;
    if (is_shortest && !p->is_stiff) return fail_stuck(s, err);
    p->rejections++;
    survey(s);
    if (p->is_stiff && (is_shortest || p->is_undefined || p->rejections > MOST_REJECTIONS)) choose(s, false);
    return SBIP_OK;
}

/* Tries one step toward `time`. */
static sbip_status step(sbip_ode_integrator *s, double time, sbip_error *err) {
    sbip_ode_pass *p = &s->pass;
    const double shortest = 4 * DBL_EPSILON * p->t + DBL_MIN, left = time - p->t;
    if (s->equations->is_forced) p->h = fmin(p->h, s->limits.end / FORCED_STEPS);
    p->h = fmax(p->h, shortest);
    /* A sliver of a last step would spoil the stiff method's history, so the last two share what is left. */
    const double stop = left <= p->h ? time : p->t + (p->is_stiff ? fmin(p->h, left / 2) : p->h),
                 h = stop - p->t;
    const bool is_shortest = p->h <= shortest;
    gsl_odeiv2_step *stepper = p->is_stiff ? s->stiff_stepper : s->explicit_stepper;
    const double excess = attempt(s, stepper, h);
    const bool jumps = excess > 1 && isfinite(excess) && is_shortest && !p->is_stiff &&
                       p->jumps < MOST_JUMPS && sbip_ode_is_jump(&s->scales, s->error);
    const double proposal = h * growth(p, excess, gsl_odeiv2_step_order(stepper));
    if (excess > 1 && !jumps) {
        p->h = proposal;
        return reject(s, is_shortest, err);
    }
    /* An error from a step that an output cut short says little about a full one. */
    p->h = stop == time && !p->is_stiff ? fmax(p->h, proposal) : proposal;
    p->t = stop;
    p->rejections = 0;
    p->jumps = jumps ? p->jumps + 1 : 0;
    memcpy(s->x, s->next, s->equations->states * sizeof *s->x);
    sbip_ode_record_peaks(&s->scales, s->x);
    return SBIP_OK;
}

sbip_status sbip_ode_advance(sbip_ode_integrator *integrator, double time, sbip_error *err) {
    sbip_ode_integrator *s = integrator;
    const sbip_ode_pass *p = &s->pass;
    /* An interval that is all rounding, as from 0.3 to 0.1 + 0.2, is not worth a step. */
    while (time - p->t > 2 * DBL_EPSILON * time) {
        if (p->steps >= s->limits.max_steps)
            return sbip_fail(
                err, SBIP_FAILED,
                "max_steps = %zu steps reach only t = %.9g of %.9g, where %.64s = %.6g holds them to "
                "a length of %.2g",
                p->steps, p->t, s->limits.end, s->equations->names[p->culprit], s->x[p->culprit], p->h);
        /* Rounding that no slope shows, as in 1 - exp(x) near 0, can stall a state far below its peak. */
        if (p->steps == PATIENT_STEPS) s->scales.slack = DBL_EPSILON;
        SBIP_TRY(step(s, time, err));
        if (p->stint > 0 && p->stint % REVIEW_STEPS == 0) SBIP_TRY(review(s, err));
    }
    sbip_ode_place(s->equations, &s->calculator, time, s->x);
    return SBIP_OK;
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
    *s = (sbip_ode_integrator){.equations = equations,
                               .limits = limits,
                               .scales.states = n,
                               .system = {write_rates, write_jacobian, n, s},
                               .explicit_stepper = gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, n),
                               .control = {&allowances, &s->scales},
                               .driver = {.sys = &s->system, .c = &s->control}};
    if (!s->explicit_stepper) return sbip_fail(err, SBIP_FAILED, "no memory for the integrator");
    SBIP_TAKE(&s->arena, s->scales.scale, n);
    SBIP_TAKE(&s->arena, s->x, n);
    SBIP_TAKE(&s->arena, s->next, n);
    SBIP_TAKE(&s->arena, s->error, n);
    SBIP_TRY(sbip_arena_check(&s->arena, "the integrator", err));
    return sbip_calculator_open(&equations->formulas, &s->calculator, err);
}

void sbip_ode_close(sbip_ode_integrator *integrator) {
    if (integrator->explicit_stepper) gsl_odeiv2_step_free(integrator->explicit_stepper);
    if (integrator->stiff_stepper) gsl_odeiv2_step_free(integrator->stiff_stepper);
    sbip_calculator_close(&integrator->calculator);
    sbip_arena_free(&integrator->arena);
}
