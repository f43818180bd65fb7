/* What does not depend on sigma. */
#include <gsl/gsl_integration.h>

#include "problems/rte/rte.h"

enum { USUAL_ITERATIONS = 8 };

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

/* Lists the nodes of a box by nested dissection: each half, and then the cells' edge between them. */
static size_t *dissect(size_t lines, const size_t *low, const size_t *high, size_t *order) {
    const size_t d = high[1] - low[1] > high[0] - low[0], cut = (low[d] + high[d] + 2) / 4 * 2;
    if (cut <= low[d] || cut >= high[d]) {
        /* A cell's middle has the fewest neighbours, and its corners the most. */
        for (size_t odd = SBIP_RTE_SPACE + 1; odd-- > 0;)
            for (size_t j = low[1]; j <= high[1]; j++)
                for (size_t i = low[0]; i <= high[0]; i++)
                    if (i % 2 + j % 2 == odd) *order++ = j * lines + i;
        return order;
    }
    const size_t parts[][2] = {{low[d], cut - 1}, {cut + 1, high[d]}, {cut, cut}};
    for (size_t k = 0; k < SBIP_COUNT(parts); k++) {
        size_t from[] = {low[0], low[1]}, to[] = {high[0], high[1]};
        from[d] = parts[k][0];
        to[d] = parts[k][1];
        order = dissect(lines, from, to, order);
    }
    return order;
}

static sbip_status plan(sbip_rte *model, sbip_arena *arena, sbip_error *err) {
    if (model->knudsen == 0) return sbip_plan_direct(&model->pattern, INFINITY, arena, &model->plan, err);
    const size_t n = model->space.nodes, lines = 2 * model->space.mesh.side + 1;
    size_t *order = sbip_take(arena, n, sizeof *order);
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));
    /* A slab's own order has no fill. */
    for (size_t i = 0; i < n; i++) order[i] = i;
    if (n > lines) dissect(lines, (size_t[]){0, 0}, (size_t[]){lines - 1, lines - 1}, order);
    return sbip_plan_bundles(&model->pattern, order, arena, &model->plan, err);
}

sbip_status sbip_rte_discretise(sbip_rte *model, size_t angles, sbip_arena *arena, sbip_error *err) {
    SBIP_TRY(sbip_scatter_new(&model->space, false, arena, &model->pattern, &model->scatter, err));
    SBIP_TRY(plan(model, arena, err));
    if (!model->plan.analysis)
        return sbip_fail(err, SBIP_FAILED, "no memory to solve for %zu nodes: %s", model->space.nodes,
                         sbip_show_memory_size().text);
    if (model->knudsen == 0) return SBIP_OK;
    model->directions = angles * model->space.mesh.dimension;
    model->bundles = sbip_shares(model->directions, SBIP_BUNDLE);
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
    const sbip_solver_cost alone = model->plan.alone, each = model->plan.in_lanes;
    const double lanes = (double)sbip_rte_lanes(model), entries = (double)model->pattern.entries,
                 sources = (double)model->sources;
    const double diffusion = sbip_series_cost(&model->sigma, 1) + 60 * entries + alone.factorise +
                             sources * (alone.substitute + 6 * entries);
    const double sweep = lanes * each.substitute + alone.substitute + 10 * entries;
    return diffusion + (model->knudsen > 0 ? alone.factorise + lanes * each.factorise +
                                                 sources * (USUAL_ITERATIONS + 2) * sweep
                                           : 0);
}
