/* The zeros of the measure's orthogonal polynomials: 1, 2, 3, ... nodes, the most exact for their number.
 * The measure must be symmetric. A narrow bell gives Gauss-Hermite nodes. */
#include <lapacke.h>
#include <string.h>

#include "quadrature/rule.h"

static size_t size(unsigned level) { return level + 1; }
static size_t exactness(unsigned level) { return 2 * level + 1; }

enum { MAX_LEVEL = 255 };

/* The nodes are the eigenvalues of the recurrence's matrix, and the weights 1 / sum_k p_k(x)^2. */
static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    const size_t n = size(level);
    double zeros[MAX_LEVEL + 1] = {0}, p[MAX_LEVEL + 1];
    memcpy(p, rule->measure.b + 1, level * sizeof *p);
    if (LAPACKE_dsterf((lapack_int)n, zeros, p))
        return sbip_fail(err, SBIP_FAILED, "the nodes of a Gauss rule of %zu points did not converge", n);
    x[0] = 0;
    for (size_t i = 0, at = n % 2; i < n / 2; i++, at += 2) {
        x[at] = (zeros[i] - zeros[n - 1 - i]) / 2;
        x[at + 1] = -x[at];
    }
    for (size_t i = 0; i < n; i++) {
        sbip_measure_polynomials(&rule->measure, level, x[i], p);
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
