#include "inference/run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/result.h"
#include "inference/rounding.h"
#include "inference/target/sketch.h"

/* In deviations of the posterior. */
#define CLEARANCE 7.0

enum { MOST_REPEATS = 3 };

/* If the first solve has misled about the size of a QoI, the run is repeated. */
static bool rescales(sbip_inquiry *r) {
    const sbip_target *target = &r->full.target;
    double *sizes = r->answer.estimate.unit + target->dimension;
    for (size_t k = 0; r->answer.has_map && k < target->qois; k++)
        if (!(sizes[k] > 0)) sizes[k] = fabs(r->answer.map_row[target->residuals + k]);
    return sbip_full_model_rescale(&r->full, sizes);
}

static sbip_status run_method(sbip_inquiry *r, const sbip_problem *problem, sbip_error *err) {
    const sbip_method_settings *settings = &problem->method;
    sbip_target *target = &r->full.target;
    SBIP_TRY(sbip_estimate_init(&r->answer.estimate, target, &r->arena, err));
    r->answer.has_map = false;
    if (r->job.sketch) r->job.sketch->points = 0;
    if (settings->has_level) return sbip_run_fixed_grid(&r->full, &r->answer, err);
    if (target->qois && target->spent == 0 && !settings->samples)
        SBIP_TRY(sbip_full_model_size_up(&r->full, err));
    return sbip_method_at(settings->type)->run(&r->full, &r->answer, err);
}

/* The integrals end at the box, which for a normal prior is SBIP_NORMAL_REACH deviations from its mean. */
static sbip_status check_reach(sbip_inquiry *r, sbip_error *err) {
    const sbip_target *target = &r->full.target;
    const sbip_method *method = sbip_method_at(r->job.settings->type);
    sbip_estimate *estimate = &r->answer.estimate;
    if (method == &sbip_linearised_method || (method == &sbip_auto_method && sbip_has_closed_form(&r->full)))
        return SBIP_OK;
    for (size_t j = 0; j < target->dimension; j++) {
        const double furthest = fmax(fabs(estimate->mean[j]) + CLEARANCE * estimate->std[j],
                                     r->answer.has_map ? fabs(r->answer.map[j]) : 0);
        if (!(sbip_normal_precision(target, j) > 0 && furthest > 1 - 1 / SBIP_NORMAL_REACH)) continue;
        estimate->log_evidence_error = estimate->error = INFINITY;
        r->needs_no_advice = true;
        return sbip_fail(
            err, SBIP_NOT_CONVERGED,
            "the data pull %s toward %.0f deviations of its prior from its mean, or past that, where "
            "the prior is cut off: widen the prior, or check the data's units",
            r->full.problem->prior.mixing ? "the parameters"
                                          : r->full.problem->prior.names[r->full.parameter[j]],
            SBIP_NORMAL_REACH);
    }
    return SBIP_OK;
}

static sbip_status check_pardons(sbip_inquiry *r, sbip_error *err) {
    char *route = r->answer.estimate.route;
    if (r->pardons.count == 0 || sbip_evaluator_poll(&r->job.evaluator, NULL) != SBIP_OK) return SBIP_OK;
    snprintf(route + strlen(route), sizeof r->answer.estimate.route - strlen(route),
             "; the model failed at %zu point%s far out in the prior", r->pardons.count,
             r->pardons.count == 1 ? "" : "s");
    return sbip_pardons_review(&r->pardons, &r->answer.estimate, r->answer.has_map ? r->answer.map_row : NULL,
                               err);
}

static bool is_fixed(const sbip_method_settings *settings) {
    return settings->has_level || settings->samples || sbip_method_at(settings->type)->approximates;
}

static sbip_status check_rounding(sbip_inquiry *r, sbip_error *err) {
    double floor;
    if (sbip_evaluator_poll(&r->job.evaluator, NULL) != SBIP_OK) return SBIP_OK;
    SBIP_TRY(sbip_count_rounding(&r->full, &r->answer, &floor, &r->arena, err));
    if (floor <= r->job.settings->tolerance) return SBIP_OK;
    r->needs_no_advice = true;
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the model is ill-conditioned, and rounding inside it may cause an error of %.2g. Set "
                     "method.tolerance to %.1g or more",
                     floor, 1.5 * r->answer.estimate.error);
}

static void advise(const sbip_inquiry *r, const sbip_error *cause, sbip_result *result) {
    char help[160] = "";
    const bool felt_the_budget = r->job.evaluator.solves > r->job.settings->max_solves / 16;
    if (r->needs_no_advice)
        *help = 0;
    else if (result->is_approximation)
        snprintf(help, sizeof help, ". Use method.type: auto");
    else if (r->job.settings->samples)
        snprintf(help, sizeof help, ". A larger method.samples may help");
    else if (result->error < 0.5 && result->error > r->job.settings->tolerance)
        sbip_print_to(help, sizeof help, ". Set method.tolerance to %.1g or more%s", 1.5 * result->error,
                      felt_the_budget ? ", or raise method.max_solves" : "");
    else if (r->full.target.bells && r->answer.has_map && !result->diagnostics.samples)
        snprintf(help, sizeof help,
                 ". Use method.type: mcmc with method.samples in the millions, or laplace for a quick "
                 "approximation");
    else if (!r->job.settings->has_level)
        snprintf(help, sizeof help,
                 ". More noise, fewer parameters or a larger method.max_solves would help");
    if (sbip_evaluator_poll(&r->job.evaluator, NULL) == SBIP_OK)
        snprintf(result->advice, sizeof result->advice, "%.800s%s", cause->message, help);
    else
        snprintf(result->advice, sizeof result->advice, "the run was interrupted: run it again to the end");
}

static sbip_status check_request(const sbip_problem *problem, sbip_error *err) {
    const sbip_method_settings *settings = &problem->method;
    const sbip_method *method = sbip_method_at(settings->type);
    if (problem->likelihood.observations == 0 && problem->model.qois == 0)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "the problem has neither data nor a qoi, so there is nothing to compute");
    if (problem->prior.besov) return sbip_check_besov_request(settings, err);
    if (settings->samples && !method->samples)
        return sbip_fail(
            err, SBIP_BAD_INPUT,
            "method.samples: %s draws no given number of samples; set method.type to mc, qmc or mcmc",
            sbip_method_entry(settings->type)->name);
    if (settings->has_level && (method->samples || method->approximates))
        return sbip_fail(err, SBIP_BAD_INPUT, "method.level: %s has no grid; %sset method.type to smolyak",
                         sbip_method_entry(settings->type)->name,
                         method->samples ? "give method.samples, or " : "");
    return SBIP_OK;
}

sbip_job sbip_job_for(const sbip_problem *problem, const sbip_control *control) {
    static const sbip_control defaults = {0};
    if (!control) control = &defaults;
    return (sbip_job){.settings = &problem->method,
                      .control = control,
                      .scatter = problem->likelihood.scatter,
                      .threads = sbip_thread_count(control->threads)};
}

static sbip_status integrate(sbip_inquiry *r, const sbip_problem *problem, sbip_error *err) {
    const sbip_method_settings *settings = &problem->method;
    SBIP_TRY(sbip_evaluator_init(&r->job.evaluator, &problem->model, problem->prior.names, r->job.threads,
                                 settings->max_solves - sbip_min(problem->setup_solves, settings->max_solves),
                                 r->job.control->stop, err));
    SBIP_TRY(sbip_full_model_init(&r->full, problem, &r->job, &r->job.evaluator, !settings->has_level,
                                  &r->arena, err));
    SBIP_TAKE(&r->arena, r->answer.map, r->full.target.dimension);
    SBIP_TAKE(&r->arena, r->answer.band, 2 * r->full.target.dimension);
    SBIP_TAKE(&r->arena, r->answer.map_row, sbip_target_width(&r->full.target));
    SBIP_TRY(sbip_arena_check(&r->arena, "the run", err));
    const bool gauges = problem->model.gauge_rounding && !is_fixed(settings) && r->full.target.allowance > 0;
    if (gauges) r->full.target.allowance--;
    if (problem->model.may_fail_far_out && r->full.target.bells && r->full.target.residuals &&
        !r->full.target.differentiate)
        sbip_pardons_attach(&r->pardons, &r->full.target);
    sbip_status status = run_method(r, problem, err);
    for (size_t repeats = 0; sbip_has_result(status) && rescales(r); repeats++) {
        if (repeats == MOST_REPEATS)
            return sbip_fail(err, SBIP_FAILED,
                             "a QoI spans more orders of magnitude than a double can sum: use its logarithm");
        status = run_method(r, problem, err);
    }
    if (!sbip_has_result(status)) return status;
    SBIP_TRY(check_pardons(r, err));
    SBIP_TRY(check_reach(r, err));
    if (gauges) SBIP_TRY(check_rounding(r, err));
    return status;
}

sbip_status sbip_inquire(sbip_inquiry *inquiry, const sbip_problem *problem, sbip_result **result,
                         sbip_error *err) {
    const sbip_method_settings *settings = &problem->method;
    sbip_posedness posedness;
    SBIP_TRY(check_request(problem, err));
    SBIP_TRY(sbip_problem_posedness(problem, &posedness, err));
    sbip_error cause = {{0}};
    const sbip_status status = integrate(inquiry, problem, &cause);
    if (!sbip_has_result(status)) return sbip_fail(err, status, "%s", cause.message);

    SBIP_TRY(sbip_result_new(&inquiry->full, &inquiry->answer, result, err));
    (*result)->posedness = posedness;
    (*result)->is_approximation = sbip_method_at(settings->type)->approximates;
    (*result)->outcome = status != SBIP_OK    ? SBIP_UNCONVERGED
                         : is_fixed(settings) ? SBIP_FIXED
                                              : SBIP_CONVERGED;
    if (status == SBIP_OK) return SBIP_OK;
    advise(inquiry, &cause, *result);
    return sbip_fail(err, status, "%s", (*result)->advice);
}

void sbip_inquiry_free(sbip_inquiry *inquiry) {
    sbip_evaluator_free(&inquiry->job.evaluator);
    sbip_arena_free(&inquiry->pardons.arena);
    sbip_arena_free(&inquiry->arena);
}

sbip_status sbip_run(const sbip_problem *problem, const sbip_control *control, sbip_result **result,
                     sbip_error *err) {
    *result = NULL;
    sbip_inquiry inquiry = {.job = sbip_job_for(problem, control)};
    sbip_numerics_enter();
    const sbip_status status = sbip_inquire(&inquiry, problem, result, err);
    sbip_inquiry_free(&inquiry);
    sbip_numerics_leave();
    return status;
}
