/* The audit's points seldom pass four deviations of a normal coordinate, where a step in a QoI or a second
 * mode can still matter. Each of these points lies in the tail of one such coordinate. An analytic function
 * gets only those that are cheap. */
#include "inference/routes/grid_route.h"

/* In deviations. */
#define TAIL_START 3.5
#define TAIL_END 7.5

enum { POINTS_PER_TAIL = 48, MOST_TAIL_POINTS = 4096, TAIL_VALUES = 1 << 22 };

sbip_status sbip_probe_grid_tails(sbip_grid_route *route, sbip_error *err) {
    sbip_grid_route *g = route;
    sbip_adaptive *a = &g->adaptive;
    const sbip_bell *bells = a->sum.integrand.bells;
    const size_t d = g->target->dimension;
    size_t normals = 0, *axes = sbip_take(&g->arena, d, sizeof *axes);
    SBIP_TRY(sbip_arena_check(&g->arena, "an audit", err));
    for (size_t j = 0; bells && j < d; j++)
        if (bells[j].precision > 0) axes[normals++] = j;
    const size_t earned = sbip_min(POINTS_PER_TAIL * normals, a->sum.solved + 2 * POINTS_PER_TAIL);
    const size_t wanted = sbip_max(a->strategy.spare / 16, g->target->is_analytic ? 0 : earned);
    const size_t room = sbip_min(MOST_TAIL_POINTS, TAIL_VALUES / (d + a->sum.integrand.outputs));
    const size_t count = sbip_min(sbip_min(wanted, room), sbip_target_remaining(g->target) / (4 * g->cost));
    if (normals == 0 || count < 2 * normals) return SBIP_OK;
    sbip_audit *probe = &g->probes[a->probe_count];
    SBIP_TAKE(&g->arena, probe->volume, count);
    SBIP_TRY(sbip_arena_check(&g->arena, "an audit", err));
    SBIP_TRY(sbip_audit_reserve(probe, &a->sum, count, err));
    sbip_sobol_rows(&a->sobol, sbip_stream(SBIP_SCOUTS, 1), 0, count, probe->y);
    for (size_t i = 0; i < count; i++) {
        double *y = probe->y + i * d;
        /* In runs, since a stride would pick points that share their leading digits. */
        const size_t axis = axes[i * normals / count];
        const double z = copysign(TAIL_START, y[axis]) + (TAIL_END - TAIL_START) * y[axis];
        for (size_t j = 0; j < d; j++) y[j] = sbip_measure_draw(&a->sum.rule[j]->measure, y[j]);
        y[axis] = z / sqrt(bells[axis].precision);
        probe->volume[i] = 2 * (TAIL_END - TAIL_START) * (double)normals * exp(-z * z / 2) / sqrt(2 * M_PI);
    }
    probe->rarity = (double)normals * erfc(TAIL_START / M_SQRT2);
    probe->allowed = INFINITY;
    a->probe_count++;
    return sbip_audit_solve(probe, &a->sum, count, err);
}
