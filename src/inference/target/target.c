#include "inference/target/target.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

#include "core/batch.h"
#include "core/normal.h"
#include "core/vector.h"

#define SPARE_NANOSECONDS 2e8
#define PATIENCE 1.5e10
#define SMALL_PROBLEM 50.0
/* An integral on a stand-in may take this many times the usual patience, since it is the main work. */
#define PATIENCE_FACTOR 2.5
/* An interpolant costs about this many nanoseconds a point, and this many more for each input and output. */
#define INTERPOLANT_COST 1500.0
#define COST_PER_VALUE 20.0
#define DIFFERENCE_STEP 0x1p-24
/* Keeps squares and sums of potentials finite. Any density this small is zero. */
#define LARGEST_POTENTIAL 1e300

enum { MOST_SPARE = 1 << 18, LEAST_SPARE = 64, BLOCK_VALUES = 1 << 14, MOST_TILES = 8, COSTLY_BLOCKS = 4 };

double sbip_prior_energy(const sbip_target *target, const double *u) {
    double square = 0;
    for (size_t j = 0; target->bells && j < target->dimension; j++)
        square += target->bells[j].precision * u[j] * u[j];
    return square / 2;
}

size_t sbip_normal_count(const sbip_target *target) {
    size_t normals = 0;
    for (size_t j = 0; target->bells && j < target->dimension; j++) normals += target->bells[j].precision > 0;
    return normals;
}

double sbip_prior_peak(const sbip_target *target) {
    return (double)sbip_normal_count(target) * SBIP_NORMAL_PEAK;
}

double sbip_prior_quantile(const sbip_target *target, size_t j, double uniform) {
    return sbip_normal_precision(target, j) > 0
               ? gsl_cdf_ugaussian_Pinv((1 + uniform) / 2) / SBIP_NORMAL_REACH
               : uniform;
}

void sbip_prior_tile(const sbip_target *target, const sbip_lanes *uniform, sbip_lanes *u) {
    for (size_t j = 0; j < target->dimension; j++) {
        if (sbip_normal_precision(target, j) > 0) {
            sbip_normal_quantiles(uniform[j], u[j]);
            SBIP_EACH_LANE(lane) u[j][lane] *= 1 / SBIP_NORMAL_REACH;
        } else {
            SBIP_EACH_LANE(lane) u[j][lane] = 2 * uniform[j][lane] - 1;
        }
    }
}

void sbip_prior_rows(const sbip_target *target, const sbip_sobol *sobol, uint64_t stream, size_t first,
                     size_t count, double *u) {
    sbip_sobol_rows(sobol, stream, first, count, u);
    for (size_t i = 0; target->bells && i < count * target->dimension; i++)
        u[i] = sbip_prior_quantile(target, i % target->dimension, u[i]);
}

size_t sbip_target_remaining(const sbip_target *target) {
    return target->allowance - sbip_min(target->spent, target->allowance);
}

sbip_status sbip_require_solves(const sbip_target *target, size_t count, sbip_error *err) {
    if (count <= sbip_target_remaining(target)) return SBIP_OK;
    const size_t most = target->job->settings->max_solves;
    target->job->lacks_budget = true;
    return sbip_fail(err, SBIP_BAD_INPUT,
                     "this run takes at least %zu solves, more than method.max_solves (%zu) allows",
                     count + most - sbip_min(most, sbip_target_remaining(target)), most);
}

sbip_status sbip_target_spend(sbip_target *target, size_t count, sbip_error *err) {
    SBIP_TRY(sbip_evaluator_poll(&target->job->evaluator, err));
    if (count > sbip_target_remaining(target))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "the budget of %zu solves is spent",
                         target->job->settings->max_solves);
    target->spent += count;
    return SBIP_OK;
}

sbip_status sbip_target_evaluate(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_target *target = user;
    SBIP_TRY(sbip_target_spend(target, count, err));
    return target->evaluate(target->user, count, y, f, err);
}

sbip_status sbip_target_scan(sbip_target *target, sbip_line line, double *u, double *rows, sbip_error *err) {
    const size_t d = target->dimension;
    for (size_t i = 0; i < line.steps; i++) {
        memcpy(u + i * d, line.origin, d * sizeof *u);
        u[i * d + line.axis] = sbip_inside(line.from + ((double)i + 0.5) * sbip_line_step(line));
    }
    return sbip_target_evaluate(target, line.steps, u, rows, err);
}

size_t sbip_target_spare(const sbip_target *target) {
    const size_t affordable = sbip_max(sbip_max(LEAST_SPARE, target->least_spare),
                                       (size_t)fmin(SPARE_NANOSECONDS / target->cost, MOST_SPARE));
    return sbip_min(affordable, sbip_target_remaining(target) / 8);
}

double sbip_target_patience(const sbip_target *target) {
    return PATIENCE * fmax(1, (double)(target->dimension + sbip_target_width(target)) / SMALL_PROBLEM);
}

bool sbip_stands_for_itself(const sbip_target *model, size_t budget) {
    const double values = (double)(model->dimension + sbip_min(sbip_target_width(model), 100));
    return model->cost <= INTERPOLANT_COST + COST_PER_VALUE * values && budget >= SBIP_AMPLE_BUDGET;
}

size_t sbip_stand_in_allowance(const sbip_target *stand_in) {
    return (size_t)(PATIENCE_FACTOR * sbip_target_patience(stand_in) /
                    (stand_in->cost + 100 + 15 * (double)stand_in->dimension));
}

size_t sbip_target_block(const sbip_target *target) {
    const size_t tiles = BLOCK_VALUES / SBIP_LANES / (target->dimension + sbip_target_width(target));
    return SBIP_LANES * sbip_min(sbip_max(tiles, 1), MOST_TILES) *
           (sbip_is_costly(target->cost) ? COSTLY_BLOCKS : 1);
}

double sbip_potential(const sbip_target *target, const double *row) {
    double square = 0;
    for (size_t k = 0; k < target->residuals; k++) square += row[k] * row[k];
    return square < LARGEST_POTENTIAL ? square / 2 : LARGEST_POTENTIAL;
}

/* One-sided differences, toward the middle of the box. */
static sbip_status differences(sbip_target *target, const double *u, const double *r, double *jacobian,
                               sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, width = sbip_target_width(target);
    const size_t block = sbip_min(d, sbip_target_block(target));
    double *points = sbip_take(arena, block * d, sizeof *points),
           *rows = sbip_take(arena, block * width, sizeof *rows);
    SBIP_TRY(sbip_arena_check(arena, "a Jacobian", err));
    for (size_t first = 0; first < d; first += block) {
        const size_t count = sbip_min(block, d - first);
        for (size_t i = 0; i < count; i++) {
            memcpy(points + i * d, u, d * sizeof *u);
            points[i * d + first + i] -=
                copysign(DIFFERENCE_STEP * sbip_parameter_scale(target, first + i), u[first + i]);
        }
        SBIP_TRY(sbip_target_evaluate(target, count, points, rows, err));
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < target->residuals; k++)
                jacobian[k * d + first + i] =
                    (rows[i * width + k] - r[k]) / (points[i * d + first + i] - u[first + i]);
    }
    return SBIP_OK;
}

sbip_status sbip_target_jacobian(sbip_target *target, const double *u, const double *r, double *jacobian,
                                 sbip_error *err) {
    if (target->differentiate) {
        SBIP_TRY(sbip_target_spend(target, 1, err));
        return target->differentiate(target->user, u, jacobian, err);
    }
    sbip_arena arena = {0};
    const sbip_status status = differences(target, u, r, jacobian, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
