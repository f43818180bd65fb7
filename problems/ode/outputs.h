/* The times at which an `ode` model's formulas are read, in the order in which the solution meets them. */
#ifndef SBIP_PROBLEMS_ODE_OUTPUTS_H
#define SBIP_PROBLEMS_ODE_OUTPUTS_H

#include <smolyak-bip/model.h>

#include "input/formula.h"

typedef struct {
    double time;
    size_t formula, column; /* the formula's value goes to this column of the model's row */
} sbip_ode_output;

/* Reads `observe` and `qoi` under `node`, appends their formulas, and sets the model's sizes and names.
 * There is an output for each column, sorted by time. */
sbip_status sbip_ode_read_outputs(sbip_node node, sbip_formulas *formulas, sbip_ode_output **outputs,
                                  sbip_model *model, sbip_error *err);

#endif
