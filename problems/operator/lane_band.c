/* Banded LU with partial pivoting, a point to each vector lane; a small dense matrix is one wide band. Lanes
 * may choose different pivots, so rows are exchanged by a selection in each lane, which is exact. */
#include <string.h>

#include "problems/operator/solver.h"
#include "problems/operator/width.h"

/* Row i holds the columns i - below ... i + above, where `above` leaves room for what pivoting brings in. */
typedef struct {
    size_t size, below, above;
} band;

typedef struct {
    double *entries; /* L's multipliers as they were at their step, U, and 1 / U_kk on the diagonal */
    double *pivot;   /* the row that step k exchanged with row k */
} numbers;

/* Past this many operations for each entry of the matrix, the band is mostly zeros or too wide for the
 * caches, and a sparse solver is faster. */
static const double MOST_OPERATIONS = 500;

static size_t count_values(const band *b) { return b->size * (b->below + b->above + 1); }
SBIP_INLINE size_t place(const band *b, size_t i, size_t k) {
    return i * (b->below + b->above) + b->below + k;
}
SBIP_INLINE size_t last_row(const band *b, size_t k) { return sbip_min(k + b->below, b->size - 1); }
SBIP_INLINE size_t last_column(const band *b, size_t k) { return sbip_min(k + b->above, b->size - 1); }

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    const sbip_pattern *a = plan->pattern;
    band b = {.size = a->size};
    for (size_t i = 0; i < a->size; i++) {
        b.below = sbip_max(b.below, i - a->column[a->start[i]]);
        b.above = sbip_max(b.above, a->column[a->start[i + 1] - 1] - i);
    }
    b.above = sbip_min(b.above + b.below, b.size - 1);
    double updates = 0, entries = 0;
    for (size_t k = 0; k < b.size; k++) {
        const double rows = (double)(last_row(&b, k) - k), columns = (double)(last_column(&b, k) - k);
        updates += rows * columns;
        entries += rows + columns + 1;
    }
    if (count_values(&b) + b.size > room || updates > MOST_OPERATIONS * (double)a->entries) return SBIP_OK;

    band *kept = sbip_take(arena, 1, sizeof *kept);
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));
    *kept = b;
    plan->analysis = kept;
    plan->alone = (sbip_solver_cost){0.4 * updates + 3 * entries, 1.5 * entries};
    plan->in_lanes = (sbip_solver_cost){0.1 * updates + 0.4 * entries, 0.2 * entries};
    return SBIP_OK;
}

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    const band *b = factor->plan->analysis;
    numbers fresh;
    SBIP_TAKE(arena, fresh.entries, count_values(b) * factor->width);
    SBIP_TAKE(arena, fresh.pivot, b->size * factor->width);
    return sbip_factor_keep(factor, &fresh, sizeof fresh, arena, err);
}

/* In the lanes whose pivot is row i, exchanges `count` values of u and v. */
SBIP_INLINE void exchange(size_t width, const double *restrict pivot, size_t i, size_t count,
                          double *restrict u, double *restrict v) {
    const double row = (double)i;
    for (size_t k = 0; k < count; k++)
        SBIP_ACROSS(lane, width) {
            const double first = u[k * width + lane], second = v[k * width + lane];
            u[k * width + lane] = pivot[lane] == row ? second : first;
            v[k * width + lane] = pivot[lane] == row ? first : second;
        }
}

/* target -= factor * source, for `count` values. */
SBIP_INLINE void subtract(size_t width, size_t count, const double *restrict factor,
                          const double *restrict source, double *restrict target) {
    for (size_t k = 0; k < count; k++)
        SBIP_ACROSS(lane, width) target[k * width + lane] -= factor[lane] * source[k * width + lane];
}

SBIP_INLINE void scale(size_t width, const double *restrict factor, double *restrict target) {
    SBIP_ACROSS(lane, width) target[lane] *= factor[lane];
}

SBIP_INLINE bool is_chosen(size_t width, const double *pivot, size_t i) {
    const double row = (double)i;
    size_t lanes = 0;
    for (size_t lane = 0; lane < width; lane++) lanes += pivot[lane] == row;
    return lanes > 0;
}

/* Brings the largest entry of column k up to the diagonal. */
SBIP_INLINE void choose_pivots(size_t width, const band *b, size_t k, double *a, double *restrict pivot) {
    sbip_lanes largest;
    SBIP_ACROSS(lane, width) {
        largest[lane] = 0;
        pivot[lane] = (double)k;
    }
    for (size_t i = k; i <= last_row(b, k); i++) {
        const double *candidate = a + place(b, i, k) * width, row = (double)i;
        SBIP_ACROSS(lane, width) {
            const double size = fabs(candidate[lane]);
            pivot[lane] = size > largest[lane] ? row : pivot[lane];
            largest[lane] = size > largest[lane] ? size : largest[lane];
        }
    }
    for (size_t i = k + 1; i <= last_row(b, k); i++)
        if (is_chosen(width, pivot, i))
            exchange(width, pivot, i, last_column(b, k) - k + 1, a + place(b, k, k) * width,
                     a + place(b, i, k) * width);
}

SBIP_INLINE void factorise_at(size_t width, const sbip_factor *factor, const double *entries) {
    const band b = *(const band *)factor->plan->analysis;
    const sbip_pattern *pattern = factor->plan->pattern;
    const numbers f = *(const numbers *)factor->data;
    memset(f.entries, 0, count_values(&b) * width * sizeof *f.entries);
    for (size_t e = 0; e < pattern->entries; e++)
        memcpy(f.entries + place(&b, pattern->row[e], pattern->column[e]) * width, entries + e * width,
               width * sizeof *entries);

    sbip_lanes sign;
    SBIP_ACROSS(lane, width) sign[lane] = 1;
    for (size_t k = 0; k < b.size; k++) {
        double *pivot = f.pivot + k * width, *diagonal = f.entries + place(&b, k, k) * width;
        const double row = (double)k;
        choose_pivots(width, &b, k, f.entries, pivot);
        SBIP_ACROSS(lane, width) {
            const double turned = pivot[lane] == row ? diagonal[lane] : -diagonal[lane];
            sign[lane] *= (turned > 0 ? 1.0 : 0.0) - (turned < 0 ? 1.0 : 0.0);
            diagonal[lane] = 1 / diagonal[lane];
        }
        for (size_t i = k + 1; i <= last_row(&b, k); i++) {
            double *multiplier = f.entries + place(&b, i, k) * width;
            scale(width, diagonal, multiplier);
            subtract(width, last_column(&b, k) - k, multiplier, diagonal + width, multiplier + width);
        }
    }
    memcpy(factor->sign, sign, width * sizeof *sign);
}

SBIP_INLINE void exchange_unknowns(size_t width, const band *b, const numbers *f, size_t k, double *x) {
    for (size_t i = k + 1; i <= last_row(b, k); i++)
        exchange(width, f->pivot + k * width, i, 1, x + k * width, x + i * width);
}

/* Repeats each step's exchange and elimination on x, then solves with U. */
SBIP_INLINE void substitute_at(size_t width, const band *b, const numbers *f, double *x) {
    for (size_t k = 0; k < b->size; k++) {
        exchange_unknowns(width, b, f, k, x);
        for (size_t i = k + 1; i <= last_row(b, k); i++)
            subtract(width, 1, f->entries + place(b, i, k) * width, x + k * width, x + i * width);
    }
    for (size_t k = b->size; k-- > 0;) {
        for (size_t i = k + 1; i <= last_column(b, k); i++)
            subtract(width, 1, f->entries + place(b, k, i) * width, x + i * width, x + k * width);
        scale(width, f->entries + place(b, k, k) * width, x + k * width);
    }
}

/* The transposes of the same operations, in the opposite order. */
SBIP_INLINE void substitute_transposed_at(size_t width, const band *b, const numbers *f, double *x) {
    for (size_t k = 0; k < b->size; k++) {
        scale(width, f->entries + place(b, k, k) * width, x + k * width);
        subtract(width, last_column(b, k) - k, x + k * width, f->entries + place(b, k, k + 1) * width,
                 x + (k + 1) * width);
    }
    for (size_t k = b->size; k-- > 0;) {
        for (size_t i = k + 1; i <= last_row(b, k); i++)
            subtract(width, 1, f->entries + place(b, i, k) * width, x + i * width, x + k * width);
        exchange_unknowns(width, b, f, k, x);
    }
}

SBIP_KERNEL static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    (void)err;
    SBIP_AT_WIDTH(factor->width, factorise_at, factor, entries);
    return SBIP_OK;
}

SBIP_KERNEL static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    (void)err;
    if (transposed)
        SBIP_AT_WIDTH(factor->width, substitute_transposed_at, factor->plan->analysis, factor->data, x);
    else
        SBIP_AT_WIDTH(factor->width, substitute_at, factor->plan->analysis, factor->data, x);
    return SBIP_OK;
}

const sbip_solver sbip_lane_band = {
    .name = "banded LU in lanes",
    .has_lanes = true,
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
};
