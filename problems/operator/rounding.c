/* A computed x is exact for a matrix and a right-hand side whose terms are each off by about the unit
 * roundoff u. So it is off by A^-1 e, where |e| <= u (|A| |x| + |b|). The signs of A^-T r, for a positive r,
 * are the worst for e if A^-1 is positive or nearly singular. Equal rows round alike, so they can all have
 * that sign. Unequal ones have theirs by chance, which on n rows does about sqrt(n) times less. */
#include <xxhash.h>

#include "core/random.h"
#include "problems/operator/system.h"

#define UNIT_ROUNDOFF (DBL_EPSILON / 2)
/* On the root mean square over the draws of the signs. */
#define SAFETY 4.0

enum { DRAWS = 6 };

/* Sets `sizes`, which are zero, to |A| |x| + |b|. The latter is within the former unless its terms cancel. */
static sbip_status find_row_sizes(const sbip_solve *solve, sbip_arena *arena, double *sizes,
                                  sbip_error *err) {
    const sbip_system *system = solve->system;
    const sbip_assembler *assembler = &system->assembler;
    double *entries = sbip_take(arena, system->pattern.entries, sizeof *entries);
    double *x = sbip_take(arena, system->pattern.size, sizeof *x);
    SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
    for (size_t e = 0; e < system->pattern.entries; e++) entries[e] = fabs(solve->assembly.entries[e]);
    for (size_t i = 0; i < system->pattern.size; i++) x[i] = fabs(solve->assembly.rhs[i]);
    if (assembler->add_up_sizes) assembler->add_up_sizes(assembler->source, solve->y, entries, sizes);
    sbip_pattern_multiply(&system->pattern, entries, false, 1, x, sizes);
    for (size_t i = 0; system->cancelled && i < system->pattern.size; i++)
        sizes[i] += system->cancelled[i] * x[i];
    return SBIP_OK;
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

/* The root mean square of each output's move, over signs that are the rows' bits. */
static sbip_status draw_signs(sbip_solve *solve, const double *sizes, const uint64_t *hash, double *move,
                              double *spread, sbip_error *err) {
    const sbip_outputs *outputs = &solve->system->outputs;
    for (unsigned draw = 0; draw < DRAWS; draw++) {
        for (size_t i = 0; i < solve->system->pattern.size; i++)
            move[i] = (hash[i] >> draw & 1 ? UNIT_ROUNDOFF : -UNIT_ROUNDOFF) * sizes[i];
        SBIP_TRY(sbip_substitute(&solve->factor, false, move, err));
        for (size_t k = 0; k < outputs->weights.rows; k++)
            spread[k] = hypot(spread[k], sbip_output_of(outputs, k, move) / sqrt(DRAWS));
    }
    return SBIP_OK;
}

static sbip_status gauge(sbip_solve *solve, double *moves, sbip_arena *arena, sbip_error *err) {
    const sbip_outputs *outputs = &solve->system->outputs;
    const size_t n = solve->system->pattern.size;
    double *sizes = sbip_take(arena, n, sizeof *sizes), *move = sbip_take(arena, n, sizeof *move);
    double *spread = sbip_take(arena, outputs->weights.rows, sizeof *spread);
    uint64_t *hash = sbip_take(arena, n, sizeof *hash);
    SBIP_TRY(find_row_sizes(solve, arena, sizes, err));
    SBIP_TRY(hash_rows(solve, arena, hash, err));
    SBIP_TRY(draw_signs(solve, sizes, hash, move, spread, err));
    sbip_random random = {0};
    for (size_t i = 0; i < n; i++) move[i] = sbip_random_uniform(&random);
    SBIP_TRY(sbip_substitute(&solve->factor, true, move, err));
    for (size_t i = 0; i < n; i++) move[i] = copysign(UNIT_ROUNDOFF * sizes[i], move[i]);
    SBIP_TRY(sbip_substitute(&solve->factor, false, move, err));
    for (size_t k = 0; k < outputs->weights.rows; k++) {
        const double worst = sbip_output_of(outputs, k, move);
        moves[k] = copysign(fmin(fabs(worst), SAFETY * spread[k]), worst);
    }
    return SBIP_OK;
}

sbip_status sbip_solve_gauge_rounding(sbip_solve *solve, double *moves, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = gauge(solve, moves, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
