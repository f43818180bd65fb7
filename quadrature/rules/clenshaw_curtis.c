/* The extrema of Chebyshev polynomials: 1, 3, 5, 9, 17, ... nested nodes. */
#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <stdlib.h>

#include "quadrature/rule.h"

static size_t size(unsigned level) { return level ? ((size_t)1 << level) + 1 : 1; }

static sbip_status compute(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err) {
    (void)rule;
    x[0] = 0;
    w[0] = 1;
    if (level == 0) return SBIP_OK;

    /* The weight at cos(pi i / n) is the cosine transform of the moments E T_2k = 1 / (1 - 4 k^2), over n. */
    const size_t n = size(level) - 1;
    double *transform = malloc(n * sizeof *transform);
    if (!transform) return sbip_fail(err, SBIP_FAILED, "no memory for a rule of %zu nodes", n + 1);
    for (size_t k = 0; k < n; k++) transform[k] = 1 / (1 - 4 * pow((double)sbip_min(k, n - k), 2));
    gsl_fft_real_radix2_transform(transform, 1, n);

    w[0] = transform[n / 2] / (double)n;
    x[1] = -1;
    x[2] = 1;
    w[1] = w[2] = 0.5 / (double)(n * n - 1);
    size_t count = 3;
    for (size_t step = n / 4; step > 0; step /= 2) {
        for (size_t i = step; i < n / 2; i += 2 * step, count += 2) {
            x[count + 1] = sin(M_PI * (0.5 - (double)i / (double)n));
            x[count] = -x[count + 1];
            w[count] = w[count + 1] = transform[i] / (double)n;
        }
    }
    free(transform);
    return SBIP_OK;
}

const sbip_rule_type sbip_clenshaw_curtis = {
    .entry = {"clenshaw-curtis", "nested; 1, 3, 5, 9, ... nodes, with the end points", NULL},
    .nested = true,
    .max_level = 17,
    .max_adaptive_level = 9,
    .size = size,
    .exactness = size,
    .compute = compute,
};
