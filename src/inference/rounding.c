/* If the whitened residuals r move by e, the potential moves by r . e. That moves log Z by about |r| |e|, and
 * a mean or a deviation by at most |e| deviations, since the posterior's spread of r is at most about 1. */
#include "inference/rounding.h"

#include <cblas.h>
#include <math.h>

/* Keeps an error that is not known. */
static void raise_to(double *error, double floor) {
    if (floor > *error) *error = floor;
}

sbip_status sbip_count_rounding(const sbip_full_model *full, sbip_answer *answer, double *floor,
                                sbip_arena *arena, sbip_error *err) {
    const sbip_model *model = &full->problem->model;
    const sbip_likelihood *likelihood = &full->problem->likelihood;
    sbip_estimate *estimate = &answer->estimate;
    const size_t d = estimate->dimension, m = likelihood->observations,
                 width = model->observations + model->qois;
    *floor = 0;
    if (!(estimate->error < 1)) return SBIP_OK;
    double *y = sbip_take(arena, model->parameters, sizeof *y), *f = sbip_take(arena, width, sizeof *f);
    double *moves = sbip_take(arena, width, sizeof *moves);
    SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
    sbip_full_model_point(full, answer->has_map ? answer->map : estimate->mean, y);
    SBIP_TRY(sbip_evaluate_rounding(full->evaluator, y, f, moves, err));

    sbip_likelihood_residuals(likelihood, 1, f, width);
    sbip_likelihood_whiten(likelihood, 1, moves);
    const double shift = cblas_dnrm2((int)m, moves, 1);
    if (!isnan(estimate->log_evidence_error)) {
        *floor = shift * (1 + cblas_dnrm2((int)m, f, 1));
        raise_to(&estimate->log_evidence_error, *floor);
    }
    for (size_t i = 0; i < d + estimate->qois; i++) {
        if (!(estimate->unit[i] > 0)) continue;
        const double own = i < d ? 0 : fabs(moves[model->observations + i - d]) * full->qoi_factor[i - d];
        const double error = own + shift * estimate->std[i];
        raise_to(&estimate->mean_error[i], error);
        raise_to(&estimate->std_error[i], error);
        raise_to(floor, error / estimate->unit[i]);
    }
    raise_to(&estimate->error, *floor);
    return SBIP_OK;
}
