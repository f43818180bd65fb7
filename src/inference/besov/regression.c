#include "inference/besov/regression.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/random.h"

/* Rows this much smaller than the matrix are rounding errors. */
#define ROUNDING 1e-14
/* The most that a coefficient of 1, or the data, may amount to in units of the noise. */
#define SHARPEST 1e12

enum { BATCH = 256, BLOCK = 16, MOST_RANK = 2048, MOST_ENTRIES = 1 << 26 };

void sbip_regression_residual(const sbip_regression *regression, const double *z, double *residual) {
    memcpy(residual, regression->data, regression->matrix.rows * sizeof *residual);
    sbip_columns_add_product(regression->matrix, -1, z, residual);
}

void sbip_regression_response(const sbip_regression *regression, const double *z, double *quantities,
                              double *scratch) {
    const sbip_besov *prior = regression->prior;
    sbip_besov_synthesise(prior, z, quantities, scratch);
    for (size_t i = 0; i < prior->count; i++) quantities[i] /= prior->std[i];
    memset(quantities + prior->count, 0, regression->qoi.rows * sizeof *quantities);
    sbip_columns_add_product(regression->qoi, 1, z, quantities + prior->count);
}

void sbip_regression_quantities(const sbip_regression *regression, const double *z, double *quantities,
                                double *scratch) {
    sbip_regression_response(regression, z, quantities, scratch);
    for (size_t q = 0; q < regression->qoi.rows; q++)
        quantities[regression->prior->count + q] += regression->qoi_at_zero[q];
}

static sbip_status solve(sbip_full_model *full, size_t count, const double *signals, double *outputs,
                         sbip_error *err) {
    SBIP_TRY(sbip_target_spend(&full->target, count, err));
    return sbip_evaluate(full->evaluator, count, signals, outputs, err);
}

/* Fills `whole` with [M d] from the model's response to each wavelet. */
static sbip_status probe(sbip_regression *regression, sbip_full_model *full, sbip_columns whole,
                         sbip_arena *arena, sbip_error *err) {
    const sbip_model *model = &full->problem->model;
    const sbip_likelihood *likelihood = &full->problem->likelihood;
    const size_t n = regression->prior->count, m = likelihood->observations,
                 width = model->observations + model->qois;
    double *signals = sbip_take(arena, (BATCH + 1) * n, sizeof *signals),
           *outputs = sbip_take(arena, sbip_min(BATCH, n) * width, sizeof *outputs),
           *at_zero = sbip_take(arena, width, sizeof *at_zero);
    SBIP_TRY(sbip_arena_check(arena, "the model's matrix", err));
    SBIP_TRY(solve(full, 1, signals, at_zero, err));
    regression->qoi_at_zero = at_zero + model->observations;
    for (size_t first = 0; first < n; first += BATCH) {
        const size_t count = sbip_min(BATCH, n - first);
        for (size_t k = 0; k < count; k++)
            sbip_besov_basis(regression->prior, first + k, signals + k * n, signals + BATCH * n);
        SBIP_TRY(solve(full, count, signals, outputs, err));
        for (size_t k = 0; k < count; k++) {
            double *row = outputs + k * width;
            for (size_t o = 0; o < width; o++) row[o] -= at_zero[o];
            memcpy(sbip_column_at(whole, first + k), row, m * sizeof *row);
            for (size_t q = 0; q < model->qois; q++)
                sbip_column_at(regression->qoi, first + k)[q] =
                    full->qoi_factor[q] * row[model->observations + q];
        }
    }
    sbip_release(arena, signals);
    sbip_release(arena, outputs);
    for (size_t q = 0; q < model->qois; q++) regression->qoi_at_zero[q] *= full->qoi_factor[q];
    for (size_t i = 0; i < m; i++) sbip_column_at(whole, n)[i] = likelihood->mean[i] - at_zero[i];
    if (m) sbip_likelihood_whiten(likelihood, n + 1, whole.value);
    return SBIP_OK;
}

/* The Frobenius norm of the rows from `first` on, in the columns `begin` ... `end` - 1. */
static double norm_below(sbip_columns a, size_t first, size_t begin, size_t end) {
    double sum = 0;
    for (size_t h = begin; h < end; h++) {
        const double *part = sbip_column_at(a, h) + first;
        sum += cblas_ddot((int)(a.rows - first), part, 1, part, 1);
    }
    return sqrt(sum);
}

/* Reflects the rows of [M d] so that M's range gathers in the first `rank` of them. Each block of
 * reflections comes from random combinations of the columns, so the work grows with the rank alone. */
static sbip_status gather_range(const sbip_job *job, sbip_columns whole, sbip_arena *arena, size_t *rank,
                                sbip_error *err) {
    const size_t n = whole.count - 1, most = sbip_min(whole.rows, n),
                 tiles = sbip_shares(n * BLOCK, SBIP_LANES);
    const int m = (int)whole.rows;
    sbip_lanes *mixture = sbip_take(arena, tiles, sizeof *mixture);
    double *sketch = sbip_take(arena, whole.rows * BLOCK, sizeof *sketch);
    double *work = sbip_take(arena, whole.count * BLOCK, sizeof *work);
    SBIP_TRY(sbip_arena_check(arena, "the model's matrix", err));
    sbip_random random = {.stream = sbip_stream(SBIP_PROBES, 0)};
    const double negligible = ROUNDING * norm_below(whole, 0, 0, n);
    for (*rank = 0; *rank < most && norm_below(whole, *rank, 0, n) > negligible;) {
        if (*rank >= MOST_RANK)
            return sbip_fail(err, SBIP_BAD_INPUT,
                             "a Besov prior takes a matrix of rank up to %d, and this one's is higher: use "
                             "fewer parameters or observations",
                             MOST_RANK);
        SBIP_TRY(sbip_evaluator_poll(&job->evaluator, err));
        const int left = m - (int)*rank, block = (int)sbip_min(BLOCK, most - *rank);
        sbip_random_normals(&random, tiles, mixture);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, left, block, (int)n, 1, whole.value + *rank, m,
                    mixture[0], (int)n, 0, sketch, left);
        double triangle[BLOCK * BLOCK];
        LAPACKE_dgeqrt3_work(LAPACK_COL_MAJOR, left, block, sketch, left, triangle, BLOCK);
        LAPACKE_dgemqrt_work(LAPACK_COL_MAJOR, 'L', 'T', left, (int)whole.count, block, block, sketch, left,
                             triangle, BLOCK, whole.value + *rank, m, work);
        *rank += (size_t)block;
    }
    *rank = sbip_max(*rank, 1);
    return SBIP_OK;
}

sbip_status sbip_regression_init(sbip_regression *regression, sbip_full_model *full, sbip_arena *arena,
                                 sbip_error *err) {
    sbip_regression *r = regression;
    *r = (sbip_regression){.prior = full->problem->prior.besov, .job = full->target.job};
    /* Without data, one row of zeros spares every method a case of its own. */
    const size_t n = r->prior->count, m = sbip_max(full->target.residuals, 1);
    if (m > MOST_ENTRIES / n)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "a Besov prior takes a matrix of up to %d entries, not %zu x %zu", MOST_ENTRIES, m,
                         n);
    const sbip_columns whole = sbip_columns_take(arena, m, n + 1);
    r->qoi = sbip_columns_take(arena, full->target.qois, n);
    SBIP_TRY(probe(r, full, whole, arena, err));
    const double size = norm_below(whole, 0, 0, n + 1);
    if (!(size <= SHARPEST))
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "the data or the prior's scale are %.2g times the noise, and double precision "
                         "allows %g",
                         size, SHARPEST);
    size_t rank = 0;
    SBIP_TRY(gather_range(r->job, whole, arena, &rank, err));
    const sbip_columns kept = sbip_columns_take(arena, rank, n + 1);
    SBIP_TAKE(arena, r->square, n);
    SBIP_TRY(sbip_arena_check(arena, "the model's matrix", err));
    for (size_t h = 0; h <= n; h++)
        memcpy(sbip_column_at(kept, h), sbip_column_at(whole, h), rank * sizeof(double));
    for (size_t h = 0; h < n; h++) r->square[h] = pow(norm_below(kept, 0, h, h + 1), 2);
    r->matrix = (sbip_columns){rank, n, kept.value};
    r->data = sbip_column_at(kept, n);
    r->unexplained = pow(norm_below(whole, rank, n, n + 1), 2) / 2;
    sbip_release(arena, whole.value);
    return SBIP_OK;
}
