/* The `diffusion` model's table. */
#include "problems/diffusion/diffusion.h"

#include "problems/analytic.h"
#include "problems/diffusion/displacement.h"
#include "problems/diffusion/domain.h"
#include "problems/diffusion/evolution.h"
#include "problems/diffusion/parts.h"
#include "problems/diffusion/posedness.h"
#include "problems/diffusion/steady.h"
#include "problems/fem/scene.h"
#include "problems/reduced/reduction.h"
#include "problems/registry.h"

static sbip_status name_by_time(const sbip_diffusion *self, size_t count, const char ***names,
                                sbip_arena *arena, sbip_error *err) {
    const sbip_schedule *schedule = &self->schedule;
    const char **timed = sbip_take(arena, schedule->count * count, sizeof *timed);
    for (size_t i = 0; timed && i < schedule->count * count; i++)
        timed[i] = sbip_print(arena, "t = %g: %s", schedule->moments[i / count].time, (*names)[i % count]);
    *names = timed;
    return sbip_arena_check(arena, "the model's outputs", err);
}

static sbip_status read_outputs(sbip_node node, sbip_arena *arena, sbip_model *model, sbip_error *err) {
    sbip_diffusion *self = model->state;
    sbip_outputs *outputs = &self->system.outputs;
    sbip_integrals *integrals = sbip_mesh_moves(self) ? &self->integrals : NULL;
    const sbip_node observe = sbip_node_get(node, "observe"), qoi = sbip_node_get(node, "qoi");
    if (sbip_node_exists(observe))
        SBIP_TRY(sbip_functionals_read(observe, &self->space, arena, outputs, NULL, integrals, err));
    outputs->observations = outputs->weights.rows;
    model->qoi_is_field = !sbip_node_exists(qoi);
    if (model->qoi_is_field) return sbip_functionals_field(&self->space, arena, outputs, err);
    const char **names = NULL;
    SBIP_TRY(sbip_functionals_read(qoi, &self->space, arena, outputs, &names, integrals, err));
    if (self->schedule.steps)
        SBIP_TRY(name_by_time(self, outputs->weights.rows - outputs->observations, &names, arena, err));
    model->qoi_names = names;
    return SBIP_OK;
}

static sbip_status reveal(void *workspace, const double *y, double *observations, double *solution,
                          sbip_error *err) {
    const sbip_system *system;
    const double *x;
    SBIP_TRY(sbip_system_reveal(workspace, y, observations, &system, &x, err));
    const sbip_space *space = &((const sbip_diffusion *)system)->space;
    for (size_t v = 0; v < space->mesh.vertices; v++)
        solution[v] = space->row[v] == SBIP_PRESCRIBED ? space->prescribed[v] : x[space->row[v]];
    return SBIP_OK;
}

/* The pictures show the coefficient, the other fields in the domain that vary, and the solution at the last
 * time. */
static sbip_status stage(void *state, sbip_scene **scene, sbip_error *err) {
    const sbip_diffusion *self = state;
    sbip_cast cast = {
        .model = &self->served, .space = &self->space, .reveal = reveal, .cost = self->system.lone_cost};
    for (size_t p = 0; p <= SBIP_SOURCE; p++) {
        const sbip_part *part = &self->parts[p];
        if (p > 0 && !sbip_part_varies(part)) continue;
        if (cast.count == SBIP_MAX_SHOWN) break;
        cast.fields[cast.count] = &part->sampled.field;
        cast.names[cast.count++] = p == SBIP_SOURCE     ? "source"
                                   : p == SBIP_REACTION ? "reaction"
                                   : self->is_tensor    ? sbip_component_names[p]
                                                        : "coefficient";
    }
    cast.names[cast.count] = "solution";
    cast.qoi_field = cast.count + (self->schedule.count > 1);
    return sbip_scene_new(&cast, scene, err);
}

/* Many steps repay a factorisation where one solve would not. A matrix that may resonate has its sign
 * watched. */
static sbip_status analyse(sbip_diffusion *self, sbip_arena *arena, sbip_error *err) {
    sbip_system *system = &self->system;
    SBIP_TRY(sbip_system_analyse(system, arena, err));
    if (system->plan.solver->iterative && self->schedule.steps > 1) {
        sbip_plan direct;
        const sbip_status status =
            sbip_plan_direct(&system->pattern, (double)self->schedule.steps * system->plan.alone.substitute,
                             arena, &direct, err);
        const bool pays = status == SBIP_OK && direct.analysis &&
                          direct.alone.substitute < system->plan.alone.substitute / 2;
        sbip_plan_free(pays ? &system->plan : &direct);
        if (pays) system->plan = direct;
        SBIP_TRY(status);
    }
    return self->may_resonate ? sbip_system_watch_sign(system, NULL, err) : SBIP_OK;
}

/* Whether any part from `first` up to `end` varies. */
static bool any_varies(const sbip_diffusion *self, size_t first, size_t end) {
    for (size_t p = first; p < end; p++)
        if (sbip_part_varies(&self->parts[p])) return true;
    return false;
}

static sbip_status read_model(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                              sbip_error *err) {
    sbip_diffusion *self = model->state;
    sbip_arena *arena = sbip_model_arena(self);
    bool is_affine;
    self->system.box = *parameters;
    SBIP_TRY(sbip_domain_read(node, arena, &self->space, err));
    SBIP_TRY(sbip_displacement_read(sbip_node_get(node, "displacement"), arena, self, err));
    SBIP_TRY(sbip_parts_read(node, arena, self, err));
    SBIP_TRY(sbip_schedule_read(sbip_node_get(node, "time"), arena, self, err));
    SBIP_TRY(read_outputs(node, arena, model, err));
    SBIP_TRY(sbip_steady_start(self, arena, err));
    SBIP_TRY(sbip_diffusion_judge(self, node, arena, err));
    SBIP_TRY(sbip_steady_finish(self, arena, &is_affine, err));
    SBIP_TRY(sbip_evolution_start(self, arena, err));
    SBIP_TRY(analyse(self, arena, err));
    SBIP_TRY(sbip_system_serve(model, arena, err));
    const bool is_steady = !self->schedule.steps,
               is_plain = is_steady && !self->is_tensor && !sbip_mesh_moves(self) &&
                          !self->parts[SBIP_REACTION].is_present && !any_varies(self, 1, self->part_count) &&
                          self->space.rows == self->space.unknowns;
    model->check = sbip_diffusion_check;
    model->bound_truncation = is_plain ? sbip_diffusion_truncation : NULL;
    model->stage = stage;
    model->is_analytic = sbip_smoothness_of(&(sbip_unknowns){.box = parameters}, self->displacement.count,
                                            self->displacement.text) <= SBIP_ANALYTIC;
    model->is_linear = is_affine && is_steady && !any_varies(self, 0, SBIP_SOURCE);
    self->served = *model;
    return is_affine && is_steady ? sbip_offer_reduction(model, arena, err) : SBIP_OK;
}

static void release(void *state) {
    sbip_diffusion *self = state;
    sbip_plan_free(&self->system.plan);
    sbip_arena_free(&self->samples);
}

static const char starter[] =
    "# A heated rod: -(a u')' = source, with u = 0 at both ends. Three temperatures tell us about a.\n"
    "model:\n"
    "  type: diffusion\n"
    "  domain: interval          # or square, cube, or a Gmsh file\n"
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
    .entry = {"diffusion", "du/dt - div(a grad u) + c u = f by finite elements, on a box or a Gmsh mesh",
              starter},
    .keys = (const char *const[]){"type", "domain", "cells", "subdivide", "gauss_points", "coefficient",
                                  "reaction", "source", "flux", "displacement", "time", "boundary", "observe",
                                  "qoi", NULL},
    .state_size = sizeof(sbip_diffusion),
    .read = read_model,
    .release = release,
};
