/* The textbook method: a sparse grid on exp(-Phi) itself, with the modes found first so that it can be
 * audited. */
#include "inference/method.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/reduced.h"

static sbip_status run_on_model(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return sbip_integrate_directly(&full->target, &sbip_sparse_grid_route, answer, err);
}

static sbip_status run(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    const sbip_status status = sbip_run_adaptively(full, run_on_model, answer, err);
    if (status != SBIP_NOT_CONVERGED || !err) return status;
    return sbip_fail(err, status, "%s; method.type: auto suits informative data and rough models",
                     err->message);
}

const sbip_method sbip_smolyak_method = {.run = run};
