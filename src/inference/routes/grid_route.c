#include "inference/routes/grid_route.h"

#include <stdio.h>
#include <string.h>

#include "inference/target/sketch.h"

/* The range of log w. A larger w shows a mode that the survey missed. */
#define LEAST_LOG_WEIGHT (-400.0)
#define HIGHEST_LOG_WEIGHT 100.0

sbip_status sbip_choose_rules(const sbip_target *target, const sbip_rule_type *rules[2], sbip_error *err) {
    const sbip_rule_type *named = NULL;
    SBIP_TRY(sbip_rule_find(target->job->settings->rule, &named, err));
    if (named) rules[named->is_normal] = named;
    bool has[2] = {false, false};
    for (size_t j = 0; j < target->dimension; j++) has[sbip_normal_precision(target, j) > 0] = true;
    if (named && !has[named->is_normal])
        return sbip_fail(err, SBIP_BAD_INPUT, "method.rule: %s is for %s parameters, and the model uses none",
                         named->entry.name, named->is_normal ? "normal" : "uniform");
    for (size_t kind = 0; kind < 2; kind++)
        if (!has[kind]) rules[kind] = rules[1 - kind];
    return SBIP_OK;
}

static size_t block_size(const sbip_grid_route *g) { return 1 + 2 * g->count; }

/* Where an output of a block stands among the layout's sums. */
static size_t place_of(const sbip_grid_route *g, size_t output) {
    return output == 0 ? 0 : output + (output > g->count ? 2 : 1) * g->first;
}

sbip_status sbip_grid_route_evaluate(sbip_grid_route *route, size_t count, const double *u, double *rows,
                                     sbip_error *err) {
    sbip_target *target = route->target;
    const sbip_status status = sbip_target_evaluate(target, count, u, rows, err);
    if (status != SBIP_FAILED) return status;
    const double horizon = sbip_survey_horizon(route->survey);
    for (size_t i = 0; i < count; i++) {
        if (sbip_prior_energy(target, u + i * target->dimension) <= horizon) continue;
        route->is_spoilt = true;
        memset(rows, 0, count * sbip_target_width(target) * sizeof *rows);
        return SBIP_OK;
    }
    return status;
}

void sbip_grid_route_write(sbip_grid_route *route, const double *u, const double *row, double log_density,
                           double *block) {
    const sbip_layout *layout = &route->layout;
    const double log_weight = -sbip_potential(route->target, row) - log_density - route->shift;
    if (log_weight > HIGHEST_LOG_WEIGHT) route->is_spoilt = true;
    block[0] = log_weight > LEAST_LOG_WEIGHT ? exp(fmin(log_weight, HIGHEST_LOG_WEIGHT)) : 0;
    for (size_t k = 0, c = route->first; k < route->count; k++, c++) {
        const double x =
            (c < layout->parameters ? u[c] : row[route->target->residuals + c - layout->parameters]) -
            layout->centre[c];
        block[1 + k] = block[0] * x;
        block[1 + route->count + k] = block[0] * x * x;
    }
}

static double over_blocks(const sbip_grid_route *g, const double *values, size_t output) {
    double sum = 0;
    for (size_t b = 0; b < g->blocks; b++) sum += values[b * block_size(g) + output];
    return sum;
}

/* An unresolved grid can give any Z, and a negative second moment. Their norms then stand in for them. */
static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    sbip_grid_route *g = user;
    const size_t n = g->count, first = g->present.dimension + g->present.qois - n;
    const double mass = fmax(fmax(fabs(over_blocks(g, integral, 0)), 1e-6 * over_blocks(g, rms, 0)), 1e-100);
    for (size_t k = 0; k < n; k++) {
        const double offset = over_blocks(g, integral, 1 + k) / mass;
        const double square =
            fmax(fabs(over_blocks(g, integral, 1 + n + k)), 1e-3 * over_blocks(g, rms, 1 + n + k)) / mass;
        g->present.mean[first + k] = g->layout.centre[g->first + k] + offset;
        /* Where the nodes see a constant, only the audit in the norms knows of a spread. */
        g->present.std[first + k] =
            fmax(sqrt(fabs(square - offset * offset)),
                 1e-6 * over_blocks(g, rms, 1 + k) / fmax(over_blocks(g, rms, 0), 1e-100));
    }
    sbip_estimate_set_units(&g->present, g->target);
    scale[0] = 1;
    sbip_estimate_scales(&g->present, n, g->tolerance, scale + 1);
    for (size_t o = g->blocks * block_size(g); o-- > 0;)
        scale[o] = scale[o % block_size(g)] * (double)g->blocks / mass;
}

sbip_status sbip_grid_route_open(sbip_grid_route *route, sbip_integrand *integrand, sbip_error *err) {
    sbip_grid_route *g = route;
    const sbip_target *target = g->target = g->survey->target;
    g->layout = g->survey->layout;
    g->count = g->layout.count - g->first;
    SBIP_TAKE(&g->arena, g->layout.centre, g->layout.count);
    SBIP_TAKE(&g->arena, g->bounds, 1 + 2 * g->layout.count);
    SBIP_TRY(sbip_moments_init(&g->moments, &g->layout, &g->arena, err));
    SBIP_TRY(sbip_estimate_init(&g->present, target, &g->arena, err));
    memcpy(g->layout.centre + g->first, g->survey->layout.centre + g->first,
           g->count * sizeof *g->layout.centre);
    integrand->dimension = target->dimension;
    integrand->outputs = g->blocks * block_size(g);
    integrand->user = g;
    const sbip_strategy strategy = {SBIP_INTEGRAL,
                                    scale_outputs,
                                    sbip_target_spare(target),
                                    target->job->threads,
                                    target->job->settings->seed,
                                    0};
    SBIP_TRY(sbip_adaptive_init(&g->adaptive, integrand, &strategy, err));
    g->adaptive.probes = g->probes;
    return SBIP_OK;
}

void sbip_grid_route_close(void *state) {
    sbip_grid_route *g = state;
    sbip_adaptive_free(&g->adaptive);
    sbip_arena_free(&g->arena);
}

/* The sums of w x_a x_b for `width` entries of x from `from`, by the grid's weights. */
static void sum_products(const sbip_grid_route *g, size_t from, size_t width, double *products) {
    const sbip_smolyak *sum = &g->adaptive.sum;
    for (size_t i = 0; i < sum->solved * g->blocks; i++) {
        const double *block = sum->values + i * block_size(g), *x = block + 1 + from;
        for (size_t a = 0; block[0] > 0 && a < width; a++) {
            const double factor = sum->node_weights[i / g->blocks] * (x[a] / block[0]);
            for (size_t b = a; b < width; b++) products[a * width + b] += factor * x[b];
        }
    }
}

static void summarise(sbip_grid_route *g, sbip_estimate *estimate) {
    const sbip_adaptive *adaptive = &g->adaptive;
    const sbip_layout *layout = &g->layout;
    double *sums = g->moments.sums;
    sbip_moments_clear(&g->moments, layout);
    g->moments.shift = g->shift;
    for (size_t o = 0; o < block_size(g); o++) sums[place_of(g, o)] = over_blocks(g, adaptive->integral, o);
    if (g->complete) g->complete(g);
    if (layout->covariance && g->first == 0)
        sum_products(g, 0, layout->parameters, sums + layout->covariance);
    if (layout->qoi_products)
        sum_products(g, layout->parameters - g->first, g->target->qois, sums + layout->qoi_products);
    sbip_estimate_from_moments(estimate, layout, &g->moments);
    snprintf(estimate->route, sizeof estimate->route, "an adaptive sparse grid of %zu %s",
             adaptive->sum.solved, g->name);
}

/* `grid_error` is in the grid's scaled outputs. */
static void set_errors(const sbip_grid_route *g, double grid_error, sbip_estimate *estimate) {
    const sbip_adaptive *adaptive = &g->adaptive;
    const sbip_layout *layout = &g->layout;
    const double error = g->is_spoilt ? INFINITY : grid_error * (double)g->blocks / g->moments.sums[0];
    for (size_t o = 0; o < block_size(g); o++)
        g->bounds[place_of(g, o)] = adaptive->scale[o] > 0 || isinf(error) ? error / adaptive->scale[o] : 0;
    if (layout->parameters == 0) g->bounds[0] = 0; /* w is 1 */
    sbip_estimate_propagate(estimate, layout, g->bounds);
    /* The grid's error covers a density's own moments. It lies where the density does, so it moves a narrow
     * spread no more than a mean. */
    for (size_t j = 0; j < g->first; j++)
        estimate->mean_error[j] = estimate->std_error[j] =
            (sbip_parameter_scale(g->target, j) + fabs(estimate->mean[j])) * g->bounds[0];
    sbip_estimate_score(estimate);
}

sbip_status sbip_grid_route_advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                                    sbip_standing *standing, sbip_error *err) {
    sbip_grid_route *g = state;
    size_t evaluations = g->adaptive.sum.evaluations + allowance;
    g->tolerance = tolerance;
    g->adaptive.most_work = sbip_target_patience(g->target) / 2 + (double)evaluations * g->target->cost;
    if (!(g->grid_tolerance > 0)) g->grid_tolerance = tolerance / (g->first ? 2 : 1.2);
    for (;;) {
        SBIP_TRY(sbip_adaptive_refine(&g->adaptive, g->grid_tolerance, evaluations, err));
        summarise(g, estimate);
        set_errors(g, g->adaptive.error, estimate);
        *standing = (sbip_standing){.overhead = g->adaptive.sum.work,
                                    .exhausted = g->adaptive.exhausted || g->is_spoilt};
        if (estimate->error <= tolerance && !g->has_seen_tails) {
            const size_t before = g->adaptive.sum.evaluations;
            g->has_seen_tails = true;
            SBIP_TRY(sbip_probe_grid_tails(g, err));
            evaluations += g->adaptive.sum.evaluations - before;
            if (g->adaptive.sum.evaluations > before) continue;
        }
        if (estimate->error <= tolerance) {
            /* The verdict rests on the cautious error. Only a result that has met it reports the sharper one.
             */
            const double likely = sbip_adaptive_likely_error(&g->adaptive) + g->survey->neglected_share;
            set_errors(g, fmin(likely, g->adaptive.error), estimate);
            sbip_sketch_set_grid(g->target->job->sketch, &g->adaptive.sum, g->coordinate);
            return SBIP_OK;
        }
        if (g->adaptive.error > g->grid_tolerance || standing->exhausted) return SBIP_OK;
        g->grid_tolerance = g->adaptive.error * fmax(0.8 * tolerance / estimate->error, 0.01);
    }
}
