/* A vector that is affine in the parameters, v(y) = mean + sum_j y_j v_j: a matrix's entries, a right-hand
 * side, or a field's values. */
#ifndef SBIP_PROBLEMS_OPERATOR_SERIES_H
#define SBIP_PROBLEMS_OPERATOR_SERIES_H

#include "core/arena.h"

/* A vector, stored whole unless most of it is zero. */
typedef struct {
    size_t count;
    size_t *index; /* rising; NULL for 0, 1, 2, ... */
    double *value;
} sbip_term;

static inline size_t sbip_term_index(const sbip_term *term, size_t k) {
    return term->index ? term->index[k] : k;
}

/* One entry. */
double sbip_term_at(const sbip_term *term, size_t index);

/* v += factor * term */
void sbip_term_add(const sbip_term *term, double factor, double *v);

typedef struct {
    size_t size, terms;
    double *mean;
    sbip_term *term;
    size_t stored; /* values, over all terms */

    size_t *band_start; /* the terms once more, by bands of rows, after sbip_series_pack */
    struct sbip_slice *slice;
} sbip_series;

/* The mean and all terms start as zero. */
sbip_status sbip_series_init(size_t size, size_t terms, sbip_arena *arena, sbip_series *series,
                             sbip_error *err);
/* Copies `values` (size) into term j. */
sbip_status sbip_series_set(sbip_series *series, size_t j, const double *values, sbip_arena *arena,
                            sbip_error *err);
/* Prepares for evaluation in lanes, once every term is set. */
sbip_status sbip_series_pack(sbip_series *series, sbip_arena *arena, sbip_error *err);

/* v (size x width) from y (terms x width). */
void sbip_series_evaluate(const sbip_series *series, size_t width, const double *y, double *v);
/* |mean| + sum_j |y_j v_j|, the scale of the rounding errors in v(y). */
void sbip_series_magnitude(const sbip_series *series, const double *y, double *v);
/* Writes term j out in full. */
void sbip_series_get(const sbip_series *series, size_t j, double *v);
/* Nanoseconds per point. */
double sbip_series_cost(const sbip_series *series, size_t width);

#endif
