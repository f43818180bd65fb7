#include "inference/survey/descent.h"

#include <float.h>
#include <string.h>

#include "inference/survey/least_squares.h"

/* In deviations of a normal prior. */
#define LONGEST_STEP 3.0

typedef struct {
    sbip_target *target;
    sbip_least_squares linear;
    double *jacobian, *step, *trial, *trial_row;
    double *middle, *offset; /* of the normal prior that the descent feels, and a point less that */
} descent;

static double felt_height(const descent *d, const double *u, const double *row) {
    for (size_t j = 0; j < d->target->dimension; j++) d->offset[j] = u[j] - d->middle[j];
    return sbip_height(d->target, d->offset, row);
}

/* Far out in a normal prior a model may overflow, so a descent goes there only step by step. */
static bool leaps(const sbip_target *target, const double *step) {
    for (size_t j = 0; j < target->dimension; j++)
        if (sbip_normal_precision(target, j) * step[j] * step[j] > LONGEST_STEP * LONGEST_STEP) return true;
    return false;
}

static sbip_status descend(descent *d, sbip_descent *course, double *u, double *row, sbip_error *err) {
    sbip_target *target = d->target;
    const size_t dimension = target->dimension;
    double damping = NAN, height = felt_height(d, u, row);
    size_t evaluations = course->evaluations;
    bool moved = true, was_refused = false;
    while (evaluations > (moved ? sbip_jacobian_cost(target) : 0)) {
        if (moved) {
            SBIP_TRY(sbip_target_jacobian(target, u, row, d->jacobian, err));
            evaluations -= sbip_jacobian_cost(target);
            sbip_least_squares_set(&d->linear, row, d->jacobian);
            if (isnan(damping)) damping = 1e-4 * d->linear.largest_square;
            moved = false;
        }
        /* Below this damping, it no longer holds a step back. */
        const double negligible = course->enough * fmin(1, d->linear.largest_square);
        const double least = fmax(negligible / (double)dimension, DBL_MIN);
        damping = fmax(damping, least);
        for (size_t j = 0; j < dimension; j++) d->offset[j] = u[j] - d->middle[j];
        const double promise = sbip_least_squares_solve(&d->linear, d->offset, damping, d->step);
        if (!(promise > negligible + 4e-16 * height)) {
            course->has_arrived = was_refused || !(damping > least) || isinf(damping);
            if (course->has_arrived) break;
            damping /= 1000;
            continue;
        }
        if (leaps(target, d->step) && isfinite(damping)) {
            damping = fmax(2 * damping, SBIP_NORMAL_BELL.precision);
            continue;
        }
        const double strain =
            course->leash.length > 0 ? fabs(d->step[course->leash.axis]) / course->leash.length : 0;
        if (strain > 1 && isfinite(damping)) {
            damping *= fmax(strain, 2);
            was_refused = true;
            continue;
        }
        for (size_t j = 0; j < dimension; j++) d->trial[j] = sbip_inside(u[j] + d->step[j]);
        SBIP_TRY(sbip_target_evaluate(target, 1, d->trial, d->trial_row, err));
        evaluations--;
        const double gain = (height - felt_height(d, d->trial, d->trial_row)) / promise;
        was_refused = !(gain > 0.25);
        if (was_refused) {
            /* The damping that would have explained the shortfall is the curvature that Gauss-Newton leaves
             * out. */
            double length = 0;
            for (size_t j = 0; j < dimension; j++) length += d->step[j] * d->step[j];
            damping = fmax(4 * damping, fmin(1 - gain, 4) * promise / length);
        } else if (gain > 0.75) {
            damping /= 8;
        }
        if (!(gain > 0)) continue;
        memcpy(u, d->trial, dimension * sizeof *u);
        memcpy(row, d->trial_row, sbip_target_width(target) * sizeof *row);
        height = felt_height(d, u, row);
        moved = true;
    }
    return SBIP_OK;
}

sbip_status sbip_descend(sbip_target *target, sbip_descent *course, double *u, double *row, sbip_error *err) {
    sbip_arena arena = {0};
    descent d = {.target = target};
    SBIP_TAKE(&arena, d.jacobian, target->residuals * target->dimension);
    SBIP_TAKE(&arena, d.step, target->dimension);
    SBIP_TAKE(&arena, d.trial, target->dimension);
    SBIP_TAKE(&arena, d.trial_row, sbip_target_width(target));
    SBIP_TAKE(&arena, d.middle, target->dimension);
    SBIP_TAKE(&arena, d.offset, target->dimension);
    sbip_status status = sbip_least_squares_init(&d.linear, target, &arena, err);
    for (size_t j = 0; status == SBIP_OK && course->is_tethered && j < target->dimension; j++)
        d.middle[j] = sbip_normal_precision(target, j) > 0 ? u[j] : 0;
    if (status == SBIP_OK) status = descend(&d, course, u, row, err);
    sbip_arena_free(&arena);
    return status;
}
