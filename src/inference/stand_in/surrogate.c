#include "inference/stand_in/surrogate.h"

#include <cblas.h>
#include <string.h>

#include "inference/stand_in/interpolation.h"

/* The share of the tolerance that dropping directions may take. */
#define COMPRESSION 0.05

enum { LONGEST_UNCOMPRESSED = 12 };

static sbip_status evaluate_model(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    return sbip_target_evaluate(((sbip_surrogate *)user)->model, count, u, f, err);
}

static double largest_of(size_t count, const double *values) {
    return count ? values[cblas_idamax((int)count, values, 1)] : 0;
}

static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    (void)integral;
    const sbip_surrogate *surrogate = user;
    sbip_scale_row(surrogate->model, surrogate->model->qois, surrogate->residual_scale, surrogate->qoi_scale,
                   rms, scale);
}

double sbip_stage_reach(const sbip_target *model, double std) {
    return std * (4 - log(model->job->settings->tolerance));
}

sbip_status sbip_surrogate_add_stage(sbip_surrogate *surrogate, const double *mean, const double *std,
                                     sbip_error *err) {
    const sbip_target *model = surrogate->model;
    sbip_stage *stage = &surrogate->stages[surrogate->count++];
    SBIP_TAKE(&surrogate->arena, stage->bells, model->dimension);
    SBIP_TAKE(&surrogate->arena, stage->reach, model->dimension);
    SBIP_TRY(sbip_arena_check(&surrogate->arena, "an interpolant", err));
    for (size_t j = 0; j < model->dimension; j++) {
        /* The box supplies a precision of about 3. */
        const double precision = mean ? 1 / (std[j] * std[j]) - 3 : 0;
        stage->reach[j] = mean ? sbip_stage_reach(model, std[j]) : INFINITY;
        if (surrogate->is_local)
            stage->bells[j] = SBIP_NORMAL_BELL;
        else if (sbip_normal_precision(model, j) > 0)
            stage->bells[j] =
                mean ? (sbip_bell){sbip_inside(mean[j]), 1 / (std[j] * std[j])} : model->bells[j];
        else if (mean && precision > 1)
            stage->bells[j] = (sbip_bell){sbip_inside(mean[j] * (1 + 3 / precision)), precision};
    }
    const sbip_integrand rows = {.outputs = sbip_target_width(model),
                                 .function = evaluate_model,
                                 .user = surrogate,
                                 .bells = stage->bells};
    return sbip_interpolate_target(&stage->adaptive, model, rows, scale_outputs, err);
}

sbip_status sbip_surrogate_regress(sbip_surrogate *surrogate, size_t degree, sbip_error *err) {
    sbip_adaptive *stage = sbip_surrogate_last(surrogate);
    const size_t width = sbip_target_width(surrogate->model);
    SBIP_TRY(sbip_regression_fit(&surrogate->regression, degree, &stage->sum, err));
    /* The higher terms may be large where there are no points. */
    for (size_t o = 0; o < width; o++)
        stage->rms[o] =
            cblas_dnrm2((int)surrogate->model->dimension + 1, stage->sum.coefficients + o, (int)width);
    return sbip_expansion_make(&stage->expansion, &stage->sum, err);
}

void sbip_surrogate_drop_stages(sbip_surrogate *surrogate, size_t kept) {
    while (surrogate->count > kept) sbip_adaptive_free(&surrogate->stages[--surrogate->count].adaptive);
}

void sbip_surrogate_free(sbip_surrogate *surrogate) {
    sbip_surrogate_drop_stages(surrogate, 0);
    sbip_arena_free(&surrogate->frozen);
    sbip_regression_free(&surrogate->regression);
    sbip_arena_free(&surrogate->arena);
}

static bool reaches(const sbip_stage *stage, const double *u) {
    const sbip_smolyak *sum = &stage->adaptive.sum;
    for (size_t j = 0; j < sum->integrand.dimension; j++)
        if (fabs(u[j] - sbip_smolyak_centre(sum, j)) > stage->reach[j]) return false;
    return true;
}

static size_t stage_at(const sbip_surrogate *surrogate, const double *u) {
    size_t s = surrogate->frozen_count - 1;
    while (s > 0 && !reaches(&surrogate->stages[s], u)) s--;
    return s;
}

/* Gathers each stage's points, so that no lane is wasted. */
static sbip_status evaluate_by_stage(sbip_surrogate *surrogate, size_t count, const double *u, double *f,
                                     sbip_arena *arena, sbip_error *err) {
    const size_t d = surrogate->target.dimension, width = sbip_target_width(&surrogate->target);
    size_t *stage = sbip_reserve(arena, NULL, count, sizeof *stage), members[SBIP_MAX_STAGES] = {0};
    double *points = sbip_reserve(arena, NULL, count * (d + width), sizeof *points);
    SBIP_TRY(sbip_arena_check(arena, "evaluating an interpolant", err));
    double *rows = points + count * d;
    for (size_t i = 0; i < count; i++) members[stage[i] = stage_at(surrogate, u + i * d)]++;
    for (size_t s = 0; s < surrogate->frozen_count; s++) {
        if (members[s] == count)
            return sbip_expansion_evaluate(&surrogate->stages[s].frozen, count, u, f, err);
        if (members[s] == 0) continue;
        for (size_t i = 0, at = 0; i < count; i++)
            if (stage[i] == s) memcpy(points + at++ * d, u + i * d, d * sizeof *u);
        SBIP_TRY(sbip_expansion_evaluate(&surrogate->stages[s].frozen, members[s], points, rows, err));
        for (size_t i = 0, at = 0; i < count; i++)
            if (stage[i] == s) memcpy(f + i * width, rows + at++ * width, width * sizeof *f);
    }
    return SBIP_OK;
}

static sbip_status evaluate_share(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    sbip_surrogate *surrogate = user;
    if (surrogate->is_local)
        return sbip_regression_evaluate(&surrogate->regression, &surrogate->stages->frozen,
                                        surrogate->residuals.rank, count, u, f, err);
    sbip_arena arena = {0};
    const sbip_status status = evaluate_by_stage(user, count, u, f, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

static sbip_status evaluate(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    const sbip_target *target = &((sbip_surrogate *)user)->target;
    sbip_shared_function shared = {
        evaluate_share,       user,         target->dimension, sbip_target_width(target),
        target->job->threads, target->cost, SBIP_LANES};
    return sbip_share_batch(&shared, count, u, f, err);
}

static sbip_status differentiate(void *user, const double *u, double *jacobian, sbip_error *err) {
    const sbip_surrogate *surrogate = user;
    const sbip_target *target = &surrogate->target;
    memset(jacobian, 0, target->residuals * target->dimension * sizeof *jacobian);
    if (surrogate->is_local)
        return sbip_regression_differentiate(&surrogate->regression, &surrogate->stages->frozen, u,
                                             target->residuals, jacobian, err);
    return sbip_expansion_differentiate(&surrogate->stages[stage_at(surrogate, u)].frozen, u,
                                        target->residuals, jacobian, err);
}

static size_t all_terms(const sbip_surrogate *surrogate) {
    size_t terms = 0;
    for (size_t s = 0; s < surrogate->count; s++) terms += surrogate->stages[s].adaptive.sum.terms.count;
    return terms;
}

/* Finds coordinates for `length` outputs from `first`, in all stages' coefficients. A negative error keeps
 * them. */
static sbip_status compress(sbip_surrogate *surrogate, size_t first, size_t length, double error,
                            bool by_entry, sbip_subspace *subspace, sbip_error *err) {
    const size_t terms = all_terms(surrogate), width = sbip_target_width(surrogate->model);
    const bool keeps = length <= LONGEST_UNCOMPRESSED || error < 0;
    *subspace = (sbip_subspace){.length = length, .count = terms, .rank = keeps ? length : 0};
    if (keeps) SBIP_TAKE(&surrogate->frozen, subspace->coordinates, length * terms);
    SBIP_TRY(sbip_arena_check(&surrogate->frozen, "an interpolant", err));
    for (size_t s = 0; s < surrogate->count; s++) {
        const sbip_smolyak *sum = &surrogate->stages[s].adaptive.sum;
        if (!keeps)
            SBIP_TRY(sbip_subspace_take(subspace, sum->terms.count, sum->coefficients + first, width, error,
                                        by_entry, &surrogate->frozen, err));
        for (size_t t = 0; keeps && t < sum->terms.count; t++)
            cblas_dcopy((int)length, sum->coefficients + t * width + first, 1,
                        subspace->coordinates + subspace->taken++, (int)terms);
    }
    return SBIP_OK;
}

/* An entry's error is at most the sum of its coordinates' errors, each times its direction's largest entry.
 * So the coordinates share the field's tolerance, the livelier ones getting more. */
static sbip_status share_tolerance(sbip_surrogate *surrogate, double field, sbip_error *err) {
    const sbip_subspace *qoi = &surrogate->qoi;
    const size_t terms = all_terms(surrogate), varying = sbip_surrogate_last(surrogate)->sum.terms.count - 1;
    double *unit = sbip_take(&surrogate->frozen, 2 * qoi->rank, sizeof *unit), total = 0;
    SBIP_TRY(sbip_arena_check(&surrogate->frozen, "an interpolant", err));
    double *height = unit + qoi->rank;
    for (size_t k = 0; k < qoi->rank; k++) {
        height[k] = fabs(largest_of(qoi->length, qoi->basis + k * qoi->length));
        const double spread =
            height[k] * cblas_dnrm2((int)varying, qoi->coordinates + (k + 1) * terms - varying, 1);
        total += unit[k] = sqrt(spread / field) + 1e-3;
    }
    for (size_t k = 0; k < qoi->rank; k++) unit[k] *= field / total / height[k];
    surrogate->target.qoi_unit = unit;
    return SBIP_OK;
}

static double cost_of(const sbip_surrogate *surrogate, size_t width) {
    const size_t terms = surrogate->stages[surrogate->count - 1].adaptive.sum.terms.count;
    return 10 + 3 * (double)surrogate->model->dimension + sbip_expansion_cost(terms, width);
}

double sbip_surrogate_cost(const sbip_surrogate *surrogate) {
    return cost_of(surrogate,
                   sbip_min(sbip_target_width(surrogate->model), (size_t)2 * LONGEST_UNCOMPRESSED));
}

sbip_status sbip_surrogate_freeze(sbip_surrogate *surrogate, double temperature, sbip_error *err) {
    const sbip_target *model = surrogate->model;
    sbip_arena_free(&surrogate->frozen);
    surrogate->frozen_count = surrogate->count;
    const double share = COMPRESSION * model->job->settings->tolerance;
    const double field =
        fmax(largest_of(model->qois, sbip_surrogate_last(surrogate)->rms + model->residuals), 1e-200);
    /* A dropped part of r is orthogonal to the rest, so it changes the potential by half its square. */
    SBIP_TRY(compress(surrogate, 0, model->residuals, sqrt(share), false, &surrogate->residuals, err));
    SBIP_TRY(compress(surrogate, model->residuals, model->qois, model->qoi_is_field ? share * field : -1,
                      true, &surrogate->qoi, err));

    /* A local surrogate has one more residual, which walls off its region. */
    const size_t m = surrogate->residuals.rank + surrogate->is_local, width = m + surrogate->qoi.rank,
                 terms = all_terms(surrogate);
    const double cost = cost_of(surrogate, width);
    surrogate->target = (sbip_target){
        .job = model->job,
        .dimension = model->dimension,
        .bells = model->bells,
        .coupling = model->coupling,
        .residuals = m,
        .qois = surrogate->qoi.rank,
        .qoi_is_field = model->qoi_is_field,
        .is_local = surrogate->is_local,
        .landmarks = model->landmarks,
        .cost = cost,
        .user = surrogate,
        .evaluate = evaluate,
        .differentiate = differentiate,
    };
    surrogate->target.allowance = sbip_stand_in_allowance(&surrogate->target);
    if (surrogate->qoi.basis) SBIP_TRY(share_tolerance(surrogate, field, err));
    double *coefficients = sbip_take(&surrogate->frozen, terms * width, sizeof *coefficients);
    SBIP_TRY(sbip_arena_check(&surrogate->frozen, "an interpolant", err));
    for (size_t o = 0; o < width; o++)
        if (o >= m || o < surrogate->residuals.rank)
            cblas_daxpy((int)terms, o < m ? 1 / temperature : 1,
                        o < m ? surrogate->residuals.coordinates + o * terms
                              : surrogate->qoi.coordinates + (o - m) * terms,
                        1, coefficients + o, (int)width);
    for (sbip_stage *stage = surrogate->stages; stage < surrogate->stages + surrogate->count; stage++) {
        stage->frozen = stage->adaptive.expansion;
        stage->frozen.outputs = width;
        stage->frozen.coefficients = coefficients;
        coefficients += stage->frozen.terms * width;
    }
    return SBIP_OK;
}

/* mean = U^T m, and the variance of entry e is U_e^T C U_e. */
static sbip_status lift_field(const sbip_subspace *field, const sbip_estimate *reduced,
                              sbip_estimate *estimate, sbip_error *err) {
    const size_t d = reduced->dimension, rank = field->rank, n = field->length;
    sbip_arena arena = {0};
    double *product = sbip_take(&arena, n, sizeof *product);
    SBIP_TRY(sbip_arena_check(&arena, "a field's statistics", err));
    sbip_subspace_lift(field, reduced->mean + d, memset(estimate->mean + d, 0, n * sizeof *estimate->mean));
    for (size_t e = d; e < d + n; e++)
        estimate->std[e] = estimate->mean_error[e] = estimate->std_error[e] = 0;
    for (size_t k = 0; k < rank; k++) {
        const double *direction = field->basis + k * n;
        sbip_subspace_lift(field, reduced->qoi_covariance + k * rank, product);
        for (size_t e = 0; e < n; e++) {
            estimate->std[d + e] += direction[e] * product[e];
            if (!(fabs(direction[e]) > 0)) continue;
            estimate->mean_error[d + e] += fabs(direction[e]) * reduced->mean_error[d + k];
            estimate->std_error[d + e] += fabs(direction[e]) * reduced->std_error[d + k];
        }
    }
    for (size_t e = d; e < d + n; e++) estimate->std[e] = estimate->std[e] < 0 ? 0 : sqrt(estimate->std[e]);
    sbip_arena_free(&arena);
    return SBIP_OK;
}

sbip_status sbip_surrogate_lift(const sbip_surrogate *surrogate, const sbip_estimate *reduced,
                                sbip_estimate *estimate, sbip_error *err) {
    if (!surrogate->qoi.basis) {
        sbip_estimate_copy(estimate, reduced);
        return SBIP_OK;
    }
    sbip_estimate_copy_parameters(estimate, reduced);
    SBIP_TRY(lift_field(&surrogate->qoi, reduced, estimate, err));
    sbip_estimate_set_units(estimate, surrogate->model);
    sbip_estimate_score(estimate);
    return SBIP_OK;
}
