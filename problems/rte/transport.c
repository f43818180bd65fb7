/* With r_m = u_m - rho, the loads are b_m = -K_m rho, and phi = <r> solves M <A^-1 T> phi = M <A^-1 b>, where
 * A_m = T_m + M. That system is definite. Conjugate gradients with the preconditioner M^-1 + <T>^-1 take at
 * most about ten steps at any epsilon. */
#include "problems/rte/transport.h"

#include <cblas.h>
#include <string.h>

#define REDUCTION 1e-11

enum { MOST_ITERATIONS = 60 };

void sbip_light_take(const sbip_rte *model, sbip_arena *arena, sbip_light *light) {
    SBIP_TAKE(arena, light->rho, model->space.nodes);
    SBIP_TAKE(arena, light->phi, model->space.nodes);
    SBIP_TAKE(arena, light->current, model->space.nodes);
    SBIP_TAKE(arena, light->delta, sbip_angular_size(model));
}

void sbip_transport_close(void *workspace) {
    sbip_transport *t = workspace;
    sbip_factor_close(&t->dirichlet);
    sbip_factor_close(&t->mean);
    for (size_t b = 0; t->bundles && b < t->model->bundles; b++) sbip_factor_close(&t->bundles[b]);
    sbip_arena_free(&t->arena);
}

static sbip_status take_memory(sbip_transport *t, sbip_error *err) {
    const sbip_rte *model = t->model;
    const size_t n = model->space.nodes, entries = model->pattern.entries;
    sbip_arena *arena = &t->arena;
    SBIP_TAKE(arena, t->y, model->box.count);
    SBIP_TAKE(arena, t->sigma, model->places.count);
    SBIP_TAKE(arena, t->inverse, model->places.count);
    SBIP_TAKE(arena, t->mass, entries);
    SBIP_TAKE(arena, t->stiffness, entries);
    SBIP_TAKE(arena, t->entries, entries);
    SBIP_TAKE(arena, t->bundle_entries, entries * model->width);
    SBIP_TAKE(arena, t->bundles, model->bundles);
    SBIP_TAKE(arena, t->load, sbip_angular_size(model));
    SBIP_TAKE(arena, t->swept, sbip_angular_size(model));
    for (size_t p = 0; p < SBIP_RTE_PARTS; p++) {
        t->part[p] = p < SBIP_RTE_COMPONENTS ? sbip_take(arena, entries, sizeof(double))
                                             : model->rim_matrix[p - SBIP_RTE_COMPONENTS];
        SBIP_TAKE(arena, t->product[p], n);
    }
    for (size_t k = 0; k < SBIP_COUNT(t->vector); k++) SBIP_TAKE(arena, t->vector[k], n);
    sbip_light_take(model, arena, &t->light);
    SBIP_TRY(sbip_factor_open(&model->plan, 1, arena, &t->dirichlet, err));
    for (size_t b = 0; b < model->bundles; b++)
        SBIP_TRY(sbip_factor_open(&model->plan, model->width, arena, &t->bundles[b], err));
    return model->bundles ? sbip_factor_open(&model->plan, 1, arena, &t->mean, err) : SBIP_OK;
}

sbip_status sbip_transport_open(void *state, void **workspace, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_transport *t = *workspace = sbip_take(&arena, 1, sizeof *t);
    SBIP_TRY(sbip_arena_check(&arena, "the solver", err));
    *t = (sbip_transport){.arena = arena, .model = state};
    const sbip_status status = take_memory(t, err);
    if (status != SBIP_OK) sbip_transport_close(t);
    return status;
}

/* ---- One sigma. The plan is direct, so a factor does not need its entries again. ---- */

static sbip_status factorise(const sbip_transport *t, sbip_factor *factor, const double *entries,
                             sbip_error *err) {
    SBIP_TRY(sbip_factorise(factor, entries, err));
    for (size_t lane = 0; lane < factor->width; lane++)
        if (factor->sign[lane] == 0)
            return sbip_fail(err, SBIP_FAILED,
                             "the transport matrix is too ill-conditioned to factorise at y = %s",
                             sbip_phrase_point(t->model->box.count, t->y, 1).text);
    return SBIP_OK;
}

static void assemble(const sbip_transport *t, sbip_form form, double *entries) {
    sbip_assemble(&t->model->scatter, 1, &form, NULL, &(sbip_assembly){.width = 1, .entries = entries});
}

static sbip_status factorise_directions(sbip_transport *t, sbip_error *err) {
    const sbip_rte *model = t->model;
    const size_t entries = model->pattern.entries;
    assemble(t, (sbip_form){.mass = t->sigma}, t->mass);
    cblas_dscal((int)entries, 1 / (model->knudsen * model->knudsen), t->mass, 1);
    memset(t->entries, 0, entries * sizeof *t->entries);
    for (size_t p = 0; p < SBIP_RTE_PARTS; p++)
        cblas_daxpy((int)entries, cblas_ddot((int)model->directions, model->weight, 1, model->factor[p], 1),
                    t->part[p], 1, t->entries, 1);
    SBIP_TRY(factorise(t, &t->mean, t->entries, err));
    for (size_t b = 0; b < model->bundles; b++) {
        sbip_sweep_combine(model, b, SBIP_RTE_PARTS, 1, entries, (const double *const *)t->part, NULL,
                           t->bundle_entries);
        sbip_sweep_add(model, 1, entries, 1, t->mass, t->bundle_entries);
        SBIP_TRY(factorise(t, &t->bundles[b], t->bundle_entries, err));
    }
    return SBIP_OK;
}

sbip_status sbip_transport_factorise(sbip_transport *transport, const double *y, sbip_error *err) {
    sbip_transport *t = transport;
    const sbip_rte *model = t->model;
    const sbip_pattern *pattern = &model->pattern;
    if (t->is_factorised && memcmp(t->y, y, model->box.count * sizeof *y) == 0) return SBIP_OK;
    t->is_factorised = false;
    sbip_field_evaluate(&model->scattering, &model->sigma, memcpy(t->y, y, model->box.count * sizeof *y),
                        t->sigma);
    for (size_t q = 0; q < model->places.count; q++) {
        t->inverse[q] = 1 / t->sigma[q];
        if (t->sigma[q] > 0) continue;
        double x[SBIP_MAX_SPACE];
        sbip_place(model->places, q, x);
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "the scattering must be positive, but is %.4g at x = %.60s for y = %s", t->sigma[q],
                         sbip_phrase_point(model->places.dimension, x, 1).text,
                         sbip_phrase_point(model->box.count, y, 1).text);
    }
    for (size_t c = 0; c < model->space.element.components; c++) {
        sbip_form form = {0};
        form.tensor[c] = t->inverse;
        if (model->bundles || c != sbip_component(1, 0)) assemble(t, form, t->part[c]);
    }
    for (size_t e = 0; e < pattern->entries; e++) {
        const bool is_inner =
            !model->space.on_boundary[pattern->row[e]] && !model->space.on_boundary[pattern->column[e]];
        t->stiffness[e] = t->part[sbip_component(0, 0)][e] + t->part[sbip_component(1, 1)][e];
        t->entries[e] = is_inner ? t->stiffness[e] : pattern->row[e] == pattern->column[e];
    }
    SBIP_TRY(factorise(t, &t->dirichlet, t->entries, err));
    if (model->bundles) SBIP_TRY(factorise_directions(t, err));
    t->is_factorised = true;
    return SBIP_OK;
}

/* ---- One source ---- */

static void multiply(const sbip_transport *t, const double *entries, const double *x, double *to) {
    memset(to, 0, t->model->space.nodes * sizeof *to);
    sbip_pattern_multiply(&t->model->pattern, entries, false, 1, x, to);
}

/* to_m = base_m + sign T_m x, or with K_m if `parts` are only its components. */
static void apply(const sbip_transport *t, size_t parts, double sign, const double *x, const double *base,
                  double *to) {
    const sbip_rte *model = t->model;
    const size_t n = model->space.nodes, size = n * model->width;
    for (size_t p = 0; p < parts; p++) multiply(t, t->part[p], x, t->product[p]);
    for (size_t b = 0; b < model->bundles; b++)
        sbip_sweep_combine(model, b, parts, sign, n, (const double *const *)t->product,
                           base ? base + b * size : NULL, to + b * size);
}

/* x_m <- A_m^-1 x_m, and its mean. */
static sbip_status sweep(const sbip_transport *t, double *x, double *mean, sbip_error *err) {
    const sbip_rte *model = t->model;
    for (size_t b = 0; b < model->bundles; b++)
        SBIP_TRY(sbip_substitute(&t->bundles[b], false, x + b * model->space.nodes * model->width, err));
    sbip_sweep_average(model, NULL, x, mean);
    return SBIP_OK;
}

sbip_status sbip_transport_diffuse(sbip_transport *transport, double *x, sbip_error *err) {
    const sbip_space *space = &transport->model->space;
    for (size_t i = 0; i < space->nodes; i++) x[i] = space->on_boundary[i] ? 0 : x[i];
    return sbip_substitute(&transport->dirichlet, false, x, err);
}

void sbip_transport_stream(sbip_transport *transport, const double *x, double *to) {
    const sbip_rte *model = transport->model;
    memset(to, 0, model->space.nodes * sizeof *to);
    for (size_t c = 0; c < SBIP_RTE_COMPONENTS; c++) {
        sbip_sweep_average(model, model->factor[c], x, *transport->product);
        sbip_pattern_multiply(&model->pattern, transport->part[c], false, 1, *transport->product, to);
    }
}

void sbip_rim_gradient(const sbip_space *space, const sbip_rim_point *point, const double *values,
                       double *gradient) {
    const size_t shapes = space->element.shapes;
    for (size_t d = 0; d < SBIP_RTE_SPACE; d++) {
        gradient[d] = 0;
        for (size_t a = 0; a < shapes; a++)
            gradient[d] += point->gradient[a][d] * values[space->node[point->cell * shapes + a]];
    }
}

/* Adds the integral of (v . n) (v . grad rho) a / sigma over the boundary. The loads' mean is then pure mesh
 * error, which would hide the second order in epsilon, so it is taken out. */
static void correct_inflow(const sbip_transport *t, const double *rho) {
    const sbip_rte *model = t->model;
    const sbip_space *space = &model->space;
    for (size_t i = 0; i < model->rim.count; i++) {
        const sbip_rim_point *point = &model->rim.points[i];
        double gradient[SBIP_RTE_SPACE];
        sbip_rim_gradient(space, point, rho, gradient);
        for (size_t m = 0; m < model->directions; m++) {
            const double x = model->velocity[0][m], y = model->velocity[1][m];
            const double flow = point->weight * t->inverse[space->points + i] *
                                (x * point->normal[0] + y * point->normal[1]) *
                                (x * gradient[0] + y * gradient[1]);
            for (size_t a = 0; a < space->element.shapes; a++)
                t->load[sbip_angular_place(model, space->node[point->cell * space->element.shapes + a], m)] +=
                    flow * point->value[a];
        }
    }
    sbip_sweep_average(model, NULL, t->load, *t->vector);
    sbip_sweep_add(model, model->bundles, space->nodes, -1, *t->vector, t->load);
}

/* It keeps delta_m = A_m^-1 (b_m - T_m phi), whose mean is M^-1 times the residual. So M needs no factor. */
static sbip_status iterate(sbip_transport *t, sbip_light *light, sbip_error *err) {
    const sbip_rte *model = t->model;
    const int n = (int)model->space.nodes;
    double *gap = t->vector[0], *image = t->vector[1], *z = t->vector[2], *direction = t->vector[3],
           *weighted = light->current;
    memset(light->phi, 0, (size_t)n * sizeof *light->phi);
    memset(direction, 0, (size_t)n * sizeof *direction);
    SBIP_TRY(sweep(t, memcpy(light->delta, t->load, sbip_angular_size(model) * sizeof *t->load), gap, err));
    double first = 0, last = INFINITY;
    for (light->iterations = 0; light->iterations < MOST_ITERATIONS; light->iterations++) {
        multiply(t, t->mass, gap, weighted);
        SBIP_TRY(sbip_substitute(&t->mean, false, memcpy(z, weighted, (size_t)n * sizeof *z), err));
        cblas_daxpy(n, 1, gap, 1, z, 1);
        const double square = cblas_ddot(n, weighted, 1, z, 1);
        if (light->iterations == 0) first = square;
        if (square <= REDUCTION * REDUCTION * first) return SBIP_OK;
        for (int i = 0; i < n; i++) direction[i] = z[i] + square / last * direction[i];
        last = square;
        apply(t, SBIP_RTE_PARTS, 1, direction, NULL, t->swept);
        SBIP_TRY(sweep(t, t->swept, image, err));
        multiply(t, t->mass, image, weighted);
        const double step = square / cblas_ddot(n, direction, 1, weighted, 1);
        cblas_daxpy(n, step, direction, 1, light->phi, 1);
        cblas_daxpy(n, -step, image, 1, gap, 1);
        cblas_daxpy((int)sbip_angular_size(model), -step, t->swept, 1, light->delta, 1);
    }
    return sbip_fail(err, SBIP_FAILED, "the transport iteration did not converge at y = %s",
                     sbip_phrase_point(model->box.count, t->y, 1).text);
}

sbip_status sbip_transport_shine(sbip_transport *transport, const double *trace, bool is_corrected,
                                 sbip_light *light, sbip_error *err) {
    sbip_transport *t = transport;
    const sbip_rte *model = t->model;
    const int n = (int)model->space.nodes;
    multiply(t, t->stiffness, trace, light->rho);
    SBIP_TRY(sbip_transport_diffuse(t, light->rho, err));
    for (int i = 0; i < n; i++) light->rho[i] = trace[i] - light->rho[i];
    if (model->bundles == 0) {
        multiply(t, t->stiffness, light->rho, light->current);
        return SBIP_OK;
    }
    apply(t, SBIP_RTE_COMPONENTS, -1, light->rho, NULL, t->load);
    if (is_corrected) correct_inflow(t, light->rho);
    SBIP_TRY(iterate(t, light, err));
    /* The current is <K_m u_m> / C, and <K_m> = C K. */
    sbip_transport_stream(t, light->delta, light->current);
    cblas_dscal(n, 1 / model->isotropy, light->current, 1);
    sbip_pattern_multiply(&model->pattern, t->stiffness, false, 1, light->phi, light->current);
    sbip_pattern_multiply(&model->pattern, t->stiffness, false, 1, light->rho, light->current);
    return SBIP_OK;
}

void sbip_transport_observe(const sbip_transport *transport, const sbip_light *light, double *observations) {
    const sbip_rte *model = transport->model;
    const size_t n = model->space.nodes;
    for (size_t d = 0; d < model->detectors; d++)
        observations[d] = cblas_ddot((int)n, model->traces + (model->sources + d) * n, 1, light->current, 1);
}
