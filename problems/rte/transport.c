/* With r_m = u_m - rho, the loads are b_m = -K_m rho, and phi = <r> solves M <A^-1 T> phi = M <A^-1 b>, where
 * A_m = T_m + M. That system is definite. Conjugate gradients with the preconditioner M^-1 + <T>^-1 take at
 * most about ten steps at any epsilon. */
#include "problems/rte/transport.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

#include "core/vector.h"

#define REDUCTION 1e-11
#define MOST_ROUNDING 1e-4

enum { MOST_ITERATIONS = 60 };

/* Conjugate gradients for one light. The vectors are in units of the first gap, so that squares stay in range
 * for any source. */
typedef struct sbip_iteration {
    sbip_light *light;
    double *gap, *direction; /* nodes */
    double *swept;           /* angular */
    double unit, first, square;
} iteration;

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
    SBIP_TAKE(arena, t->bundle_entries, entries * SBIP_BUNDLE);
    SBIP_TAKE(arena, t->bundles, model->bundles);
    SBIP_TAKE(arena, t->iterations, SBIP_MOST_SIDES);
    for (size_t r = 0; t->iterations && r < sbip_min(model->sources + model->detectors, SBIP_MOST_SIDES);
         r++) {
        SBIP_TAKE(arena, t->iterations[r].gap, n);
        SBIP_TAKE(arena, t->iterations[r].direction, n);
        SBIP_TAKE(arena, t->iterations[r].swept, sbip_angular_size(model));
        if (r < model->sources) sbip_light_take(model, arena, &t->lights[r]);
    }
    for (size_t p = 0; p < SBIP_RTE_PARTS; p++) {
        t->part[p] = p < SBIP_RTE_COMPONENTS ? sbip_take(arena, entries, sizeof(double))
                                             : model->rim_matrix[p - SBIP_RTE_COMPONENTS];
        SBIP_TAKE(arena, t->product[p], n);
    }
    for (size_t k = 0; k < SBIP_COUNT(t->vector); k++) SBIP_TAKE(arena, t->vector[k], n);
    SBIP_TRY(sbip_factor_open(&model->plan, 1, arena, &t->dirichlet, err));
    for (size_t b = 0; b < model->bundles; b++)
        SBIP_TRY(sbip_factor_open(&model->plan, SBIP_BUNDLE, arena, &t->bundles[b], err));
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
        sbip_sweep_combine(model, b, SBIP_RTE_PARTS, 1, entries, (const double *const *)t->part,
                           t->bundle_entries);
        sbip_sweep_add(1, entries, 1, t->mass, t->bundle_entries);
        SBIP_TRY(factorise(t, &t->bundles[b], t->bundle_entries, err));
    }
    return SBIP_OK;
}

static sbip_status refuse_sigma(const sbip_transport *t, size_t q, sbip_status status, const char *fault,
                                sbip_error *err) {
    double x[SBIP_MAX_SPACE];
    sbip_place(t->model->places, q, x);
    return sbip_fail(err, status, "the scattering %s %.4g at x = %.60s for y = %s", fault, t->sigma[q],
                     sbip_phrase_point(t->model->space.mesh.dimension, x, 1).text,
                     sbip_phrase_point(t->model->box.count, t->y, 1).text);
}

/* In a thin medium, a current of 1 / epsilon is what remains of terms as large as 1 / (sigma h). */
static sbip_status find_sigma(const sbip_transport *t, sbip_error *err) {
    const sbip_rte *model = t->model;
    const double first_cell = sbip_mesh_map(&model->space.mesh, 0).jacobian[0][0],
                 thinnest = DBL_EPSILON * model->knudsen / (first_cell * MOST_ROUNDING);
    sbip_field_evaluate(&model->scattering, &model->sigma, t->y, t->sigma);
    for (size_t q = 0; q < model->places.count; q++) {
        t->inverse[q] = 1 / t->sigma[q];
        if (t->sigma[q] <= 0 && !model->scattering.exponential)
            return refuse_sigma(t, q, SBIP_BAD_INPUT, "must be positive, but is", err);
        if (!isfinite(t->sigma[q] + t->inverse[q]))
            return refuse_sigma(t, q, SBIP_FAILED, "leaves the range of floating point: it is", err);
        if (t->sigma[q] < thinnest)
            return refuse_sigma(t, q, SBIP_FAILED,
                                "is too thin for this knudsen and these cells, so that rounding would spoil "
                                "the result: it is",
                                err);
    }
    return SBIP_OK;
}

sbip_status sbip_transport_factorise(sbip_transport *transport, const double *y, sbip_error *err) {
    sbip_transport *t = transport;
    const sbip_rte *model = t->model;
    const sbip_pattern *pattern = &model->pattern;
    if (t->is_factorised && memcmp(t->y, y, model->box.count * sizeof *y) == 0) return SBIP_OK;
    t->is_factorised = false;
    memcpy(t->y, y, model->box.count * sizeof *y);
    SBIP_TRY(find_sigma(t, err));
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

#define EACH_MATRIX(p, count) _Pragma("GCC unroll 5") for (size_t p = 0; p < (count); p++)

/* to[p] = matrices[p] x for p < count, in one pass over the pattern. This writes row i, and its mirror image
 * in the rows before. */
SBIP_INLINE void multiply_row(size_t count, const sbip_pattern *pattern, size_t i,
                              const double *const *matrices, const double *restrict x, double *const *to) {
    const size_t diagonal = pattern->start[i + 1] - 1;
    double sum[SBIP_RTE_PARTS];
    EACH_MATRIX(p, count) sum[p] = matrices[p][diagonal] * x[i];
    for (size_t e = pattern->start[i]; e < diagonal; e++) {
        const size_t j = pattern->column[e];
        EACH_MATRIX(p, count) {
            const double entry = matrices[p][e];
            sum[p] += entry * x[j];
            to[p][j] += entry * x[i];
        }
    }
    EACH_MATRIX(p, count) to[p][i] = sum[p];
}

static void multiply(const sbip_transport *t, const double *entries, const double *x, double *to) {
    for (size_t i = 0; i < t->model->space.nodes; i++)
        multiply_row(1, &t->model->pattern, i, &entries, x, &to);
}

/* to_m = sign T_m x, or with K_m if `parts` are only its components. */
static void apply(const sbip_transport *t, size_t parts, double sign, const double *x, double *to) {
    const sbip_rte *model = t->model;
    const size_t n = model->space.nodes, size = n * SBIP_BUNDLE;
    const double *const *part = (const double *const *)t->part;
    for (size_t p = SBIP_RTE_COMPONENTS; p < parts; p++) memset(t->product[p], 0, n * sizeof *x);
    for (size_t i = 0; i < n; i++)
        if (model->space.on_boundary[i])
            multiply_row(SBIP_RTE_PARTS, &model->pattern, i, part, x, t->product);
        else
            multiply_row(SBIP_RTE_COMPONENTS, &model->pattern, i, part, x, t->product);
    for (size_t b = 0; b < model->bundles; b++)
        sbip_sweep_combine(model, b, parts, sign, n, (const double *const *)t->product, to + b * size);
}

/* x_m <- A_m^-1 x_m, for `count` angular vectors. */
static void sweep(const sbip_transport *t, size_t count, double *const *x) {
    for (size_t b = 0; b < t->model->bundles; b++) {
        double *bundle[SBIP_MOST_SIDES];
        for (size_t r = 0; r < count; r++) bundle[r] = x[r] + b * t->model->space.nodes * SBIP_BUNDLE;
        sbip_substitute_bundle(&t->bundles[b], count, bundle);
    }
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
static void correct_inflow(const sbip_transport *t, const double *rho, double *load) {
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
                load[sbip_angular_place(model, space->node[point->cell * space->element.shapes + a], m)] +=
                    flow * point->value[a];
        }
    }
    sbip_sweep_average(model, NULL, load, *t->vector);
    sbip_sweep_add(model->bundles, space->nodes, -1, *t->vector, load);
}

/* ---- The iteration. It keeps delta_m = A_m^-1 (b_m - T_m phi), whose mean, the gap, is M^-1 times the
 * residual. So M needs no factor. ---- */

static void start(const sbip_rte *model, sbip_light *light, iteration *it) {
    const size_t n = model->space.nodes;
    it->light = light;
    light->iterations = 0;
    memset(light->phi, 0, n * sizeof *light->phi);
    memset(it->direction, 0, n * sizeof *it->direction);
    sbip_sweep_average(model, NULL, light->delta, it->gap);
    it->unit = fabs(it->gap[cblas_idamax((int)n, it->gap, 1)]);
    for (size_t i = 0; it->unit > 0 && i < n; i++) it->gap[i] /= it->unit;
    it->square = INFINITY;
}

/* Chooses the next direction, and leaves T times it to be swept. Sets it->light to NULL once converged. */
static sbip_status turn(sbip_transport *t, iteration *it, sbip_error *err) {
    const int n = (int)t->model->space.nodes;
    double *residual = t->vector[0], *z = t->vector[1];
    multiply(t, t->mass, it->gap, residual);
    SBIP_TRY(sbip_substitute(&t->mean, false, memcpy(z, residual, (size_t)n * sizeof *z), err));
    cblas_daxpy(n, 1, it->gap, 1, z, 1);
    const double square = cblas_ddot(n, residual, 1, z, 1);
    if (it->light->iterations == 0) it->first = square;
    if (!isfinite(square) || it->light->iterations == MOST_ITERATIONS)
        return sbip_fail(err, SBIP_FAILED, "the transport iteration did not converge at y = %s",
                         sbip_phrase_point(t->model->box.count, t->y, 1).text);
    if (square <= REDUCTION * REDUCTION * it->first) {
        it->light = NULL;
        return SBIP_OK;
    }
    for (int i = 0; i < n; i++) it->direction[i] = z[i] + square / it->square * it->direction[i];
    it->square = square;
    apply(t, SBIP_RTE_PARTS, 1, it->direction, it->swept);
    return SBIP_OK;
}

static void advance(const sbip_transport *t, const iteration *it) {
    const int n = (int)t->model->space.nodes;
    double *image = t->vector[0], *weighted = t->vector[1];
    sbip_sweep_average(t->model, NULL, it->swept, image);
    multiply(t, t->mass, image, weighted);
    const double step = it->square / cblas_ddot(n, it->direction, 1, weighted, 1);
    cblas_daxpy(n, -step, image, 1, it->gap, 1);
    cblas_daxpy(n, it->unit * step, it->direction, 1, it->light->phi, 1);
    cblas_daxpy((int)sbip_angular_size(t->model), -it->unit * step, it->swept, 1, it->light->delta, 1);
    it->light->iterations++;
}

/* Each light's delta holds its loads. */
static sbip_status iterate(sbip_transport *t, size_t count, sbip_light *lights, sbip_error *err) {
    double *pending[SBIP_MOST_SIDES];
    for (size_t r = 0; r < count; r++) pending[r] = lights[r].delta;
    sweep(t, count, pending);
    for (size_t r = 0; r < count; r++) start(t->model, &lights[r], &t->iterations[r]);
    for (size_t active = count; active > 0;) {
        active = 0;
        for (iteration *it = t->iterations; it < t->iterations + count; it++) {
            if (it->light) SBIP_TRY(turn(t, it, err));
            if (it->light) pending[active++] = it->swept;
        }
        sweep(t, active, pending);
        for (const iteration *it = t->iterations; it < t->iterations + count; it++)
            if (it->light) advance(t, it);
    }
    return SBIP_OK;
}

/* Finds rho, its current and the loads. */
static sbip_status find_limit(sbip_transport *t, size_t index, const sbip_light *light, sbip_error *err) {
    const sbip_rte *model = t->model;
    const double *trace = model->traces + index * model->space.nodes;
    multiply(t, t->stiffness, trace, light->rho);
    SBIP_TRY(sbip_transport_diffuse(t, light->rho, err));
    for (size_t i = 0; i < model->space.nodes; i++) light->rho[i] = trace[i] - light->rho[i];
    multiply(t, t->stiffness, light->rho, light->current);
    if (model->bundles == 0) return SBIP_OK;
    apply(t, SBIP_RTE_COMPONENTS, -1, light->rho, light->delta);
    if (model->is_corrected && index < model->sources) correct_inflow(t, light->rho, light->delta);
    return SBIP_OK;
}

/* The current is <K_m u_m> / C, and <K_m> = C K. */
static void complete_current(sbip_transport *t, const sbip_light *light) {
    const sbip_rte *model = t->model;
    sbip_transport_stream(t, light->delta, *t->vector);
    sbip_pattern_multiply(&model->pattern, t->stiffness, false, model->isotropy, light->phi, *t->vector);
    cblas_daxpy((int)model->space.nodes, 1 / model->isotropy, *t->vector, 1, light->current, 1);
}

sbip_status sbip_transport_shine(sbip_transport *transport, size_t first, size_t count, sbip_light *lights,
                                 sbip_error *err) {
    for (size_t i = 0; i < count; i++) SBIP_TRY(find_limit(transport, first + i, &lights[i], err));
    if (transport->model->bundles == 0) return SBIP_OK;
    for (size_t i = 0; i < count; i += SBIP_MOST_SIDES)
        SBIP_TRY(iterate(transport, sbip_min(count - i, SBIP_MOST_SIDES), lights + i, err));
    for (size_t i = 0; i < count; i++) complete_current(transport, &lights[i]);
    return SBIP_OK;
}

void sbip_transport_observe(const sbip_transport *transport, const sbip_light *light, double *observations) {
    const sbip_rte *model = transport->model;
    const size_t n = model->space.nodes;
    for (size_t d = 0; d < model->detectors; d++)
        observations[d] = cblas_ddot((int)n, model->traces + (model->sources + d) * n, 1, light->current, 1);
}
