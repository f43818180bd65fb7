/* Well-posedness, and what dropping the last parameters can do to the posterior. */
#include <math.h>

#include "core/parallel.h"
#include "evaluate/evaluator.h"
#include "problem/problem.h"

sbip_status sbip_problem_posedness(const sbip_problem *problem, sbip_posedness *posedness, sbip_error *err) {
    const sbip_model *model = &problem->model;
    *posedness = (sbip_posedness){SBIP_UNPROVEN, NAN, "the model has no check of its own"};
    if (model->check) SBIP_TRY(model->check(model->state, posedness, err));
    if (posedness->verdict != SBIP_ILL_POSED) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "the problem is ill posed: %s", posedness->reason);
}

typedef struct {
    sbip_checks checks;
    sbip_arena arena;
} owned_checks;

void sbip_checks_free(sbip_checks *checks) {
    if (checks) sbip_arena_free(&((owned_checks *)checks)->arena);
}

static sbip_status new_checks(size_t terms, owned_checks **owned, sbip_error *err) {
    sbip_arena arena = {0};
    owned_checks *fresh = sbip_take(&arena, 1, sizeof *fresh + 3 * terms * sizeof(double));
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    double *bounds = (double *)(fresh + 1);
    for (size_t i = 0; i < 3 * terms; i++) bounds[i] = NAN;
    fresh->checks = (sbip_checks){
        .terms = terms, .truncation = {bounds, bounds + terms, NAN, NAN}, .hellinger = bounds + 2 * terms};
    fresh->arena = arena;
    *owned = fresh;
    return SBIP_OK;
}

/* |r| at the prior's centre, where Phi = |r|^2 / 2 + a constant. */
static sbip_status centre_residual(const sbip_problem *problem, sbip_arena *arena, double *length,
                                   sbip_error *err) {
    const sbip_model *model = &problem->model;
    double *r = sbip_take(arena, model->observations + model->qois, sizeof *r);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    SBIP_TRY(sbip_solve_once(model, problem->prior.names, problem->prior.centre, r, err));
    sbip_likelihood_residuals(&problem->likelihood, 1, r, model->observations);
    *length = 0;
    for (size_t i = 0; i < model->observations; i++) *length = hypot(*length, r[i]);
    sbip_release(arena, r);
    return SBIP_OK;
}

/* If truncation moves r by at most e, then |Phi - Phi^J'| <= e (sup |r| + e / 2). The Hellinger distance is
 * at most that over sqrt(8), and never above 1. */
static sbip_status bound_hellinger(const sbip_problem *problem, owned_checks *owned, sbip_error *err) {
    sbip_checks *checks = &owned->checks;
    if (isnan(checks->truncation.radius)) return SBIP_OK;
    double residual = 0;
    SBIP_TRY(centre_residual(problem, &owned->arena, &residual, err));
    residual += checks->truncation.radius;
    for (size_t j = 0; j < checks->terms; j++) {
        const double e = checks->truncation.observations[j], bound = e * (residual + e / 2) / sqrt(8);
        checks->hellinger[j] = bound > 1 ? 1 : bound;
    }
    return SBIP_OK;
}

/* A model's bounds hold over a box, and a normal parameter has none. */
static void unbound(sbip_checks *checks) {
    sbip_truncation *truncation = &checks->truncation;
    for (size_t j = 0; j < checks->terms; j++)
        truncation->operator_bound[j] = truncation->observations[j] = NAN;
    truncation->radius = NAN;
    if (!isnan(truncation->beyond)) truncation->beyond = INFINITY;
}

static sbip_status bound_truncation(const sbip_problem *problem, owned_checks *owned, sbip_error *err) {
    const sbip_model *model = &problem->model;
    const sbip_likelihood *likelihood = &problem->likelihood;
    sbip_truncation *truncation = &owned->checks.truncation;
    if (!model->bound_truncation) return SBIP_OK;
    sbip_whiten *whiten = likelihood->observations ? sbip_likelihood_whiten : NULL;
    SBIP_TRY(
        model->bound_truncation(model->state, &owned->checks.posedness, whiten, likelihood, truncation, err));
    if (problem->prior.is_normal || problem->prior.besov) unbound(&owned->checks);
    if (!whiten) return SBIP_OK;
    SBIP_TRY(bound_hellinger(problem, owned, err));
    /* The likelihood whitens for the mean of n rows of data; the report is in the norm of one. */
    const double root = sqrt((double)likelihood->rows);
    for (size_t j = 0; j < owned->checks.terms; j++) truncation->observations[j] /= root;
    truncation->radius /= root;
    return SBIP_OK;
}

sbip_status sbip_check(const sbip_problem *problem, sbip_checks **checks, sbip_error *err) {
    *checks = NULL;
    owned_checks *owned = NULL;
    SBIP_TRY(new_checks(problem->prior.count, &owned, err));
    sbip_numerics_enter();
    sbip_status status = sbip_problem_posedness(problem, &owned->checks.posedness, err);
    if (status == SBIP_OK) status = bound_truncation(problem, owned, err);
    sbip_numerics_leave();
    if (status == SBIP_OK || owned->checks.posedness.verdict == SBIP_ILL_POSED)
        *checks = &owned->checks;
    else
        sbip_checks_free(&owned->checks);
    return status;
}
