/* The zeros of the measure's orthogonal polynomials, the most exact for their number.
 * The measure must be symmetric. A narrow bell gives Gauss-Hermite nodes. */
#include <lapacke.h>
#include <string.h>

#include "quadrature/rule.h"

static size_t size(unsigned level) { return level + 1; }
static size_t exactness(unsigned level) { return 2 * level + 1; }

static size_t odd_size(unsigned level) { return size(2 * level); }
static size_t odd_exactness(unsigned level) { return exactness(2 * level); }

enum { MAX_LEVEL = 255 };

/* The nodes are the eigenvalues of the recurrence's matrix, and the weights 1 / sum_k p_k(x)^2. */
static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    const size_t n = rule->type->size(level);
    double zeros[MAX_LEVEL + 1] = {0}, p[MAX_LEVEL + 1];
    memcpy(p, rule->measure.b + 1, (n - 1) * sizeof *p);
    if (LAPACKE_dsterf((lapack_int)n, zeros, p))
        return sbip_fail(err, SBIP_FAILED, "the nodes of a Gauss rule of %zu points did not converge", n);
    x[0] = 0;
    for (size_t i = 0, at = n % 2; i < n / 2; i++, at += 2) {
        x[at] = (zeros[i] - zeros[n - 1 - i]) / 2;
        x[at + 1] = -x[at];
    }
    for (size_t i = 0; i < n; i++) {
        sbip_measure_polynomials(&rule->measure, n - 1, x[i], p);
        double square = 0;
        for (size_t k = 0; k < n; k++) square += p[k] * p[k];
        w[i] = 1 / square;
    }
    return SBIP_OK;
}

const sbip_rule_type sbip_gauss_legendre = {
    .entry = {"gauss-legendre", "not nested; 1, 2, 3, 4, ... nodes", NULL},
    .projects = true,
    .max_level = MAX_LEVEL,
    .max_adaptive_level = 127,
    .size = size,
    .exactness = exactness,
    .compute = compute,
};

const sbip_rule_type sbip_gauss_hermite = {
    .entry = {"gauss-hermite", "for a normal measure; not nested; 1, 2, 3, 4, ... nodes", NULL},
    .is_normal = true,
    .projects = true,
    .max_level = 127,
    .max_adaptive_level = 127,
    .size = size,
    .exactness = exactness,
    .compute = compute,
};

const sbip_rule_type sbip_odd_gauss = {
    .entry = {"odd-gauss", "not nested; 1, 3, 5, 7, ... nodes", NULL},
    .projects = true,
    .max_level = MAX_LEVEL / 2,
    .max_adaptive_level = MAX_LEVEL / 4,
    .size = odd_size,
    .exactness = odd_exactness,
    .compute = compute,
};
