/* A probability measure on [-1, 1] and its orthonormal polynomials,
 *     b[k+1] p[k+1](x) = (x - a[k]) p[k](x) - b[k] p[k-1](x),   p[0] = 1. */
#ifndef SBIP_QUADRATURE_MEASURE_H
#define SBIP_QUADRATURE_MEASURE_H

#include "core/arena.h"

/* The density is proportional to exp(-precision (x - centre)^2 / 2). Zero is the uniform measure. */
typedef struct {
    double centre, precision;
} sbip_bell;

/* The standard normal measure is a bell with this many deviations in [0, 1]. Past them it underflows. */
#define SBIP_NORMAL_REACH 40.0
#define SBIP_NORMAL_BELL ((sbip_bell){0, SBIP_NORMAL_REACH * SBIP_NORMAL_REACH})

static inline bool sbip_is_standard_normal(sbip_bell bell) {
    return bell.centre == 0 && bell.precision == SBIP_NORMAL_BELL.precision;
}

typedef struct {
    sbip_bell bell;
    size_t max_degree;
    double *a, *b; /* max_degree + 1 */
} sbip_measure;

sbip_status sbip_measure_init(sbip_measure *measure, sbip_bell bell, sbip_arena *arena, sbip_error *err);

/* Maps a uniform point of (-1, 1) to one that follows the measure. */
double sbip_measure_draw(const sbip_measure *measure, double uniform);

/* Writes p[0](x) ... p[degree](x). */
void sbip_measure_polynomials(const sbip_measure *measure, size_t degree, double x, double *p);

#endif
