/* Adaptive Smolyak quadrature of w = exp(-Phi), w q and w q^2, for the centred QoI q. The parameters' moments
 * are read off the polynomial of w, which has them exactly: y_j^2 w would look like zero along y_j = 0. */
#include <stdio.h>
#include <string.h>

#include "inference/route.h"
#include "quadrature/adaptive.h"

/* The most that w may exceed its value at the best known mode, as a logarithm. */
#define HIGHEST_LOG_WEIGHT 100.0

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    sbip_target *target;
    sbip_adaptive adaptive;
    sbip_layout layout; /* the survey's, but about u = 0, as the polynomials are */
    sbip_moments moments;
    sbip_estimate present;
    double least_potential, tolerance, grid_tolerance;
    bool overflowed;
    double *rows, *bounds;
} quadrature;

static sbip_status integrand(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    quadrature *q = user;
    const size_t qois = q->target->qois, width = sbip_target_width(q->target);
    SBIP_RESERVE(&q->arena, q->rows, count * width);
    SBIP_TRY(sbip_arena_check(&q->arena, "a batch of solves", err));
    SBIP_TRY(sbip_target_evaluate(q->target, count, u, q->rows, err));
    const double *centre = q->layout.centre + q->layout.parameters;
    for (const double *row = q->rows; row < q->rows + count * width; row += width, f += 1 + 2 * qois) {
        const double log_weight = q->least_potential - sbip_potential(q->target, row);
        q->overflowed |= log_weight > HIGHEST_LOG_WEIGHT;
        f[0] = log_weight > -400 ? exp(fmin(log_weight, HIGHEST_LOG_WEIGHT)) : 0;
        for (size_t k = 0; k < qois; k++) {
            const double offset = row[q->target->residuals + k] - centre[k];
            f[1 + k] = f[0] * offset;
            f[1 + qois + k] = f[0] * offset * offset;
        }
    }
    return SBIP_OK;
}

/* An unresolved grid can give any Z, and a negative second moment. Their norms then stand in for them. */
static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    quadrature *q = user;
    const size_t qois = q->target->qois, d = q->target->dimension;
    const double mass = fmax(fmax(fabs(integral[0]), 1e-6 * rms[0]), 1e-100);
    for (size_t k = 0; k < qois; k++) {
        const double offset = integral[1 + k] / mass,
                     square = fmax(fabs(integral[1 + qois + k]), 1e-3 * rms[1 + qois + k]) / mass;
        q->present.mean[d + k] = q->layout.centre[q->layout.parameters + k] + offset;
        q->present.std[d + k] = sqrt(fabs(square - offset * offset));
    }
    sbip_estimate_set_units(&q->present, q->target);
    scale[0] = 1;
    sbip_estimate_qoi_scales(&q->present, q->tolerance, scale + 1, scale + 1 + qois);
    for (size_t o = 0; o <= 2 * qois; o++) scale[o] /= mass;
}

/* Audits each chart's own points as well, since a narrow mode falls between the prior's. */
static sbip_status add_probe(quadrature *q, const sbip_chart *chart, sbip_audit *probe, size_t tiles,
                             sbip_error *err) {
    const size_t d = q->target->dimension, number = q->adaptive.probe_count++;
    const sbip_sampler *sampler = q->survey->samplers;
    SBIP_TAKE(&q->arena, probe->volume, tiles * SBIP_LANES);
    SBIP_TRY(sbip_arena_check(&q->arena, "an audit", err));
    SBIP_TRY(sbip_audit_reserve(probe, &q->adaptive.sum, tiles * SBIP_LANES, err));
    for (size_t tile = 0; tile < tiles; tile++) {
        double *volume = probe->volume + tile * SBIP_LANES;
        sbip_sobol_tile(q->survey->proposal.sobol, sbip_stream(SBIP_AUDITS, number), tile, sampler->uniform);
        SBIP_TRY(sbip_chart_map(chart, q->target, &sampler->chart_space, sampler->uniform, sampler->tile,
                                volume, err));
        sbip_tile_store(SBIP_LANES, d, sampler->tile, probe->y + tile * SBIP_LANES * d, d);
        /* The mean then covers the part of the box where the chart is denser than the prior. */
        for (size_t i = 0; i < SBIP_LANES; i++) volume[i] = 1 / (1 + exp(volume[i]));
    }
    return sbip_audit_solve(probe, &q->adaptive.sum, tiles * SBIP_LANES, err);
}

static sbip_status open_route(void *state, sbip_survey *survey, sbip_error *err) {
    quadrature *q = state;
    sbip_target *target = q->target = survey->target;
    const sbip_method_settings *settings = target->job->settings;
    q->survey = survey;
    SBIP_TRY(sbip_survey_fit(survey, err));
    q->least_potential = survey->modes.count ? survey->modes.potential[survey->modes.best] : 0;
    q->layout = survey->layout;
    SBIP_TAKE(&q->arena, q->layout.centre, q->layout.count);
    SBIP_TAKE(&q->arena, q->bounds, 1 + 2 * q->layout.count);
    SBIP_TRY(sbip_moments_init(&q->moments, &q->layout, &q->arena, err));
    SBIP_TRY(sbip_estimate_init(&q->present, target, &q->arena, err));
    memcpy(q->layout.centre + q->layout.parameters, survey->layout.centre + q->layout.parameters,
           target->qois * sizeof(double));

    sbip_integrand f = {.dimension = target->dimension,
                        .outputs = 1 + 2 * target->qois,
                        .function = integrand,
                        .user = q,
                        .type = &sbip_gauss_patterson,
                        .has_density = target->residuals > 0};
    SBIP_TRY(sbip_rule_find(settings->rule, &f.type, err));
    const sbip_strategy strategy = {SBIP_INTEGRAL, scale_outputs, sbip_target_spare(target),
                                    target->job->threads, settings->seed};
    SBIP_TRY(sbip_adaptive_init(&q->adaptive, &f, &strategy, err));
    SBIP_TAKE(&q->arena, q->adaptive.probes, survey->proposal.count);
    SBIP_TRY(sbip_arena_check(&q->arena, "an audit", err));
    for (size_t c = 0; c < survey->proposal.count; c++)
        if (survey->proposal.components[c].anchor)
            SBIP_TRY(add_probe(q, &survey->proposal.components[c].chart,
                               &q->adaptive.probes[q->adaptive.probe_count], strategy.spare > 4096 ? 4 : 1,
                               err));
    return SBIP_OK;
}

static void close_route(void *state) {
    quadrature *q = state;
    sbip_adaptive_free(&q->adaptive);
    sbip_arena_free(&q->arena);
}

/* In orthonormal Legendre polynomials, u = p_1 / sqrt(3) and u^2 = 1/3 + 2 p_2 / sqrt(45). */
static void read_parameter_moments(const quadrature *q) {
    const sbip_smolyak *sum = &q->adaptive.sum;
    const size_t d = q->layout.parameters;
    double *sums = q->moments.sums, *squares = sums + 1 + q->layout.count;
    for (size_t j = 0; j < d; j++) squares[j] = sums[0] / 3;
    for (size_t t = 1; d && t < sum->terms.count; t++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->terms, t);
        const size_t order = sbip_keys_order(&sum->terms, t), j = sbip_pair_dimension(pairs[0]);
        const unsigned degree = sbip_pair_value(pairs[0]);
        const double coefficient = sum->coefficients[t * sum->integrand.outputs];
        if (order == 1 && degree == 1) sums[1 + j] = coefficient / sqrt(3);
        if (order == 1 && degree == 2) squares[j] += 2 * coefficient / sqrt(45);
        if (order == 2 && degree == 1 && sbip_pair_value(pairs[1]) == 1 && q->layout.covariance)
            sums[q->layout.covariance + j * d + sbip_pair_dimension(pairs[1])] = coefficient / 3;
    }
}

static void sum_qoi_products(const quadrature *q) {
    const sbip_smolyak *sum = &q->adaptive.sum;
    const size_t qois = q->target->qois;
    double *products = q->moments.sums + q->layout.qoi_products;
    for (size_t i = 0; i < sum->solved; i++) {
        const double *f = sum->values + i * sum->integrand.outputs;
        for (size_t a = 0; f[0] > 0 && a < qois; a++)
            for (size_t b = a; b < qois; b++)
                products[a * qois + b] += sum->node_weights[i] * (f[1 + a] / f[0]) * f[1 + b];
    }
}

static void summarise(quadrature *q, sbip_estimate *estimate) {
    const sbip_adaptive *adaptive = &q->adaptive;
    const size_t d = q->layout.parameters, qois = q->target->qois, n = q->layout.count;
    double *sums = q->moments.sums;
    sbip_moments_clear(&q->moments, &q->layout);
    q->moments.shift = -q->least_potential;
    sums[0] = adaptive->integral[0];
    memcpy(sums + 1 + d, adaptive->integral + 1, qois * sizeof *sums);
    memcpy(sums + 1 + n + d, adaptive->integral + 1 + qois, qois * sizeof *sums);
    read_parameter_moments(q);
    if (q->layout.qoi_products) sum_qoi_products(q);
    sbip_estimate_from_moments(estimate, &q->layout, &q->moments);

    const double error = q->overflowed ? INFINITY : adaptive->error,
                 per_mass = error / (adaptive->scale[0] * sums[0]);
    q->bounds[0] = d ? per_mass : 0;
    for (size_t k = 0; k < 2 * qois; k++) {
        const double scale = adaptive->scale[1 + k];
        q->bounds[1 + d + k + (k < qois ? 0 : d)] = scale > 0 || isinf(error) ? error / (scale * sums[0]) : 0;
    }
    sbip_estimate_propagate(estimate, &q->layout, q->bounds);
    /* The grid's error covers the density's moments. It lies where the density does, so it moves a narrow
     * spread no more than a mean. */
    for (size_t j = 0; j < d; j++)
        estimate->mean_error[j] = estimate->std_error[j] = (1 + fabs(estimate->mean[j])) * per_mass;
    sbip_estimate_score(estimate);
    snprintf(estimate->route, sizeof estimate->route, "an adaptive sparse grid of %zu %s nodes",
             adaptive->sum.solved, adaptive->sum.integrand.type->entry.name);
}

static sbip_status advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err) {
    quadrature *q = state;
    const size_t evaluations = q->adaptive.sum.evaluations + allowance;
    q->tolerance = tolerance;
    if (!(q->grid_tolerance > 0)) q->grid_tolerance = tolerance / (q->target->residuals ? 2 : 1.1);
    for (;;) {
        SBIP_TRY(sbip_adaptive_refine(&q->adaptive, q->grid_tolerance, evaluations, err));
        summarise(q, estimate);
        standing->overhead = q->adaptive.sum.work;
        standing->exhausted = q->adaptive.exhausted || q->overflowed;
        if (estimate->error <= tolerance || q->adaptive.error > q->grid_tolerance || standing->exhausted)
            return SBIP_OK;
        q->grid_tolerance = q->adaptive.error * fmax(0.8 * tolerance / estimate->error, 0.01);
    }
}

const sbip_route sbip_sparse_grid_route = {
    "refining a sparse grid", 1, 0.2, sizeof(quadrature), open_route, advance, close_route};
