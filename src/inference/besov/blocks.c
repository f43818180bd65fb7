#include "inference/besov/blocks.h"

#include <cblas.h>
#include <gsl/gsl_sort.h>
#include <string.h>

#include "core/random.h"

/* If the weak coefficients' prior adds the variance c to some combination of the whitened observations,
 * then alternating between the blocks has an autocorrelation of up to c / (1 + c). */
#define COUPLING 1.0

enum { POWER_STEPS = 12, GRAIN = 8 };

/* |A|_2^2, from below, by the power method. */
static double squared_norm(sbip_columns a, double *x, double *y) {
    sbip_random random = {.stream = sbip_stream(SBIP_PROBES, 1)};
    for (size_t i = 0; i < a.rows; i++) x[i] = sbip_random_uniform(&random) - 0.5;
    double length = cblas_dnrm2((int)a.rows, x, 1);
    for (size_t step = 0; step < POWER_STEPS && length > 1e-100; step++) {
        memset(y, 0, a.count * sizeof *y);
        sbip_columns_add_transposed(a, 1 / length, x, y);
        memset(x, 0, a.rows * sizeof *x);
        sbip_columns_add_product(a, 1, y, x);
        length = cblas_dnrm2((int)a.rows, x, 1);
    }
    return length;
}

sbip_status sbip_blocks_init(sbip_blocks *blocks, const sbip_regression *regression, sbip_arena *arena,
                             sbip_error *err) {
    const size_t n = regression->matrix.count, r = regression->matrix.rows;
    blocks->matrix = sbip_columns_take(arena, r, n);
    SBIP_TAKE(arena, blocks->coefficient, n);
    SBIP_TAKE(arena, blocks->square, n);
    double *scratch = sbip_take(arena, n + r, sizeof *scratch);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    for (size_t h = 0; h < n; h++) scratch[h] = -regression->square[h];
    gsl_sort_index(blocks->coefficient, scratch, 1, n);
    for (size_t k = 0; k < n; k++) {
        const size_t h = blocks->coefficient[k];
        memcpy(sbip_column_at(blocks->matrix, k), sbip_column_at(regression->matrix, h), r * sizeof *scratch);
        blocks->square[k] = regression->square[h];
    }
    /* The fewest strong ones that leave the others weak, by bisection. */
    size_t low = 0, high = n;
    while (high - low > GRAIN) {
        const size_t middle = (low + high) / 2;
        const sbip_columns weak = {r, n - middle, sbip_column_at(blocks->matrix, middle)};
        const double coupling = regression->prior->variance * squared_norm(weak, scratch, scratch + r);
        *(coupling > COUPLING ? &low : &high) = middle;
    }
    blocks->strong = (sbip_columns){r, high, blocks->matrix.value};
    return SBIP_OK;
}

void sbip_blocks_gram(const sbip_blocks *blocks, double *gram) {
    const int k = (int)blocks->strong.count, r = (int)blocks->strong.rows;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, k, r, 1, blocks->strong.value, r, 0, gram, k);
}
