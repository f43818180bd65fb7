/* The `rte` model's keys, and its table. */
#include <string.h>

#include "problems/fem/functionals.h"
#include "problems/fem/range.h"
#include "problems/fem/scene.h"
#include "problems/registry.h"
#include "problems/rte/kernels.h"

#define LEAST_KNUDSEN 1e-12
#define MOST_KNUDSEN 1e4

enum { DEGREE = 2, GAUSS_POINTS = 3, DEFAULT_ANGLES = 8, MOST_ANGLES = 512, MOST_CELLS = 100000 };

static sbip_status read_physics(sbip_node node, sbip_rte *self, size_t *angles, sbip_error *err) {
    const sbip_node knudsen = sbip_node_get(node, "knudsen"), inflow = sbip_node_get(node, "inflow"),
                    count = sbip_node_get(node, "angles");
    size_t choice = 0;
    *angles = DEFAULT_ANGLES;
    SBIP_TRY(sbip_node_number(knudsen, &self->knudsen, err));
    if (self->knudsen != 0 && !(self->knudsen >= LEAST_KNUDSEN && self->knudsen <= MOST_KNUDSEN))
        return sbip_node_fail(knudsen, err, "must be 0 or from %g to %g, not %g", LEAST_KNUDSEN, MOST_KNUDSEN,
                              self->knudsen);
    if (sbip_node_exists(inflow))
        SBIP_TRY(
            sbip_node_choice(inflow, (const char *const[]){"isotropic", "corrected", NULL}, &choice, err));
    self->is_corrected = choice == 1;
    return sbip_node_exists(count) ? sbip_node_count(count, 2, MOST_ANGLES, angles, err) : SBIP_OK;
}

static sbip_status read_space(sbip_node node, double matrices, sbip_arena *arena, sbip_rte *self,
                              sbip_error *err) {
    const sbip_node cells = sbip_node_get(node, "cells");
    size_t domain = 0, side = 0;
    SBIP_TRY(sbip_node_choice(sbip_node_get(node, "domain"),
                              (const char *const[]){"interval", "square", NULL}, &domain, err));
    SBIP_TRY(sbip_node_count(cells, 1, MOST_CELLS, &side, err));
    /* A low estimate of one factor for each matrix. */
    const double nodes = pow(DEGREE * (double)side + 1, (double)domain + 1),
                 bytes = sizeof(double) * nodes * (domain ? 4 * log2(nodes) : 4) * matrices;
    char what[64];
    sbip_print_to(what, sizeof what, "with these angles, %zu cells a side", side);
    SBIP_TRY(sbip_node_check_memory(cells, what, bytes, err));
    self->space.mesh = (sbip_mesh){.dimension = domain + 1, .side = side, .is_graded = true};
    SBIP_TRY(sbip_mesh_build(&self->space.mesh, arena, err));
    SBIP_TRY(sbip_space_init(&self->space, DEGREE, GAUSS_POINTS, arena, err));
    return sbip_rim_add(&self->space, SIZE_MAX, arena, &self->rim, err);
}

static sbip_status read_traces(sbip_node node, sbip_arena *arena, sbip_rte *self, sbip_error *err) {
    const sbip_node lists[] = {sbip_node_get(node, "sources"), sbip_node_get(node, "detectors")};
    self->sources = sbip_list_size(lists[0]);
    self->detectors = sbip_list_size(lists[1]);
    double *trace = SBIP_TAKE(arena, self->traces, (self->sources + self->detectors) * self->space.nodes);
    SBIP_TRY(sbip_arena_check(arena, "the sources and detectors", err));
    for (size_t k = 0; k < 2; k++) {
        if (sbip_list_size(lists[k]) == 0) return sbip_node_expected(lists[k], "at least one formula", err);
        for (size_t i = 0; i < sbip_list_size(lists[k]); i++, trace += self->space.nodes)
            SBIP_TRY(sbip_sample_boundary(sbip_list_item(lists[k], i), &self->space, trace, err));
    }
    return SBIP_OK;
}

/* ---- The scattering, and its QoI ---- */

static sbip_status list_places(const sbip_dense *points, sbip_arena *arena, sbip_rte *self, sbip_error *err) {
    const sbip_mesh *mesh = &self->space.mesh;
    const size_t n = mesh->dimension, further = self->rim.count + mesh->vertices + points->rows;
    double *x = sbip_take(arena, further * n, sizeof *x);
    SBIP_TRY(sbip_arena_check(arena, "the scattering", err));
    self->places = (sbip_places){&self->space, self->space.points + further, self->space.points, x, NULL};
    for (size_t i = 0; i < self->rim.count; i++, x += n) memcpy(x, self->rim.points[i].x, n * sizeof *x);
    memcpy(x, mesh->position, mesh->vertices * n * sizeof *x);
    if (points->rows) memcpy(x + mesh->vertices * n, points->value, points->rows * n * sizeof *x);
    return SBIP_OK;
}

static sbip_status add_integral(sbip_node node, sbip_arena *arena, sbip_rte *self, const char **name,
                                sbip_error *err) {
    const sbip_space *space = &self->space;
    const char *text = NULL;
    SBIP_TRY(sbip_node_text(node, &text, err));
    *name = sbip_print(arena, "integral of sigma, weight %s", text);
    double *weight = sbip_take(arena, space->points, sizeof *weight);
    SBIP_TRY(sbip_outputs_begin(&self->qoi, arena, err));
    SBIP_TRY(sbip_sample_formula(node, sbip_gauss_places(space), weight, err));
    for (size_t q = 0; q < space->points; q++) {
        const double measure = sbip_mesh_map(&space->mesh, q / space->element.points).volume *
                               space->element.weight[q % space->element.points];
        SBIP_TRY(sbip_outputs_add(&self->qoi, q, measure * weight[q], arena, err));
    }
    sbip_release(arena, weight);
    return SBIP_OK;
}

static sbip_status read_qoi(sbip_node node, sbip_arena *arena, sbip_model *model, sbip_error *err) {
    sbip_rte *self = model->state;
    const sbip_node integrals = sbip_node_get(node, "integrals");
    sbip_dense points;
    model->qoi_is_field = !sbip_node_exists(node);
    if (!model->qoi_is_field)
        SBIP_TRY(sbip_node_keys(node, (const char *const[]){"points", "integrals", NULL}, err));
    SBIP_TRY(sbip_points_read(sbip_node_get(node, "points"), &self->space.mesh, arena, &points, err));
    SBIP_TRY(list_places(&points, arena, self, err));
    const size_t listed = model->qoi_is_field ? self->space.mesh.vertices : points.rows;
    const char **names = sbip_take(arena, points.rows + sbip_list_size(integrals), sizeof *names);
    for (size_t i = 0; i < listed; i++) {
        SBIP_TRY(sbip_outputs_begin(&self->qoi, arena, err));
        SBIP_TRY(sbip_outputs_add(&self->qoi, self->places.count - listed + i, 1, arena, err));
        if (i < points.rows)
            names[i] =
                sbip_print(arena, "sigma%s",
                           sbip_phrase_point(points.columns, points.value + i * points.columns, 1).text);
    }
    SBIP_TRY(sbip_arena_check(arena, "the QoI", err));
    for (size_t i = 0; i < sbip_list_size(integrals); i++)
        SBIP_TRY(add_integral(sbip_list_item(integrals, i), arena, self, &names[points.rows + i], err));
    model->qois = self->qoi.weights.rows;
    model->qoi_names = model->qoi_is_field ? NULL : names;
    return SBIP_OK;
}

static sbip_status read_scattering(sbip_node node, sbip_arena *arena, sbip_rte *self, sbip_error *err) {
    SBIP_TRY(sbip_field_read(node, &self->space.mesh, self->box.count, arena, &self->scattering, err));
    SBIP_TRY(sbip_blame(
        node, sbip_sample_field(&self->scattering, self->places, self->box.count, arena, &self->sigma, err),
        err));
    return sbip_judge_positive(&(sbip_sampled){self->scattering, self->places, self->sigma}, &self->box,
                               "the scattering", &self->posedness, err);
}

/* ---- The table ---- */

/* Leaves the first source's light. */
static sbip_status observe(sbip_transport *t, const double *y, double *observations, sbip_error *err) {
    const sbip_rte *self = t->model;
    SBIP_TRY(sbip_transport_factorise(t, y, err));
    for (size_t batch = sbip_shares(self->sources, SBIP_MOST_SIDES); batch-- > 0;) {
        const size_t first = batch * SBIP_MOST_SIDES,
                     count = sbip_min(self->sources - first, SBIP_MOST_SIDES);
        SBIP_TRY(sbip_transport_shine(t, first, count, t->lights, err));
        for (size_t s = 0; s < count; s++)
            sbip_transport_observe(t, &t->lights[s], observations + (first + s) * self->detectors);
    }
    return SBIP_OK;
}

static sbip_status solve(void *workspace, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_transport *t = workspace;
    const sbip_rte *self = t->model;
    for (size_t i = 0; i < count; i++) {
        SBIP_TRY(observe(t, y + i * self->box.count, f, err));
        f += self->sources * self->detectors;
        for (size_t k = 0; k < self->qoi.weights.rows; k++) *f++ = sbip_output_of(&self->qoi, k, t->sigma);
    }
    return SBIP_OK;
}

/* The mean light <f> of the first source. */
static sbip_status reveal(void *workspace, const double *y, double *observations, double *solution,
                          sbip_error *err) {
    sbip_transport *t = workspace;
    const sbip_space *space = &t->model->space;
    SBIP_TRY(observe(t, y, observations, err));
    for (size_t v = 0; v < space->mesh.vertices; v++) {
        const size_t side = space->mesh.side,
                     node = DEGREE * (v % (side + 1) + v / (side + 1) * (DEGREE * side + 1));
        solution[v] = t->lights->rho[node] + t->lights->phi[node];
    }
    return SBIP_OK;
}

static sbip_status stage(void *state, sbip_scene **scene, sbip_error *err) {
    const sbip_rte *self = state;
    return sbip_scene_new(&(sbip_cast){&self->served,
                                       &self->space,
                                       1,
                                       {&self->scattering},
                                       {"scattering", "light"},
                                       0,
                                       reveal,
                                       self->served.cost,
                                       sbip_rte_sense},
                          scene, err);
}

static sbip_status check(void *state, sbip_posedness *posedness, sbip_error *err) {
    (void)err;
    *posedness = ((const sbip_rte *)state)->posedness;
    return SBIP_OK;
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    sbip_rte *self = model->state;
    sbip_arena *arena = sbip_model_arena(self);
    size_t angles = 0;
    self->box = *parameters;
    SBIP_TRY(read_physics(node, self, &angles, err));
    SBIP_TRY(read_space(node, self->knudsen > 0 ? 2 * (double)angles + 2 : 1, arena, self, err));
    SBIP_TRY(read_traces(node, arena, self, err));
    SBIP_TRY(read_qoi(sbip_node_get(node, "qoi"), arena, model, err));
    SBIP_TRY(read_scattering(sbip_node_get(node, "scattering"), arena, self, err));
    bool *ignores = sbip_take(arena, parameters->count, sizeof *ignores);
    SBIP_TRY(sbip_rte_discretise(self, angles, arena, err));
    for (size_t j = 0; j < parameters->count; j++) ignores[j] = self->sigma.term[j].count == 0;
    model->observations = self->sources * self->detectors;
    model->is_analytic = true;
    model->ignores = ignores;
    model->cost = sbip_rte_cost(self);
    model->open = sbip_transport_open;
    model->close = sbip_transport_close;
    model->solve = solve;
    model->linearise = sbip_rte_linearise;
    model->check = check;
    model->bound_truncation = sbip_rte_truncation;
    model->stage = stage;
    self->served = *model;
    return SBIP_OK;
}

static void release(void *state) { sbip_plan_free(&((sbip_rte *)state)->plan); }

static const char starter[] =
    "# Optical tomography: light that enters and leaves at the boundary tells us about the scattering "
    "inside.\n"
    "model:\n"
    "  type: rte\n"
    "  domain: square            # or interval\n"
    "  cells: 8                  # on each side, finer toward the boundary\n"
    "  angles: 4                 # in each quadrant\n"
    "  knudsen: 0.25             # 0 is the diffusion limit\n"
    "  inflow: isotropic         # or corrected\n"
    "  scattering:               # sigma = mean + the sum of y_j times mode j, or its exponential\n"
    "    mean: 0\n"
    "    modes: [0.5*sin(pi*x1)*sin(pi*x2), 0.5*cos(pi*x1), 0.5*cos(pi*x2)]\n"
    "    form: exp\n"
    "  sources: [x1, x2]         # only their values on the boundary matter\n"
    "  detectors: [x1, x2, x1*x2]\n"
    "  qoi: {points: [[0.5, 0.5]]}   # of sigma; leave this out for sigma at every vertex\n"
    "parameters: 3\n"
    "data: {truth: [0.5, -0.3, 0.2], seed: 1}   # for each source in turn, every detector\n"
    "noise: {std: 0.005}\n";

const sbip_model_type sbip_rte_model = {
    .entry = {"rte", "radiative transfer with scattering, and its diffusion limit", starter},
    .keys = (const char *const[]){"type", "domain", "cells", "angles", "knudsen", "inflow", "scattering",
                                  "sources", "detectors", "qoi", NULL},
    .state_size = sizeof(sbip_rte),
    .read = read_model,
    .release = release,
};
