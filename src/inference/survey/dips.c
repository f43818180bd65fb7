#include "inference/survey/dips.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "inference/target/tails.h"

/* In the posterior's deviations, with the other coordinates held. */
#define NEARBY 16.0

enum { LEAST_STEPS = 16, MOST_STEPS = 256 };

typedef struct {
    sbip_target *target;
    const double *mode;
    sbip_dips *dips;
    size_t steps;
    double *u, *rows, *height; /* along one line */
} scan;

static bool is_dip(const scan *s, size_t i) {
    return (i == 0 || s->height[i] < s->height[i - 1]) &&
           (i + 1 == s->steps || s->height[i] < s->height[i + 1]);
}

static void keep_if_low(const scan *s, size_t i, sbip_leash leash) {
    const size_t d = s->target->dimension, width = sbip_target_width(s->target);
    sbip_dips *dips = s->dips;
    const bool has_room = dips->count < dips->capacity;
    const size_t place = has_room ? dips->count++ : gsl_stats_max_index(dips->height, 1, dips->count);
    if (!has_room && dips->height[place] <= s->height[i]) return;
    dips->height[place] = s->height[i];
    dips->leashes[place] = leash;
    memcpy(dips->u + place * d, s->u + i * d, d * sizeof *s->u);
    memcpy(dips->rows + place * width, s->rows + i * width, width * sizeof *s->rows);
}

static sbip_status scan_line(const scan *s, size_t j, double from, double to, sbip_error *err) {
    const size_t d = s->target->dimension, width = sbip_target_width(s->target);
    const sbip_line line = {s->mode, j, s->steps, from, to};
    const double step = sbip_line_step(line);
    SBIP_TRY(sbip_target_scan(s->target, line, s->u, s->rows, err));
    for (size_t i = 0; i < s->steps; i++)
        s->height[i] = sbip_height(s->target, s->u + i * d, s->rows + i * width);
    for (size_t i = 0; i < s->steps; i++) {
        /* A notch has a mode on either flank, so a dip's neighbours start descents too. */
        bool is_start = false;
        for (size_t near = i ? i - 1 : 0; near <= i + 1 && near < s->steps; near++)
            is_start |= is_dip(s, near) && fabs(s->u[near * d + j] - s->mode[j]) > step;
        if (is_start) keep_if_low(s, i, (sbip_leash){j, step});
    }
    return SBIP_OK;
}

static sbip_status scan_axes(scan *s, const double *row, sbip_arena *arena, sbip_error *err) {
    sbip_target *target = s->target;
    const size_t d = target->dimension;
    double *jacobian = sbip_take(arena, target->residuals * d, sizeof *jacobian);
    SBIP_TAKE(arena, s->u, s->steps * d);
    SBIP_TAKE(arena, s->rows, s->steps * sbip_target_width(target));
    SBIP_TAKE(arena, s->height, s->steps);
    SBIP_TRY(sbip_arena_check(arena, "the search for modes", err));
    SBIP_TRY(sbip_target_jacobian(target, s->mode, row, jacobian, err));
    const double reach = sbip_tail_reach(target, sbip_height(target, s->mode, row)) / SBIP_NORMAL_REACH;
    for (size_t j = 0; j < d; j++) {
        const double end = sbip_normal_precision(target, j) > 0 ? reach : 1,
                     near = NEARBY / cblas_dnrm2((int)target->residuals, jacobian + j, (int)d);
        SBIP_TRY(scan_line(s, j, -end, end, err));
        if (2 * near < end)
            SBIP_TRY(scan_line(s, j, fmax(s->mode[j] - near, -1), fmin(s->mode[j] + near, 1), err));
    }
    return SBIP_OK;
}

sbip_status sbip_find_dips(sbip_target *target, const double *mode, const double *row, sbip_dips *dips,
                           sbip_error *err) {
    scan s = {.target = target,
              .mode = mode,
              .dips = dips,
              .steps = sbip_min(sbip_target_spare(target) / 4 / target->dimension, MOST_STEPS)};
    if (s.steps < LEAST_STEPS) return SBIP_OK;
    sbip_arena arena = {0};
    const sbip_status status = scan_axes(&s, row, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
