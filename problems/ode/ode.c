/* The `ode` model's keys, and its table. */
#include <stdio.h>
#include <stdlib.h>

#include "problems/analytic.h"
#include "problems/ode/integrator.h"
#include "problems/ode/outputs.h"
#include "problems/registry.h"

#define DEFAULT_ACCURACY 1e-10
#define FINEST_ACCURACY 1e-14
#define COARSEST_ACCURACY 1e-1

enum { DEFAULT_STEPS = 250000, MOST_STEPS = 1000000000, MOST_PASSES = 4 };

typedef struct {
    sbip_ode_equations equations;
    sbip_ode_limits limits;
    size_t parameters, width;
    sbip_ode_output *outputs; /* width */
    sbip_posedness posedness;
} ode;

typedef struct {
    const ode *model;
    sbip_ode_integrator integrator;
} solver;

/* ---- Solving ---- */

static void close_solver(void *workspace) {
    sbip_ode_close(&((solver *)workspace)->integrator);
    free(workspace);
}

static sbip_status open_solver(void *state, void **workspace, sbip_error *err) {
    const ode *m = state;
    solver *s = malloc(sizeof *s);
    if (!s) return sbip_fail(err, SBIP_FAILED, "no memory for the integrator");
    s->model = m;
    const sbip_status status = sbip_ode_open(&m->equations, m->limits, &s->integrator, err);
    if (status == SBIP_OK)
        *workspace = s;
    else
        close_solver(s);
    return status;
}

static sbip_status write_outputs(solver *s, double *row, sbip_error *err) {
    const ode *m = s->model;
    for (size_t i = 0; i < m->width; i++) {
        const sbip_ode_output *output = &m->outputs[i];
        if (i == 0 || output->time > output[-1].time)
            SBIP_TRY(sbip_ode_advance(&s->integrator, output->time, err));
        row[output->column] = sbip_ode_read(&s->integrator, output->time, output->formula);
        if (s->integrator.scales.has_deepened) break;
        if (!isfinite(row[output->column]))
            return sbip_fail(err, SBIP_FAILED, "the output '%.80s' is not finite at t = %.9g",
                             m->equations.formulas.text[output->formula], output->time);
    }
    return SBIP_OK;
}

/* The size of a state that starts at 0 is known only afterwards, and may call for another pass. So does a
 * state that comes back from below its depth, which can happen once to each. */
static sbip_status solve_point(solver *s, const double *y, double *row, sbip_error *err) {
    sbip_ode_scales *scales = &s->integrator.scales;
    for (size_t pass = 0, finished = 0; finished < MOST_PASSES; pass++) {
        SBIP_TRY(sbip_ode_begin(&s->integrator, y, pass == 0, err));
        SBIP_TRY(write_outputs(s, row, err));
        if (scales->has_deepened) continue;
        if (!sbip_ode_correct_guesses(scales)) break;
        finished++;
    }
    return SBIP_OK;
}

static sbip_status solve(void *workspace, size_t count, const double *y, double *f, sbip_error *err) {
    solver *s = workspace;
    const size_t parameters = s->model->parameters;
    for (size_t i = 0; i < count; i++, y += parameters, f += s->model->width) {
        sbip_error cause;
        if (solve_point(s, y, f, &cause) != SBIP_OK)
            return sbip_fail(err, SBIP_FAILED, "with the parameters %s, %s",
                             sbip_phrase_point(parameters, y, 1).text, cause.message);
    }
    return SBIP_OK;
}

static sbip_status check(void *state, sbip_posedness *posedness, sbip_error *err) {
    (void)err;
    *posedness = ((const ode *)state)->posedness;
    return SBIP_OK;
}

/* ---- Reading ---- */

/* A failure at the centre refutes nothing, since the integrator may be at fault. A nonlinear system is never
 * called analytic: a threshold between two fates can be as sharp as a jump. */
static void judge(ode *m, const sbip_parameters *box, const sbip_ode_pass *centre, const char *failure,
                  sbip_model *model) {
    const sbip_ode_equations *e = &m->equations;
    const sbip_unknowns unknowns = {box, e->states, e->names, "t"};
    /* x' = A(t, y) x + b(t, y) has a solution for all time, which is analytic in y if A and b are. */
    model->is_analytic =
        sbip_smoothness_of(&unknowns, e->states, e->formulas.text) <= SBIP_AFFINE_IN_STATES &&
        sbip_smoothness_of(&unknowns, e->formulas.count - e->states, e->formulas.text + e->states) <=
            SBIP_ANALYTIC;
    sbip_posedness *p = &m->posedness;
    *p = (sbip_posedness){.verdict = model->is_analytic && !failure ? SBIP_WELL_POSED : SBIP_UNPROVEN,
                          .coercivity = NAN};
    if (failure)
        snprintf(p->reason, sizeof p->reason, "the solve at the prior's centre fails: %.950s", failure);
    else
        sbip_print_to(
            p->reason, sizeof p->reason,
            "%s. At the prior's centre it takes %zu steps to t = %g, and ends on the %s method",
            model->is_analytic
                ? "the system is linear with analytic coefficients, so it has one solution for all time"
                : "each solve watches for a solution that blows up",
            centre->steps, m->limits.end, centre->is_stiff ? "stiff" : "explicit");
}

/* The number of steps cannot be told from the formulas, so one solve at the prior's centre counts them. */
static sbip_status rehearse(ode *m, const sbip_parameters *box, sbip_model *model, sbip_error *err) {
    sbip_arena *arena = sbip_model_arena(m);
    double *centre = sbip_take(arena, box->count + m->width, sizeof *centre);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    for (size_t j = 0; j < box->count; j++) centre[j] = sbip_centre(box, j);
    solver s = {.model = m};
    const sbip_status status = sbip_ode_open(&m->equations, m->limits, &s.integrator, err);
    sbip_error cause;
    if (status == SBIP_OK) {
        const bool solves = solve(&s, 1, centre, centre + box->count, &cause) == SBIP_OK;
        judge(m, box, &s.integrator.pass, solves ? NULL : cause.message, model);
    }
    model->cost = s.integrator.pass.work + m->equations.formulas.cost + 10 * (double)m->width;
    sbip_ode_close(&s.integrator);
    sbip_release(arena, centre);
    return status;
}

static sbip_status read_limits(sbip_node node, sbip_ode_limits *limits, sbip_error *err) {
    const sbip_node accuracy = sbip_node_get(node, "accuracy"), steps = sbip_node_get(node, "max_steps");
    *limits = (sbip_ode_limits){.accuracy = DEFAULT_ACCURACY, .max_steps = DEFAULT_STEPS};
    if (sbip_node_exists(accuracy)) SBIP_TRY(sbip_node_number(accuracy, &limits->accuracy, err));
    if (limits->accuracy < FINEST_ACCURACY || limits->accuracy > COARSEST_ACCURACY)
        return sbip_node_fail(accuracy, err, "expected a relative accuracy from %g to %g, not %g",
                              FINEST_ACCURACY, COARSEST_ACCURACY, limits->accuracy);
    return sbip_node_exists(steps) ? sbip_node_count(steps, 1, MOST_STEPS, &limits->max_steps, err) : SBIP_OK;
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    ode *m = model->state;
    sbip_arena *arena = sbip_model_arena(m);
    SBIP_TRY(read_limits(node, &m->limits, err));
    SBIP_TRY(sbip_ode_read_equations(sbip_node_get(node, "states"), parameters, arena, &m->equations, err));
    SBIP_TRY(sbip_ode_read_outputs(node, &m->equations.formulas, &m->outputs, model, err));
    m->parameters = parameters->count;
    m->width = model->observations + model->qois;
    m->limits.end = m->width ? m->outputs[m->width - 1].time : 0;

    bool *ignores = sbip_take(arena, parameters->count, sizeof *ignores);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    const bool *uses = m->equations.formulas.uses + m->equations.states + 1;
    for (size_t j = 0; j < parameters->count; j++) ignores[j] = !uses[j];
    model->ignores = ignores;
    model->may_fail_far_out = true;
    model->open = open_solver;
    model->close = close_solver;
    model->solve = solve;
    model->check = check;
    return rehearse(m, parameters, model, err);
}

static const char starter[] =
    "# A drug passes from the gut into the blood, where it is measured at five times.\n"
    "model:\n"
    "  type: ode\n"
    "  states:                 # from t = 0; formulas in t, the states and the parameters\n"
    "    gut: {initial: 10, rate: -uptake * gut}\n"
    "    blood: {initial: 0, rate: uptake * gut - clearance * blood}\n"
    "  observe:                # for each time in turn, every formula\n"
    "    at: [0.5, 1, 2, 4, 8]\n"
    "    values: [blood]\n"
    "  qoi: {at: 12, values: [blood]}\n"
    "  accuracy: 1e-10         # relative to each state\n"
    "parameters:               # each is uniform on its range\n"
    "  - {name: uptake, range: [0.5, 3]}\n"
    "  - {name: clearance, range: [0.05, 0.5]}\n"
    "data: [4.9, 6.9, 7.1, 5.3, 2.2]\n"
    "noise: {std: 0.2}\n"
    "method: {tolerance: 1e-3}\n";

const sbip_model_type sbip_ode_model = {
    .entry = {"ode", "an initial value problem, stiff or not", starter},
    .keys = (const char *const[]){"type", "states", "observe", "qoi", "accuracy", "max_steps", NULL},
    .state_size = sizeof(ode),
    .read = read_model,
};
