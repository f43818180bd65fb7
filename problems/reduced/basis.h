/* Orthonormal vectors V, which take from each new block of candidates only what they lack. */
#ifndef SBIP_PROBLEMS_REDUCED_BASIS_H
#define SBIP_PROBLEMS_REDUCED_BASIS_H

#include "core/arena.h"

enum { SBIP_PROBE_ROWS = 16 };

/* The probes are the rows of a fixed random matrix S, which sketches residuals. The vectors follow them in
 * memory, so that one product tests a residual against both. */
typedef struct {
    size_t length, size, capacity;
    double *probes;  /* SBIP_PROBE_ROWS x length */
    double *vectors; /* capacity x length */
} sbip_basis;

/* Takes the memory of a basis whose length and capacity are set. */
sbip_status sbip_basis_allocate(sbip_basis *basis, sbip_arena *arena, sbip_error *err);

/* `candidates` (count x length) is overwritten. Their norms say how much they matter, and are at most 1. The
 * first ends up in the span if there is room; another does if it lies far enough outside, compared with the
 * first. */
sbip_status sbip_basis_extend(sbip_basis *basis, size_t threads, size_t count, double *candidates,
                              sbip_error *err);

/* Nanoseconds that `count` candidates take. */
double sbip_basis_cost(const sbip_basis *basis, size_t count);

#endif
