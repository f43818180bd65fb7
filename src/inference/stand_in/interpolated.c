/* Fits an interpolant in two phases, and integrates on it. */
#include "inference/stand_in/interpolated.h"

#include <stdio.h>
#include <string.h>

#include "inference/routes/constants.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/fitting.h"
#include "inference/target/sketch.h"

static sbip_status integrate(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    const double tolerance = f->model->job->settings->tolerance;
    const bool can_converge = f->flaw.error <= SBIP_LAST_RESORT_SHARE * tolerance;
    sbip_estimate reduced;
    SBIP_TRY(sbip_estimate_init(&reduced, &f->surrogate.target, &f->arena, err));
    double share = can_converge ? tolerance - f->flaw.error : fmin(f->flaw.error, 0.1);
    for (;;) {
        const sbip_status status = sbip_race(&f->survey, NULL, share, &reduced, err);
        if (!sbip_has_result(status)) return status;
        SBIP_TRY(sbip_surrogate_lift(&f->surrogate, &reduced, &f->lifted, err));
        sbip_add_flaw(&f->lifted, &f->flaw);
        snprintf(f->lifted.route, sizeof f->lifted.route, "%.120s, on an interpolant with %zu nodes",
                 reduced.route, sbip_fitting_sum(f)->solved);
        SBIP_TRY(sbip_doubt_constant_tails(f->model, &f->lifted, err));
        if (isinf(f->lifted.error) && can_converge && status == SBIP_OK)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "a QoI varies in the prior's tails, where its interpolant is constant");
        sbip_estimate_offer(&answer->estimate, &f->lifted);
        if (f->lifted.error <= tolerance) return SBIP_OK;
        if (!can_converge)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "the interpolant of the model still causes an error of %.2g", f->flaw.error);
        SBIP_TRY(status);
        /* A field's size is known only roughly beforehand, so its share of the tolerance proved too large. */
        share = reduced.error / 2;
    }
}

static sbip_status run(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    sbip_target *model = f->model;
    if (sbip_fitting_room(f) < 2 * (model->dimension + 1) + SBIP_COVER_POINTS + SBIP_LEAST_WITNESSES)
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the budget of %zu solves is too small to interpolate the model",
                         model->job->settings->max_solves);
    SBIP_TAKE(&f->arena, f->mean, model->dimension);
    SBIP_TAKE(&f->arena, f->std, model->dimension);
    SBIP_TRY(sbip_estimate_init(&f->flaw, model, &f->arena, err));
    SBIP_TRY(sbip_estimate_init(&f->lifted, model, &f->arena, err));
    f->limit -= SBIP_LEAST_WITNESSES;
    SBIP_TRY(sbip_zoom(f, answer, err));
    f->limit += SBIP_LEAST_WITNESSES;
    SBIP_TRY(sbip_sharpen(f, answer, err));

    /* The surrogate's own optimum is free, and leaves the model's few steps. */
    const sbip_modes *modes = &f->survey.modes;
    memcpy(f->mean, sbip_mode(modes, modes->best), model->dimension * sizeof *f->mean);
    SBIP_TRY(
        sbip_descend(&f->surrogate.target,
                     &(sbip_descent){.enough = 1e-10, .evaluations = sbip_target_spare(&f->surrogate.target)},
                     f->mean, modes->best_row, err));
    SBIP_TRY(
        sbip_polish_map(model, f->mean, sbip_target_remaining(model) / (f->stalled ? 4 : 1), answer, err));
    return integrate(f, answer, err);
}

sbip_status sbip_integrate_interpolated(sbip_target *model, sbip_answer *answer, sbip_error *err) {
    const size_t for_map = sbip_min(sbip_target_remaining(model) / 8, 24 * (sbip_jacobian_cost(model) + 1));
    sbip_fitting f = {.model = model,
                      .surrogate = {.model = model, .residual_scale = 1},
                      .may_be_rough = !model->is_analytic,
                      .limit = model->allowance - for_map};
    sbip_status status = run(&f, answer, err);
    if (status == SBIP_OK) {
        sbip_sketch_set_grid(model->job->sketch, sbip_fitting_sum(&f), NULL);
        sbip_sketch_set_chaos(model->job->sketch, &f.surrogate.stages->adaptive.sum);
        status = sbip_sketch_posterior(&f.survey, err);
    }
    sbip_survey_free(&f.survey);
    sbip_surrogate_free(&f.surrogate);
    sbip_arena_free(&f.arena);
    return status;
}
