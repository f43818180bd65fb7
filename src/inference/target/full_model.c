#include "inference/target/full_model.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/parallel.h"

/* A scaled QoI is cut off at the first size. Its root mean square should lie between the second and its
 * inverse. */
#define LARGEST_QOI 1e100
#define SAFE_QOI 1e60
#define COSTLY 1e9

enum { CACHE_LINE = SBIP_CACHE_LINE / sizeof(double) };

void sbip_full_model_point(const sbip_full_model *full, const double *u, double *y) {
    const sbip_prior *prior = &full->problem->prior;
    if (full->target.dimension < prior->count) memcpy(y, prior->centre, prior->count * sizeof *y);
    if (prior->mixing) sbip_prior_mix(prior, 1, u, y);
    for (size_t i = 0; i < full->target.dimension; i++) {
        const size_t j = full->parameter[i];
        y[j] = prior->centre[j] + prior->half_width[j] * (prior->mixing ? y[j] : u[i]);
        if (sbip_is_normal(prior, j) || prior->besov) continue;
        /* Rounding must not move an inner point onto the boundary, or an outer one off it. */
        if (y[j] <= prior->lower[j] || u[i] <= -1)
            y[j] = u[i] > -1 ? nextafter(prior->lower[j], INFINITY) : prior->lower[j];
        if (y[j] >= prior->upper[j] || u[i] >= 1)
            y[j] = u[i] < 1 ? nextafter(prior->upper[j], -INFINITY) : prior->upper[j];
    }
    for (size_t j = full->kept; j < prior->count; j++) y[j] = 0;
}

static double *largest_of(const sbip_full_model *full, size_t worker) {
    return full->largest + worker * (full->target.qois + CACHE_LINE);
}

/* Takes the model's rows, which may be `f` itself, to the target's. */
static void finish_rows(const sbip_full_model *full, size_t count, const double *outputs, double *f) {
    const sbip_model *model = &full->problem->model;
    const size_t width = sbip_target_width(&full->target);
    double *largest = largest_of(full, sbip_worker());
    if (full->target.residuals) sbip_likelihood_residuals(&full->problem->likelihood, count, f, width);
    for (size_t i = 0; i < count; i++) {
        const double *from = outputs + i * (model->observations + model->qois) + model->observations;
        double *to = f + i * width + full->target.residuals;
        for (size_t k = 0; k < model->qois; k++) {
            const double size = fabs(from[k]), scaled = from[k] * full->qoi_factor[k];
            largest[k] = size > largest[k] ? size : largest[k];
            to[k] = fabs(scaled) < LARGEST_QOI ? scaled : copysign(LARGEST_QOI, scaled);
        }
    }
}

static sbip_status solve(const sbip_full_model *full, const sbip_reduction *reduction, size_t count,
                         const double *u, double *f, sbip_error *err) {
    const sbip_model *model = &full->problem->model;
    sbip_arena arena = {0};
    double *y = full->is_unit_box ? NULL : sbip_reserve(&arena, NULL, count * model->parameters, sizeof *y);
    double *outputs =
        full->target.residuals == model->observations
            ? f
            : sbip_reserve(&arena, NULL, count * (model->observations + model->qois), sizeof *outputs);
    sbip_status status = sbip_arena_check(&arena, "a batch of solves", err);
    for (size_t i = 0; y && i < count; i++)
        sbip_full_model_point(full, u + i * full->target.dimension, y + i * model->parameters);
    if (status == SBIP_OK)
        status = reduction
                     ? sbip_evaluate_snapshots(full->evaluator, reduction, count, y ? y : u, outputs, err)
                 : full->memory ? sbip_recall(full->memory, count, y ? y : u, outputs, err)
                                : sbip_evaluate(full->evaluator, count, y ? y : u, outputs, err);
    if (status == SBIP_OK) finish_rows(full, count, outputs, f);
    sbip_arena_free(&arena);
    return status;
}

static sbip_status evaluate(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    return solve(user, NULL, count, u, f, err);
}

sbip_status sbip_full_model_snapshots(sbip_full_model *full, const sbip_reduction *reduction, size_t count,
                                      const double *u, double *f, sbip_error *err) {
    SBIP_TRY(sbip_target_spend(&full->target, count, err));
    return solve(full, reduction, count, u, f, err);
}

static sbip_status whiten_jacobian(const sbip_full_model *full, const double *u, double *jacobian,
                                   sbip_arena *arena, sbip_error *err) {
    const sbip_problem *problem = full->problem;
    const size_t parameters = problem->prior.count, d = full->target.dimension, m = full->target.residuals;
    double *y = sbip_take(arena, parameters, sizeof *y), *raw = sbip_take(arena, m * parameters, sizeof *raw);
    double *columns = sbip_take(arena, d * m, sizeof *columns), *g = sbip_take(arena, m, sizeof *g);
    SBIP_TRY(sbip_arena_check(arena, "a Jacobian", err));
    sbip_full_model_point(full, u, y);
    SBIP_TRY(sbip_evaluate_jacobian(full->evaluator, y, g, raw, err));
    for (size_t i = 0; i < d; i++)
        for (size_t k = 0, j = full->parameter[i]; k < m; k++)
            columns[i * m + k] = j < full->kept ? raw[k * parameters + j] * problem->prior.half_width[j] : 0;
    sbip_likelihood_whiten(&problem->likelihood, d, columns);
    if (problem->prior.mixing)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)m, (int)d, (int)d, 1, columns, (int)m,
                    problem->prior.mixing, (int)d, 0, jacobian, (int)d);
    for (size_t i = 0; !problem->prior.mixing && i < d; i++)
        for (size_t k = 0; k < m; k++) jacobian[k * d + i] = columns[i * m + k];
    return SBIP_OK;
}

static sbip_status differentiate(void *user, const double *u, double *jacobian, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = whiten_jacobian(user, u, jacobian, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

static void attach(sbip_full_model *full, sbip_evaluator *evaluator) {
    const sbip_model *model = evaluator->model;
    full->evaluator = evaluator;
    full->target.cost = model->cost > 0 ? model->cost : COSTLY;
    if (full->problem->prior.mixing)
        full->target.cost += 0.2 * (double)(model->parameters * model->parameters);
    full->target.user = full;
    full->target.evaluate = evaluate;
    full->target.differentiate = model->linearise ? differentiate : NULL;
    full->target.allowance = sbip_evaluator_remaining(evaluator);
    full->target.spent = 0;
}

void sbip_full_model_drop(sbip_full_model *full, size_t count) {
    full->kept -= count;
    full->is_unit_box &= count == 0;
}

void sbip_full_model_replace(sbip_full_model *copy, const sbip_full_model *full, sbip_evaluator *evaluator) {
    *copy = *full;
    copy->memory = NULL;
    attach(copy, evaluator);
}

sbip_status sbip_full_model_init(sbip_full_model *full, const sbip_problem *problem, sbip_job *job,
                                 sbip_evaluator *evaluator, bool drops_ignored, sbip_arena *arena,
                                 sbip_error *err) {
    const sbip_model *model = &problem->model;
    const sbip_prior *prior = &problem->prior;
    *full = (sbip_full_model){.problem = problem, .kept = prior->count, .is_unit_box = !prior->is_normal};
    full->target = (sbip_target){.job = job,
                                 .residuals = problem->likelihood.observations,
                                 .coupling = prior->coupling,
                                 .qois = model->qois,
                                 .qoi_is_field = model->qoi_is_field,
                                 .is_analytic = model->is_analytic};
    attach(full, evaluator);
    SBIP_TAKE(arena, full->parameter, prior->count);
    SBIP_TAKE(arena, full->qoi_factor, model->qois);
    SBIP_TAKE(arena, full->largest, job->threads * (model->qois + CACHE_LINE));
    SBIP_TRY(sbip_arena_check(arena, "the run", err));
    for (size_t k = 0; k < model->qois; k++) full->qoi_factor[k] = 1;
    for (size_t j = 0; j < prior->count; j++) {
        const bool ignored =
            drops_ignored && !prior->mixing && !prior->besov && model->ignores && model->ignores[j];
        if (!ignored) full->parameter[full->target.dimension++] = j;
        if (ignored || fabs(prior->lower[j] + 1) + fabs(prior->upper[j] - 1) > 0) full->is_unit_box = false;
    }
    /* A constant model keeps the first parameter, so that no method needs a case for no dimensions. */
    full->target.dimension = sbip_max(full->target.dimension, 1);
    sbip_bell *bells = prior->bells ? sbip_take(arena, full->target.dimension, sizeof *bells) : NULL;
    for (size_t i = 0; bells && i < full->target.dimension; i++) {
        bells[i] = prior->bells[full->parameter[i]];
        if (bells[i].precision > 0) full->target.bells = bells;
    }
    return sbip_arena_check(arena, "the run", err);
}

bool sbip_full_model_rescale(sbip_full_model *full, const double *sizes) {
    const size_t qois = full->target.qois;
    double *largest = full->largest, field_largest = 0, field_size = 0;
    for (size_t k = 0; k < qois; k++) {
        for (size_t worker = 1; worker < full->target.job->threads; worker++)
            largest[k] = fmax(largest[k], largest_of(full, worker)[k]);
        field_largest = fmax(field_largest, largest[k]);
        field_size = fmax(field_size, fabs(sizes[k]));
    }
    bool changed = false;
    for (size_t k = 0; k < qois; k++) {
        const double size = full->target.qoi_is_field ? field_size : fabs(sizes[k]);
        const double seen = (full->target.qoi_is_field ? field_largest : largest[k]) * full->qoi_factor[k];
        /* A large size may have been cut off, and a zero one may have underflowed. */
        const double measure = size > SAFE_QOI || (!(size > 0) && seen < 1) ? seen : size;
        if (!(measure > 0) || (measure <= SAFE_QOI && measure >= 1 / SAFE_QOI)) continue;
        full->qoi_factor[k] =
            ldexp(1, (int)fmax(-1000, fmin(1000, logb(full->qoi_factor[k]) - logb(measure))));
        changed = true;
    }
    return changed;
}

sbip_status sbip_full_model_size_up(sbip_full_model *full, sbip_error *err) {
    sbip_target *target = &full->target;
    sbip_arena arena = {0};
    double *u = sbip_take(&arena, target->dimension + sbip_target_width(target), sizeof *u);
    SBIP_TRY(sbip_arena_check(&arena, "a solve", err));
    for (size_t j = 0; j < target->dimension; j++)
        u[j] = sbip_prior_quantile(target, j, fmod((double)(j + 1) * M_SQRT2, 1) - 0.5);
    const sbip_status status = sbip_target_evaluate(target, 1, u, u + target->dimension, err);
    if (status == SBIP_OK) sbip_full_model_rescale(full, u + target->dimension + target->residuals);
    sbip_arena_free(&arena);
    return status;
}
