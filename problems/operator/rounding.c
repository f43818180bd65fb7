/* A computed x is exact for a matrix and a right-hand side whose terms are each off by about the unit
 * roundoff u. So it is off by A^-1 e, where |e| <= u (|A| |x| + |b|). The rows of a regular mesh all round
 * alike, so the signs of e cannot be taken for random. Those of A^-T r, for a positive r, are the worst if
 * A^-1 is positive or nearly singular. */
#include "core/random.h"
#include "problems/operator/system.h"

#define UNIT_ROUNDOFF (DBL_EPSILON / 2)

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

static sbip_status gauge(sbip_solve *solve, double *moves, sbip_arena *arena, sbip_error *err) {
    const sbip_outputs *outputs = &solve->system->outputs;
    const size_t n = solve->system->pattern.size;
    double *sizes = sbip_take(arena, n, sizeof *sizes), *move = sbip_take(arena, n, sizeof *move);
    SBIP_TRY(find_row_sizes(solve, arena, sizes, err));
    sbip_random random = {0};
    for (size_t i = 0; i < n; i++) move[i] = sbip_random_uniform(&random);
    SBIP_TRY(sbip_substitute(&solve->factor, true, move, err));
    for (size_t i = 0; i < n; i++) move[i] = copysign(UNIT_ROUNDOFF * sizes[i], move[i]);
    SBIP_TRY(sbip_substitute(&solve->factor, false, move, err));
    for (size_t k = 0; k < outputs->weights.rows; k++) moves[k] = sbip_output_of(outputs, k, move);
    return SBIP_OK;
}

sbip_status sbip_solve_gauge_rounding(sbip_solve *solve, double *moves, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = gauge(solve, moves, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
