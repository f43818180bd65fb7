/* Randomize-then-optimize, with a Metropolis-Hastings step. In u, where z = g(u), the prior is standard
 * normal. Let G be diagonal with typical values of g', and M G = U S V^T without its small singular values.
 * A proposal keeps a normal draw xi outside the range of V, and solves for v = V^T u in
 *     v + S U^T (M g(u) - d) = (I + S^2)^(1/2) V^T xi.
 * With A = S V^T, v = S x and h = g / G, that is x + A h(u) = U^T d + (I + S^-2)^(1/2) V^T xi. */
#include <cblas.h>
#include <string.h>

#include "inference/besov/newton.h"
#include "inference/besov/sampler.h"
#include "inference/besov/transform.h"

/* Any cut is exact after the Metropolis step; a higher one is cheaper, and rejects more. */
#define LEAST_SINGULAR_VALUE 0.1
/* In units of the noise. */
#define ROOT_TOLERANCE 1e-6
#define CONTRACTION 0.2

enum { PILOT_DRAWS = 200, WARM_UP = 32 };

typedef struct {
    _Alignas(SBIP_CACHE_LINE) sbip_random random;
    double log_weight; /* of the present state: the posterior's density over the proposal's */
    sbip_newton newton;
    double *xi, *seen, *z, *residual;
} chain;

typedef struct {
    const sbip_regression *regression;
    sbip_transform transform;
    double *gain; /* n: the diagonal of G */
    sbip_spectrum spectrum;
    sbip_columns matrix; /* A */
    double *offset;      /* a typical value of A (h(u) - u) */
    chain *chains;
} rto;

SBIP_KERNEL static void divide(size_t count, const double *restrict gain, double *restrict value,
                               double *restrict slope) {
    for (size_t h = 0; h < count; h++) {
        const double inverse = 1 / gain[h];
        value[h] *= inverse;
        slope[h] *= inverse;
    }
}

static void apply_link(const void *context, const double *u, double *value, double *slope) {
    const rto *s = context;
    sbip_transform_apply(&s->transform, s->matrix.count, u, value, slope);
    divide(s->matrix.count, s->gain, value, slope);
}

/* Leaves the proposal in c->z. Newton's method starts at the root for a linear h. */
static sbip_status propose(const rto *s, chain *c, double *log_weight, sbip_error *err) {
    const sbip_newton *newton = &c->newton;
    const size_t n = s->matrix.count, k = s->matrix.rows;
    const double *singular = s->spectrum.value;
    sbip_fill_normals(&c->random, n, c->xi);
    memset(c->seen, 0, k * sizeof *c->seen);
    sbip_columns_add_product(s->matrix, 1, c->xi, c->seen);
    double squares = 0;
    for (size_t i = 0; i < k; i++) {
        const double along = c->seen[i] / singular[i], stretch = 1 + singular[i] * singular[i];
        newton->b[i] = s->spectrum.data[i] + sqrt(stretch) / singular[i] * along;
        newton->x[i] = (newton->b[i] - s->offset[i]) / stretch;
        c->seen[i] = newton->x[i] - along / singular[i];
        squares -= along * along;
    }
    memcpy(newton->u, c->xi, n * sizeof *c->xi);
    sbip_columns_add_transposed(s->matrix, 1, c->seen, newton->u);
    SBIP_TRY(sbip_newton_solve(newton, err));
    SBIP_TRY(sbip_cholesky_gram(&newton->hessian, s->matrix, newton->slope, err));

    for (size_t h = 0; h < n; h++) c->z[h] = s->gain[h] * newton->value[h];
    sbip_regression_residual(s->regression, c->z, c->residual);
    squares += cblas_ddot((int)s->regression->matrix.rows, c->residual, 1, c->residual, 1);
    for (size_t i = 0; i < k; i++) squares += pow(singular[i] * newton->x[i], 2);
    *log_weight = -sbip_cholesky_log_determinant(&newton->hessian) - squares / 2;
    return SBIP_OK;
}

static sbip_status step(void *state, size_t index, double *z, bool *moved, sbip_error *err) {
    const rto *s = state;
    chain *c = &s->chains[index];
    double log_weight = 0;
    SBIP_TRY(propose(s, c, &log_weight, err));
    *moved = log(sbip_random_uniform(&c->random)) < log_weight - c->log_weight;
    if (!*moved) return SBIP_OK;
    c->log_weight = log_weight;
    memcpy(z, c->z, s->matrix.count * sizeof *z);
    return SBIP_OK;
}

/* Fits the line g(u) = intercept + gain u to each coefficient's posterior, by the means of g, g' and u over a
 * short Gibbs chain. With little noise the mode of u is far from typical, and a tangent there proposes badly.
 */
static sbip_status fit_lines(const rto *s, const sbip_besov_sampler *sampler, double *intercept,
                             sbip_arena *arena, sbip_error *err) {
    const size_t n = s->regression->prior->count;
    sbip_besov_sampler pilot = {
        .regression = s->regression, .map = sampler->map, .chains = 1, .use = SBIP_PILOTS};
    double *z = sbip_take(arena, n, sizeof *z), *mean_u = sbip_take(arena, n, sizeof *mean_u);
    SBIP_TRY(sbip_gibbs_init(&pilot, arena, err));
    for (size_t draw = 0; draw < pilot.warm_up + PILOT_DRAWS; draw++) {
        bool moved;
        SBIP_TRY(sbip_evaluator_poll(&s->regression->job->evaluator, err));
        SBIP_TRY(pilot.step(pilot.state, 0, z, &moved, err));
        for (size_t h = 0; draw >= pilot.warm_up && h < n; h++) {
            double slope;
            mean_u[h] += sbip_transform_invert(&s->transform, z[h], &slope) / PILOT_DRAWS;
            intercept[h] += z[h] / PILOT_DRAWS;
            s->gain[h] += slope / PILOT_DRAWS;
        }
    }
    for (size_t h = 0; h < n; h++) intercept[h] -= s->gain[h] * mean_u[h];
    return SBIP_OK;
}

static sbip_status linearise(rto *s, const sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err) {
    const sbip_regression *regression = s->regression;
    const size_t n = regression->prior->count;
    double *intercept = sbip_take(arena, n, sizeof *intercept);
    SBIP_TAKE(arena, s->gain, n);
    SBIP_TRY(sbip_transform_init(&s->transform, regression->prior->p, arena, err));
    sbip_arena pilot_arena = {0};
    const sbip_status status = fit_lines(s, sampler, intercept, &pilot_arena, err);
    sbip_arena_free(&pilot_arena);
    SBIP_TRY(status);
    SBIP_TRY(sbip_columns_spectrum(regression->matrix, s->gain, regression->data, arena, &s->spectrum, err));

    size_t k = 0;
    while (k < regression->matrix.rows && s->spectrum.value[k] > LEAST_SINGULAR_VALUE) k++;
    s->matrix = sbip_columns_take(arena, k, n);
    SBIP_TAKE(arena, s->offset, k);
    SBIP_TRY(sbip_arena_check(arena, "the RTO sampler", err));
    for (size_t h = 0; h < n; h++) {
        for (size_t i = 0; i < k; i++)
            sbip_column_at(s->matrix, h)[i] = s->spectrum.value[i] * sbip_column_at(s->spectrum.right, h)[i];
        intercept[h] /= s->gain[h];
    }
    sbip_columns_add_product(s->matrix, 1, intercept, s->offset);
    return SBIP_OK;
}

sbip_status sbip_rto_init(sbip_besov_sampler *sampler, sbip_arena *arena, sbip_error *err) {
    rto *s = sbip_take(arena, 1, sizeof *s);
    SBIP_TRY(sbip_arena_check(arena, "the RTO sampler", err));
    s->regression = sampler->regression;
    SBIP_TAKE(arena, s->chains, sampler->chains);
    SBIP_TRY(linearise(s, sampler, arena, err));
    for (size_t index = 0; index < sampler->chains; index++) {
        chain *c = &s->chains[index];
        *c = (chain){.random = sbip_besov_sampler_stream(sampler, index),
                     .log_weight = -INFINITY,
                     .newton = {.matrix = s->matrix,
                                .link = apply_link,
                                .context = s,
                                .tolerance = ROOT_TOLERANCE,
                                .contraction = CONTRACTION}};
        c->xi = sbip_take_tiled(arena, s->matrix.count);
        SBIP_TAKE(arena, c->seen, s->matrix.rows);
        SBIP_TAKE(arena, c->z, s->matrix.count);
        SBIP_TAKE(arena, c->residual, s->regression->matrix.rows);
        SBIP_TRY(sbip_newton_init(&c->newton, arena, err));
    }
    sampler->name = sbip_print(arena, "rank-%zu RTO", s->matrix.rows);
    sampler->warm_up = WARM_UP;
    sampler->state = s;
    sampler->step = step;
    return sbip_arena_check(arena, "the RTO sampler", err);
}
