/* Gibbs sampling along fixed lines, by slices, for any p > 1. The lines of the strong coefficients are the
 * columns of L^-T, where L L^T is about the posterior's precision, so that moves along them are nearly
 * independent. A weak coefficient moves along its own axis. */
#include <cblas.h>

#include "inference/besov/blocks.h"
#include "inference/besov/sampler.h"

/* Of the interval that a slice is sought in, in posterior deviations. */
#define WIDTH 10.0

enum { WARM_UP = 200, MOST_STRONG = 2048 };

/* The arrays are in the order of the blocks. */
typedef struct {
    _Alignas(SBIP_CACHE_LINE) sbip_random random;
    double *z;
    double *residual; /* d - M z */
} chain;

typedef struct {
    const sbip_besov *prior;
    sbip_blocks blocks; /* each column is multiplied out to M times its line, and so is each square */
    sbip_columns lines; /* upper triangular */
    double *deviation;  /* n: a guess from the prior alone, and the length of a weak coefficient's line */
    chain *chains;
} slicer;

/* sum |z + t line|^p / p */
SBIP_KERNEL static double energy(double p, size_t count, const double *z, double t, const double *line) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t h = 0; h < count; h++) {
        /* Keeps the exponential off its slow path. */
        const double power = p * log(fabs(z[h] + t * line[h]) + 1e-300);
        sum += exp(power > -700 ? power : -700);
    }
    return sum / p;
}

/* Neal's shrinkage, from an interval that is placed at random about the present point. */
static void slide(const slicer *s, chain *c, size_t index, size_t count, double *z, const double *line) {
    const int r = (int)s->blocks.matrix.rows;
    const double *image = sbip_column_at(s->blocks.matrix, index), p = s->prior->p;
    const double pull = cblas_ddot(r, image, 1, c->residual, 1), curvature = s->blocks.square[index];
    const double level = energy(p, count, z, 0, line) - log(sbip_random_uniform(&c->random));
    double low = -WIDTH * sbip_random_uniform(&c->random), high = low + WIDTH, t;
    for (;;) {
        t = low + (high - low) * sbip_random_uniform(&c->random);
        if (!(energy(p, count, z, t, line) + t * (curvature * t / 2 - pull) > level)) break;
        *(t < 0 ? &low : &high) = t;
    }
    cblas_daxpy((int)count, t, line, 1, z, 1);
    cblas_daxpy(r, -t, image, 1, c->residual, 1);
}

static sbip_status sweep(void *state, size_t index, double *z, bool *moved, sbip_error *err) {
    (void)err;
    const slicer *s = state;
    chain *c = &s->chains[index];
    const size_t n = s->prior->count, k = s->lines.count;
    for (size_t h = 0; h < k; h++) slide(s, c, h, h + 1, c->z, sbip_column_at(s->lines, h));
    for (size_t h = k; h < n; h++) slide(s, c, h, 1, c->z + h, s->deviation + h);
    for (size_t h = 0; h < n; h++) z[s->blocks.coefficient[h]] = c->z[h];
    *moved = true;
    return SBIP_OK;
}

/* The prior's curvature near z. At 0 it vanishes or diverges, and the prior's variance stands in. */
static double curvature_near(const sbip_besov *prior, double z) {
    const double p = prior->p;
    return p > 2 ? 1 / prior->variance + (p - 1) * pow(fabs(z), p - 2)
                 : (p - 1 + (2 - p) / (1 + fabs(z))) * pow(z * z + prior->variance, p / 2 - 1);
}

static sbip_status find_lines(slicer *s, const double *map, sbip_arena *arena, sbip_error *err) {
    const sbip_blocks *b = &s->blocks;
    const size_t k = b->strong.count;
    const int r = (int)b->strong.rows;
    const sbip_cholesky factor = sbip_cholesky_take(arena, k);
    s->lines = sbip_columns_take(arena, k, k);
    SBIP_TAKE(arena, s->deviation, s->prior->count);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    sbip_blocks_gram(b, factor.lower);
    for (size_t h = 0; h < s->prior->count; h++) {
        const double curvature = curvature_near(s->prior, map[b->coefficient[h]]);
        s->deviation[h] = 1 / sqrt(curvature);
        if (h < k) factor.lower[h * k + h] += curvature;
        if (h < k) sbip_column_at(s->lines, h)[h] = 1;
    }
    SBIP_TRY(sbip_cholesky_in_place(&factor, err));
    for (size_t h = 0; h < k; h++) sbip_cholesky_backward(&factor, sbip_column_at(s->lines, h));
    cblas_dtrmm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, r, (int)k, 1,
                s->lines.value, (int)k, b->strong.value, r);
    for (size_t h = 0; h < s->prior->count; h++) {
        double *image = sbip_column_at(b->matrix, h);
        if (h >= k) cblas_dscal(r, s->deviation[h], image, 1);
        b->square[h] = cblas_ddot(r, image, 1, image, 1);
    }
    return SBIP_OK;
}

sbip_status sbip_slice_gibbs_init(sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err) {
    const sbip_regression *regression = sampler->regression;
    slicer *s = sbip_take(arena, 1, sizeof *s);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    s->prior = regression->prior;
    SBIP_TAKE(arena, s->chains, sampler->chains);
    SBIP_TRY(sbip_blocks_init(&s->blocks, regression, arena, err));
    if (s->blocks.strong.count > MOST_STRONG)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "the data tie %zu coefficients together, and slice sampling takes %d: use fewer "
                         "parameters, a larger s, or p = 1 or 2",
                         s->blocks.strong.count, MOST_STRONG);
    SBIP_TRY(find_lines(s, sampler->map, arena, err));
    for (size_t index = 0; index < sampler->chains; index++) {
        chain *c = &s->chains[index];
        c->random = sbip_besov_sampler_stream(sampler, index);
        SBIP_TAKE(arena, c->z, s->prior->count);
        SBIP_TAKE(arena, c->residual, regression->matrix.rows);
        SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
        for (size_t h = 0; h < s->prior->count; h++) c->z[h] = sampler->map[s->blocks.coefficient[h]];
        sbip_regression_residual(regression, sampler->map, c->residual);
    }
    sampler->name = "slice Gibbs";
    sampler->warm_up = WARM_UP;
    sampler->state = s;
    sampler->step = sweep;
    return SBIP_OK;
}
