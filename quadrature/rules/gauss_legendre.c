/* The zeros of Legendre polynomials: 1, 2, 3, ... nodes, the most exact for their number. */
#include <gsl/gsl_integration.h>

#include "quadrature/rule.h"

static size_t size(unsigned level) { return level + 1; }
static size_t exactness(unsigned level) { return 2 * level + 1; }

static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    (void)rule;
    const size_t n = size(level);
    gsl_integration_fixed_workspace *gauss =
        gsl_integration_fixed_alloc(gsl_integration_fixed_legendre, n, -1, 1, 0, 0);
    if (!gauss) return sbip_fail(err, SBIP_FAILED, "no memory for a rule of %zu nodes", n);
    const double *nodes = gsl_integration_fixed_nodes(gauss), *weights = gsl_integration_fixed_weights(gauss);
    /* Mirror images are averaged, so that the rule is symmetric to the last bit. */
    x[0] = 0;
    w[0] = weights[n / 2] / 2;
    for (size_t i = 0, at = n % 2; i < n / 2; i++, at += 2) {
        x[at] = (nodes[i] - nodes[n - 1 - i]) / 2;
        x[at + 1] = -x[at];
        w[at] = w[at + 1] = (weights[i] + weights[n - 1 - i]) / 4;
    }
    gsl_integration_fixed_free(gauss);
    return SBIP_OK;
}

const sbip_rule_type sbip_gauss_legendre = {
    .entry = {"gauss-legendre", "not nested; 1, 2, 3, 4, ... nodes", NULL},
    .projects = true,
    .max_level = 255,
    .max_adaptive_level = 127,
    .size = size,
    .exactness = exactness,
    .compute = compute,
};
