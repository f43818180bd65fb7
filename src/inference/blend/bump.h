/* A bump is a density that bends. Given the coordinates before it, each one has Student's distribution, of a
 * fixed width, about a quadratic in those. So a few bumps follow a curved ridge that would take hundreds of
 * normal ones, and their heavy tails keep the weights bounded between them. */
#ifndef SBIP_INFERENCE_BUMP_H
#define SBIP_INFERENCE_BUMP_H

#include <stdbool.h>

#include "core/vector.h"

/* Only the last SBIP_MAX_BENT coordinates enter products. */
enum {
    SBIP_MAX_BLENDED = 32,
    SBIP_MAX_BENT = 12,
    SBIP_MAX_FEATURES = 1 + SBIP_MAX_BLENDED + SBIP_MAX_BENT * (SBIP_MAX_BENT - 1) / 2
};

/* The monomials of x: 1, and then each x_j, followed by its products with those up to it. A coordinate thus
 * depends on just the features before its own. */
typedef struct {
    size_t dimension, first_bent, count;
    size_t place[SBIP_MAX_BLENDED]; /* of x_j */
    size_t coefficients;            /* of a bump */
    double peak;                    /* the density of a bump of width 1 at its middle */
} sbip_features;

sbip_features sbip_features_of(size_t dimension);
void sbip_features_fill(const sbip_features *features, const sbip_lanes *x, sbip_lanes *values);

typedef struct {
    /* dimension x features: row j takes the features up to x_j to that coordinate's deviation, in widths. */
    double *rows;
    double *moments; /* features x features: the lower triangle of the mean of their products */
} sbip_bump;

/* Makes the coordinates independent. */
void sbip_bump_set(const sbip_features *features, const sbip_bump *bump, const double *middle,
                   const double *width);
/* Sets the rows by regression on the moments, unless those are singular. `scratch` is of their size. */
void sbip_bump_fit(const sbip_features *features, const sbip_bump *bump, double *scratch);
/* Makes `bump` a copy of `parent` whose middle is the point that has these features. */
void sbip_bump_bud(const sbip_features *features, const sbip_bump *bump, const sbip_bump *parent,
                   const double *point);

/* Maps a tile of the unit cube to the features of its draws. A draw that runs away is held at `reach`. */
void sbip_bump_draw(const sbip_features *features, const sbip_bump *bump, const sbip_lanes *uniform,
                    double reach, sbip_lanes *values);
/* `share` times the density at a tile of features. */
void sbip_bump_weigh(const sbip_features *features, const sbip_bump *bump, double share,
                     const sbip_lanes *values, double *density);

#endif
