/* A computed x is exact for a matrix and a right-hand side whose terms are each off by about the unit
 * roundoff u. So it is off by A^-1 e, where |e| <= u (|A| |x| + |b|). The signs of A^-T r, for a positive r,
 * are the worst for e if A^-1 is positive or nearly singular. Equal rows round alike, so they can all have
 * that sign. Unequal ones have theirs by chance, which on n rows does about sqrt(n) times less. */
#include "problems/operator/rounding.h"

#include <string.h>
#include <xxhash.h>

#include "core/random.h"

#define UNIT_ROUNDOFF (DBL_EPSILON / 2)
/* On the root mean square over the draws of the signs. */
#define SAFETY 4.0

enum { DRAWS = SBIP_SIGN_PATTERNS - 1, WORST = DRAWS };

static void find_term_sizes(const sbip_gauge *g) {
    const sbip_solve *solve = g->solve;
    const sbip_assembler *assembler = &solve->system->assembler;
    for (size_t e = 0; e < solve->system->pattern.entries; e++)
        g->entry_sizes[e] = fabs(solve->assembly.entries[e]);
    if (assembler->add_up_sizes)
        assembler->add_up_sizes(assembler->source, solve->y, g->entry_sizes, g->rhs_sizes);
}

/* |A| |x| + |b|. The latter is within the former unless its terms cancel. */
void sbip_gauge_measure(const sbip_gauge *gauge, const double *x) {
    const sbip_gauge *g = gauge;
    const sbip_system *system = g->solve->system;
    for (size_t i = 0; i < system->pattern.size; i++) g->x_sizes[i] = fabs(x[i]);
    memcpy(g->row_sizes, g->rhs_sizes, system->pattern.size * sizeof *g->row_sizes);
    sbip_pattern_multiply(&system->pattern, g->entry_sizes, false, 1, g->x_sizes, g->row_sizes);
    for (size_t i = 0; system->cancelled && i < system->pattern.size; i++)
        g->row_sizes[i] += system->cancelled[i] * g->x_sizes[i];
}

sbip_status sbip_gauge_substitute(const sbip_gauge *gauge, size_t pattern, double *b, sbip_error *err) {
    const size_t n = gauge->solve->system->pattern.size;
    for (size_t i = 0; i < n; i++) b[i] += gauge->errors[pattern * n + i] * gauge->row_sizes[i];
    return sbip_substitute(&gauge->solve->factor, false, b, err);
}

/* Rows that round alike get the same bits. One that sums to exactly 0, as in pure diffusion, has kept the
 * balance that its rounding would upset. */
static sbip_status hash_rows(const sbip_solve *solve, sbip_arena *arena, uint64_t *hash, sbip_error *err) {
    const sbip_pattern *a = &solve->system->pattern;
    const double *entries = solve->assembly.entries;
    double *ones = sbip_take(arena, a->size, sizeof *ones), *sums = sbip_take(arena, a->size, sizeof *sums);
    SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
    for (size_t i = 0; i < a->size; i++) ones[i] = 1;
    sbip_pattern_multiply(a, entries, false, 1, ones, sums);
    for (size_t i = 0; i < a->size; i++)
        hash[i] =
            XXH3_64bits_withSeed(entries + a->start[i], (a->start[i + 1] - a->start[i]) * sizeof *entries,
                                 fabs(sums[i]) > 0 ? 0 : i);
    return SBIP_OK;
}

/* The draws are the rows' bits. */
static sbip_status choose_signs(const sbip_gauge *g, sbip_arena *arena, sbip_error *err) {
    const size_t n = g->solve->system->pattern.size;
    uint64_t *hash = sbip_take(arena, n, sizeof *hash);
    SBIP_TRY(hash_rows(g->solve, arena, hash, err));
    for (size_t draw = 0; draw < DRAWS; draw++)
        for (size_t i = 0; i < n; i++)
            g->errors[draw * n + i] = hash[i] >> draw & 1 ? UNIT_ROUNDOFF : -UNIT_ROUNDOFF;
    double *worst = g->errors + WORST * n;
    sbip_random random = {0};
    for (size_t i = 0; i < n; i++) worst[i] = sbip_random_uniform(&random);
    SBIP_TRY(sbip_substitute(&g->solve->factor, true, worst, err));
    for (size_t i = 0; i < n; i++) worst[i] = copysign(UNIT_ROUNDOFF, worst[i]);
    return SBIP_OK;
}

sbip_status sbip_gauge_find_changes(const sbip_gauge *gauge, sbip_error *err) {
    const size_t n = gauge->solve->system->pattern.size;
    sbip_gauge_measure(gauge, gauge->solve->assembly.rhs);
    for (size_t pattern = 0; pattern < SBIP_SIGN_PATTERNS; pattern++)
        SBIP_TRY(sbip_gauge_substitute(gauge, pattern, gauge->changes + pattern * n, err));
    return SBIP_OK;
}

static sbip_status retrace_one_substitution(const sbip_gauge *g, sbip_error *err) {
    const sbip_system *system = g->solve->system;
    SBIP_TRY(sbip_gauge_find_changes(g, err));
    for (size_t pattern = 0; pattern < SBIP_SIGN_PATTERNS; pattern++)
        for (size_t k = 0; k < g->outputs; k++)
            g->moves[pattern * g->outputs + k] =
                sbip_output_of(&system->outputs, k, g->changes + pattern * system->pattern.size);
    return SBIP_OK;
}

static sbip_status find_moves(sbip_gauge *g, double *moves, sbip_arena *arena, sbip_error *err) {
    const sbip_system *system = g->solve->system;
    const size_t n = system->pattern.size;
    SBIP_TAKE(arena, g->moves, SBIP_SIGN_PATTERNS * g->outputs);
    SBIP_TAKE(arena, g->changes, SBIP_SIGN_PATTERNS * n);
    SBIP_TAKE(arena, g->errors, SBIP_SIGN_PATTERNS * n);
    SBIP_TAKE(arena, g->entry_sizes, system->pattern.entries);
    SBIP_TAKE(arena, g->rhs_sizes, n);
    SBIP_TAKE(arena, g->x_sizes, n);
    SBIP_TAKE(arena, g->row_sizes, n);
    SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
    find_term_sizes(g);
    SBIP_TRY(choose_signs(g, arena, err));
    SBIP_TRY(system->conclude ? system->retrace(g, err) : retrace_one_substitution(g, err));
    for (size_t k = 0; k < g->outputs; k++) {
        double spread = 0;
        for (size_t draw = 0; draw < DRAWS; draw++)
            spread = hypot(spread, g->moves[draw * g->outputs + k] / sqrt(DRAWS));
        const double worst = g->moves[WORST * g->outputs + k];
        moves[k] = copysign(fmin(fabs(worst), SAFETY * spread), worst);
    }
    return SBIP_OK;
}

sbip_status sbip_solve_gauge_rounding(sbip_solve *solve, size_t outputs, double *moves, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status =
        find_moves(&(sbip_gauge){.solve = solve, .outputs = outputs}, moves, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
