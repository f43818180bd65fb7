#include <math.h>

#include "problem/problem.h"

sbip_status sbip_problem_posedness(const sbip_problem *problem, sbip_posedness *posedness, sbip_error *err) {
    const sbip_model *model = &problem->model;
    *posedness = (sbip_posedness){SBIP_UNPROVEN, NAN, "the model has no check of its own"};
    if (model->check) SBIP_TRY(model->check(model->state, posedness, err));
    if (posedness->verdict != SBIP_ILL_POSED) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "the problem is ill posed: %s", posedness->reason);
}
