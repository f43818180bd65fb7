/* Learns each step's shape from the posterior's weight along that step alone. That has no sampling noise, and
 * is exact where the steps are independent; averaging over a few lines makes it serve where they are not. */
#include "core/random.h"
#include "inference/survey/chart.h"

enum { LINES = 4, MOST_WITH_FLAT_STEPS = 128 };

static bool is_profiled(const sbip_chart *chart, size_t at) {
    return !chart->steps[at].is_flat || chart->dimension <= MOST_WITH_FLAT_STEPS;
}

size_t sbip_chart_shaping_cost(const sbip_chart *chart) {
    size_t steps = 0;
    for (size_t at = 0; at < chart->dimension; at++) steps += is_profiled(chart, at);
    return steps * LINES * SBIP_KNOTS * (1 + chart->evaluations);
}

typedef struct {
    sbip_arena arena;
    sbip_chart_space space;
    sbip_lanes *uniform, *u;
    sbip_shape *shapes;
} profiler;

/* The lines come in mirrored pairs, which cancels the steps' bilinear interactions. */
static void place_line(const sbip_target *target, size_t line, sbip_lanes *uniform) {
    sbip_random random = {.seed = target->job->settings->seed,
                          .stream = sbip_stream(SBIP_PROFILES, line / 2)};
    for (size_t j = 0; j < target->dimension; j++) {
        const double t = 0.5 + (line % 2 ? -0.9 : 0.9) * (sbip_random_uniform(&random) - 0.5);
        SBIP_EACH_LANE(lane) uniform[j][lane] = t;
    }
}

static sbip_status add_profile(const sbip_chart *chart, sbip_target *target, const profiler *p, size_t at,
                               sbip_error *err) {
    double *varied = p->uniform[sbip_chart_input(chart, at)], profile[SBIP_KNOTS];
    const double held = varied[0];
    for (size_t first = 0; first < SBIP_KNOTS; first += SBIP_LANES) {
        for (size_t lane = 0; lane < SBIP_LANES; lane++)
            varied[lane] = p->shapes[at].knot[sbip_min(sbip_max(first + lane, 1), SBIP_KNOTS - 2)];
        SBIP_TRY(sbip_chart_map(chart, target, &p->space, p->uniform, p->u, profile + first, err));
        sbip_tile_store(SBIP_LANES, chart->dimension, p->u, p->space.u, chart->dimension);
        SBIP_TRY(sbip_target_evaluate(target, SBIP_LANES, p->space.u, p->space.rows, err));
        for (size_t lane = 0; lane < SBIP_LANES; lane++)
            profile[first + lane] = -profile[first + lane] -
                                    sbip_potential(target, p->space.rows + lane * sbip_target_width(target));
    }
    SBIP_EACH_LANE(lane) varied[lane] = held;
    sbip_shape_add(&p->shapes[at], profile);
    return SBIP_OK;
}

static sbip_status learn(sbip_chart *chart, sbip_target *target, profiler *p, sbip_arena *arena,
                         sbip_error *err) {
    const size_t d = chart->dimension;
    SBIP_TAKE(&p->arena, p->uniform, d);
    SBIP_TAKE(&p->arena, p->u, d);
    SBIP_TAKE(&p->arena, p->shapes, d);
    SBIP_TRY(sbip_chart_space_init(&p->space, target, &p->arena, err));
    for (size_t line = 0; line < LINES; line++) {
        place_line(target, line, p->uniform);
        for (size_t at = 0; at < d; at++) {
            if (!is_profiled(chart, at)) continue;
            if (line == 0) sbip_shape_init(&p->shapes[at]);
            SBIP_TRY(add_profile(chart, target, p, at, err));
        }
    }
    for (size_t at = 0; at < d; at++) {
        if (!is_profiled(chart, at) || !sbip_shape_finish(&p->shapes[at])) continue;
        sbip_shape *kept = sbip_take(arena, 1, sizeof *kept);
        SBIP_TRY(sbip_arena_check(arena, "a chart", err));
        *kept = p->shapes[at];
        chart->steps[at].shape = kept;
    }
    return SBIP_OK;
}

sbip_status sbip_chart_learn_shapes(sbip_chart *chart, sbip_target *target, sbip_arena *arena,
                                    sbip_error *err) {
    profiler p = {0};
    const sbip_status status = learn(chart, target, &p, arena, err);
    sbip_arena_free(&p.arena);
    return status;
}
