/* Methods that answer with a normal distribution. */
#include <cblas.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "inference/method.h"
#include "inference/routes/direct.h"
#include "inference/survey/laplace.h"
#include "inference/target/sketch.h"

/* In deviations of the posterior. */
#define DIFFERENCE_STEP 1e-3

typedef struct {
    sbip_arena arena;
    sbip_target *target;
    sbip_answer *answer;
    bool is_linear;
    sbip_tangent tangent;
    sbip_gaussian gaussian;
    sbip_modes modes;
} fitting;

/* The change of the QoI along `direction`, by a central difference that stays in the box. */
static sbip_status slope_along(const fitting *f, const double *direction, double *scratch, double **slope,
                               sbip_error *err) {
    sbip_target *target = f->target;
    const size_t d = target->dimension, width = sbip_target_width(target);
    const double longest = fabs(direction[cblas_idamax((int)d, direction, 1)]),
                 step = f->is_linear ? 0.5 / fmax(longest, DBL_MIN) : DIFFERENCE_STEP / fmax(longest, 1);
    double *rows = scratch + 2 * d;
    for (size_t j = 0; j < d; j++) {
        const double half = step * direction[j], room = SBIP_EDGE - fabs(half),
                     centre = fmax(-room, fmin(f->tangent.u[j], room));
        scratch[j] = centre + half;
        scratch[d + j] = centre - half;
    }
    SBIP_TRY(sbip_target_evaluate(target, 2, scratch, rows, err));
    for (size_t o = 0; o < width; o++) rows[o] = (rows[o] - rows[width + o]) / (2 * step);
    *slope = rows + target->residuals;
    return SBIP_OK;
}

static sbip_status sketch_points(fitting *f, const double *axes, sbip_error *err) {
    const size_t d = f->target->dimension;
    sbip_job *job = f->target->job;
    if (!job->sketch) return SBIP_OK;
    const size_t count = sbip_sketch_capacity(d), tiles = sbip_shares(count * d, SBIP_LANES);
    sbip_lanes *draws = sbip_take(&f->arena, tiles, sizeof *draws);
    SBIP_TRY(sbip_arena_check(&f->arena, "the pictures", err));
    sbip_random_normals(&(sbip_random){.seed = job->settings->seed, .stream = sbip_stream(SBIP_SKETCHES, 0)},
                        tiles, draws);
    double *u = (double *)draws;
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)d, (int)count, 1, axes,
                (int)d, u, (int)d);
    for (size_t i = 0; i < count * d; i++) u[i] += f->gaussian.mean[i % d];
    sbip_sketch_add_points(job->sketch, d, count, u, NULL);
    return SBIP_OK;
}

/* The QoI are linearised where the observations are. */
static sbip_status describe(fitting *f, const char *route, sbip_error *err) {
    sbip_target *target = f->target;
    sbip_estimate *estimate = &f->answer->estimate;
    const size_t d = target->dimension;
    double *axes = sbip_take(&f->arena, (d + 1) * d, sizeof *axes), *slope = NULL,
           *scratch = sbip_take(&f->arena, 2 * (d + sbip_target_width(target)), sizeof *scratch);
    SBIP_TRY(sbip_arena_check(&f->arena, "a normal approximation", err));
    sbip_gaussian_axes(&f->gaussian, axes);
    if (estimate->covariance) sbip_gaussian_covariance(&f->gaussian, estimate->covariance);
    estimate->log_evidence = f->gaussian.log_evidence;
    snprintf(estimate->route, sizeof estimate->route, "%s", route);
    for (size_t j = 0; j < d; j++) {
        estimate->mean[j] = f->gaussian.mean[j];
        estimate->std[j] = cblas_dnrm2((int)d, axes + j, (int)d);
        axes[d * d + j] = f->gaussian.mean[j] - f->tangent.u[j];
    }
    for (size_t axis = 0; target->qois && axis <= d; axis++) {
        SBIP_TRY(slope_along(f, axes + axis * d, scratch, &slope, err));
        for (size_t k = 0; k < target->qois; k++) {
            if (axis < d) estimate->std[d + k] = hypot(axis ? estimate->std[d + k] : 0, slope[k]);
            if (axis == d) estimate->mean[d + k] = f->tangent.row[target->residuals + k] + slope[k];
        }
    }
    sbip_estimate_set_units(estimate, target);
    return sketch_points(f, axes, err);
}

/* The solves for a tangent and for the QoI's slopes. */
static size_t least_solves(const sbip_target *target) {
    return 1 + sbip_jacobian_cost(target) + (target->qois ? 2 * (target->dimension + 1) : 0);
}

static sbip_status linearise(fitting *f, sbip_error *err) {
    SBIP_TRY(sbip_require_solves(f->target, least_solves(f->target), err));
    SBIP_TRY(sbip_tangent_at(&f->tangent, f->target, NULL, &f->arena, err));
    SBIP_TRY(sbip_gaussian_fit(&f->gaussian, f->target, &f->tangent, true, &f->arena, err));
    return describe(f, "the model linearised at the prior's mean, under a normal prior", err);
}

static sbip_status expand_at_the_mode(fitting *f, sbip_error *err) {
    sbip_target *target = f->target;
    const size_t held_back = least_solves(target) + sbip_laplace_cost(target);
    SBIP_TRY(sbip_require_solves(target, held_back + 16 * (1 + sbip_jacobian_cost(target)), err));
    if (target->residuals) {
        SBIP_TRY(sbip_modes_init(&f->modes, target, err));
        target->allowance -= held_back;
        sbip_status status = sbip_modes_search(&f->modes, err);
        if (status == SBIP_OK)
            status = sbip_polish_map(target, sbip_mode(&f->modes, f->modes.best),
                                     sbip_target_remaining(target), f->answer, err);
        target->allowance += held_back;
        SBIP_TRY(status);
    }
    SBIP_TRY(
        sbip_tangent_at(&f->tangent, target, f->answer->has_map ? f->answer->map : NULL, &f->arena, err));
    const sbip_status status = sbip_laplace_fit(&f->gaussian, target, &f->tangent, &f->arena, err);
    if (sbip_has_result(status))
        SBIP_TRY(describe(f, "the normal with the posterior's mode and curvature", err));
    return status;
}

/* The factorisation is backward stable: it errs as if each column of [A r] did, by a few roundings. */
static sbip_status bound_rounding(const fitting *f, sbip_error *err) {
    const sbip_target *target = f->target;
    sbip_estimate *estimate = &f->answer->estimate;
    const size_t d = target->dimension, m = target->residuals;
    double magnified = 1;
    for (size_t j = 0; j < d; j++)
        magnified = fmax(magnified, cblas_dnrm2((int)m, f->tangent.jacobian + j, (int)d) * estimate->std[j]);
    const double misfit = sqrt(2 * sbip_height(target, f->answer->map, f->answer->map_row)),
                 rounding = 8 * DBL_EPSILON * sqrt((double)(d + m)) * (1 + misfit) *
                            (magnified + cblas_dnrm2((int)m, f->tangent.row, 1));
    estimate->log_evidence_error = m ? rounding : 0;
    for (size_t i = 0; i < d + target->qois; i++)
        estimate->mean_error[i] = estimate->std_error[i] =
            rounding * estimate->std[i] + 4 * DBL_EPSILON * fabs(estimate->mean[i]);
    if (sbip_estimate_score(estimate) <= target->job->settings->tolerance) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "rounding may cause an error of %.2g in the closed form",
                     estimate->error);
}

static sbip_status solve_exactly(fitting *f, sbip_error *err) {
    sbip_answer *answer = f->answer;
    SBIP_TRY(linearise(f, err));
    strcpy(answer->estimate.route, "the closed form for a linear model under a normal prior");
    memcpy(answer->map, f->gaussian.mean, f->target->dimension * sizeof *answer->map);
    SBIP_TRY(sbip_target_evaluate(f->target, 1, answer->map, answer->map_row, err));
    answer->has_map = f->target->residuals > 0;
    return bound_rounding(f, err);
}

static sbip_status fit(sbip_status (*way)(fitting *, sbip_error *), sbip_full_model *full,
                       sbip_answer *answer, sbip_error *err) {
    fitting f = {.target = &full->target, .answer = answer, .is_linear = full->problem->model.is_linear};
    const sbip_status status = way(&f, err);
    sbip_modes_free(&f.modes);
    sbip_arena_free(&f.arena);
    return status;
}

bool sbip_has_closed_form(const sbip_full_model *full) {
    const sbip_target *target = &full->target;
    for (size_t j = 0; j < target->dimension; j++)
        if (!(sbip_normal_precision(target, j) > 0)) return false;
    return full->problem->model.is_linear && target->differentiate && target->dimension <= SBIP_MAX_GAUSSIAN;
}

sbip_status sbip_run_closed_form(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return fit(solve_exactly, full, answer, err);
}

static sbip_status run_linearised(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return fit(linearise, full, answer, err);
}

static sbip_status run_laplace(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    return fit(expand_at_the_mode, full, answer, err);
}

const sbip_method sbip_linearised_method = {.run = run_linearised, .approximates = true};

const sbip_method sbip_laplace_method = {.run = run_laplace, .approximates = true};
