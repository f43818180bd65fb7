/* Sparse P A P^T = L D L^T, a point to each vector lane. A positive definite matrix needs no pivoting, so all
 * lanes take the same steps, and the indexing that slows a sparse solver is paid once for the whole tile. */
#include <string.h>

#include "problems/operator/solver.h"
#include "problems/operator/width.h"

#define NONE ((size_t)-1)
#define EACH_SIDE(r, count) _Pragma("GCC unroll 4") for (size_t r = 0; r < (count); r++)

/* Past this many updates for each entry of L, its columns are long enough for dense blocks to do better. */
static const double MOST_UPDATES = 40;

typedef struct {
    size_t size;
    size_t *order; /* the unknown that step k eliminates */
    /* The strict lower triangle of L, in columns. Rows are stored as unknowns, so x is never permuted. */
    size_t *column_start, *unknown;
    /* The same in rows: each entry's step, where the columns store it, and which entry of A it starts as. */
    size_t *row_start;
    struct link {
        size_t step, place, source;
    } * link;
} structure;

typedef struct {
    double *lower, *inverse_pivot;
    double *row; /* the row being eliminated, by unknown */
} numbers;

/* ---- Analysis ---- */

typedef struct {
    sbip_pattern permuted;
    const sbip_pattern *pattern;
    size_t *step_of, *parent, *visited_by;
} elimination;

static void list_permuted(const void *source, sbip_pattern_builder *builder) {
    const elimination *e = source;
    for (size_t k = 0; k < e->pattern->entries; k++)
        sbip_pattern_note(builder, e->step_of[e->pattern->row[k]], e->step_of[e->pattern->column[k]]);
}

/* Row k of L holds the paths in the elimination tree from the entries of row k of A up to k. This grows the
 * tree, and advances cursor[j] for each entry (k, j). With `steps`, it records k there. */
static size_t walk_paths(const elimination *e, size_t *cursor, size_t *steps, size_t most) {
    const sbip_pattern *a = &e->permuted;
    size_t count = 0;
    for (size_t k = 0; k < a->size && count <= most; k++) {
        e->parent[k] = NONE;
        e->visited_by[k] = k;
        for (size_t p = a->start[k]; p < a->start[k + 1]; p++)
            for (size_t j = a->column[p]; e->visited_by[j] != k; j = e->parent[j], count++) {
                if (e->parent[j] == NONE) e->parent[j] = k;
                e->visited_by[j] = k;
                if (steps) steps[cursor[j]] = k;
                cursor[j]++;
            }
    }
    return count;
}

/* Transposes the columns, whose rows are still steps, into the links. */
static void link_rows(const elimination *e, structure *s) {
    const size_t n = s->size;
    size_t *cursor = s->row_start + 1;
    for (size_t p = 0; p < s->column_start[n]; p++) cursor[s->unknown[p] + 1]++;
    for (size_t k = 0; k < n; k++) cursor[k + 1] += cursor[k];
    for (size_t j = 0; j < n; j++)
        for (size_t p = s->column_start[j]; p < s->column_start[j + 1]; p++) {
            const size_t k = s->unknown[p];
            s->link[cursor[k]++] = (struct link){j, p, NONE};
            s->unknown[p] = s->order[k];
        }
    for (size_t k = 0; k < n; k++) {
        size_t p = e->permuted.start[k];
        for (struct link *l = s->link + s->row_start[k]; l < s->link + s->row_start[k + 1]; l++) {
            if (l->step != e->permuted.column[p]) continue;
            l->source = sbip_pattern_find(e->pattern, s->order[k], s->order[l->step]);
            p++;
        }
    }
}

/* Sets the costs, and says whether lanes pay. */
static bool count_operations(size_t size, const size_t *column_start, sbip_plan *plan) {
    const double n = (double)size, entries = (double)column_start[size];
    double updates = 0;
    for (size_t j = 0; j < size; j++) {
        const double length = (double)(column_start[j + 1] - column_start[j]);
        updates += length * (length - 1) / 2;
    }
    plan->alone = (sbip_solver_cost){0.5 * updates + 2 * entries + 4 * n, entries + 4 * n};
    plan->in_lanes = (sbip_solver_cost){0.13 * updates + 0.2 * entries + 0.3 * n, 0.2 * (entries + n)};
    return updates <= MOST_UPDATES * entries;
}

/* A caller that brings an order has already chosen lanes. */
static sbip_status analyse_in(sbip_plan *plan, size_t room, const size_t *order, sbip_arena *arena,
                              sbip_arena *scratch, sbip_error *err) {
    const size_t n = plan->pattern->size;
    elimination e = {.pattern = plan->pattern};
    SBIP_TAKE(scratch, e.step_of, n);
    SBIP_TAKE(scratch, e.parent, n);
    SBIP_TAKE(scratch, e.visited_by, n);
    SBIP_TRY(sbip_arena_check(scratch, "the solver's analysis", err));
    structure s = {.size = n};
    SBIP_TAKE(arena, s.order, n);
    SBIP_TAKE(arena, s.column_start, n + 2);
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));

    if (order)
        memcpy(s.order, order, n * sizeof *order);
    else
        SBIP_TRY(sbip_sparse_order(plan->pattern, s.order, err));
    for (size_t k = 0; k < n; k++) e.step_of[s.order[k]] = k;
    SBIP_TRY(sbip_pattern_build(n, true, list_permuted, &e, scratch, &e.permuted, err));
    const size_t entries = walk_paths(&e, s.column_start + 2, NULL, room);
    if (entries + 2 * n > room) return SBIP_OK;
    for (size_t j = 0; j < n; j++) s.column_start[j + 2] += s.column_start[j + 1];
    if (!count_operations(n, s.column_start + 1, plan) && !order) return SBIP_OK;

    SBIP_TAKE(arena, s.unknown, entries);
    SBIP_TAKE(arena, s.row_start, n + 2);
    SBIP_TAKE(arena, s.link, entries);
    structure *kept = sbip_take(arena, 1, sizeof *kept);
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));
    walk_paths(&e, s.column_start + 1, s.unknown, room);
    link_rows(&e, &s);
    *kept = s;
    plan->analysis = kept;
    return SBIP_OK;
}

static sbip_status analyse_ordered(sbip_plan *plan, size_t room, const size_t *order, sbip_arena *arena,
                                   sbip_error *err) {
    if (plan->pattern->entries > room) return SBIP_OK;
    sbip_arena scratch = {0};
    const sbip_status status = analyse_in(plan, room, order, arena, &scratch, err);
    sbip_arena_free(&scratch);
    return status;
}

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    return analyse_ordered(plan, room, NULL, arena, err);
}

/* ---- Numbers ---- */

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    const structure *s = factor->plan->analysis;
    numbers fresh;
    SBIP_TAKE(arena, fresh.lower, s->column_start[s->size] * factor->width);
    SBIP_TAKE(arena, fresh.inverse_pivot, s->size * factor->width);
    SBIP_TAKE(arena, fresh.row, s->size * factor->width);
    return sbip_factor_keep(factor, &fresh, sizeof fresh, arena, err);
}

/* x -= t * (the entries first ... end - 1 of a column of L) */
SBIP_INLINE void subtract_column(size_t width, const structure *s, const double *restrict lower, size_t first,
                                 size_t end, const double *restrict t, double *restrict x) {
    const size_t *unknown = s->unknown;
    for (size_t p = first; p < end; p++) {
        double *target = x + unknown[p] * width;
        SBIP_ACROSS(lane, width) target[lane] -= lower[p * width + lane] * t[lane];
    }
}

SBIP_INLINE void load_row(size_t width, const structure *s, size_t k, const double *restrict a,
                          double *restrict row) {
    for (const struct link *l = s->link + s->row_start[k]; l < s->link + s->row_start[k + 1]; l++) {
        double *target = row + s->order[l->step] * width;
        const size_t source = l->source;
        if (source == NONE)
            SBIP_ACROSS(lane, width) target[lane] = 0;
        if (source != NONE)
            SBIP_ACROSS(lane, width) target[lane] = a[source * width + lane];
    }
}

/* Row by row: with L' D' L'^T the part that is done and a the next row of A, solve L' t = a. Then that row of
 * L is t / D', and its pivot is a_kk - sum_j t_j^2 / d_j. */
SBIP_INLINE void factorise_at(size_t width, const sbip_factor *factor, const double *restrict a) {
    const structure *s = factor->plan->analysis;
    const numbers f = *(const numbers *)factor->data;
    sbip_lanes pivot, t, definite;
    SBIP_ACROSS(lane, width) definite[lane] = 1;
    for (size_t k = 0; k < s->size; k++) {
        load_row(width, s, k, a, f.row);
        const size_t diagonal = factor->plan->pattern->start[s->order[k] + 1] - 1;
        SBIP_ACROSS(lane, width) pivot[lane] = a[diagonal * width + lane];
        for (const struct link *l = s->link + s->row_start[k]; l < s->link + s->row_start[k + 1]; l++) {
            const size_t j = l->step, place = l->place, unknown = s->order[j];
            SBIP_ACROSS(lane, width) t[lane] = f.row[unknown * width + lane];
            subtract_column(width, s, f.lower, s->column_start[j], place, t, f.row);
            SBIP_ACROSS(lane, width) {
                const double multiplier = t[lane] * f.inverse_pivot[j * width + lane];
                f.lower[place * width + lane] = multiplier;
                pivot[lane] -= multiplier * t[lane];
            }
        }
        SBIP_ACROSS(lane, width) {
            definite[lane] = pivot[lane] > 0 ? definite[lane] : 0;
            f.inverse_pivot[k * width + lane] = 1 / pivot[lane];
        }
    }
    memcpy(factor->sign, definite, width * sizeof *definite);
}

/* Each entry of L is read once for all `count` vectors. */
SBIP_INLINE void substitute_at(size_t width, size_t count, const sbip_factor *factor,
                               double *const *vectors) {
    const structure *s = factor->plan->analysis;
    const numbers f = *(const numbers *)factor->data;
    const size_t *unknown = s->unknown;
    double *x[SBIP_MOST_SIDES];
    sbip_lanes t;
    EACH_SIDE(r, count) x[r] = vectors[r];
    for (size_t j = 0; j < s->size; j++) {
        const size_t own = s->order[j] * width, end = s->column_start[j + 1];
        EACH_SIDE(r, count)
            SBIP_ACROSS(lane, width) t[r * width + lane] = x[r][own + lane];
        for (size_t p = s->column_start[j]; p < end; p++) {
            const size_t target = unknown[p] * width;
            EACH_SIDE(r, count)
                SBIP_ACROSS(lane, width)
                    x[r][target + lane] -= f.lower[p * width + lane] * t[r * width + lane];
        }
    }
    for (size_t j = s->size; j-- > 0;) {
        const size_t own = s->order[j] * width, end = s->column_start[j + 1];
        EACH_SIDE(r, count)
            SBIP_ACROSS(lane, width)
                t[r * width + lane] = x[r][own + lane] * f.inverse_pivot[j * width + lane];
        for (size_t p = s->column_start[j]; p < end; p++) {
            const size_t known = unknown[p] * width;
            EACH_SIDE(r, count)
                SBIP_ACROSS(lane, width)
                    t[r * width + lane] -= f.lower[p * width + lane] * x[r][known + lane];
        }
        EACH_SIDE(r, count)
            SBIP_ACROSS(lane, width) x[r][own + lane] = t[r * width + lane];
    }
}

SBIP_KERNEL static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    (void)err;
    if (factor->width == SBIP_BUNDLE)
        factorise_at(SBIP_BUNDLE, factor, entries);
    else
        SBIP_AT_WIDTH(factor->width, factorise_at, factor, entries);
    return SBIP_OK;
}

SBIP_KERNEL static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    (void)transposed;
    (void)err;
    SBIP_AT_WIDTH(factor->width, substitute_at, 1, factor, &x);
    return SBIP_OK;
}

SBIP_KERNEL static void substitute_bundle(const sbip_factor *factor, size_t count, double *const *x) {
    _Static_assert(SBIP_MOST_SIDES == 4 && SBIP_MOST_SIDES * SBIP_BUNDLE <= SBIP_LANES,
                   "the sides fill a tile");
    if (count == 1) substitute_at(SBIP_BUNDLE, 1, factor, x);
    if (count == 2) substitute_at(SBIP_BUNDLE, 2, factor, x);
    if (count == 3) substitute_at(SBIP_BUNDLE, 3, factor, x);
    if (count == 4) substitute_at(SBIP_BUNDLE, 4, factor, x);
}

void sbip_substitute_bundle(const sbip_factor *factor, size_t count, double *const *x) {
    substitute_bundle(factor, count, x);
}

sbip_status sbip_plan_bundles(const sbip_pattern *pattern, const size_t *order, sbip_arena *arena,
                              sbip_plan *plan, sbip_error *err) {
    *plan = (sbip_plan){.solver = &sbip_lane_ldl, .pattern = pattern, .ceiling = INFINITY};
    return analyse_ordered(plan, (size_t)(sbip_memory_size() / sizeof(sbip_lanes)), order, arena, err);
}

const sbip_solver sbip_lane_ldl = {
    .name = "LDL^T in lanes",
    .symmetric = true,
    .has_lanes = true,
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
};
