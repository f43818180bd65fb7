#include "problems/fem/element.h"

#include <gsl/gsl_integration.h>

/* The Lagrange polynomial of one of degree + 1 even nodes on [0, 1], or its slope. */
static double lagrange(size_t degree, size_t node, double t, bool is_slope) {
    if (degree == 1) return is_slope ? (node ? 1 : -1) : node ? t : 1 - t;
    if (node == 1) return is_slope ? 4 - 8 * t : 4 * t * (1 - t);
    const double s = node ? t : 1 - t;
    return is_slope ? (node ? 1 : -1) * (4 * s - 1) : s * (2 * s - 1);
}

static double barycentric(size_t dimension, size_t a, const double *reference, size_t along) {
    if (along < dimension) return a ? a == along + 1 : -1;
    double rest = 1;
    for (size_t d = 0; d < dimension; d++) rest -= reference[d];
    return a ? reference[a - 1] : rest;
}

/* A shape, or its derivative in the direction `along` if that is below the dimension. */
static double shape(const sbip_element *element, size_t a, const double *reference, size_t along) {
    if (element->is_simplex) return barycentric(element->dimension, a, reference, along);
    double product = 1;
    for (size_t d = 0; d < element->dimension; d++, a /= element->degree + 1)
        product *= lagrange(element->degree, a % (element->degree + 1), reference[d], d == along);
    return product;
}

void sbip_element_shapes(const sbip_element *element, const double *reference, double *value,
                         double *gradient) {
    const size_t dimension = element->dimension;
    for (size_t a = 0; a < element->shapes; a++) {
        value[a] = shape(element, a, reference, dimension);
        for (size_t d = 0; gradient && d < dimension; d++)
            gradient[a * dimension + d] = shape(element, a, reference, d);
    }
}

/* A simplex is a box that is collapsed: direction d gets the share t of what those before have left. That
 * leaves the weight (1 - t)^power, for which the rule is Gauss'. */
static sbip_status place_points(const sbip_element *element, sbip_error *err) {
    const size_t n = element->dimension;
    for (size_t q = 0; q < element->points; q++) element->weight[q] = 1;
    for (size_t d = 0, stride = 1; d < n; d++, stride *= element->order) {
        const double power = element->is_simplex ? (double)(n - 1 - d) : 0;
        gsl_integration_fixed_workspace *rule =
            gsl_integration_fixed_alloc(gsl_integration_fixed_jacobi, element->order, 0, 1, power, 0);
        if (!rule) return sbip_fail(err, SBIP_FAILED, "no memory for a Gauss rule");
        for (size_t q = 0; q < element->points; q++) {
            const size_t i = q / stride % element->order;
            double *reference = element->reference + q * n;
            reference[d] = gsl_integration_fixed_nodes(rule)[i] *
                           (element->is_simplex ? barycentric(d, 0, reference, d) : 1);
            element->weight[q] *= (power + 1) * gsl_integration_fixed_weights(rule)[i];
        }
        gsl_integration_fixed_free(rule);
    }
    return SBIP_OK;
}

static void tabulate(const sbip_element *element, size_t q) {
    const size_t n = element->dimension;
    double *value = element->value + q * element->shapes,
           *gradient = element->gradient + q * element->shapes * n;
    double *products = element->products + q * (element->components + 1) * element->pairs;
    sbip_element_shapes(element, element->reference + q * n, value, gradient);
    for (size_t a = 0, pair = 0; a < element->shapes; a++)
        for (size_t b = 0; b <= a; b++, pair++) {
            for (size_t i = 0; i < n * n; i++)
                products[sbip_component(i / n, i % n) * element->pairs + pair] +=
                    element->weight[q] * gradient[a * n + i / n] * gradient[b * n + i % n];
            products[element->components * element->pairs + pair] = element->weight[q] * value[a] * value[b];
        }
}

sbip_status sbip_element_init(sbip_element *element, sbip_arena *arena, sbip_error *err) {
    sbip_element *e = element;
    e->shapes = e->points = 1;
    for (size_t d = 0; d < e->dimension; d++) {
        e->shapes *= e->degree + 1;
        e->points *= e->order;
    }
    if (e->is_simplex) e->shapes = e->dimension + 1;
    e->pairs = e->shapes * (e->shapes + 1) / 2;
    e->components = e->dimension * (e->dimension + 1) / 2;
    SBIP_TAKE(arena, e->reference, e->points * e->dimension);
    SBIP_TAKE(arena, e->weight, e->points);
    SBIP_TAKE(arena, e->value, e->points * e->shapes);
    SBIP_TAKE(arena, e->gradient, e->points * e->shapes * e->dimension);
    SBIP_TAKE(arena, e->products, e->points * (e->components + 1) * e->pairs);
    SBIP_TRY(sbip_arena_check(arena, "the elements", err));
    SBIP_TRY(place_points(e, err));
    for (size_t q = 0; q < e->points; q++) tabulate(e, q);
    return SBIP_OK;
}
