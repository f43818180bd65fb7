/* Scale-mixture Gibbs sampling, for p <= 2. Given the precisions tau, the posterior is normal. A sweep draws
 * tau, then the strong coefficients together, and then each weak one. Every draw is exact. */
#include <cblas.h>
#include <string.h>

#include "inference/besov/blocks.h"
#include "inference/besov/mixture.h"
#include "inference/besov/sampler.h"

/* Past this, M^T M + diag(tau) rounds too much of tau away. */
#define LARGEST_GRAM 1e10
/* The mean cost of a precision, past which slice sampling is cheaper. */
#define COSTLY_PRECISION 64.0

enum { WARM_UP = 100 };

/* The arrays are in the order of the blocks. */
typedef struct {
    _Alignas(SBIP_CACHE_LINE) sbip_random random;
    double *z, *tau, *normal, *noise;
    double *residual; /* d - M z */
    sbip_cholesky factor;
} chain;

typedef struct {
    const sbip_besov *prior;
    sbip_blocks blocks;
    double *gram; /* of the strong columns; NULL if they are drawn in the space of the data */
    chain *chains;
} gibbs;

/* These two get the residual e of the weak coefficients alone.
 * With L L^T = M^T M + diag(tau), z = L^-T (L^-1 M^T e + normal). */
static sbip_status draw_by_precision(const gibbs *g, chain *c, sbip_error *err) {
    const size_t k = g->blocks.strong.count;
    memcpy(c->factor.lower, g->gram, k * k * sizeof *g->gram);
    for (size_t h = 0; h < k; h++) c->factor.lower[h * k + h] += c->tau[h];
    SBIP_TRY(sbip_cholesky_in_place(&c->factor, err));
    memset(c->z, 0, k * sizeof *c->z);
    sbip_columns_add_transposed(g->blocks.strong, 1, c->residual, c->z);
    sbip_cholesky_forward(&c->factor, c->z);
    for (size_t h = 0; h < k; h++) c->z[h] += c->normal[h];
    sbip_cholesky_backward(&c->factor, c->z);
    return SBIP_OK;
}

/* With T = diag(1 / tau) and a ~ N(0, T), z = a + T M^T (I + M T M^T)^-1 (e - M a + noise). */
static sbip_status draw_by_data(const gibbs *g, chain *c, sbip_error *err) {
    const sbip_columns strong = g->blocks.strong;
    double *variance = c->tau, *pull = c->normal;
    for (size_t h = 0; h < strong.count; h++) {
        variance[h] = 1 / c->tau[h];
        c->z[h] = sqrt(variance[h]) * c->normal[h];
    }
    SBIP_TRY(sbip_cholesky_gram(&c->factor, strong, variance, err));
    sbip_fill_normals(&c->random, strong.rows, c->noise);
    for (size_t i = 0; i < strong.rows; i++) c->noise[i] += c->residual[i];
    sbip_columns_add_product(strong, -1, c->z, c->noise);
    sbip_cholesky_forward(&c->factor, c->noise);
    sbip_cholesky_backward(&c->factor, c->noise);
    memset(pull, 0, strong.count * sizeof *pull);
    sbip_columns_add_transposed(strong, 1, c->noise, pull);
    for (size_t h = 0; h < strong.count; h++) c->z[h] += variance[h] * pull[h];
    return SBIP_OK;
}

SBIP_KERNEL static void draw_weak(const sbip_blocks *blocks, const chain *c) {
    const size_t r = blocks->matrix.rows;
    double *restrict residual = c->residual;
    for (size_t h = blocks->strong.count; h < blocks->matrix.count; h++) {
        const double *restrict column = sbip_column_at(blocks->matrix, h);
        const double variance = 1 / (blocks->square[h] + c->tau[h]);
        const double drift = sqrt(variance) * c->normal[h] - variance * c->tau[h] * c->z[h];
        const double change = drift + variance * cblas_ddot((int)r, column, 1, residual, 1);
        c->z[h] += change;
        for (size_t i = 0; i < r; i++) residual[i] -= change * column[i];
    }
}

static sbip_status sweep(void *state, size_t index, double *z, bool *moved, sbip_error *err) {
    const gibbs *g = state;
    chain *c = &g->chains[index];
    const size_t n = g->prior->count;
    sbip_draw_precisions(g->prior->p, n, c->z, &c->random, c->tau);
    sbip_fill_normals(&c->random, n, c->normal);
    sbip_columns_add_product(g->blocks.strong, 1, c->z, c->residual);
    SBIP_TRY(g->gram ? draw_by_precision(g, c, err) : draw_by_data(g, c, err));
    sbip_columns_add_product(g->blocks.strong, -1, c->z, c->residual);
    draw_weak(&g->blocks, c);
    for (size_t h = 0; h < n; h++) z[g->blocks.coefficient[h]] = c->z[h];
    *moved = true;
    return SBIP_OK;
}

/* Chains start as far from the MAP point as the prior is wide, so that R-hat sees a slow approach. */
static sbip_status start_chain(const sbip_besov_sampler *sampler, const gibbs *g, size_t index,
                               sbip_arena *arena, sbip_error *err) {
    const size_t n = g->prior->count, r = g->blocks.matrix.rows;
    chain *c = &g->chains[index];
    c->random = sbip_besov_sampler_stream(sampler, index);
    c->z = sbip_take_tiled(arena, n);
    c->tau = sbip_take_tiled(arena, n);
    c->normal = sbip_take_tiled(arena, n);
    c->noise = sbip_take_tiled(arena, r);
    SBIP_TAKE(arena, c->residual, r);
    c->factor = sbip_cholesky_take(arena, g->gram ? g->blocks.strong.count : r);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    sbip_fill_normals(&c->random, n, c->normal);
    for (size_t h = 0; h < n; h++)
        c->z[h] = sampler->map[g->blocks.coefficient[h]] + sqrt(g->prior->variance) * c->normal[h];
    memcpy(c->residual, sampler->regression->data, r * sizeof *c->residual);
    sbip_columns_add_product(g->blocks.matrix, -1, c->z, c->residual);
    return SBIP_OK;
}

static sbip_status mixture_gibbs_init(sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err) {
    gibbs *g = sbip_take(arena, 1, sizeof *g);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    g->prior = sampler->regression->prior;
    SBIP_TRY(sbip_blocks_init(&g->blocks, sampler->regression, arena, err));
    const size_t k = g->blocks.strong.count, r = g->blocks.strong.rows;
    const bool precision_is_cheaper = k * k * k < r * r * (3 * k + r);
    if (precision_is_cheaper && g->blocks.square[0] <= LARGEST_GRAM) SBIP_TAKE(arena, g->gram, k * k);
    SBIP_TAKE(arena, g->chains, sampler->chains);
    SBIP_TRY(sbip_arena_check(arena, "the Gibbs sampler", err));
    if (g->gram) sbip_blocks_gram(&g->blocks, g->gram);
    for (size_t c = 0; c < sampler->chains; c++) SBIP_TRY(start_chain(sampler, g, c, arena, err));
    sampler->name = "scale-mixture Gibbs";
    sampler->warm_up = WARM_UP;
    sampler->state = g;
    sampler->step = sweep;
    return SBIP_OK;
}

sbip_status sbip_gibbs_init(sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err) {
    const sbip_besov *prior = sampler->regression->prior;
    double cost = 0;
    for (size_t h = 0; h < prior->count; h++) cost += sbip_precision_cost(prior->p, sampler->map[h]);
    const bool is_mixture = prior->p <= 2 && cost <= COSTLY_PRECISION * (double)prior->count;
    return (is_mixture ? mixture_gibbs_init : sbip_slice_gibbs_init)(sampler, arena, err);
}
