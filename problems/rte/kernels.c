/* A detector's adjoint u' is its solution as an isotropic source. A change s of log sigma changes an
 * observation by the integral of k s, where
 *     k = (sigma <delta delta'> / epsilon^2 - <(v . grad u) (v . grad u')> / sigma) / C,
 *     k = -grad rho . grad rho' / sigma   for epsilon = 0.
 * A corrected inflow moves with sigma. With N_m its boundary term and lambda = K^-1 <(N_m - K_m)^T delta'_m>,
 * that adds
 *     grad rho . grad (phi' - lambda / C) / sigma   inside,
 *     <(v . n) (v . grad rho) delta'> / (sigma C)   on the boundary.
 * All this is exact for the discrete model. */
#include "problems/rte/kernels.h"

#include <cblas.h>
#include <string.h>

typedef struct sbip_adjoints {
    sbip_light *lights; /* the sources', and then the detectors' */
    double *features;   /* for each light, those at one Gauss point; k is the product of a source's and a
                           detector's */
    double *kernels;    /* places x observations */
    double *scratch;
} adjoints;

static size_t count_features(const sbip_rte *model) { return SBIP_RTE_SPACE + 2 * model->directions; }
static size_t count_observations(const sbip_rte *model) { return model->sources * model->detectors; }
static bool corrects(const sbip_rte *model) { return model->is_corrected && model->directions; }

static sbip_status take_adjoints(sbip_transport *t, sbip_error *err) {
    const sbip_rte *model = t->model;
    const size_t lights = model->sources + model->detectors;
    adjoints *a = sbip_take(&t->arena, 1, sizeof *a);
    SBIP_TRY(sbip_arena_check(&t->arena, "the kernels", err));
    SBIP_TAKE(&t->arena, a->lights, lights);
    for (size_t i = 0; a->lights && i < lights; i++) sbip_light_take(model, &t->arena, &a->lights[i]);
    SBIP_TAKE(&t->arena, a->features, lights * count_features(model));
    SBIP_TAKE(&t->arena, a->kernels, (model->space.points + model->rim.count) * count_observations(model));
    SBIP_TAKE(&t->arena, a->scratch, model->places.count);
    SBIP_TRY(sbip_arena_check(&t->arena, "the kernels", err));
    t->adjoints = a;
    return SBIP_OK;
}

/* <(v . n) v delta> at a point of the rim. */
static void find_rim_moment(const sbip_rte *model, const sbip_rim_point *point, const double *delta,
                            double *moment) {
    const sbip_space *space = &model->space;
    moment[0] = moment[1] = 0;
    for (size_t m = 0; m < model->directions; m++) {
        const double x = model->velocity[0][m], y = model->velocity[1][m];
        double value = 0;
        for (size_t a = 0; a < space->element.shapes; a++)
            value +=
                point->value[a] *
                delta[sbip_angular_place(model, space->node[point->cell * space->element.shapes + a], m)];
        value *= model->weight[m] * (x * point->normal[0] + y * point->normal[1]);
        moment[0] += value * x;
        moment[1] += value * y;
    }
}

/* Adds the boundary's kernel for one detector, and leaves phi' - lambda / C in place of its current. */
static sbip_status follow_correction(sbip_transport *t, size_t detector, sbip_error *err) {
    const sbip_rte *model = t->model;
    const sbip_space *space = &model->space;
    const sbip_light *light = &t->adjoints->lights[model->sources + detector];
    double *lambda = light->current;
    sbip_transport_stream(t, light->delta, lambda);
    for (size_t i = 0; i < model->rim.count; i++) {
        const sbip_rim_point *point = &model->rim.points[i];
        const double weight = point->weight * t->inverse[space->points + i];
        double moment[SBIP_RTE_SPACE], gradient[SBIP_RTE_SPACE];
        find_rim_moment(model, point, light->delta, moment);
        for (size_t a = 0; a < space->element.shapes; a++)
            lambda[space->node[point->cell * space->element.shapes + a]] -=
                weight * (moment[0] * point->gradient[a][0] + moment[1] * point->gradient[a][1]);
        for (size_t s = 0; s < model->sources; s++) {
            sbip_rim_gradient(space, point, t->adjoints->lights[s].rho, gradient);
            t->adjoints
                ->kernels[(space->points + i) * count_observations(model) + s * model->detectors + detector] =
                weight * (moment[0] * gradient[0] + moment[1] * gradient[1]) / model->isotropy;
        }
    }
    SBIP_TRY(sbip_transport_diffuse(t, lambda, err));
    for (size_t i = 0; i < space->nodes; i++) lambda[i] = light->phi[i] + lambda[i] / model->isotropy;
    return SBIP_OK;
}

typedef struct {
    size_t shapes, point;
    const size_t *node;
    const double *value;
    double gradient[SBIP_MAX_SHAPES][SBIP_MAX_SPACE];
} gauss_point;

static double slope(const gauss_point *g, const double *values, size_t d) {
    double sum = 0;
    for (size_t a = 0; a < g->shapes; a++) sum += g->gradient[a][d] * values[g->node[a]];
    return sum;
}

/* A detector's features carry all the factors. */
static void find_features(const sbip_transport *t, const gauss_point *g, const sbip_light *light,
                          bool is_detector, double *features) {
    const sbip_rte *model = t->model;
    const double sigma = t->sigma[g->point], inverse = t->inverse[g->point];
    double smooth[SBIP_RTE_SPACE];
    for (size_t d = 0; d < SBIP_RTE_SPACE; d++) {
        const double rho = slope(g, light->rho, d);
        smooth[d] = rho + slope(g, light->phi, d);
        features[d] = !is_detector         ? rho
                      : !model->directions ? -inverse * rho
                      : corrects(model)    ? inverse * slope(g, light->current, d)
                                           : 0;
    }
    for (size_t m = 0; m < model->directions; m++) {
        const double x = model->velocity[0][m], y = model->velocity[1][m],
                     share = model->weight[m] / model->isotropy;
        const double *delta = light->delta + sbip_angular_place(model, 0, m);
        double value = 0, along = x * smooth[0] + y * smooth[1];
        for (size_t a = 0; a < g->shapes; a++) {
            value += g->value[a] * delta[g->node[a] * SBIP_BUNDLE];
            along += (x * g->gradient[a][0] + y * g->gradient[a][1]) * delta[g->node[a] * SBIP_BUNDLE];
        }
        features[SBIP_RTE_SPACE + 2 * m] = value / model->knudsen * (is_detector ? share * sigma : 1);
        features[SBIP_RTE_SPACE + 2 * m + 1] = along * (is_detector ? -share * inverse : 1);
    }
}

static void find_cell_kernels(const sbip_transport *t, size_t cell) {
    const sbip_rte *model = t->model;
    const sbip_element *e = &model->space.element;
    const adjoints *a = t->adjoints;
    const sbip_cell_map map = sbip_mesh_map(&model->space.mesh, cell);
    const size_t length = count_features(model);
    for (size_t q = 0; q < e->points; q++) {
        gauss_point g = {e->shapes,
                         cell * e->points + q,
                         model->space.node + cell * e->shapes,
                         e->value + q * e->shapes,
                         {{0}}};
        for (size_t k = 0; k < e->shapes; k++)
            sbip_map_gradient(&map, e->dimension, e->gradient + (q * e->shapes + k) * e->dimension,
                              g.gradient[k]);
        for (size_t i = 0; i < model->sources + model->detectors; i++)
            find_features(t, &g, &a->lights[i], i >= model->sources, a->features + i * length);
        for (size_t o = 0; o < count_observations(model); o++)
            a->kernels[g.point * count_observations(model) + o] =
                map.volume * e->weight[q] *
                cblas_ddot((int)length, a->features + o / model->detectors * length, 1,
                           a->features + (model->sources + o % model->detectors) * length, 1);
    }
}

/* Leaves the kernels times their quadrature weights. */
static sbip_status find_kernels(sbip_transport *t, const double *y, sbip_error *err) {
    const sbip_rte *model = t->model;
    if (!t->adjoints) SBIP_TRY(take_adjoints(t, err));
    SBIP_TRY(sbip_transport_factorise(t, y, err));
    SBIP_TRY(sbip_transport_shine(t, 0, model->sources + model->detectors, t->adjoints->lights, err));
    for (size_t d = 0; corrects(model) && d < model->detectors; d++) SBIP_TRY(follow_correction(t, d, err));
    for (size_t cell = 0; cell < model->space.mesh.cells; cell++) find_cell_kernels(t, cell);
    return SBIP_OK;
}

sbip_status sbip_rte_linearise(void *workspace, const double *y, double *g, double *jacobian,
                               sbip_error *err) {
    sbip_transport *t = workspace;
    const sbip_rte *model = t->model;
    const size_t used = model->space.points + model->rim.count, observations = count_observations(model);
    SBIP_TRY(find_kernels(t, y, err));
    for (size_t s = 0; s < model->sources; s++)
        sbip_transport_observe(t, &t->adjoints->lights[s], g + s * model->detectors);
    double *change = t->adjoints->scratch;
    memset(jacobian, 0, observations * model->box.count * sizeof *jacobian);
    for (size_t j = model->scattering.first; j < model->scattering.first + model->scattering.terms; j++) {
        sbip_series_get(&model->sigma, j, change);
        for (size_t q = 0; !model->scattering.exponential && q < used; q++) change[q] *= t->inverse[q];
        cblas_dgemv(CblasRowMajor, CblasTrans, (int)used, (int)observations, 1, t->adjoints->kernels,
                    (int)observations, change, 1, 1, jacobian + j, (int)model->box.count);
    }
    return SBIP_OK;
}

/* A vertex gets the kernel's mean against its hat function. That takes in the rim's share, which a corrected
 * inflow partly cancels in the cells beside it. */
sbip_status sbip_rte_sense(void *workspace, const double *y, double *kernels, sbip_error *err) {
    sbip_transport *t = workspace;
    const sbip_rte *model = t->model;
    const sbip_space *space = &model->space;
    const size_t observations = count_observations(model), vertices = space->mesh.vertices;
    SBIP_TRY(find_kernels(t, y, err));
    double *area = memset(t->adjoints->scratch, 0, vertices * sizeof *area);
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        const size_t corners = space->mesh.corners;
        const double share = sbip_mesh_map(&space->mesh, cell).volume / (double)corners;
        for (size_t k = 0; k < corners; k++) area[space->mesh.vertex[cell * corners + k]] += share;
    }
    memset(kernels, 0, observations * vertices * sizeof *kernels);
    for (size_t q = 0; q < space->points + model->rim.count; q++) {
        size_t vertex[SBIP_MAX_CORNERS];
        double x[SBIP_MAX_SPACE], hat[SBIP_MAX_CORNERS];
        sbip_place(model->places, q, x);
        for (size_t k = sbip_space_stencil(space, x, vertex, hat); k-- > 0;)
            cblas_daxpy((int)observations, hat[k] / area[vertex[k]], t->adjoints->kernels + q * observations,
                        1, kernels + vertex[k], (int)vertices);
    }
    return SBIP_OK;
}
