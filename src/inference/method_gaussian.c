/* Methods that answer with a normal distribution. */
#include <cblas.h>
#include <string.h>

#include "inference/method.h"
#include "inference/target/gaussian.h"

/* In deviations of the posterior. */
#define DIFFERENCE_STEP 1e-3

/* The QoI's change along `direction`, by a central difference about u that stays in the box. */
static sbip_status slope_along(sbip_target *target, const double *u, const double *direction, double *scratch,
                               double **slope, sbip_error *err) {
    const size_t d = target->dimension, width = sbip_target_width(target);
    const double longest = fabs(direction[cblas_idamax((int)d, direction, 1)]),
                 step = DIFFERENCE_STEP / fmax(longest, 1);
    double *rows = scratch + 2 * d;
    for (size_t j = 0; j < d; j++) {
        const double half = step * direction[j], room = SBIP_EDGE - fabs(half),
                     centre = fmax(-room, fmin(u[j], room));
        scratch[j] = centre + half;
        scratch[d + j] = centre - half;
    }
    SBIP_TRY(sbip_target_evaluate(target, 2, scratch, rows, err));
    for (size_t o = 0; o < width; o++) rows[o] = (rows[o] - rows[width + o]) / (2 * step);
    *slope = rows + target->residuals;
    return SBIP_OK;
}

/* The QoI are linearised where the observations are. */
static sbip_status describe(sbip_target *target, const sbip_tangent *tangent, const sbip_gaussian *gaussian,
                            sbip_estimate *estimate, sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension;
    double *axes = sbip_take(arena, (d + 1) * d, sizeof *axes), *slope = NULL,
           *scratch = sbip_take(arena, 2 * (d + sbip_target_width(target)), sizeof *scratch);
    SBIP_TRY(sbip_arena_check(arena, "a normal approximation", err));
    SBIP_TRY(sbip_require_solves(target, target->qois ? 2 * (d + 1) : 0, err));
    sbip_gaussian_axes(gaussian, axes);
    if (estimate->covariance) sbip_gaussian_covariance(gaussian, estimate->covariance);
    estimate->log_evidence = gaussian->log_evidence;
    for (size_t j = 0; j < d; j++) {
        estimate->mean[j] = gaussian->mean[j];
        estimate->std[j] = cblas_dnrm2((int)d, axes + j, (int)d);
        axes[d * d + j] = gaussian->mean[j] - tangent->u[j];
    }
    for (size_t axis = 0; target->qois && axis <= d; axis++) {
        SBIP_TRY(slope_along(target, tangent->u, axes + axis * d, scratch, &slope, err));
        for (size_t k = 0; k < target->qois; k++) {
            if (axis < d) estimate->std[d + k] = hypot(axis ? estimate->std[d + k] : 0, slope[k]);
            if (axis == d) estimate->mean[d + k] = tangent->row[target->residuals + k] + slope[k];
        }
    }
    sbip_estimate_set_units(estimate, target);
    return SBIP_OK;
}

static sbip_status linearise(sbip_target *target, sbip_answer *answer, sbip_arena *arena, sbip_error *err) {
    sbip_tangent tangent;
    sbip_gaussian gaussian;
    SBIP_TRY(sbip_require_solves(target, 1 + sbip_jacobian_cost(target), err));
    SBIP_TRY(sbip_tangent_at(&tangent, target, NULL, arena, err));
    SBIP_TRY(sbip_gaussian_fit(&gaussian, target, &tangent, arena, err));
    strcpy(answer->estimate.route, "the model linearised at the prior's mean, under a normal prior");
    return describe(target, &tangent, &gaussian, &answer->estimate, arena, err);
}

static sbip_status run_linearised(sbip_full_model *full, sbip_answer *answer, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = linearise(&full->target, answer, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

const sbip_method sbip_linearised_method = {
    .entry = {"linearised", "an approximation: the normal posterior of the model's tangent", NULL},
    .run = run_linearised,
    .approximates = true};
