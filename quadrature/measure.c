#include "quadrature/measure.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { UNIFORM_DEGREES = 512, NORMAL_DEGREES = 128, BELL_DEGREES = 32, SAMPLES = 512 };

/* Stieltjes' procedure on a midpoint rule in the angle, over the part of [-1, 1] that the bell's polynomials
 * reach. They are orthonormal for that discrete measure, which is all that an error indicator needs. */
static void orthonormalise(sbip_measure *measure) {
    const sbip_bell bell = measure->bell;
    const double reach = 14 / sqrt(bell.precision);
    const double lower = fmax(-1, bell.centre - reach), upper = fmin(1, bell.centre + reach);
    double x[SAMPLES], current[SAMPLES], previous[SAMPLES] = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        const double angle = M_PI * ((double)i + 0.5) / SAMPLES;
        x[i] = 0.5 * (lower + upper - (upper - lower) * cos(angle));
        current[i] = sqrt(sin(angle)) * exp(-0.25 * bell.precision * pow(x[i] - bell.centre, 2));
    }
    for (size_t k = 0; k <= measure->max_degree; k++) {
        double square = 0, moment = 0;
        for (size_t i = 0; i < SAMPLES; i++) {
            square += current[i] * current[i];
            moment += x[i] * current[i] * current[i];
        }
        measure->a[k] = moment / square;
        measure->b[k] = sqrt(square);
        for (size_t i = 0; i < SAMPLES; i++) {
            const double unit = current[i] / measure->b[k];
            current[i] = (x[i] - measure->a[k]) * unit - measure->b[k] * previous[i];
            previous[i] = unit;
        }
    }
    measure->b[0] = 0;
}

sbip_status sbip_measure_init(sbip_measure *measure, sbip_bell bell, sbip_arena *arena, sbip_error *err) {
    const bool uniform = !(bell.precision > 0);
    const bool normal = sbip_is_standard_normal(bell);
    *measure = (sbip_measure){.bell = bell,
                              .max_degree = uniform  ? UNIFORM_DEGREES
                                            : normal ? NORMAL_DEGREES
                                                     : BELL_DEGREES};
    SBIP_TAKE(arena, measure->a, measure->max_degree + 1);
    SBIP_TAKE(arena, measure->b, measure->max_degree + 1);
    SBIP_TRY(sbip_arena_check(arena, "orthogonal polynomials", err));
    for (size_t k = 1; k <= measure->max_degree; k++)
        measure->b[k] = normal ? sqrt((double)k / bell.precision) : (double)k / sqrt((double)(4 * k * k - 1));
    if (!uniform && !normal) orthonormalise(measure);
    return SBIP_OK;
}

double sbip_measure_draw(const sbip_measure *measure, double uniform) {
    const sbip_bell bell = measure->bell;
    if (!(bell.precision > 0)) return uniform;
    const double std = 1 / sqrt(bell.precision), below = gsl_cdf_gaussian_P(-1 - bell.centre, std);
    return bell.centre +
           gsl_cdf_gaussian_Pinv(
               below + (gsl_cdf_gaussian_P(1 - bell.centre, std) - below) * (1 + uniform) / 2, std);
}

void sbip_measure_polynomials(const sbip_measure *measure, size_t degree, double x, double *p) {
    p[0] = 1;
    for (size_t k = 0; k < degree; k++)
        p[k + 1] = ((x - measure->a[k]) * p[k] - (k ? measure->b[k] * p[k - 1] : 0)) / measure->b[k + 1];
}
