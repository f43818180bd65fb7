#include "problems/operator/solver.h"

#include "core/vector.h"

/* The first that takes a pattern gets it. */
static const sbip_solver *const solvers[] = {&sbip_lane_ldl, &sbip_cholmod, &sbip_lane_band, &sbip_umfpack};

/* The values of one point that a tile may hold: 48 MiB in all. */
enum { TILE_VALUES = (48 << 20) / sizeof(sbip_lanes) };

sbip_status sbip_plan_new(const sbip_pattern *pattern, size_t other_values, sbip_arena *arena,
                          sbip_plan *plan, sbip_error *err) {
    *plan = (sbip_plan){.pattern = pattern};
    const size_t room = TILE_VALUES - sbip_min(TILE_VALUES, pattern->entries + other_values);
    for (size_t i = 0; i < SBIP_COUNT(solvers) && !plan->analysis; i++) {
        if (solvers[i]->symmetric != pattern->symmetric) continue;
        plan->solver = solvers[i];
        SBIP_TRY(plan->solver->analyse(plan, room, arena, err));
    }
    return SBIP_OK;
}

void sbip_plan_free(sbip_plan *plan) {
    if (plan->analysis && plan->solver->discard) plan->solver->discard(plan->analysis);
    plan->analysis = NULL;
}

sbip_status sbip_factor_open(const sbip_plan *plan, size_t width, sbip_arena *arena, sbip_factor *factor,
                             sbip_error *err) {
    *factor = (sbip_factor){.plan = plan, .width = width};
    SBIP_TAKE(arena, factor->sign, width);
    SBIP_TRY(sbip_arena_check(arena, "a factorisation", err));
    return plan->solver->open(factor, arena, err);
}

void sbip_factor_close(sbip_factor *factor) {
    if (factor->data && factor->plan->solver->close) factor->plan->solver->close(factor->data);
    factor->data = NULL;
}
