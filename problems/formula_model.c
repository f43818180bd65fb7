/* The `formula` model: each output is a formula in the parameters. */
#include "input/formula.h"

#include <stdlib.h>
#include <string.h>

#include "problems/registry.h"

static void close_calculator(void *workspace) {
    sbip_calculator_close(workspace);
    free(workspace);
}

static sbip_status open_calculator(void *state, void **workspace, sbip_error *err) {
    sbip_calculator *calculator = malloc(sizeof *calculator);
    if (!calculator) return sbip_fail(err, SBIP_FAILED, "no memory for the model's formulas");
    const sbip_status status = sbip_calculator_open(state, calculator, err);
    if (status == SBIP_OK)
        *workspace = calculator;
    else
        close_calculator(calculator);
    return status;
}

static sbip_status solve(void *workspace, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    const sbip_calculator *calculator = workspace;
    const size_t parameters = calculator->formulas->variables, outputs = calculator->formulas->count;
    for (size_t i = 0; i < count; i++) {
        memcpy(calculator->variables, y + i * parameters, parameters * sizeof *y);
        for (size_t k = 0; k < outputs; k++) f[i * outputs + k] = sbip_calculate(calculator, k);
    }
    return SBIP_OK;
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    sbip_formulas *formulas = model->state;
    sbip_arena *arena = sbip_model_arena(formulas);
    SBIP_TRY(sbip_formulas_init(parameters->count, parameters->names, arena, formulas, err));
    SBIP_TRY(sbip_formulas_add_list(formulas, sbip_node_get(node, "observe"), err));
    model->observations = formulas->count;
    SBIP_TRY(sbip_formulas_add_list(formulas, sbip_node_get(node, "qoi"), err));
    model->qois = formulas->count - model->observations;
    if (model->qois) model->qoi_names = formulas->text + model->observations;

    bool *ignores = sbip_take(arena, parameters->count, sizeof *ignores);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    for (size_t j = 0; j < parameters->count; j++) ignores[j] = !formulas->uses[j];
    model->ignores = ignores;
    model->cost = formulas->cost + 0.15 * (double)parameters->count;
    model->open = open_calculator;
    model->close = close_calculator;
    model->solve = solve;
    return SBIP_OK;
}

static const char starter[] = "# A decay curve, measured at three times.\n"
                              "model:\n"
                              "  type: formula\n"
                              "  observe:                # G, a formula for each measurement\n"
                              "    - amount * exp(-0.5 * rate)\n"
                              "    - amount * exp(-1.0 * rate)\n"
                              "    - amount * exp(-2.0 * rate)\n"
                              "  qoi: log(2) / rate      # the half-life\n"
                              "parameters:               # each is uniform on its range\n"
                              "  - {name: amount, range: [1, 3]}\n"
                              "  - {name: rate, range: [0.2, 2]}\n"
                              "data: [1.36, 0.88, 0.42]\n"
                              "noise: {std: 0.05}\n"
                              "method: {tolerance: 1e-3}\n";

const sbip_model_type sbip_formula_model = {
    .entry = {"formula", "outputs written as formulas in the parameters", starter},
    .keys = (const char *const[]){"type", "observe", "qoi", NULL},
    .state_size = sizeof(sbip_formulas),
    .read = read_model,
};
