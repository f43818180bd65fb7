#include "problems/proof/norms.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <string.h>

/* Past this many observations, their Gram matrix is bounded by its row sums, not by its singular values. */
enum { MOST_EXACT_OBSERVATIONS = 400 };

static double largest_of(size_t count, const double *values) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) largest = fmax(largest, values[i]);
    return largest;
}

static double round_up(size_t n, double norm) { return norm * (1 + 8 * (double)n * DBL_EPSILON); }

/* Overwrites the matrix. `work` holds 2 n values. */
static sbip_status dense_norm(size_t n, double *matrix, double *work, double *norm, sbip_error *err) {
    const lapack_int size = (lapack_int)n;
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'N', size, size, matrix, size, work, NULL, 1, NULL, 1,
                       work + n))
        return sbip_fail(err, SBIP_FAILED, "LAPACK found no singular values for a %zu x %zu matrix", n, n);
    *norm = round_up(n, work[0]);
    return SBIP_OK;
}

static double norm_from_sums(const sbip_pattern *pattern, const double *entries, double *rows,
                             double *columns) {
    if (pattern->symmetric) columns = rows;
    for (size_t e = 0; e < pattern->entries; e++) {
        rows[pattern->row[e]] += fabs(entries[e]);
        if (!pattern->symmetric || sbip_pattern_mirrors(pattern, e))
            columns[pattern->column[e]] += fabs(entries[e]);
    }
    return round_up(pattern->size,
                    sqrt(largest_of(pattern->size, rows)) * sqrt(largest_of(pattern->size, columns)));
}

sbip_status sbip_norm_bound(const sbip_pattern *pattern, const double *entries, bool exact, double *norm,
                            sbip_error *err) {
    const size_t n = pattern->size;
    sbip_arena arena = {0};
    double *work = sbip_take(&arena, 2 * n + (exact ? n * n : 0), sizeof *work);
    sbip_status status = sbip_arena_check(&arena, "a matrix norm", err);
    if (status == SBIP_OK && exact) {
        sbip_pattern_densify(pattern, entries, work + 2 * n);
        status = dense_norm(n, work + 2 * n, work, norm, err);
    }
    if (status == SBIP_OK && !exact) *norm = norm_from_sums(pattern, entries, work, work + n);
    sbip_arena_free(&arena);
    return status;
}

/* Row i of the Gram matrix W A^-1 W^T, where A is the identity without `energy`. */
static sbip_status gram_row(const sbip_system *system, sbip_solve *energy, size_t i, double *z, double *row,
                            sbip_error *err) {
    const sbip_outputs *outputs = &system->outputs;
    sbip_output_weights(outputs, i, system->pattern.size, z);
    if (energy) SBIP_TRY(sbip_substitute(&energy->factor, true, z, err));
    for (size_t k = 0; k < outputs->observations; k++) row[k] = sbip_output_of(outputs, k, z);
    return SBIP_OK;
}

/* The gain is the square root of |Gamma^-1/2 (W A^-1 W^T) Gamma^-1/2|_2. */
static sbip_status exact_gain(const sbip_system *system, sbip_solve *energy, sbip_whiten *whiten,
                              const void *noise, sbip_arena *arena, double *gain, sbip_error *err) {
    const size_t m = system->outputs.observations;
    double *z = sbip_take(arena, system->pattern.size, sizeof *z),
           *work = sbip_take(arena, 2 * m, sizeof *work);
    double *gram = sbip_take(arena, m * m, sizeof *gram), *turned = sbip_take(arena, m * m, sizeof *turned);
    SBIP_TRY(sbip_arena_check(arena, "the truncation bounds", err));
    for (size_t i = 0; i < m; i++) SBIP_TRY(gram_row(system, energy, i, z, gram + i * m, err));
    whiten(noise, m, gram);
    for (size_t i = 0; i < m; i++)
        for (size_t k = 0; k < m; k++) turned[i * m + k] = gram[k * m + i];
    whiten(noise, m, turned);
    SBIP_TRY(dense_norm(m, turned, work, gain, err));
    *gain = sqrt(*gain);
    return SBIP_OK;
}

/* With B = Gamma^-1/2, the gain's square is at most |B|_1 |B|_inf |W A^-1 W^T|_inf. That takes one row at a
 * time, and so no m x m matrix. */
static sbip_status rough_gain(const sbip_system *system, sbip_solve *energy, sbip_whiten *whiten,
                              const void *noise, sbip_arena *arena, double *gain, sbip_error *err) {
    const size_t m = system->outputs.observations;
    double *z = sbip_take(arena, system->pattern.size, sizeof *z), *row = sbip_take(arena, m, sizeof *row);
    double *row_sums = sbip_take(arena, m, sizeof *row_sums), gram_norm = 0, column_norm = 0;
    SBIP_TRY(sbip_arena_check(arena, "the truncation bounds", err));
    for (size_t i = 0; i < m; i++) {
        SBIP_TRY(gram_row(system, energy, i, z, row, err));
        gram_norm = fmax(gram_norm, cblas_dasum((int)m, row, 1));
        memset(row, 0, m * sizeof *row);
        row[i] = 1;
        whiten(noise, 1, row);
        column_norm = fmax(column_norm, cblas_dasum((int)m, row, 1));
        for (size_t k = 0; k < m; k++) row_sums[k] += fabs(row[k]);
    }
    *gain = round_up(m, sqrt(column_norm * largest_of(m, row_sums) * gram_norm));
    return SBIP_OK;
}

sbip_status sbip_observation_gain(const sbip_system *system, sbip_solve *energy, sbip_whiten *whiten,
                                  const void *noise, double *gain, sbip_error *err) {
    const size_t m = system->outputs.observations;
    *gain = 0;
    if (m == 0) return SBIP_OK;
    sbip_arena arena = {0};
    const sbip_status status = (m <= MOST_EXACT_OBSERVATIONS ? exact_gain : rough_gain)(
        system, energy, whiten, noise, &arena, gain, err);
    sbip_arena_free(&arena);
    return status;
}
