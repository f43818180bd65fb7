#include "inference/target/estimate.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A standard deviation may be this many times less accurate than a mean. */
#define STD_SLACK 3.0
/* The square of a smaller one may underflow. */
#define LEAST_UNIT 1e-130

enum { ARRAYS = 5 };

static size_t doubles_in(const sbip_estimate *estimate, bool has_covariance, bool has_qoi_covariance) {
    return ARRAYS * (estimate->dimension + estimate->qois) +
           has_covariance * estimate->dimension * estimate->dimension +
           has_qoi_covariance * estimate->qois * estimate->qois;
}

static void forget_errors(sbip_estimate *estimate) {
    estimate->log_evidence_error = estimate->error = INFINITY;
    estimate->covariance_error = 0;
    for (size_t i = 0; i < estimate->dimension + estimate->qois; i++)
        estimate->mean_error[i] = estimate->std_error[i] = INFINITY;
}

sbip_status sbip_estimate_init(sbip_estimate *estimate, const sbip_target *target, sbip_arena *arena,
                               sbip_error *err) {
    *estimate = (sbip_estimate){.dimension = target->dimension,
                                .qois = target->qois,
                                .log_evidence = NAN,
                                .scatter = target->job->scatter};
    const bool has_covariance = sbip_has_covariance(target);
    const size_t n = target->dimension + target->qois,
                 size = doubles_in(estimate, has_covariance, target->qoi_unit);
    double *memory = sbip_take(arena, size, sizeof *memory);
    SBIP_TRY(sbip_arena_check(arena, "a result", err));
    for (size_t i = 0; i < size; i++) memory[i] = NAN;
    estimate->mean = memory;
    estimate->std = memory + n;
    estimate->mean_error = memory + 2 * n;
    estimate->std_error = memory + 3 * n;
    estimate->unit = memory + 4 * n;
    if (has_covariance) estimate->covariance = memory + ARRAYS * n;
    if (target->qoi_unit) estimate->qoi_covariance = memory + doubles_in(estimate, has_covariance, false);
    for (size_t i = 0; i < n; i++)
        estimate->unit[i] = i < target->dimension ? sbip_parameter_unit(target, i) : 1;
    forget_errors(estimate);
    return SBIP_OK;
}

static void copy_entries(sbip_estimate *to, const sbip_estimate *from, size_t first, size_t count) {
    for (size_t array = 0; array < ARRAYS; array++)
        memcpy(to->mean + array * (to->dimension + to->qois) + first,
               from->mean + array * (from->dimension + from->qois) + first, count * sizeof *to->mean);
}

void sbip_estimate_copy(sbip_estimate *to, const sbip_estimate *from) {
    sbip_estimate_copy_parameters(to, from);
    copy_entries(to, from, to->dimension, to->qois);
    if (to->qoi_covariance)
        memcpy(to->qoi_covariance, from->qoi_covariance, to->qois * to->qois * sizeof *to->mean);
}

void sbip_estimate_copy_parameters(sbip_estimate *to, const sbip_estimate *from) {
    copy_entries(to, from, 0, to->dimension);
    if (to->covariance)
        memcpy(to->covariance, from->covariance, to->dimension * to->dimension * sizeof *to->mean);
    to->log_evidence = from->log_evidence;
    to->log_evidence_error = from->log_evidence_error;
    to->covariance_error = from->covariance_error;
    to->error = from->error;
    memcpy(to->route, from->route, sizeof to->route);
}

void sbip_estimate_offer(sbip_estimate *best, const sbip_estimate *candidate) {
    /* An error past 1 is no measure of anything, and so no reason to give up a finished rough estimate. */
    if (isnan(best->log_evidence) || (candidate->error <= best->error && candidate->error < 1))
        sbip_estimate_copy(best, candidate);
}

/* Fills the symmetric `matrix` from the upper triangle of `products`, which may be NULL for none. */
static void central_products(size_t width, const double *products, const double *first, double mass,
                             const double *std, double *matrix) {
    for (size_t a = 0; a < width; a++) {
        matrix[a * width + a] = std[a] * std[a];
        for (size_t b = a + 1; b < width; b++)
            matrix[a * width + b] = matrix[b * width + a] =
                products ? products[a * width + b] / mass - first[a] / mass * (first[b] / mass) : 0;
    }
}

void sbip_estimate_from_moments(sbip_estimate *estimate, const sbip_layout *layout,
                                const sbip_moments *moments) {
    const size_t d = estimate->dimension, skipped = d - layout->parameters;
    const double *sums = moments->sums, mass = sums[0] > 0 ? sums[0] : NAN;
    estimate->log_evidence = layout->parameters ? moments->shift + log(mass) : 0;
    for (size_t j = 0; j < skipped; j++) {
        estimate->mean[j] = 0;
        estimate->std[j] = 1 / sqrt(sbip_prior_precision(layout->target, j));
    }
    for (size_t c = 0; c < layout->count; c++) {
        const double offset = sums[1 + c] / mass, square = sums[1 + layout->count + c] / mass;
        const double mean = estimate->mean[skipped + c] = layout->centre[c] + offset,
                     variance = square - offset * offset;
        const double rounding = 64 * DBL_EPSILON * (fabs(square) + DBL_EPSILON * mean * mean);
        estimate->std[skipped + c] = variance >= -rounding ? sqrt(fmax(variance, 0)) : NAN;
    }
    if (estimate->covariance)
        central_products(d, layout->covariance ? sums + layout->covariance : NULL, sums + 1, mass,
                         estimate->std, estimate->covariance);
    if (estimate->qoi_covariance)
        central_products(estimate->qois, sums + layout->qoi_products, sums + 1 + layout->parameters, mass,
                         estimate->std + d, estimate->qoi_covariance);
    sbip_estimate_set_units(estimate, layout->target);
    forget_errors(estimate);
    for (size_t j = 0; j < skipped; j++) estimate->mean_error[j] = estimate->std_error[j] = 0;
}

void sbip_estimate_set_units(sbip_estimate *estimate, const sbip_target *target) {
    double *unit = estimate->unit + estimate->dimension, largest = 0;
    for (size_t k = 0; k < estimate->qois; k++) {
        const size_t i = estimate->dimension + k;
        unit[k] =
            target->qoi_unit ? target->qoi_unit[k] : hypot(estimate->mean[i], fmax(estimate->std[i], 0));
        largest = fmax(largest, unit[k]);
    }
    for (size_t k = 0; target->qoi_is_field && !target->qoi_unit && k < estimate->qois; k++)
        unit[k] = largest;
}

double sbip_std_error(double std, double variance_error) {
    return variance_error < std * std ? variance_error / (std + sqrt(std * std - variance_error))
                                      : sqrt(variance_error);
}

void sbip_estimate_propagate(sbip_estimate *estimate, const sbip_layout *layout, const double *bounds) {
    const size_t skipped = estimate->dimension - layout->parameters;
    const double growth = bounds[0] < 1 ? 1 / (1 - bounds[0]) : INFINITY;
    estimate->log_evidence_error = layout->parameters ? growth * bounds[0] : 0;
    for (size_t c = 0, i = skipped; c < layout->count; c++, i++) {
        const double offset = fabs(estimate->mean[i] - layout->centre[c]), std = fmax(estimate->std[i], 0);
        const double mean_error = growth * (bounds[1 + c] + offset * bounds[0]);
        const double square_error =
            growth * (bounds[1 + layout->count + c] + (std * std + offset * offset) * bounds[0]);
        const double variance_error = square_error + (2 * offset + mean_error) * mean_error;
        /* A variance that is negative within its error is zero within its error. */
        if (isnan(estimate->std[i]) &&
            sqrt(variance_error) < STD_SLACK * layout->target->job->settings->tolerance * estimate->unit[i])
            estimate->std[i] = 0;
        estimate->mean_error[i] = mean_error;
        estimate->std_error[i] = sbip_std_error(std, variance_error);
    }
}

/* A potential's rounding error is the density's relative one. */
double sbip_estimate_rounding(const sbip_estimate *estimate) {
    return 8 * DBL_EPSILON * (fabs(estimate->log_evidence) + estimate->scatter);
}

double sbip_estimate_score(sbip_estimate *estimate) {
    estimate->log_evidence_error = fmax(estimate->log_evidence_error, sbip_estimate_rounding(estimate));
    double error = fmax(estimate->log_evidence_error, estimate->covariance_error);
    bool known = !isnan(estimate->log_evidence);
    for (size_t i = 0; i < estimate->dimension + estimate->qois; i++) {
        if (i >= estimate->dimension || estimate->mean_error[i] > 0)
            estimate->mean_error[i] = fmax(estimate->mean_error[i], 4 * DBL_EPSILON * estimate->unit[i]);
        const double worst = fmax(estimate->mean_error[i], estimate->std_error[i] / STD_SLACK);
        if (worst > 0) error = fmax(error, worst / estimate->unit[i]);
        known &= !isnan(estimate->mean[i] + estimate->std[i] + estimate->std_error[i]);
    }
    return estimate->error = known ? error : INFINITY;
}

static bool cover_gap(double *error, double gap, double other_error) {
    const bool is_unexplained = fabs(gap) > 2 * (*error + other_error);
    if (is_unexplained) *error = fabs(gap);
    return is_unexplained;
}

bool sbip_estimate_confront(sbip_estimate *estimate, const sbip_estimate *other) {
    bool disagree = cover_gap(&estimate->log_evidence_error, estimate->log_evidence - other->log_evidence,
                              other->log_evidence_error);
    for (size_t i = 0; i < estimate->dimension + estimate->qois; i++)
        disagree |= cover_gap(&estimate->mean_error[i], estimate->mean[i] - other->mean[i],
                              other->mean_error[i] + 1e-13 * estimate->unit[i]);
    sbip_estimate_score(estimate);
    return disagree;
}

/* What the error of a variance is relative to. */
static double variance_unit(const sbip_estimate *estimate, size_t i, double tolerance) {
    const double slack = STD_SLACK * estimate->unit[i];
    return slack * fmax(2 * estimate->std[i], tolerance * slack);
}

double sbip_estimate_leverage(const sbip_estimate *estimate, const sbip_target *target, const double *u,
                              const double *row) {
    const double *qoi = row + target->residuals, tolerance = target->job->settings->tolerance;
    double leverage = 1;
    for (size_t i = 0; i < estimate->dimension + estimate->qois; i++) {
        if (!(estimate->unit[i] > LEAST_UNIT)) continue;
        const double x = (i < estimate->dimension ? u[i] : qoi[i - estimate->dimension]) - estimate->mean[i];
        leverage =
            fmax(leverage, fmax(fabs(x) / estimate->unit[i], x * x / variance_unit(estimate, i, tolerance)));
    }
    return leverage;
}

double sbip_estimate_shift(const sbip_estimate *estimate, size_t qoi, double tolerance, double from,
                           double to) {
    const size_t i = estimate->dimension + qoi;
    if (!(estimate->unit[i] > LEAST_UNIT)) return 1 / tolerance;
    return fabs(to - from) * fmax(1 / estimate->unit[i], fabs(to + from - 2 * estimate->mean[i]) /
                                                             variance_unit(estimate, i, tolerance));
}

void sbip_estimate_scales(const sbip_estimate *estimate, size_t count, double tolerance, double *scales) {
    double *first = scales, *second = scales + count;
    for (size_t k = 0, i = estimate->dimension + estimate->qois - count; k < count; k++, i++) {
        const double unit = estimate->unit[i];
        const bool usable = unit > LEAST_UNIT;
        first[k] = usable ? 1 / unit : 0;
        second[k] = usable ? 1 / variance_unit(estimate, i, tolerance) : 0;
    }
}
