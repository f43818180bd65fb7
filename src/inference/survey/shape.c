#include "inference/survey/shape.h"

#include <gsl/gsl_cdf.h>

#define FARTHEST_KNOT 6.5
/* A profile sees only some of the posterior, so no part of the step gets much thinner than it was. */
#define LEAST_DENSITY 0.02
#define LEAST_VARIANCE 1e-4
#define MARGIN 1e-15

void sbip_shape_init(sbip_shape *shape) {
    *shape = (sbip_shape){.knot[SBIP_KNOTS - 1] = 1};
    for (size_t k = 1; k + 1 < SBIP_KNOTS; k++)
        shape->knot[k] = gsl_cdf_ugaussian_P(FARTHEST_KNOT * (2 * (double)k / (SBIP_KNOTS - 1) - 1));
}

static double accumulate(sbip_shape *shape, const double *density) {
    for (size_t k = 1; k < SBIP_KNOTS; k++)
        shape->below[k] =
            shape->below[k - 1] + (shape->knot[k] - shape->knot[k - 1]) * (density[k] + density[k - 1]) / 2;
    return shape->below[SBIP_KNOTS - 1];
}

void sbip_shape_add(sbip_shape *shape, const double *profile) {
    double density[SBIP_KNOTS], highest = -INFINITY;
    for (size_t k = 1; k + 1 < SBIP_KNOTS; k++) highest = fmax(highest, profile[k]);
    for (size_t k = 0; k < SBIP_KNOTS; k++)
        density[k] = exp(profile[k == 0 ? 1 : k + 1 == SBIP_KNOTS ? k - 1 : k] - highest);
    const double mass = accumulate(shape, density);
    for (size_t k = 0; k < SBIP_KNOTS; k++) shape->density[k] += density[k] / mass;
}

bool sbip_shape_finish(sbip_shape *shape) {
    const double least = LEAST_DENSITY * accumulate(shape, shape->density);
    for (size_t k = 0; k < SBIP_KNOTS; k++) shape->density[k] = fmax(shape->density[k], least);
    const double mass = accumulate(shape, shape->density);
    double variance = 0;
    for (size_t k = 0; k < SBIP_KNOTS; k++) {
        shape->density[k] /= mass;
        shape->below[k] /= mass;
        if (k)
            variance += (shape->below[k] - shape->below[k - 1]) *
                        ((shape->density[k] + shape->density[k - 1]) / 2 - 1);
    }
    for (size_t k = 0; k + 1 < SBIP_KNOTS; k++)
        shape->slope[k] = (shape->density[k + 1] - shape->density[k]) / (shape->knot[k + 1] - shape->knot[k]);
    return variance > LEAST_VARIANCE;
}

/* For each lane, the last entry of a rising table that is not above x, short of the end. Counting is faster
 * than a bisection, whose loads do not vectorise. */
SBIP_INLINE void find_intervals(const double *table, const double *x, size_t *k) {
    SBIP_EACH_LANE(lane) k[lane] = 0;
    for (size_t i = 1; i + 1 < SBIP_KNOTS; i++)
        SBIP_EACH_LANE(lane) k[lane] += table[i] <= x[lane];
}

SBIP_KERNEL static void draw(const sbip_shape *shape, const double *uniform, double *t, double *log_density) {
    sbip_lanes density;
    size_t intervals[SBIP_LANES];
    find_intervals(shape->below, uniform, intervals);
    SBIP_EACH_LANE(lane) {
        const size_t k = intervals[lane];
        const double rest = uniform[lane] - shape->below[k], start = shape->density[k];
        density[lane] = sqrt(fabs(start * start + 2 * shape->slope[k] * rest));
        const double place = shape->knot[k] + 2 * rest / (start + density[lane]);
        t[lane] = place < MARGIN ? MARGIN : place > 1 - MARGIN ? 1 - MARGIN : place;
    }
    SBIP_EACH_LANE(lane) log_density[lane] += log(density[lane]);
}

SBIP_KERNEL static void weigh(const sbip_shape *shape, const double *t, double *log_density) {
    sbip_lanes density;
    size_t intervals[SBIP_LANES];
    find_intervals(shape->knot, t, intervals);
    SBIP_EACH_LANE(lane) {
        const double place = t[lane] < 0 ? 0 : t[lane] > 1 ? 1 : t[lane];
        const size_t k = intervals[lane];
        density[lane] = fabs(shape->density[k] + shape->slope[k] * (place - shape->knot[k]));
    }
    SBIP_EACH_LANE(lane) log_density[lane] += log(density[lane]);
}

void sbip_shape_draw(const sbip_shape *shape, const double *uniform, double *t, double *log_density) {
    draw(shape, uniform, t, log_density);
}

void sbip_shape_weigh(const sbip_shape *shape, const double *t, double *log_density) {
    weigh(shape, t, log_density);
}
