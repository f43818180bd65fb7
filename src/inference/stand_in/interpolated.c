/* Fits an interpolant in two phases, or failing that a local polynomial, and integrates on it. */
#include "inference/stand_in/interpolated.h"

#include <stdio.h>
#include <string.h>

#include "inference/routes/constants.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/fitting.h"
#include "inference/target/sketch.h"

/* How many times its audited size a QoI may turn out to be. */
#define OUTGROWTH 4.0

/* Parameters, and budgets in searches for modes. */
enum { FEW = 8, ENOUGH = 3, AMPLE = 32 };

/* A route has added a map, and what that covers may be a mode that the polynomial invents. */
static sbip_status audit_again(sbip_fitting *f, sbip_error *err) {
    const size_t count = f->audit.count;
    f->audit.count = 0;
    SBIP_TRY(sbip_fitting_witness(f, count, err));
    SBIP_TRY(sbip_fitting_measure_flaw(f, err));
    if (f->flaw.error <= SBIP_LAST_RESORT_SHARE * f->model->job->settings->tolerance) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the model and its polynomial fit the data in different places");
}

/* Far from the posterior, a polynomial's QoI can be so large that the faintest weight there rules it. */
static bool outgrows_audit(const sbip_fitting *f) {
    for (size_t i = f->model->dimension; i < f->model->dimension + f->model->qois; i++)
        if (f->lifted.unit[i] > OUTGROWTH * f->flaw.unit[i]) return true;
    return false;
}

static sbip_status integrate(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    const double tolerance = f->model->job->settings->tolerance;
    const bool can_converge = f->flaw.error <= SBIP_LAST_RESORT_SHARE * tolerance;
    sbip_estimate reduced;
    SBIP_TRY(sbip_estimate_init(&reduced, &f->surrogate.target, &f->arena, err));
    double share = can_converge ? tolerance - f->flaw.error : fmin(f->flaw.error, 0.1);
    for (;;) {
        const size_t anchors = sbip_proposal_anchors(&f->survey.proposal);
        const sbip_status status = sbip_race(&f->survey, NULL, share, &reduced, err);
        if (!sbip_has_result(status)) return status;
        if (f->surrogate.is_local && sbip_proposal_anchors(&f->survey.proposal) > anchors)
            SBIP_TRY(audit_again(f, err));
        SBIP_TRY(sbip_surrogate_lift(&f->surrogate, &reduced, &f->lifted, err));
        if (outgrows_audit(f)) {
            f->is_final = false;
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "a QoI's interpolant is large where no audit has reached");
        }
        sbip_add_flaw(&f->lifted, &f->flaw);
        const bool is_local = f->surrogate.is_local;
        snprintf(f->lifted.route, sizeof f->lifted.route,
                 is_local ? "%.120s, on a fitted polynomial of degree %zu"
                          : "%.120s, on an interpolant with %zu nodes",
                 reduced.route, is_local ? f->surrogate.regression.degree : sbip_fitting_sum(f)->solved);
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

/* A regression gains nothing then. */
static bool fills_the_box(const sbip_fitting *f) {
    for (size_t j = 0; j < f->model->dimension; j++)
        if (sbip_is_informed(f->model, &f->flaw, j)) return false;
    return !f->model->bells;
}

static sbip_status interpolate(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    f->limit -= SBIP_LEAST_WITNESSES;
    f->is_finding = true;
    SBIP_TRY(sbip_zoom(f, answer, err));
    f->is_finding = false;
    f->limit += SBIP_LEAST_WITNESSES;
    f->is_final = fills_the_box(f);
    return sbip_sharpen(f, answer, err);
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
    SBIP_TRY(f->surrogate.is_local ? sbip_fit_locally(f, answer, err) : interpolate(f, answer, err));
    f->is_final |= f->flaw.error <= SBIP_LAST_RESORT_SHARE * model->job->settings->tolerance;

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

static bool can_afford(const sbip_target *model, size_t searches) {
    return searches * sbip_modes_cost(model, SBIP_THOROUGH_DESCENTS) <= sbip_target_remaining(model);
}

/* What a fitting is given, and then what it leaves. */
typedef struct {
    bool is_local;
    size_t patience;
    bool is_final, lost_patience;
} trial;

static sbip_status attempt(sbip_target *model, trial *t, sbip_answer *answer, sbip_error *err) {
    const size_t for_map = sbip_min(sbip_target_remaining(model) / 8, 24 * (sbip_jacobian_cost(model) + 1));
    sbip_fitting f = {.model = model,
                      .surrogate = {.model = model,
                                    .is_local = t->is_local,
                                    .regression = {.model = model},
                                    .residual_scale = 1},
                      .may_be_rough = !model->is_analytic,
                      .patience = t->patience,
                      .limit = model->allowance - for_map};
    sbip_status status = run(&f, answer, err);
    if (status == SBIP_OK && !t->is_local) {
        sbip_sketch_set_grid(model->job->sketch, sbip_fitting_sum(&f), NULL);
        sbip_sketch_set_chaos(model->job->sketch, &f.surrogate.stages->adaptive.sum);
    }
    if (status == SBIP_OK) status = sbip_sketch_posterior(&f.survey, err);
    /* A regression seldom follows such a feature, and the model itself then needs the solves. */
    t->is_final = (f.is_final || (f.has_feature && !can_afford(model, AMPLE))) && !f.lost_patience;
    t->lost_patience = f.lost_patience;
    sbip_survey_free(&f.survey);
    sbip_survey_free(&f.model_survey);
    sbip_surrogate_free(&f.surrogate);
    sbip_arena_free(&f.arena);
    return status;
}

/* A grid may take ever more nodes to find a posterior that a search of the model finds at once, so it gives
 * way early. That of an analytic model seldom does, and gives way only if it can have a second try. */
static size_t first_patience(const sbip_target *model) {
    const bool gives_way = model->dimension <= FEW &&
                           can_afford(model, model->is_analytic ? AMPLE : ENOUGH) &&
                           sbip_can_fit_locally(model);
    return gives_way ? sbip_modes_cost(model, SBIP_THOROUGH_DESCENTS) / 2 : SIZE_MAX;
}

sbip_status sbip_integrate_interpolated(sbip_target *model, sbip_answer *answer, sbip_error *err) {
    trial grid = {.patience = first_patience(model)}, local = {.is_local = true};
    const sbip_status status = attempt(model, &grid, answer, err);
    if (status != SBIP_NOT_CONVERGED || grid.is_final) return status;
    sbip_error cause;
    const sbip_status second = sbip_can_fit_locally(model) ? attempt(model, &local, answer, &cause) : status;
    if (second == SBIP_OK) return SBIP_OK;
    if (second != SBIP_NOT_CONVERGED || local.is_final) return sbip_fail(err, second, "%s", cause.message);
    return grid.lost_patience ? attempt(model, &(trial){.patience = SIZE_MAX}, answer, err) : status;
}
