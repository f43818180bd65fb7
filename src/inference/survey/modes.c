#include "inference/survey/modes.h"

#include <gsl/gsl_sort.h>
#include <string.h>

#include "core/parallel.h"
#include "inference/survey/dips.h"
#include "inference/target/tails.h"

/* A search has to find the modes, not their last digits. */
#define SEARCH_PRECISION 1e-2

enum {
    SEARCH_STEPS = 40,
    TYPICAL_STEPS = 12,
    LEAST_STARTS = 4,
    MOST_STARTS = 64,
    MOST_TETHERED = 256,
    SCOUTS_PER_START = 32,
    CANVASS_SPARES = 16
};

sbip_status sbip_modes_init(sbip_modes *modes, sbip_target *target, sbip_error *err) {
    *modes = (sbip_modes){.target = target};
    SBIP_TAKE(&modes->arena, modes->best_row, sbip_target_width(target));
    return sbip_sobol_init(&modes->sobol, target->dimension, target->job->settings->seed, &modes->arena, err);
}

void sbip_modes_free(sbip_modes *modes) { sbip_arena_free(&modes->arena); }

static sbip_status add_mode(sbip_modes *modes, const double *u, const double *row, sbip_error *err) {
    const sbip_target *target = modes->target;
    const size_t d = target->dimension, i = modes->count;
    SBIP_RESERVE(&modes->arena, modes->u, (i + 1) * d);
    SBIP_RESERVE(&modes->arena, modes->potential, i + 1);
    SBIP_RESERVE(&modes->arena, modes->height, i + 1);
    SBIP_TRY(sbip_arena_check(&modes->arena, "the search for modes", err));
    memcpy(modes->u + i * d, u, d * sizeof *u);
    modes->potential[i] = sbip_potential(target, row);
    modes->height[i] = sbip_height(target, u, row);
    if (i == 0 || modes->height[i] < modes->height[modes->best]) {
        modes->best = i;
        memcpy(modes->best_row, row, sbip_target_width(target) * sizeof *row);
    }
    modes->count++;
    return SBIP_OK;
}

typedef enum { FROM_SCOUTS, FROM_DIPS, TETHERED } search_kind;

typedef struct {
    sbip_target *target;
    size_t starts, scouts, evaluations; /* the last for each descent */
    double *u, *rows, *height;          /* of the scouts; a descent moves its own */
    size_t *chosen, *order;
    sbip_leash *leashes; /* of each descent */
    bool *is_at_minimum;
    search_kind kind;
    const sbip_starts *given; /* may be NULL */
    double reach;             /* in deviations of a normal prior; 0 for starts that follow the prior */
} search;

static sbip_status run_descent(void *context, size_t task, sbip_error *err) {
    const search *s = context;
    const size_t scout = s->chosen[task];
    double *row = s->rows + scout * sbip_target_width(s->target);
    sbip_descent course = {.enough = SEARCH_PRECISION,
                           .evaluations = s->evaluations,
                           .is_tethered = s->kind == TETHERED,
                           .leash = s->leashes[task]};
    SBIP_TRY(sbip_descend(s->target, &course, s->u + scout * s->target->dimension, row, err));
    s->is_at_minimum[task] = course.has_arrived && !course.is_tethered;
    s->height[task] = sbip_height(s->target, s->u + scout * s->target->dimension, row);
    return SBIP_OK;
}

/* Three starts in four are spread over the box. The others are the lowest scouts, which find narrow basins.
 */
static sbip_status choose_starts(const sbip_modes *modes, const search *s, sbip_error *err) {
    sbip_prior_rows(s->target, &modes->sobol, sbip_stream(SBIP_STARTS, modes->searches), 0, s->scouts, s->u);
    for (size_t i = 0; s->reach > 0 && i < s->scouts; i++)
        sbip_spread_to_tails(s->target, s->reach, s->u + i * s->target->dimension);
    SBIP_TRY(sbip_target_evaluate(s->target, s->scouts, s->u, s->rows, err));
    /* In the tails it is the fit that tells of a mode nearby. */
    for (size_t i = 0; i < s->scouts; i++)
        s->height[i] = sbip_potential(s->target, s->rows + i * sbip_target_width(s->target)) +
                       (s->reach > 0 ? 0 : sbip_prior_energy(s->target, s->u + i * s->target->dimension));
    const size_t spread = s->starts - s->starts / 4;
    gsl_sort_index(s->order, s->height + spread, 1, s->scouts - spread);
    for (size_t i = 0; i < s->starts; i++) s->chosen[i] = i < spread ? i : spread + s->order[i - spread];
    return SBIP_OK;
}

static sbip_status choose_dips(const sbip_modes *modes, search *s, sbip_error *err) {
    sbip_dips dips = {s->starts, 0, s->u, s->rows, s->height, s->leashes};
    SBIP_TRY(sbip_find_dips(s->target, sbip_mode(modes, modes->best), modes->best_row, &dips, err));
    s->starts = dips.count;
    for (size_t i = 0; i < s->starts; i++) s->chosen[i] = i;
    return SBIP_OK;
}

static void copy_starts(const search *s) {
    const size_t d = s->target->dimension, width = sbip_target_width(s->target);
    for (size_t i = 0; i < s->starts; i++) {
        s->chosen[i] = i;
        memcpy(s->u + i * d, s->given->u + s->given->index[i] * d, d * sizeof *s->u);
        memcpy(s->rows + i * width, s->given->rows + s->given->index[i] * width, width * sizeof *s->rows);
    }
}

static sbip_status run_search(sbip_modes *modes, search *s, sbip_arena *arena, sbip_error *err) {
    const sbip_target *target = modes->target;
    const size_t d = target->dimension, width = sbip_target_width(target);
    SBIP_TAKE(arena, s->u, s->scouts * d);
    SBIP_TAKE(arena, s->rows, s->scouts * width);
    SBIP_TAKE(arena, s->height, s->scouts);
    SBIP_TAKE(arena, s->order, s->scouts);
    SBIP_TAKE(arena, s->chosen, s->starts);
    SBIP_TAKE(arena, s->leashes, s->starts);
    SBIP_TAKE(arena, s->is_at_minimum, s->starts);
    SBIP_TRY(sbip_arena_check(arena, "the search for modes", err));
    if (s->given)
        copy_starts(s);
    else
        SBIP_TRY(s->kind == FROM_DIPS ? choose_dips(modes, s, err) : choose_starts(modes, s, err));
    if (s->starts == 0) return SBIP_OK;
    SBIP_TRY(sbip_parallel(target->job->threads, s->starts, run_descent, s, err));

    gsl_sort_index(s->order, s->height, 1, s->starts);
    for (const size_t *i = s->order; i < s->order + s->starts; i++) {
        const double *row = s->rows + s->chosen[*i] * width;
        SBIP_TRY(add_mode(modes, s->u + s->chosen[*i] * d, row, err));
        if (s->is_at_minimum[*i])
            SBIP_TRY(sbip_census_note(&modes->census, target, s->height[*i], row,
                                      s->kind == FROM_SCOUTS && !s->given, &modes->arena, err));
    }
    modes->searches += !s->given;
    if (s->kind == FROM_SCOUTS && !s->given) modes->from_prior += s->starts;
    return SBIP_OK;
}

static sbip_status search_with(sbip_modes *modes, search *s, sbip_error *err) {
    const sbip_target *target = modes->target;
    s->evaluations = sbip_min(SEARCH_STEPS * (sbip_jacobian_cost(target) + 1),
                              sbip_target_remaining(target) / 4 / s->starts);
    sbip_job_report(target->job, "finding the modes", INFINITY);
    sbip_arena arena = {0};
    const sbip_status status = run_search(modes, s, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

/* Under a normal prior, every second search goes as far out as a mode could matter. */
static sbip_status search_once(sbip_modes *modes, search_kind kind, sbip_error *err) {
    sbip_target *target = modes->target;
    const size_t spare = sbip_target_spare(target);
    search s = {.target = target, .kind = kind};
    if (target->bells && modes->count && kind == FROM_SCOUTS && modes->searches % 2)
        s.reach = sbip_tail_reach(target, modes->height[modes->best]);
    s.starts = sbip_min(sbip_max(sbip_modes_affordable(target), LEAST_STARTS),
                        kind == TETHERED ? MOST_TETHERED : MOST_STARTS);
    s.scouts =
        sbip_max(s.starts + 1, sbip_min(SCOUTS_PER_START * sbip_min(s.starts, MOST_STARTS), spare / 4));
    if (kind == FROM_DIPS) s.scouts = s.starts;
    return search_with(modes, &s, err);
}

sbip_status sbip_modes_search(sbip_modes *modes, sbip_error *err) {
    SBIP_TRY(search_once(modes, FROM_SCOUTS, err));
    if (modes->target->bells) SBIP_TRY(search_once(modes, FROM_SCOUTS, err));
    if (modes->target->bells) SBIP_TRY(search_once(modes, TETHERED, err));
    return search_once(modes, FROM_DIPS, err);
}

sbip_status sbip_modes_canvass(sbip_modes *modes, bool *has_searched, sbip_error *err) {
    sbip_target *target = modes->target;
    const size_t before = target->spent;
    *has_searched = modes->canvassed <
                    sbip_min(CANVASS_SPARES * sbip_target_spare(target), sbip_target_remaining(target) / 2);
    if (*has_searched) SBIP_TRY(search_once(modes, FROM_SCOUTS, err));
    modes->canvassed += target->spent - before;
    return SBIP_OK;
}

size_t sbip_modes_cost(const sbip_target *target, size_t descents) {
    return descents * TYPICAL_STEPS * (sbip_jacobian_cost(target) + 1);
}

size_t sbip_modes_affordable(const sbip_target *target) {
    return sbip_target_spare(target) / sbip_modes_cost(target, 1);
}

sbip_status sbip_modes_follow(sbip_modes *modes, const sbip_starts *given, sbip_error *err) {
    search s = {.target = modes->target,
                .starts = given->count,
                .scouts = given->count,
                .kind = given->is_tethered ? TETHERED : FROM_SCOUTS,
                .given = given};
    return s.starts ? search_with(modes, &s, err) : SBIP_OK;
}
