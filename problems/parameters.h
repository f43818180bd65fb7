/* The box of parameters over which a model has to work. */
#ifndef SBIP_PROBLEMS_PARAMETERS_H
#define SBIP_PROBLEMS_PARAMETERS_H

#include <math.h>

#include "input/node.h"

/* What a model is told of its parameters. The arrays outlive the model. */
typedef struct {
    size_t count;
    const char *const *names;
    const double *lower, *upper; /* for a normal parameter, the furthest that a method goes */
    const bool *is_normal;       /* NULL if none is */
} sbip_parameters;

static inline bool sbip_is_unbounded(const sbip_parameters *box, size_t j) {
    return box->is_normal && box->is_normal[j];
}

static inline double sbip_centre(const sbip_parameters *box, size_t j) {
    return box->lower[j] / 2 + box->upper[j] / 2;
}

static inline double sbip_half_width(const sbip_parameters *box, size_t j) {
    return box->upper[j] / 2 - box->lower[j] / 2;
}

/* The largest |y_j|. */
static inline double sbip_reach(const sbip_parameters *box, size_t j) {
    return fmax(fabs(box->lower[j]), fabs(box->upper[j]));
}

/* Whether some normal parameter lies over 5 deviations out, an eighth of the way to its cut. A formula that
 * is sound may overflow there, or round to a value that is not. The coordinates lie `stride` apart. */
bool sbip_is_far_out(const sbip_parameters *box, const double *y, size_t stride);

/* Reads the keys `first` and `count` of a map, which say what parameters its modes take: by default all.
 * *first counts from 0. */
sbip_status sbip_span_read(sbip_node map, size_t parameters, size_t *first, size_t *count, sbip_error *err);

/* A point in words, for a message. A long one ends in "...". */
typedef struct {
    char text[600];
} sbip_phrase;

/* "(0.5, -1)", from coordinates that lie `stride` apart. */
sbip_phrase sbip_phrase_point(size_t count, const double *point, size_t stride);

#endif
