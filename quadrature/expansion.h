/* Evaluates the polynomial of a Smolyak sum, a tile of points at a time. */
#ifndef SBIP_QUADRATURE_EXPANSION_H
#define SBIP_QUADRATURE_EXPANSION_H

#include "quadrature/smolyak.h"

/* Of a term and a coefficient, for estimates of time. */
#define SBIP_PRODUCTS_PER_NANOSECOND 25.0

/* Nanoseconds per point. */
static inline double sbip_expansion_cost(size_t terms, size_t outputs) {
    return (double)(terms * (outputs + 3)) / SBIP_PRODUCTS_PER_NANOSECOND;
}

/* It refers to the sum, and is valid until that grows. */
typedef struct {
    sbip_arena arena;
    const sbip_smolyak *sum;
    size_t terms;
    struct sbip_factor *factors; /* the terms, each after the one that it multiplies */
    size_t *first_polynomial;    /* dimension + 1 places in a table of the polynomials of degree 1 and up */
    size_t outputs;
    const double *coefficients; /* terms x outputs: the sum's, unless the caller puts others here */
} sbip_expansion;

/* Frees what the expansion held before. Zero is an empty one. */
sbip_status sbip_expansion_make(sbip_expansion *expansion, const sbip_smolyak *sum, sbip_error *err);
void sbip_expansion_free(sbip_expansion *expansion);

/* `user` is the expansion. Calls may overlap in time. */
sbip_function sbip_expansion_evaluate;
/* Adds the Jacobian at one point to `jacobian` (rows x dimension), for the first `rows` outputs. */
sbip_status sbip_expansion_differentiate(const sbip_expansion *expansion, const double *y, size_t rows,
                                         double *jacobian, sbip_error *err);
/* sbip_expansion_evaluate, spread over threads. */
sbip_status sbip_expansion_share(const sbip_expansion *expansion, size_t threads, size_t count,
                                 const double *y, double *f, sbip_error *err);

#endif
