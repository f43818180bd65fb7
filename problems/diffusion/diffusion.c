/* The `diffusion` model's keys. */
#include "problems/diffusion/diffusion.h"
#include "problems/fem/functionals.h"
#include "problems/fem/scene.h"
#include "problems/reduced/reduction.h"
#include "problems/registry.h"

enum { MAX_GAUSS_POINTS = 20 };

/* A low estimate of the bytes that a mesh needs: its tables, two sampled fields, and a solver's matrices. */
static double memory_needed(size_t dimension, double side, double gauss_points) {
    const double cells = pow(side, (double)dimension), points = pow(gauss_points, (double)dimension);
    const double solver = dimension == 1 ? 2 : dimension == 2 ? 40 : 120;
    return cells * sizeof(double) * (12 * exp2((double)dimension) + 2 * points + solver);
}

static sbip_status read_space(sbip_node node, sbip_arena *arena, sbip_space *space, sbip_error *err) {
    const sbip_node cells = sbip_node_get(node, "cells"), gauss = sbip_node_get(node, "gauss_points");
    size_t domain = 0, side = 0, gauss_points = 2;
    SBIP_TRY(sbip_node_choice(sbip_node_get(node, "domain"),
                              (const char *const[]){"interval", "square", "cube", NULL}, &domain, err));
    SBIP_TRY(sbip_node_count(cells, 2, SIZE_MAX, &side, err));
    if (sbip_node_exists(gauss)) SBIP_TRY(sbip_node_count(gauss, 1, MAX_GAUSS_POINTS, &gauss_points, err));
    const double bytes = memory_needed(domain + 1, (double)side, (double)gauss_points);
    if (bytes > sbip_memory_size())
        return sbip_node_fail(cells, err,
                              "%zu cells a side need at least %.3g GiB, and this machine has %.3g", side,
                              bytes / 0x1p30, sbip_memory_size() / 0x1p30);
    space->mesh = (sbip_mesh){.dimension = domain + 1, .side = side};
    SBIP_TRY(sbip_mesh_build(&space->mesh, arena, err));
    return sbip_space_init(space, 1, gauss_points, true, arena, err);
}

static sbip_status read_forcing(sbip_node node, sbip_arena *arena, sbip_diffusion *self, sbip_error *err) {
    sbip_space *space = &self->space;
    const sbip_node source = sbip_node_get(node, "source"), boundary = sbip_node_get(node, "boundary");
    double *values = sbip_take(arena, space->points, sizeof *values);
    SBIP_TAKE(arena, self->load, space->mesh.vertices);
    SBIP_TRY(sbip_arena_check(arena, "the source", err));
    if (sbip_node_exists(boundary)) SBIP_TRY(sbip_sample_boundary(boundary, space, space->prescribed, err));
    /* With neither, u = 0: the source is then reported as missing. */
    if (sbip_node_exists(source) || !sbip_node_exists(boundary))
        SBIP_TRY(sbip_sample_formula(source, sbip_gauss_places(space), values, err));
    sbip_assemble_load(space, values, self->load);
    for (size_t v = 0; v < space->mesh.vertices; v++)
        if (space->unknown[v] != SBIP_PRESCRIBED) self->load[space->unknown[v]] = self->load[v];
    sbip_release(arena, values);
    return SBIP_OK;
}

static sbip_status read_outputs(sbip_node node, sbip_arena *arena, sbip_model *model, sbip_error *err) {
    sbip_diffusion *self = model->state;
    sbip_outputs *outputs = &self->system.outputs;
    const sbip_node observe = sbip_node_get(node, "observe"), qoi = sbip_node_get(node, "qoi");
    if (sbip_node_exists(observe))
        SBIP_TRY(sbip_functionals_read(observe, &self->space, arena, outputs, NULL, err));
    outputs->observations = outputs->weights.rows;
    model->qoi_is_field = !sbip_node_exists(qoi);
    if (model->qoi_is_field) return sbip_functionals_field(&self->space, arena, outputs, err);
    const char **names = NULL;
    SBIP_TRY(sbip_functionals_read(qoi, &self->space, arena, outputs, &names, err));
    model->qoi_names = names;
    return SBIP_OK;
}

static sbip_status check(void *state, sbip_posedness *posedness, sbip_error *err) {
    (void)err;
    *posedness = ((const sbip_diffusion *)state)->posedness;
    return SBIP_OK;
}

static sbip_status reveal(void *workspace, const double *y, double *observations, double *solution,
                          sbip_error *err) {
    const sbip_system *system;
    const double *x;
    SBIP_TRY(sbip_system_reveal(workspace, y, observations, &system, &x, err));
    const sbip_space *space = &((const sbip_diffusion *)system)->space;
    for (size_t v = 0; v < space->mesh.vertices; v++)
        solution[v] = space->unknown[v] == SBIP_PRESCRIBED ? space->prescribed[v] : x[space->unknown[v]];
    return SBIP_OK;
}

static sbip_status stage(void *state, sbip_scene **scene, sbip_error *err) {
    const sbip_diffusion *self = state;
    return sbip_scene_new(&(sbip_cast){&self->served,
                                       &self->space,
                                       1,
                                       {&self->coefficient},
                                       {"coefficient", "solution"},
                                       1,
                                       reveal,
                                       NULL},
                          scene, err);
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    sbip_diffusion *self = model->state;
    sbip_arena *arena = sbip_model_arena(self);
    const sbip_node coefficient = sbip_node_get(node, "coefficient");
    self->system.box = *parameters;
    SBIP_TRY(read_space(node, arena, &self->space, err));
    SBIP_TRY(sbip_field_read(coefficient, self->space.mesh.dimension, parameters->count, arena,
                             &self->coefficient, err));
    SBIP_TRY(read_forcing(node, arena, self, err));
    SBIP_TRY(read_outputs(node, arena, model, err));
    SBIP_TRY(sbip_scatter_new(&self->space, arena, &self->system.pattern, &self->scatter, err));
    SBIP_TRY(sbip_blame(coefficient, sbip_diffusion_discretise(self, arena, err), err));
    self->system.always_regular = self->coefficient.exponential;
    SBIP_TRY(sbip_system_analyse(&self->system, arena, err));
    model->check = check;
    model->bound_truncation = sbip_diffusion_truncation;
    model->stage = stage;
    SBIP_TRY(sbip_system_serve(model, arena, err));
    self->served = *model;
    return self->coefficient.exponential ? SBIP_OK : sbip_offer_reduction(model, arena, err);
}

static void release(void *state) { sbip_plan_free(&((sbip_diffusion *)state)->system.plan); }

static const char starter[] =
    "# A heated rod: -(a u')' = source, with u = 0 at both ends. Three temperatures tell us about a.\n"
    "model:\n"
    "  type: diffusion\n"
    "  domain: interval          # or square, or cube\n"
    "  cells: 64                 # on each side\n"
    "  coefficient:              # a = mean + the sum of y_j times mode j\n"
    "    mean: 1\n"
    "    modes: 0.4 * cos(j*pi*x1) / j^2\n"
    "    form: affine            # or exp, for the exponential of that sum\n"
    "  source: 10\n"
    "  boundary: 0\n"
    "  observe: {points: [0.2, 0.5, 0.8]}\n"
    "  qoi: {integrals: [1]}     # the mean temperature; leave this out for u at every vertex\n"
    "parameters: 8               # y1 ... y8, uniform on [-1, 1]\n"
    "data: {truth: [0.6, -0.4, 0.3, 0, 0, 0, 0, 0], seed: 1}   # or the measured values\n"
    "noise: {std: 0.01}\n"
    "method: {tolerance: 1e-3}\n";

const sbip_model_type sbip_diffusion_model = {
    .entry = {"diffusion", "-div(a grad u) = f on an interval, a square or a cube, by finite elements",
              starter},
    .keys = (const char *const[]){"type", "domain", "cells", "gauss_points", "coefficient", "source",
                                  "boundary", "observe", "qoi", NULL},
    .state_size = sizeof(sbip_diffusion),
    .read = read_model,
    .release = release,
};
