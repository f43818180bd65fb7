/* Patterson's nested extensions of the midpoint rule: 1, 3, 7, 15, ... nodes.
 *
 * With t = x^2, a level's nodes are the zeros of x f(t). The next level multiplies f by the monic k of degree
 * deg f + 1 with E[t^(i+1) f k] = 0 for i <= deg f, which adds one zero to each gap. This loses several bits
 * per node, so it runs in MPFR. Interpolation at these nodes is as unstable, so the rule projects instead. */
#include <math.h>
#include <mpfr.h>
#include <pthread.h>
#include <string.h>

#include "quadrature/rule.h"

#define NEAREST MPFR_RNDN

enum { MAX_LEVEL = 8, SCALARS = 5, ROOT_BITS = 100, MAX_NEWTON_STEPS = 200 };

typedef struct {
    size_t degree;   /* of f, and the number of its zeros */
    mpfr_t *f, *k;   /* coefficients, lowest first */
    mpfr_t *zeros;   /* in the order of their levels */
    mpfr_t *moments; /* E[t^i], then scratch */
    mpfr_t *system;  /* the equations for k, with their right-hand sides */
    mpfr_t *scalar;
} extension;

static size_t size(unsigned level) { return ((size_t)2 << level) - 1; }
static size_t exactness(unsigned level) { return level ? ((size_t)3 << level) - 1 : 1; }

/* sum = E[t^shift (f[from] + f[from + 1] t + ...)], where E t^i = 1 / (2 i + 1). */
static void expect(const extension *e, size_t from, size_t shift, mpfr_t sum) {
    mpfr_set_zero(sum, 1);
    for (size_t i = from; i <= e->degree; i++) {
        mpfr_div_ui(e->scalar[0], e->f[i], 2 * (i - from + shift) + 1, NEAREST);
        mpfr_add(sum, sum, e->scalar[0], NEAREST);
    }
}

static void horner(mpfr_t *coefficients, size_t degree, mpfr_t t, mpfr_t value, mpfr_t slope) {
    mpfr_set(value, coefficients[degree], NEAREST);
    mpfr_set_zero(slope, 1);
    for (size_t i = degree; i-- > 0;) {
        mpfr_fma(slope, slope, t, value, NEAREST);
        mpfr_fma(value, value, t, coefficients[i], NEAREST);
    }
}

/* Gaussian elimination on the Hankel system. Its leading minors vanish, so it has to pivot. */
static void find_factor(const extension *e) {
    const size_t n = e->degree + 1, stride = n + 1;
    mpfr_t *a = e->system, *product = e->scalar;
    for (size_t i = 0; i < 2 * n; i++) expect(e, 0, i + 1, e->moments[i]);
    for (size_t i = 0; i < n * stride; i++) mpfr_set(a[i], e->moments[i / stride + i % stride], NEAREST);
    for (size_t column = 0; column < n; column++) {
        size_t pivot = column;
        for (size_t i = column + 1; i < n; i++)
            if (mpfr_cmpabs(a[i * stride + column], a[pivot * stride + column]) > 0) pivot = i;
        mpfr_t *row = a + column * stride;
        for (size_t j = column; j <= n; j++) mpfr_swap(row[j], a[pivot * stride + j]);
        for (size_t j = column + 1; j <= n; j++) mpfr_div(row[j], row[j], row[column], NEAREST);
        for (size_t i = column + 1; i < n; i++) {
            for (size_t j = column + 1; j <= n; j++) {
                mpfr_mul(*product, a[i * stride + column], row[j], NEAREST);
                mpfr_sub(a[i * stride + j], a[i * stride + j], *product, NEAREST);
            }
        }
    }
    mpfr_set_ui(e->k[n], 1, NEAREST);
    for (size_t i = n; i-- > 0;) {
        mpfr_set_zero(e->k[i], 1);
        for (size_t j = i + 1; j <= n; j++) mpfr_fma(e->k[i], a[i * stride + j], e->k[j], e->k[i], NEAREST);
        mpfr_neg(e->k[i], e->k[i], NEAREST);
    }
}

/* Newton's method for the zero of k in the gap above `lower`, from the gap's middle in the angle acos x. */
static bool find_zero(const extension *e, double lower, mpfr_t zero) {
    double upper = 1;
    for (size_t i = 0; i < e->degree; i++) {
        const double other = mpfr_get_d(e->zeros[i], NEAREST);
        if (other > lower) upper = fmin(upper, other);
    }
    const double share = upper < 1 ? 0.5 : 0.375; /* the last zero lies nearer to 1 */
    mpfr_set_d(zero, pow(cos(share * acos(sqrt(lower)) + (1 - share) * acos(sqrt(upper))), 2), NEAREST);
    mpfr_t *step = e->scalar, *slope = e->scalar + 1;
    for (unsigned i = 0; i < MAX_NEWTON_STEPS; i++) {
        horner(e->k, e->degree + 1, zero, *step, *slope);
        mpfr_div(*step, *step, *slope, NEAREST);
        mpfr_sub(zero, zero, *step, NEAREST);
        if (fabs(mpfr_get_d(*step, NEAREST)) < ldexp(1, -ROOT_BITS))
            return mpfr_cmp_d(zero, lower) > 0 && mpfr_cmp_d(zero, upper) < 0;
    }
    return false;
}

static bool extend(extension *e) {
    const size_t old = e->degree;
    find_factor(e);
    for (size_t i = 0; i <= old; i++)
        if (!find_zero(e, i ? mpfr_get_d(e->zeros[i - 1], NEAREST) : 0, e->zeros[old + i])) return false;
    e->degree = 2 * old + 1;
    for (size_t i = e->degree + 1; i-- > 0;) {
        mpfr_set_zero(*e->scalar, 1);
        for (size_t j = i > old + 1 ? i - old - 1 : 0; j <= sbip_min(i, old); j++)
            mpfr_fma(*e->scalar, e->f[j], e->k[i - j], *e->scalar, NEAREST);
        mpfr_swap(e->f[i], *e->scalar);
    }
    return true;
}

/* The weight at a zero z of p = x f is E[p(x) / (x - z)] / p'(z). The numerator is a polynomial in z^2. */
static void write_rule(const extension *e, double *x, double *w) {
    for (size_t i = 0; i <= e->degree; i++) expect(e, i, 0, e->moments[i]);
    mpfr_t *numerator = e->scalar + 1, *slope = e->scalar + 2, *unused = e->scalar + 3, *root = e->scalar + 4;
    mpfr_div(*numerator, e->moments[0], e->f[0], NEAREST);
    x[0] = 0;
    w[0] = mpfr_get_d(*numerator, NEAREST);
    for (size_t i = 0; i < e->degree; i++) {
        horner(e->moments, e->degree, e->zeros[i], *numerator, *unused);
        horner(e->f, e->degree, e->zeros[i], *unused, *slope);
        mpfr_mul(*slope, *slope, e->zeros[i], NEAREST);
        mpfr_div(*numerator, *numerator, *slope, NEAREST);
        mpfr_sqrt(*root, e->zeros[i], NEAREST);
        x[2 * i + 2] = mpfr_get_d(*root, NEAREST);
        x[2 * i + 1] = -x[2 * i + 2];
        w[2 * i + 1] = w[2 * i + 2] = mpfr_get_d(*numerator, NEAREST) / 2;
    }
}

static sbip_status derive(unsigned level, double *x, double *w, sbip_error *err) {
    const size_t terms = (size_t)1 << level, count = SCALARS + 4 * (terms + 1) + terms / 2 * (terms / 2 + 1);
    sbip_arena arena = {0};
    mpfr_t *numbers = sbip_take(&arena, count, sizeof *numbers);
    SBIP_TRY(sbip_arena_check(&arena, "a rule", err));
    for (size_t i = 0; i < count; i++) mpfr_init2(numbers[i], (mpfr_prec_t)(192 + 6 * terms));

    extension e = {.scalar = numbers, .f = numbers + SCALARS};
    e.k = e.f + terms + 1;
    e.zeros = e.k + terms + 1;
    e.moments = e.zeros + terms + 1;
    e.system = e.moments + terms + 1;
    mpfr_set_ui(e.f[0], 1, NEAREST);
    bool found = true;
    for (unsigned l = 0; found && l < level; l++) found = extend(&e);
    if (found) write_rule(&e, x, w);

    for (size_t i = 0; i < count; i++) mpfr_clear(numbers[i]);
    sbip_arena_free(&arena);
    return found ? SBIP_OK
                 : sbip_fail(err, SBIP_FAILED, "Newton's method lost a node of Patterson's level %u", level);
}

/* The last level is slow, and a study makes many runs, so a process derives each level once. */
static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    (void)rule;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double nodes[4 << MAX_LEVEL], weights[4 << MAX_LEVEL]; /* a level's start at its size */
    static bool is_known[MAX_LEVEL + 1];
    const size_t count = size(level);
    pthread_mutex_lock(&lock);
    const sbip_status status = is_known[level] ? SBIP_OK : derive(level, nodes + count, weights + count, err);
    is_known[level] = status == SBIP_OK;
    memcpy(x, nodes + count, count * sizeof *x);
    memcpy(w, weights + count, count * sizeof *w);
    pthread_mutex_unlock(&lock);
    return status;
}

const sbip_rule_type sbip_gauss_patterson = {
    .entry = {"gauss-patterson", "nested; 1, 3, 7, 15, ... nodes; the most accurate for integrals", NULL},
    .nested = true,
    .projects = true,
    .max_level = MAX_LEVEL,
    .max_adaptive_level = MAX_LEVEL,
    .size = size,
    .exactness = exactness,
    .compute = compute,
};
