#include "studies/convergence/trial.h"

#include "core/clock.h"
#include "inference/method.h"
#include "inference/run.h"
#include "studies/focus.h"
#include "studies/frozen.h"

/* Nanoseconds of solves from which on the samplers get an interpolant, and the accuracy that it then has. */
#define QUICK 3e9
#define ACCURACY 3e-4

/* If a grid errs by this many times the reference, the trials stand clear of that without a better one. */
#define CLEAR 4.0

/* Nanoseconds for each entry and direction of a field. Scaling and summing it takes as long as SUMS
 * directions. */
#define LIFT_COST 0.2

enum { TIMED_SOLVES = 32, SUMS = 16 };

static bool is_quick(const sbip_model *model, double solves) {
    return model->cost > 0 && model->cost * solves < QUICK;
}

/* Unlike fmax, it keeps NaN: an unknown mean is no small error. */
static double worse(double error, double other) { return other > error || isnan(other) ? other : error; }

static void measure_errors(const sbip_problem *problem, const sbip_result *got, const sbip_result *truth,
                           double *error) {
    const sbip_summary *qoi = &truth->qoi;
    const double ratio = exp(got->log_evidence - truth->log_evidence);
    double field = 0, spread = 0, numerator = 0, mean = 0;
    for (size_t k = 0; truth->qoi_is_field && k < qoi->count; k++)
        field = fmax(field, hypot(qoi->mean[k], qoi->std[k]));
    for (size_t k = 0; k < qoi->count; k++) {
        const double unit = fmax(field, hypot(qoi->mean[k], qoi->std[k]));
        if (!(unit > 0)) continue;
        numerator = worse(numerator, fabs(ratio * got->qoi.mean[k] - qoi->mean[k]) / unit);
        mean = worse(mean, fabs(got->qoi.mean[k] - qoi->mean[k]) / unit);
        spread = worse(spread, fabs(got->qoi.std[k] - qoi->std[k]) / unit);
    }
    for (size_t j = 0; truth->has_data && j < truth->parameters.count; j++) {
        const double unit = sbip_prior_unit(&problem->prior, j);
        mean = worse(mean, fabs(got->parameters.mean[j] - truth->parameters.mean[j]) / unit);
        spread = worse(spread, fabs(got->parameters.std[j] - truth->parameters.std[j]) / unit);
    }
    error[SBIP_EVIDENCE_ERROR] = truth->has_data ? fabs(got->log_evidence - truth->log_evidence) : NAN;
    error[SBIP_NUMERATOR_ERROR] = qoi->count ? numerator : NAN;
    error[SBIP_MEAN_ERROR] = mean;
    error[SBIP_LARGEST_ERROR] = isnan(mean) ? NAN : fmax(fmax(mean, spread / 3), error[SBIP_EVIDENCE_ERROR]);
}

/* Leaves *result NULL if the budget is too small to start on. */
static sbip_status run_with(const sbip_proving_ground *g, const sbip_problem *problem,
                            sbip_method_settings settings, sbip_result **result, sbip_error *err) {
    sbip_job *job = &g->studio->job;
    sbip_problem changed = *problem;
    changed.method = settings;
    changed.setup_solves = changed.setup_reused = 0;
    /* The study has checked the problem already, and a search for a witness can take seconds. */
    changed.model.check = NULL;
    /* A reduced basis would hide what a method does with its solves, so only the reference may use one. */
    if (g->reference) changed.model.reduce = NULL;
    /* The rounding is the reference's too, so it takes no part in an error against that. */
    if (g->reference) changed.model.gauge_rounding = NULL;
    sbip_job_report(job, sbip_method_entry(settings.type)->name, INFINITY);
    const sbip_control control = {.threads = job->threads, .stop = job->control->stop};
    sbip_inquiry inquiry = {.job = sbip_job_for(&changed, &control)};
    *result = NULL;
    const sbip_status status = sbip_inquire(&inquiry, &changed, result, err);
    const bool lacks_budget = inquiry.job.lacks_budget;
    sbip_inquiry_free(&inquiry);
    if (*result && problem == g->problem) job->evaluator.solves += (*result)->solves;
    if (*result && problem == g->problem) job->evaluator.reused += (*result)->reused;
    if (*result) job->evaluations += (*result)->evaluations;
    return !sbip_has_result(status) && !lacks_budget ? status : sbip_evaluator_poll(&job->evaluator, err);
}

static const sbip_problem *problem_for(const sbip_proving_ground *g, size_t type) {
    return g->solve_seconds > 0 && sbip_method_at(type)->samples ? &g->stand_in : g->problem;
}

bool sbip_trials_are_quick(const sbip_proving_ground *ground, size_t type, size_t solves) {
    return is_quick(&problem_for(ground, type)->model, (double)solves);
}

sbip_status sbip_run_trial(sbip_proving_ground *ground, sbip_method_settings settings, sbip_trial *trial,
                           sbip_error *err) {
    const sbip_problem *problem = problem_for(ground, settings.type);
    const bool stands_in = problem != ground->problem;
    const double start = sbip_now();
    sbip_result *result;
    const sbip_status status = run_with(ground, problem, settings, &result, err);
    *trial = (sbip_trial){NAN, NAN, {NAN, NAN, NAN, NAN}};
    /* Without an error estimate, it is only the pilot sample that went before the method. */
    if (result && !isnan(result->error)) {
        trial->solves = (double)(result->solves + result->reused);
        trial->seconds = sbip_now() - start + (stands_in ? trial->solves * ground->solve_seconds : 0);
        measure_errors(ground->problem, result, ground->reference, trial->error);
    }
    sbip_result_free(result);
    return status;
}

/* ---- The reference ---- */

/* A grid's error is taken to be its distance from the grid with a quarter of the solves. That is believed
 * only if it agrees with the audited result. */
static sbip_status try_grid(sbip_proving_ground *g, size_t solves, sbip_result *grids[2], sbip_error *err) {
    sbip_method_settings settings = {.type = SBIP_SMOLYAK,
                                     .tolerance = SBIP_LEAST_TOLERANCE,
                                     .rule = g->problem->method.rule,
                                     .seed = g->problem->method.seed};
    double own[SBIP_ERROR_KINDS], gap[SBIP_ERROR_KINDS];
    for (size_t i = 0; i < 2; i++) {
        settings.max_solves = i ? solves : solves / 4;
        SBIP_TRY(run_with(g, g->problem, settings, &grids[i], err));
        if (!grids[i]) return SBIP_OK;
        measure_errors(g->problem, grids[i], g->reference, gap);
        if (!(gap[SBIP_LARGEST_ERROR] <= CLEAR * g->reference_error)) return SBIP_OK;
    }
    measure_errors(g->problem, grids[0], grids[1], own);
    const bool grew = 2 * (grids[0]->solves + grids[0]->reused) < grids[1]->solves + grids[1]->reused;
    const double error =
        fmax(fmin(grew ? own[SBIP_LARGEST_ERROR] : NAN, grids[1]->error), SBIP_LEAST_TOLERANCE);
    if (isnan(own[SBIP_LARGEST_ERROR]) ||
        !(error < g->reference_error && gap[SBIP_LARGEST_ERROR] <= 2 * g->reference_error))
        return SBIP_OK;
    sbip_result *replaced = g->reference;
    g->reference = grids[1];
    g->reference_error = error;
    grids[1] = replaced;
    return SBIP_OK;
}

sbip_status sbip_find_reference(sbip_proving_ground *ground, size_t grid_solves, bool insists,
                                sbip_error *err) {
    const sbip_method_settings *own = &ground->problem->method;
    const sbip_method_settings settings = {
        .type = SBIP_AUTO, .tolerance = own->tolerance, .max_solves = own->max_solves, .seed = own->seed + 1};
    SBIP_TRY(run_with(ground, ground->problem, settings, &ground->reference, err));
    if (!ground->reference) return SBIP_BAD_INPUT;
    ground->reference_error = ground->reference->error;
    if (!(ground->reference_error < 0.1))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "there is no reference to measure errors against: %s",
                         ground->reference->advice);
    sbip_result *grids[2] = {NULL};
    const sbip_status status = insists || is_quick(&ground->problem->model, (double)grid_solves)
                                   ? try_grid(ground, grid_solves, grids, err)
                                   : SBIP_OK;
    for (size_t i = 0; i < 2; i++) sbip_result_free(grids[i]);
    return status;
}

/* ---- The samplers' stand-in, as a model whose observations are whitened already ---- */

static sbip_status solve_stand_in(void *state, size_t count, const double *y, double *f, sbip_error *err) {
    const sbip_family *family = state;
    const sbip_member *member = family->members;
    const size_t m = member->target->residuals;
    const sbip_prior *prior = &member->exact.problem->prior;
    sbip_arena arena = {0};
    double *u = sbip_reserve(&arena, NULL, count * prior->count, sizeof *u);
    SBIP_TRY(sbip_arena_check(&arena, "a batch of solves", err));
    for (size_t i = 0; i < count; i++)
        sbip_prior_coordinates(prior, y + i * prior->count, u + i * prior->count);
    const sbip_status status = sbip_family_evaluate(family, count, u, f, err);
    sbip_arena_free(&arena);
    for (size_t i = 0; status == SBIP_OK && i < count; i++)
        for (size_t k = 0; k < family->qois; k++)
            f[i * (m + family->qois) + m + k] /= member->exact.qoi_factor[k];
    return status;
}

static sbip_status time_a_solve(sbip_proving_ground *g, sbip_error *err) {
    sbip_target *exact = &g->family.members->exact.target;
    double *u =
        sbip_take(&g->family.arena, TIMED_SOLVES * (exact->dimension + sbip_target_width(exact)), sizeof *u);
    SBIP_TRY(sbip_arena_check(&g->family.arena, "a batch of solves", err));
    sbip_prior_rows(exact, &sbip_family_grid(&g->family)->sobol, sbip_stream(SBIP_SCOUTS, 0), 0, TIMED_SOLVES,
                    u);
    const double start = sbip_now();
    SBIP_TRY(sbip_target_evaluate(exact, TIMED_SOLVES, u, u + TIMED_SOLVES * exact->dimension, err));
    g->solve_seconds = (sbip_now() - start) / TIMED_SOLVES;
    return SBIP_OK;
}

sbip_status sbip_prepare_samplers(sbip_proving_ground *ground, double solves, sbip_error *err) {
    sbip_proving_ground *g = ground;
    const sbip_model *model = &g->problem->model;
    if (is_quick(model, solves)) return SBIP_OK;
    g->studio->charged = 0; /* each case has the whole budget */
    SBIP_TRY(sbip_family_open(&g->family, g->studio, 1, &(sbip_variant){g->problem, 0}, true, err));
    SBIP_TRY(sbip_family_explain(&g->family, sbip_family_focus(&g->family, ACCURACY, err), err));
    if (!g->family.is_interpolated) return SBIP_OK;
    const sbip_target *target = g->family.members->target;
    const size_t lifted = g->family.field.basis ? g->family.field.rank : 0;
    g->stand_in = *g->problem;
    g->stand_in.model =
        (sbip_model){.version = SBIP_MODEL_VERSION,
                     .parameters = model->parameters,
                     .observations = target->residuals,
                     .qois = model->qois,
                     .qoi_is_field = model->qoi_is_field,
                     .cost = target->cost + LIFT_COST * (double)((lifted + SUMS) * model->qois),
                     .grain = SBIP_LANES,
                     .state = &g->family,
                     .solve = solve_stand_in};
    sbip_likelihood *likelihood = &g->stand_in.likelihood;
    likelihood->observations = target->residuals;
    likelihood->factor = NULL;
    SBIP_TAKE(&g->family.arena, likelihood->mean, target->residuals);
    SBIP_TAKE(&g->family.arena, likelihood->inverse_std, target->residuals);
    SBIP_TRY(sbip_arena_check(&g->family.arena, "the study", err));
    for (size_t k = 0; k < target->residuals; k++) likelihood->inverse_std[k] = 1;
    return time_a_solve(g, err);
}

void sbip_proving_ground_free(sbip_proving_ground *ground) {
    sbip_result_free(ground->reference);
    sbip_family_close(&ground->family);
}
