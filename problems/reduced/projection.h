/* An affine system as a basis V and its probes S see it. A new vector only appends to each array. */
#ifndef SBIP_PROBLEMS_REDUCED_PROJECTION_H
#define SBIP_PROBLEMS_REDUCED_PROJECTION_H

#include "core/vector.h"
#include "problems/operator/affine.h"
#include "problems/reduced/basis.h"

typedef struct {
    const sbip_affine *affine;
    const sbip_outputs *outputs;
    size_t size, capacity;
    sbip_series matrix; /* V^T A V, in shells */
    sbip_series sketch; /* S A V: size x SBIP_PROBE_ROWS */
    sbip_series rhs;    /* S b, then V^T b */
    /* W V for the outputs' weights W: for each tile of SBIP_LANES outputs, `capacity` columns. */
    sbip_lanes *readout;
} sbip_projection;

/* Shell k of a matrix is column k down to the diagonal and then, unless the matrix is symmetric, row k up to
 * the diagonal. These give where the column and the row start. */
static inline size_t sbip_shell_column(const sbip_projection *p, size_t k) {
    return p->affine->pattern->symmetric ? k * (k + 1) / 2 : k * k;
}

static inline size_t sbip_shell_row(const sbip_projection *p, size_t k) {
    return sbip_shell_column(p, k) + (p->affine->pattern->symmetric ? 0 : k + 1);
}

/* Takes the memory of a projection whose system, outputs and capacity are set. */
sbip_status sbip_projection_allocate(sbip_projection *projection, sbip_arena *arena, sbip_error *err);

/* Catches up with the basis. */
sbip_status sbip_projection_update(sbip_projection *projection, const sbip_basis *basis, size_t threads,
                                   sbip_error *err);

/* Nanoseconds that `count` more vectors take. */
double sbip_projection_cost(const sbip_projection *projection, size_t count);

#endif
