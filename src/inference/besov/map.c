/* The proximal point method: each round adds sum (z_h - c_h)^2 / (2 sigma_h), for the last round's c and a
 * larger sigma. In terms of the residual x = d - M z, a round solves x + M prox(c + sigma M^T x) = d. Then
 * (z - c) / sigma is what z lacks of optimality, and for p = 1 its zeros are exact. */
#include "inference/besov/map.h"

#include <math.h>
#include <string.h>

#include "inference/besov/newton.h"

#define OPTIMALITY 1e-10
#define LEVEL 1e-5
#define GROWTH 5.0
/* For p = 1, a coefficient's rounding error is sigma times that of 1, and the Hessian's condition number is
 * about sigma |M_h|^2. Both are capped. */
#define LONGEST_STEP 1e6
#define WORST_CONDITION 1e12

enum { MOST_ROUNDS = 200, MOST_ROOT_STEPS = 100 };

typedef struct {
    const sbip_besov *prior;
    double *centre, *sigma;
} proximal;

/* The root of z + sigma z^(p - 1) = w > 0. The logarithm of the left side is convex in log z, so Newton's
 * method falls to the root from above. */
static double shrink(double p, double sigma, double w) {
    if (p == 1) return fmax(w - sigma, 0);
    double z = fmin(w, pow(w / sigma, 1 / (p - 1)));
    for (size_t steps = 0; isnormal(z) && steps < MOST_ROOT_STEPS; steps++) {
        const double pull = sigma * pow(z, p - 1);
        const double fall = log((z + pull) / w) * (z + pull) / (z + (p - 1) * pull);
        z *= exp(-fall);
        if (fall < 1e-12) break;
    }
    return z;
}

static void apply_prox(const void *context, const double *u, double *value, double *slope) {
    const proximal *step = context;
    const double p = step->prior->p;
    for (size_t h = 0; h < step->prior->count; h++) {
        const double sigma = step->sigma[h], w = step->centre[h] + sigma * u[h],
                     z = shrink(p, sigma, fabs(w));
        value[h] = copysign(z, w);
        slope[h] = p > 1 ? 1 / (1 / sigma + (p - 1) * pow(z, p - 2)) : z > 0 ? sigma : 0;
    }
}

static sbip_status minimise(const sbip_regression *regression, double *z, sbip_arena *arena,
                            sbip_error *err) {
    const size_t n = regression->prior->count;
    proximal step = {regression->prior, z, sbip_take(arena, n, sizeof *z)};
    sbip_newton newton = {
        .matrix = regression->matrix, .link = apply_prox, .context = &step, .tolerance = OPTIMALITY};
    SBIP_TRY(sbip_newton_init(&newton, arena, err));
    memcpy(newton.b, regression->data, regression->matrix.rows * sizeof *z);
    memset(z, 0, n * sizeof *z);
    double lack = INFINITY, stride = 0;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        const double reach = fmin(pow(GROWTH, (double)round), step.prior->p > 1 ? INFINITY : WORST_CONDITION);
        for (size_t h = 0; h < n; h++)
            step.sigma[h] = fmin(reach / (1 + regression->square[h]), LONGEST_STEP * (1 + fabs(z[h])));
        SBIP_TRY(sbip_evaluator_poll(&regression->job->evaluator, err));
        SBIP_TRY(sbip_newton_solve(&newton, err));
        const double before = lack;
        lack = 0;
        for (size_t h = 0; h < n; h++)
            lack = fmax(lack, fabs(newton.value[h] - z[h]) / step.sigma[h] / (1 + fabs(newton.u[h])));
        /* Along a nearly level valley every round takes the same short step, so the next starts ever further
         * on. */
        const bool drifts = lack > OPTIMALITY && lack < LEVEL && lack > before / 2 && lack < 1.01 * before;
        stride = drifts ? 2 * stride + 1 : 0;
        for (size_t h = 0; h < n; h++) z[h] = newton.value[h] + stride * (newton.value[h] - z[h]);
        if (lack <= OPTIMALITY) return SBIP_OK;
    }
    return sbip_fail(err, SBIP_NOT_CONVERGED, "its gradient is still %.2g after %d rounds", lack,
                     MOST_ROUNDS);
}

sbip_status sbip_besov_map(const sbip_regression *regression, double *z, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_error cause;
    const sbip_status status = minimise(regression, z, &arena, &cause);
    sbip_arena_free(&arena);
    return status == SBIP_OK ? status
                             : sbip_fail(err, status, "the MAP point was not found: %s", cause.message);
}
