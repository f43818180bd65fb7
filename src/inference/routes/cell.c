#include "inference/routes/cell.h"

#include <float.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_legendre.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/routes/hidden.h"

/* On a jump or a kink anywhere in the cell, the rule's error is below this many of the top coefficients. */
#define SAFETY 2.0
#define STEEPEST_FALL 1e-2
/* A QoI may go on growing past the horizon, and have this many times the part that it shows there. */
#define GROWTH_PAST_HORIZON 16.0

/* The inner nodes are those of Gauss' rule for the weight 1 - x^2. */
static sbip_status make_lobatto(sbip_cell_rule *rule, sbip_error *err) {
    const size_t n = rule->nodes;
    gsl_integration_fixed_workspace *inner =
        gsl_integration_fixed_alloc(gsl_integration_fixed_jacobi, n - 2, -1, 1, 1, 1);
    if (!inner) return sbip_fail(err, SBIP_FAILED, "no memory for a rule of %zu nodes", n);
    const double *nodes = gsl_integration_fixed_nodes(inner);
    for (size_t i = 0; i < n; i++) {
        rule->x[i] = i == 0 ? -1 : i == n - 1 ? 1 : (nodes[i - 1] - nodes[n - 2 - i]) / 2;
        rule->w[i] = 1 / ((double)(n * (n - 1)) * pow(gsl_sf_legendre_Pl((int)n - 1, rule->x[i]), 2));
        for (size_t k = 0, degree = n - 1; k < SBIP_NULL_RULES; k++, degree--)
            rule->null_rules[k][i] = rule->w[i] * sqrt((double)(k ? 2 * degree + 1 : degree)) *
                                     gsl_sf_legendre_Pl((int)degree, rule->x[i]);
    }
    gsl_integration_fixed_free(inner);
    return SBIP_OK;
}

/* A high order pays at a tight tolerance, as long as the budget still buys many cells. */
static size_t nodes_a_side(const sbip_target *target) {
    if (target->dimension <= 2) return SBIP_MAX_CELL_NODES;
    if (target->job->settings->tolerance > 2e-4) return 9;
    return target->dimension == 3 ? SBIP_MAX_CELL_NODES : 11;
}

sbip_status sbip_cell_rule_init(sbip_cell_rule *rule, sbip_target *target, const sbip_layout *layout,
                                sbip_arena *arena, sbip_error *err) {
    const size_t d = target->dimension, n = nodes_a_side(target),
                 points = (size_t)lround(pow((double)n, (double)d));
    *rule = (sbip_cell_rule){
        .target = target, .layout = layout, .nodes = n, .points = points, .integrands = 1 + 2 * target->qois};
    SBIP_TRY(make_lobatto(rule, err));
    SBIP_TAKE(arena, rule->weights, points);
    SBIP_TAKE(arena, rule->spaces, target->job->threads);
    SBIP_TRY(sbip_arena_check(arena, "a cubature rule", err));
    for (size_t i = 0; i < points; i++) {
        rule->weights[i] = 1;
        for (size_t j = 0, rest = i; j < d; j++, rest /= n) rule->weights[i] *= rule->w[rest % n];
    }
    for (sbip_cell_space *space = rule->spaces; space < rule->spaces + target->job->threads; space++) {
        SBIP_TAKE(arena, space->u, points * d);
        SBIP_TAKE(arena, space->clamped, points * d);
        SBIP_TAKE(arena, space->probe, sbip_target_width(target));
        SBIP_TAKE(arena, space->rows, points * sbip_target_width(target));
        SBIP_TAKE(arena, space->log_weight, points + SBIP_LANES);
        SBIP_TAKE(arena, space->weight, points + SBIP_LANES);
        SBIP_TAKE(arena, space->values, points);
        SBIP_TAKE(arena, space->dip, points);
        SBIP_TAKE(arena, space->scratch, sbip_moments_scratch(layout, points));
    }
    return sbip_arena_check(arena, "a cubature rule", err);
}

static double node_in(const sbip_cell_rule *rule, const sbip_cell *cell, size_t j, size_t k) {
    return sbip_inside((cell->lower[j] + cell->upper[j] + (cell->upper[j] - cell->lower[j]) * rule->x[k]) /
                       2);
}

sbip_status sbip_nearest_node_height(const sbip_cell_rule *rule, const sbip_cell *cell, const double *u,
                                     double *height, sbip_error *err) {
    const sbip_cell_space *space = &rule->spaces[sbip_worker()];
    for (size_t j = 0; j < rule->target->dimension; j++) {
        size_t k = 0;
        while (k + 1 < rule->nodes && node_in(rule, cell, j, k) + node_in(rule, cell, j, k + 1) < 2 * u[j])
            k++;
        space->u[j] = node_in(rule, cell, j, k);
    }
    SBIP_TRY(sbip_cell_evaluate(rule, 1, space->u, space->clamped, space->probe, err));
    *height = sbip_height(rule->target, space->u, space->probe);
    return SBIP_OK;
}

static void place_points(const sbip_cell_rule *rule, const sbip_cell *cell, double *u) {
    const size_t d = rule->target->dimension, n = rule->nodes;
    for (size_t j = 0, stride = 1; j < d; j++, stride *= n) {
        double x[SBIP_MAX_CELL_NODES];
        for (size_t k = 0; k < n; k++) x[k] = node_in(rule, cell, j, k);
        for (size_t i = 0; i < rule->points;)
            for (size_t k = 0; k < n; k++)
                for (const size_t end = i + stride; i < end; i++) u[i * d + j] = x[k];
    }
}

/* The error along one axis, relative to the cell's volume. Coefficients are taken in pairs, for even and odd
 * functions, and the top pair counts for no less than the two below it predict. */
SBIP_KERNEL static double axis_error(const sbip_cell_rule *rule, const double *values, size_t stride,
                                     bool *is_rough, double *likely) {
    double pairs[SBIP_NULL_RULES / 2] = {0}, size = 0;
    for (size_t line = 0; line < rule->points / rule->nodes; line++) {
        const size_t start = sbip_line_start(rule, stride, line);
        const double weight = rule->weights[start] / rule->w[0];
        double coefficients[SBIP_NULL_RULES] = {0};
        for (size_t i = 0; i < rule->nodes; i++)
            for (size_t k = 0; k < SBIP_NULL_RULES; k++)
                coefficients[k] += rule->null_rules[k][i] * (values[start + i * stride] - values[start]);
        for (size_t k = 0; k < SBIP_NULL_RULES; k++) pairs[k / 2] += weight * fabs(coefficients[k]);
        size += weight * fabs(values[start]);
    }
    const double top = fmax(pairs[0], pairs[1] < pairs[2] ? pairs[1] * (pairs[1] / pairs[2]) : pairs[1]);
    *is_rough |= top > pairs[2] / 16 && top > 1e3 * DBL_EPSILON * size;
    /* The rule is exact for (nodes - 1) / 2 more pairs than it can measure. A fast fall is trusted to go on
     * for half of those, at a quarter of its pace. */
    const double fall = top > 0 ? 4 * fmax(top / pairs[1], pairs[1] / pairs[2]) : 1;
    *likely = SAFETY * top * pow(fmax(fmin(1, fall), STEEPEST_FALL), (double)(rule->nodes - 1) / 4);
    return SAFETY * top;
}

/* Fills `values` with an integrand, and returns the largest factor that it has beside w. */
static double fill_integrand(const sbip_cell_rule *rule, const sbip_cell_space *space, size_t integrand) {
    const sbip_target *target = rule->target;
    const size_t k = integrand ? (integrand - 1) % target->qois : 0, width = sbip_target_width(target);
    double largest = 0;
    for (size_t i = 0; i < rule->points; i++) {
        double factor = integrand ? space->rows[i * width + target->residuals + k] -
                                        rule->layout->centre[rule->layout->parameters + k]
                                  : 1;
        if (integrand > target->qois) factor *= factor;
        space->values[i] = space->weight[i] * factor;
        largest = fabs(factor) > largest ? fabs(factor) : largest;
    }
    return largest;
}

/* The part of the integrand in `values` that rests on no solve of its own. */
static double past_horizon(const sbip_cell_rule *rule, const sbip_cell_space *space) {
    double sum = 0;
    for (size_t i = 0; isfinite(rule->horizon) && i < rule->points; i++)
        if (sbip_prior_energy(rule->target, space->u + i * rule->target->dimension) > rule->horizon)
            sum += rule->weights[i] * fabs(space->values[i]);
    return sum;
}

sbip_status sbip_cell_integrate(const sbip_cell_rule *rule, sbip_cell *cell, double *sums, double *errors,
                                unsigned char *axes, sbip_error *err) {
    sbip_target *target = rule->target;
    const sbip_cell_space *space = &rule->spaces[sbip_worker()];
    place_points(rule, cell, space->u);
    SBIP_TRY(sbip_cell_evaluate(rule, rule->points, space->u, space->clamped, space->rows, err));
    for (size_t i = 0; i < rule->points; i++)
        space->log_weight[i] = -sbip_height(target, space->u + i * target->dimension,
                                            space->rows + i * sbip_target_width(target));

    sbip_moments moments = {.shift = -INFINITY, .sums = memset(sums, 0, rule->layout->size * sizeof *sums)};
    sbip_moments_add(&moments, rule->layout,
                     &(sbip_points){rule->points, space->u, space->rows, space->log_weight, rule->weights},
                     space->scratch);
    sbip_exponentiate(rule->points, space->log_weight, moments.shift, space->weight);
    sbip_hidden hidden;
    SBIP_TRY(sbip_find_hidden(rule, cell, space, &hidden, err));
    const double error_shift = fmax(moments.shift, hidden.log_density),
                 seen_share = exp(moments.shift - error_shift),
                 hidden_share = exp(hidden.log_density - error_shift);

    cell->is_rough = cell->is_blind = cell->is_cut_off = false;
    cell->sharpening = 0;
    for (size_t f = 0; f < rule->integrands; f++) {
        double worst = errors[f] = hidden_share * fill_integrand(rule, space, f);
        double likely = worst;
        axes[f] = hidden.axis;
        for (size_t j = 0, stride = 1; j < target->dimension; j++, stride *= rule->nodes) {
            double own;
            const double error = seen_share * axis_error(rule, space->values, stride, &cell->is_rough, &own);
            likely += seen_share * own;
            errors[f] += error;
            if (error > worst) axes[f] = (unsigned char)j;
            worst = fmax(worst, error);
        }
        const double beyond = GROWTH_PAST_HORIZON * seen_share * past_horizon(rule, space);
        cell->is_cut_off |= beyond > errors[f];
        errors[f] += beyond;
        likely += beyond;
        if (f == 0) cell->is_blind = hidden_share > errors[0] / 100;
        if (errors[f] > 0) cell->sharpening = fmax(cell->sharpening, likely / errors[f]);
    }
    double log_volume = sbip_prior_peak(target);
    for (size_t j = 0; j < target->dimension; j++) log_volume += log((cell->upper[j] - cell->lower[j]) / 2);
    cell->log_volume = log_volume;
    cell->shift = moments.shift + log_volume;
    cell->error_shift = error_shift + log_volume;
    return SBIP_OK;
}
