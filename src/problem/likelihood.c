#include "problem/likelihood.h"

#include <gsl/gsl_math.h>

#include "core/sum.h"
#include "core/vector.h"

enum { PARTIAL_SUMS = 8 };

/* The order of the additions depends on the length alone. */
SBIP_INLINE double dot(size_t length, const double *a, const double *b) {
    double total = 0;
    size_t k = 0;
    if (length >= PARTIAL_SUMS) {
        double partial[PARTIAL_SUMS] = {0};
        for (; k + PARTIAL_SUMS <= length; k += PARTIAL_SUMS)
            for (size_t p = 0; p < PARTIAL_SUMS; p++) partial[p] += a[k + p] * b[k + p];
        for (size_t p = 0; p < PARTIAL_SUMS; p++) total += partial[p];
    }
    for (; k < length; k++) total += a[k] * b[k];
    return total;
}

/* Forward substitution. A block of rows takes each step together, so that their chains of dependent
 * operations overlap and the factor is fetched once for all. */
SBIP_KERNEL static void substitute(size_t m, const double *factor, const double *shift, size_t count,
                                   double *rows, size_t stride) {
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        const size_t end = sbip_min(first + SBIP_LANES, count);
        for (size_t i = 0; i < m; i++) {
            const double *coefficients = factor + i * m, offset = shift ? shift[i] : 0;
            for (size_t r = first; r < end; r++) {
                double *row = rows + r * stride;
                row[i] = (row[i] - offset - dot(i, coefficients, row)) / coefficients[i];
            }
        }
    }
}

SBIP_KERNEL static void scale(size_t m, const double *restrict inverse_std, const double *restrict shift,
                              size_t count, double *restrict rows, size_t stride) {
    for (size_t r = 0; r < count; r++) {
        double *row = rows + r * stride;
        for (size_t i = 0; i < m; i++) row[i] = (row[i] - (shift ? shift[i] : 0)) * inverse_std[i];
    }
}

/* v -> sqrt(n) L^-1 (v - shift); a NULL shift is zero. */
static void standardise(const sbip_likelihood *likelihood, const double *shift, size_t count, double *rows,
                        size_t stride) {
    if (likelihood->factor)
        substitute(likelihood->observations, likelihood->factor, shift, count, rows, stride);
    else
        scale(likelihood->observations, likelihood->inverse_std, shift, count, rows, stride);
}

void sbip_likelihood_whiten(const void *likelihood, size_t count, double *rows) {
    const sbip_likelihood *self = likelihood;
    standardise(self, NULL, count, rows, self->observations);
}

void sbip_likelihood_residuals(const sbip_likelihood *likelihood, size_t count, double *rows, size_t stride) {
    standardise(likelihood, likelihood->mean, count, rows, stride);
}

double sbip_likelihood_colour(const sbip_likelihood *likelihood, const double *r, size_t i) {
    return likelihood->factor ? dot(i + 1, likelihood->factor + i * likelihood->observations, r)
                              : r[i] / likelihood->inverse_std[i];
}

double sbip_likelihood_std(const sbip_likelihood *likelihood, size_t i) {
    if (!likelihood->factor) return 1 / likelihood->inverse_std[i];
    return sqrt(sbip_likelihood_colour(likelihood, likelihood->factor + i * likelihood->observations, i));
}

static double half_sum_of_squares(size_t count, const double *values) {
    sbip_sum sum = {0};
    for (size_t i = 0; i < count; i++) sbip_sum_add(&sum, values[i] * values[i] / 2);
    return sbip_sum_value(sum);
}

double sbip_likelihood_potential(const sbip_likelihood *likelihood, double *g) {
    sbip_likelihood_residuals(likelihood, 1, g, likelihood->observations);
    return half_sum_of_squares(likelihood->observations, g) + likelihood->scatter;
}

static double column_mean(const sbip_dense *data, size_t column) {
    sbip_sum sum = {0};
    for (size_t r = 0; r < data->rows; r++) sbip_sum_add(&sum, data->value[r * data->columns + column]);
    return sbip_sum_value(sum) / (double)data->rows;
}

sbip_status sbip_likelihood_init(const sbip_dense *data, const sbip_noise *noise, sbip_arena *arena,
                                 sbip_likelihood *likelihood, sbip_error *err) {
    const size_t n = data->rows, m = data->columns;
    const double root_n = sqrt((double)n);
    *likelihood =
        (sbip_likelihood){.observations = m, .rows = n, .inverse_std = noise->std, .factor = noise->factor};
    SBIP_TAKE(arena, likelihood->mean, m);
    SBIP_TRY(sbip_arena_check(arena, "the data", err));

    /* log det(2 pi Gamma) / 2 = sum_i log(sqrt(2 pi) L_ii) */
    sbip_sum log_root_determinant = {0};
    for (size_t i = 0; i < m; i++) {
        const double diagonal = noise->std ? noise->std[i] : noise->factor[i * m + i];
        sbip_sum_add(&log_root_determinant, log(diagonal) + (M_LN2 + M_LNPI) / 2);
        likelihood->mean[i] = column_mean(data, i);
        if (noise->std) likelihood->inverse_std[i] = root_n / diagonal;
        for (size_t k = 0; !noise->std && k <= i; k++) likelihood->factor[i * m + k] /= root_n;
    }
    likelihood->log_normaliser = -(double)n * sbip_sum_value(log_root_determinant);

    sbip_likelihood_residuals(likelihood, n, data->value, m);
    likelihood->scatter = half_sum_of_squares(n * m, data->value) / (double)n;
    likelihood->deviations = data->value;
    for (size_t i = 0; i < n * m; i++) data->value[i] /= root_n;
    return SBIP_OK;
}

sbip_status sbip_likelihood_rescale(sbip_likelihood *likelihood, double scale, sbip_arena *arena,
                                    sbip_error *err) {
    const size_t m = likelihood->observations, count = likelihood->factor ? m * m : m;
    double **own = likelihood->factor ? &likelihood->factor : &likelihood->inverse_std,
           *scaled = sbip_take(arena, count, sizeof *scaled);
    SBIP_TRY(sbip_arena_check(arena, "the noise", err));
    for (size_t i = 0; i < count; i++) scaled[i] = likelihood->factor ? (*own)[i] * scale : (*own)[i] / scale;
    *own = scaled;
    likelihood->scatter /= scale * scale;
    likelihood->log_normaliser -= (double)(likelihood->rows * m) * log(scale);
    return SBIP_OK;
}
