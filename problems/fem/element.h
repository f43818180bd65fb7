/* Shape functions phi_a on the reference cell, and their products at its Gauss points.
 * A pair is two shapes a >= b, and a component two directions i >= k. Each runs in the order
 *     (0, 0), (1, 0), (1, 1), (2, 0), ... */
#ifndef SBIP_PROBLEMS_FEM_ELEMENT_H
#define SBIP_PROBLEMS_FEM_ELEMENT_H

#include <smolyak-bip/model.h>

#include "problems/fem/mesh.h"

enum { SBIP_MAX_PAIRS = SBIP_MAX_SHAPES * (SBIP_MAX_SHAPES + 1) / 2, SBIP_MAX_COMPONENTS = 6 };

/* Products of polynomials of `degree` 1, or in up to two dimensions 2, with x1 running fastest. On a simplex,
 * its barycentric coordinates. */
typedef struct {
    size_t dimension, degree, order; /* `order` Gauss points in each direction */
    bool is_simplex;
    size_t shapes, pairs, components, points;
    double *reference; /* points x dimension */
    double *weight;    /* points; they add up to 1 */
    double *value;     /* points x shapes */
    double *gradient;  /* points x shapes x dimension */
    /* points x (components + 1) x pairs, with the weights: for each component d_i phi_a d_k phi_b, with its
     * mirror image if i != k; and then phi_a phi_b. */
    double *products;
} sbip_element;

/* Completes an element whose dimension, degree, order and kind are set. */
sbip_status sbip_element_init(sbip_element *element, sbip_arena *arena, sbip_error *err);

/* The shapes at a place in the reference cell, and unless `gradient` is NULL their gradients (shapes x
 * dimension). */
void sbip_element_shapes(const sbip_element *element, const double *reference, double *value,
                         double *gradient);

static inline size_t sbip_component(size_t i, size_t k) {
    return i > k ? i * (i + 1) / 2 + k : k * (k + 1) / 2 + i;
}

#endif
