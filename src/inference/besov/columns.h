/* A dense matrix A, stored column after column, and the algebra that the Besov methods share. */
#ifndef SBIP_INFERENCE_BESOV_COLUMNS_H
#define SBIP_INFERENCE_BESOV_COLUMNS_H

#include "core/arena.h"

/* Either size may be 0. */
typedef struct {
    size_t rows, count;
    double *value;
} sbip_columns;

static inline double *sbip_column_at(sbip_columns a, size_t h) { return a.value + h * a.rows; }

/* Zeros. A lack of memory shows in the arena. */
sbip_columns sbip_columns_take(sbip_arena *arena, size_t rows, size_t count);

/* y += factor A x, and y += factor A^T x. */
void sbip_columns_add_product(sbip_columns a, double factor, const double *x, double *y);
void sbip_columns_add_transposed(sbip_columns a, double factor, const double *x, double *y);

/* A symmetric positive definite matrix, which its lower Cholesky factor L replaces. */
typedef struct {
    size_t size;
    double *lower, *scratch;
} sbip_cholesky;

sbip_cholesky sbip_cholesky_take(sbip_arena *arena, size_t size);
/* Factors the lower triangle that the caller has filled. */
sbip_status sbip_cholesky_in_place(const sbip_cholesky *factor, sbip_error *err);
/* Factors I + A diag(weight) A^T, for weights >= 0. */
sbip_status sbip_cholesky_gram(const sbip_cholesky *factor, sbip_columns a, const double *weight,
                               sbip_error *err);
/* x = L^-1 x, and x = L^-T x. */
void sbip_cholesky_forward(const sbip_cholesky *factor, double *x);
void sbip_cholesky_backward(const sbip_cholesky *factor, double *x);
double sbip_cholesky_log_determinant(const sbip_cholesky *factor);

/* A = U diag(value) V^T, for A with no more rows than columns. */
typedef struct {
    double *value;      /* falling */
    double *data;       /* U^T d */
    sbip_columns right; /* V^T */
} sbip_spectrum;

/* Decomposes A diag(scale); a NULL scale is 1. */
sbip_status sbip_columns_spectrum(sbip_columns a, const double *scale, const double *d, sbip_arena *arena,
                                  sbip_spectrum *spectrum, sbip_error *err);

#endif
