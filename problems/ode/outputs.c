#include "problems/ode/outputs.h"

#include <stdlib.h>

#include "input/matrix.h"

/* Appends the outputs of one {at, values}: for each time in turn, every formula. */
static sbip_status read_group(sbip_node node, sbip_formulas *formulas, sbip_ode_output **outputs,
                              size_t *count, sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    SBIP_TRY(sbip_node_keys(node, (const char *const[]){"at", "values", NULL}, err));
    const sbip_node at = sbip_node_get(node, "at"), values = sbip_node_get(node, "values");
    const size_t first = formulas->count, width = sbip_list_size(values);
    size_t times = 0;
    double *time = NULL;
    SBIP_TRY(sbip_node_vector(at, formulas->arena, &times, &time, err));
    if (width == 0) return sbip_node_expected(values, "a formula or a list of formulas", err);
    SBIP_TRY(sbip_formulas_add_list(formulas, values, err));
    SBIP_RESERVE(formulas->arena, *outputs, *count + times * width);
    SBIP_TRY(sbip_arena_check(formulas->arena, "the outputs", err));
    for (size_t i = 0; i < times; i++) {
        if (time[i] < 0) return sbip_node_fail(at, err, "the time %g is before the start, t = 0", time[i]);
        for (size_t k = 0; k < width; k++, ++*count)
            (*outputs)[*count] = (sbip_ode_output){time[i], first + k, *count};
    }
    return SBIP_OK;
}

static int compare_outputs(const void *first, const void *second) {
    const sbip_ode_output *a = first, *b = second;
    if (a->time != b->time) return a->time < b->time ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

sbip_status sbip_ode_read_outputs(sbip_node node, sbip_formulas *formulas, sbip_ode_output **outputs,
                                  sbip_model *model, sbip_error *err) {
    size_t count = 0;
    SBIP_TRY(read_group(sbip_node_get(node, "observe"), formulas, outputs, &count, err));
    model->observations = count;
    SBIP_TRY(read_group(sbip_node_get(node, "qoi"), formulas, outputs, &count, err));
    model->qois = count - model->observations;
    if (count == 0) return SBIP_OK;
    const char **names = sbip_take(formulas->arena, model->qois, sizeof *names);
    for (size_t k = 0; names && k < model->qois; k++) {
        const sbip_ode_output *qoi = *outputs + model->observations + k;
        names[k] = sbip_print(formulas->arena, "%s at t = %.12g", formulas->text[qoi->formula], qoi->time);
    }
    if (model->qois) model->qoi_names = names;
    qsort(*outputs, count, sizeof **outputs, compare_outputs);
    return sbip_arena_check(formulas->arena, "the outputs", err);
}
