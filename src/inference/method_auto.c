/* The default method. A costly model is interpolated, and a cheap one stands for itself. Whichever way goes
 * first, the other gets what it leaves of the budget. */
#include "inference/method.h"
#include "inference/routes/direct.h"
#include "inference/stand_in/interpolated.h"
#include "inference/stand_in/reduced.h"

/* An interpolant is no help to a cheap model that needs more points than this. */
#define MOST_FREE_POINTS 1e8

enum { LEAST_DIRECT_BUDGET = 400 };

static sbip_status try_both_ways(sbip_target *model, sbip_answer *answer, sbip_error *err) {
    if (model->residuals == 0) return sbip_integrate_directly(model, NULL, answer, err);
    const bool is_cheap = sbip_stands_for_itself(model, sbip_target_remaining(model));
    const size_t kept_back = is_cheap ? sbip_target_remaining(model) / 64 : 0;
    model->allowance -= kept_back;
    sbip_status status = is_cheap ? sbip_integrate_directly(model, NULL, answer, err)
                                  : sbip_integrate_interpolated(model, answer, err);
    model->allowance += kept_back;
    if (status != SBIP_NOT_CONVERGED || sbip_target_remaining(model) < LEAST_DIRECT_BUDGET) return status;

    if (is_cheap && model->needed > MOST_FREE_POINTS) return status;

    const double first_error = answer->estimate.error;
    sbip_error second;
    status = is_cheap ? sbip_integrate_interpolated(model, answer, &second)
                      : sbip_integrate_directly(model, NULL, answer, &second);
    const bool first_says_more = status == SBIP_NOT_CONVERGED && answer->estimate.error >= first_error &&
                                 (is_cheap || isfinite(first_error));
    return status == SBIP_OK || first_says_more ? status : sbip_fail(err, status, "%s", second.message);
}

static sbip_status run_on_model(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    sbip_landmarks landmarks = {0};
    full->target.landmarks = &landmarks;
    const sbip_status status = try_both_ways(&full->target, answer, err);
    full->target.landmarks = NULL;
    sbip_arena_free(&landmarks.arena);
    return status;
}

static sbip_status run(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    if (full->problem->prior.besov) return sbip_run_besov(full, answer, err);
    if (sbip_has_closed_form(full)) return sbip_run_closed_form(full, answer, err);
    return sbip_run_adaptively(full, run_on_model, answer, err);
}

const sbip_method sbip_auto_method = {.run = run};
