/* The posterior's modes: minima of the height in the box. */
#ifndef SBIP_INFERENCE_MODES_H
#define SBIP_INFERENCE_MODES_H

#include "inference/target/target.h"
#include "quadrature/sobol.h"

/* Levenberg and Marquardt's method from u, with at most `evaluations` points, until a step promises less than
 * `enough`. Leaves the best point in u, and its row in `row`, even when it is interrupted. */
sbip_status sbip_descend(sbip_target *target, double *u, double *row, double enough, size_t evaluations,
                         sbip_error *err);

/* Where descents from many starts ended. On a ridge, they spread along it. */
typedef struct {
    sbip_arena arena;
    sbip_target *target;
    sbip_sobol sobol;
    size_t count, searches;
    double *u, *potential, *height;
    size_t best;
    double *best_row;
} sbip_modes;

/* Needs sbip_modes_free even after a failure. */
sbip_status sbip_modes_init(sbip_modes *modes, sbip_target *target, sbip_error *err);
void sbip_modes_free(sbip_modes *modes);

/* Adds the ends of a batch of descents from fresh starts, each batch in order of rising height. */
sbip_status sbip_modes_search(sbip_modes *modes, sbip_error *err);

/* Adds the end of a descent from the lowest of these points, if that is below the best mode. */
sbip_status sbip_modes_undercut(sbip_modes *modes, size_t count, const double *u, const double *rows,
                                sbip_error *err);

static inline const double *sbip_mode(const sbip_modes *modes, size_t i) {
    return modes->u + i * modes->target->dimension;
}

#endif
