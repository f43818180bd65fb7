/* What does not depend on sigma. */
#include <gsl/gsl_integration.h>

#include "core/vector.h"
#include "problems/rte/rte.h"

/* With fewer directions than this, a tile of lanes is mostly waste. */
enum { LEAST_IN_LANES = 6, USUAL_ITERATIONS = 8 };

/* Gauss points in the cosine on (0, 1), or in the angle on each of two quadrants. */
static sbip_status place_directions(sbip_rte *model, size_t angles, sbip_error *err) {
    const bool is_slab = model->space.mesh.dimension == 1;
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(angles);
    if (!rule) return sbip_fail(err, SBIP_FAILED, "no memory for a Gauss rule");
    model->isotropy = is_slab ? 1.0 / 3 : 0.5;
    for (size_t lane = 0; lane < sbip_rte_lanes(model); lane++) {
        const size_t m = lane < model->directions ? lane : 0;
        double t = 0, weight = 0;
        gsl_integration_glfixed_point(0, 1, m % angles, &t, &weight, rule);
        const double x = is_slab ? t : (m < angles ? 1 : -1) * cos(M_PI_2 * t),
                     y = is_slab ? 0 : sin(M_PI_2 * t);
        const double parts[SBIP_RTE_PARTS] = {x * x, x * y, y * y, fabs(x) / model->knudsen,
                                              y / model->knudsen};
        model->weight[lane] = lane < model->directions ? weight / (is_slab ? 1 : 2) : 0;
        model->velocity[0][lane] = x;
        model->velocity[1][lane] = y;
        for (size_t p = 0; p < SBIP_RTE_PARTS; p++) model->factor[p][lane] = parts[p];
    }
    gsl_integration_glfixed_table_free(rule);
    return SBIP_OK;
}

static void assemble_rim(const sbip_rte *model) {
    const sbip_element *e = &model->space.element;
    for (const sbip_rim_point *point = model->rim.points; point < model->rim.points + model->rim.count;
         point++) {
        const uint32_t *entry = model->scatter.entry + point->cell * e->pairs;
        double *matrix = model->rim_matrix[point->normal[0] == 0];
        for (size_t a = 0; a < e->shapes; a++)
            for (size_t b = 0; b <= a; b++)
                matrix[*entry++] += point->weight * point->value[a] * point->value[b];
    }
}

sbip_status sbip_rte_discretise(sbip_rte *model, size_t angles, sbip_arena *arena, sbip_error *err) {
    SBIP_TRY(sbip_scatter_new(&model->space, arena, &model->pattern, &model->scatter, err));
    SBIP_TRY(sbip_plan_direct(&model->pattern, INFINITY, arena, &model->plan, err));
    if (!model->plan.analysis)
        return sbip_fail(err, SBIP_FAILED, "no memory to solve for %zu nodes", model->space.nodes);
    if (model->knudsen == 0) return SBIP_OK;
    model->directions = angles * model->space.mesh.dimension;
    model->width = model->plan.solver->has_lanes && model->directions >= LEAST_IN_LANES ? SBIP_LANES : 1;
    model->bundles = sbip_shares(model->directions, model->width);
    SBIP_TAKE(arena, model->weight, sbip_rte_lanes(model));
    for (size_t p = 0; p < SBIP_RTE_PARTS; p++) SBIP_TAKE(arena, model->factor[p], sbip_rte_lanes(model));
    for (size_t d = 0; d < SBIP_RTE_SPACE; d++) {
        SBIP_TAKE(arena, model->velocity[d], sbip_rte_lanes(model));
        SBIP_TAKE(arena, model->rim_matrix[d], model->pattern.entries);
    }
    SBIP_TRY(sbip_arena_check(arena, "the directions", err));
    assemble_rim(model);
    return place_directions(model, angles, err);
}

double sbip_rte_cost(const sbip_rte *model) {
    const sbip_solver_cost alone = model->plan.alone, each = model->width > 1 ? model->plan.in_lanes : alone;
    const double lanes = (double)sbip_rte_lanes(model), entries = (double)model->pattern.entries,
                 sources = (double)model->sources;
    const double diffusion = sbip_series_cost(&model->sigma, 1) + 60 * entries + alone.factorise +
                             sources * (alone.substitute + 6 * entries);
    const double sweep = lanes * each.substitute + alone.substitute + 10 * entries;
    return diffusion + (model->knudsen > 0 ? alone.factorise + lanes * each.factorise +
                                                 sources * (USUAL_ITERATIONS + 2) * sweep
                                           : 0);
}
