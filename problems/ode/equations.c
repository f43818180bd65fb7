#include "problems/ode/equations.h"

#include <string.h>

enum { MOST_STATES = 2000 };

/* Nanoseconds that the interpreter loses by going from one formula to another. */
#define SWITCH_COST 10

/* ---- Reading ---- */

static sbip_status check_name(sbip_node state, const sbip_parameters *parameters, sbip_error *err) {
    const char *name = sbip_node_key(state);
    if (!sbip_formula_is_name(name))
        return sbip_node_fail(state, err,
                              "a state's name is made of ASCII letters, digits and underscores, and does not "
                              "start with a digit");
    if (!strcmp(name, "t")) return sbip_node_fail(state, err, "t is the time; give the state another name");
    if (sbip_formula_reserves(name))
        return sbip_node_fail(state, err, "formulas use %s already; give the state another name", name);
    for (size_t j = 0; j < parameters->count; j++)
        if (!strcmp(name, parameters->names[j]))
            return sbip_node_fail(state, err, "%s is a parameter too; rename one of them", name);
    return SBIP_OK;
}

static sbip_status read_names(sbip_node node, const sbip_parameters *parameters, sbip_arena *arena,
                              sbip_ode_equations *e, sbip_error *err) {
    for (size_t i = 0; i < e->states; i++) {
        const sbip_node state = sbip_node_item(node, i);
        SBIP_TRY(check_name(state, parameters, err));
        SBIP_TRY(sbip_node_keys(state, (const char *const[]){"initial", "rate", NULL}, err));
        e->names[i] = sbip_print(arena, "%s", sbip_node_key(state));
    }
    e->names[e->states] = "t";
    for (size_t j = 0; j < parameters->count; j++) {
        if (!strcmp(parameters->names[j], "t"))
            return sbip_node_fail(node, err, "t is the time; give the parameter t another name");
        e->names[e->states + 1 + j] = parameters->names[j];
    }
    return sbip_arena_check(arena, "the states", err);
}

/* Appends a formula, and lists the states that it names. */
static sbip_status add_formula(sbip_node node, sbip_arena *arena, sbip_ode_equations *e, sbip_error *err) {
    sbip_ode_inputs *inputs = &e->inputs[e->formulas.count];
    bool *uses = e->formulas.uses;
    memset(uses, 0, e->states * sizeof *uses);
    SBIP_TRY(sbip_formulas_add(&e->formulas, node, err));
    size_t count = 0;
    for (size_t j = 0; j < e->states; j++) count += uses[j];
    SBIP_TAKE(arena, inputs->state, count);
    SBIP_TRY(sbip_arena_check(arena, "the states", err));
    for (size_t j = 0; j < e->states; j++)
        if (uses[j]) inputs->state[inputs->count++] = j;
    return SBIP_OK;
}

typedef enum { UNSEEN, WAITING, ORDERED } mark;

/* Depth first. Returns false if state i's initial value leads to one that is still waiting for it. */
static bool order_start(sbip_ode_equations *e, size_t i, mark *marks, size_t *ordered) {
    if (marks[i] != UNSEEN) return marks[i] == ORDERED;
    marks[i] = WAITING;
    const sbip_ode_inputs *inputs = &e->inputs[e->states + i];
    for (size_t k = 0; k < inputs->count; k++)
        if (!order_start(e, inputs->state[k], marks, ordered)) return false;
    marks[i] = ORDERED;
    e->start_order[(*ordered)++] = i;
    return true;
}

static sbip_status read_initial_values(sbip_node node, sbip_arena *arena, sbip_ode_equations *e,
                                       sbip_error *err) {
    mark *marks = sbip_take(arena, e->states, sizeof *marks);
    SBIP_TRY(sbip_arena_check(arena, "the states", err));
    for (size_t i = 0; i < e->states; i++)
        SBIP_TRY(add_formula(sbip_node_get(sbip_node_item(node, i), "initial"), arena, e, err));
    for (size_t i = 0, ordered = 0; i < e->states; i++)
        if (!order_start(e, i, marks, &ordered))
            return sbip_node_fail(sbip_node_get(sbip_node_item(node, i), "initial"), err,
                                  "this needs an initial value that depends on itself");
    return SBIP_OK;
}

sbip_status sbip_ode_read_equations(sbip_node node, const sbip_parameters *parameters, sbip_arena *arena,
                                    sbip_ode_equations *equations, sbip_error *err) {
    sbip_ode_equations *e = equations;
    const size_t states = sbip_node_size(node), variables = states + 1 + parameters->count;
    if (sbip_node_kind_of(node) != SBIP_MAP || states == 0)
        return sbip_node_expected(node, "a map from each state's name to {initial, rate}", err);
    if (states > MOST_STATES)
        return sbip_node_fail(node, err, "there are %zu states, and the limit is %d", states, MOST_STATES);
    *e = (sbip_ode_equations){.states = states};
    SBIP_TAKE(arena, e->names, variables);
    SBIP_TAKE(arena, e->inputs, 2 * states);
    SBIP_TAKE(arena, e->start_order, states);
    SBIP_TRY(sbip_arena_check(arena, "the states", err));
    SBIP_TRY(read_names(node, parameters, arena, e, err));
    SBIP_TRY(sbip_formulas_init(variables, e->names, arena, &e->formulas, err));
    e->formulas.restless = states + 1;
    for (size_t i = 0; i < states; i++) {
        const double before = e->formulas.cost;
        SBIP_TRY(add_formula(sbip_node_get(sbip_node_item(node, i), "rate"), arena, e, err));
        const double cost = SWITCH_COST + e->formulas.cost - before;
        e->rates_cost += cost;
        e->jacobian_cost += cost * (double)(1 + e->inputs[i].count);
    }
    e->is_forced = e->formulas.uses[states];
    return read_initial_values(node, arena, e, err);
}

/* ---- Evaluation ---- */

void sbip_ode_start(const sbip_ode_equations *equations, const sbip_calculator *calculator, const double *y,
                    double *x) {
    const size_t states = equations->states, parameters = equations->formulas.variables - states - 1;
    calculator->variables[states] = 0;
    memcpy(calculator->variables + states + 1, y, parameters * sizeof *y);
    for (size_t k = 0; k < states; k++) {
        const size_t i = equations->start_order[k];
        x[i] = calculator->variables[i] = sbip_calculate(calculator, states + i);
    }
}

void sbip_ode_place(const sbip_ode_equations *equations, const sbip_calculator *calculator, double t,
                    const double *x) {
    memmove(calculator->variables, x, equations->states * sizeof *x);
    calculator->variables[equations->states] = t;
}

size_t sbip_ode_rates(const sbip_ode_equations *equations, const sbip_calculator *calculator, double t,
                      const double *x, double *rates) {
    sbip_ode_place(equations, calculator, t, x);
    size_t i = 0;
    while (i < equations->states && isfinite(rates[i] = sbip_calculate(calculator, i))) i++;
    return i;
}

/* The shift leads away from 0, where the domain of a root or a logarithm ends. A slope only guides the
 * integrator, so one that is not finite may count as 0. */
double sbip_ode_slope(const sbip_calculator *calculator, size_t i, double rate, size_t j, double shift) {
    const double x = calculator->variables[j], shifted = x + copysign(shift, x);
    calculator->variables[j] = shifted;
    const double slope = (sbip_calculate(calculator, i) - rate) / (shifted - x);
    calculator->variables[j] = x;
    return isfinite(slope) ? slope : 0;
}
