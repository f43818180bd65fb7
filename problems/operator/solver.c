#include "problems/operator/solver.h"

#include <string.h>

#include "core/vector.h"

/* The first that takes a pattern gets it. */
static const sbip_solver *const solvers[] = {&sbip_lane_ldl,  &sbip_lapack_cholesky, &sbip_cholmod,
                                             &sbip_multigrid, &sbip_lane_band,       &sbip_lapack_lu,
                                             &sbip_umfpack};

/* The values of one point that a tile may hold: 48 MiB in all. */
enum { TILE_VALUES = (48 << 20) / sizeof(sbip_lanes) };

static sbip_status choose(sbip_plan *plan, bool may_iterate, size_t other_values, sbip_arena *arena,
                          sbip_error *err) {
    const size_t room = TILE_VALUES - sbip_min(TILE_VALUES, plan->pattern->entries + other_values);
    for (size_t i = 0; i < SBIP_COUNT(solvers) && !plan->analysis; i++) {
        if (solvers[i]->symmetric != plan->pattern->symmetric || (solvers[i]->iterative && !may_iterate))
            continue;
        plan->solver = solvers[i];
        SBIP_TRY(plan->solver->analyse(plan, room, arena, err));
    }
    return SBIP_OK;
}

sbip_status sbip_plan_new(const sbip_pattern *pattern, size_t other_values, sbip_arena *arena,
                          sbip_plan *plan, sbip_error *err) {
    *plan = (sbip_plan){.pattern = pattern, .ceiling = sbip_solver_weight(sbip_multigrid_cost(pattern))};
    SBIP_TRY(choose(plan, true, other_values, arena, err));
    if (plan->analysis) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "no memory to solve for %zu unknowns: %s", pattern->size,
                     sbip_show_memory_size().text);
}

sbip_status sbip_plan_direct(const sbip_pattern *pattern, double ceiling, sbip_arena *arena, sbip_plan *plan,
                             sbip_error *err) {
    *plan = (sbip_plan){.pattern = pattern, .ceiling = ceiling};
    return choose(plan, false, 0, arena, err);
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

sbip_status sbip_factor_keep(sbip_factor *factor, const void *data, size_t size, sbip_arena *arena,
                             sbip_error *err) {
    void *kept = sbip_take(arena, 1, size);
    SBIP_TRY(sbip_arena_check(arena, "a factorisation", err));
    factor->data = memcpy(kept, data, size);
    return SBIP_OK;
}

void sbip_factor_close(sbip_factor *factor) {
    if (factor->data && factor->plan->solver->close) factor->plan->solver->close(factor->data);
    factor->data = NULL;
}
