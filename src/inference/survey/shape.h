/* A density on (0, 1), linear between knots, that reshapes a chart's step: the step's normal distribution
 * function takes values with this density in place of uniform ones. The knots are evenly spaced in normal
 * deviations, so that a shape can thicken a far tail. */
#ifndef SBIP_INFERENCE_SHAPE_H
#define SBIP_INFERENCE_SHAPE_H

#include <stdbool.h>

#include "core/vector.h"

enum { SBIP_KNOTS = 2 * SBIP_LANES };

typedef struct {
    double knot[SBIP_KNOTS], density[SBIP_KNOTS], slope[SBIP_KNOTS];
    double below[SBIP_KNOTS]; /* the mass up to each knot */
} sbip_shape;

/* Places the knots, with density 0. The end knots are 0 and 1. */
void sbip_shape_init(sbip_shape *shape);
/* Adds the density whose logarithm at the knots is `profile`, normalised. */
void sbip_shape_add(sbip_shape *shape, const double *profile);
/* Normalises what was added. False if it is too close to uniform to matter. */
bool sbip_shape_finish(sbip_shape *shape);

/* Each takes a tile, and adds the log of the shape's density at t. */
void sbip_shape_draw(const sbip_shape *shape, const double *uniform, double *t, double *log_density);
void sbip_shape_weigh(const sbip_shape *shape, const double *t, double *log_density);

#endif
