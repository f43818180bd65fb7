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

/* The descents that cost too little to be worth saving. */
size_t sbip_modes_affordable(const sbip_target *target);

/* Some of the points whose rows are known. */
typedef struct {
    const double *u, *rows;
    size_t count;
    const size_t *index;
    bool is_tethered; /* a descent feels a normal prior as if that were centred on its start */
} sbip_starts;

/* Adds the ends of descents from those. */
sbip_status sbip_modes_follow(sbip_modes *modes, const sbip_starts *given, sbip_error *err);

static inline const double *sbip_mode(const sbip_modes *modes, size_t i) {
    return modes->u + i * modes->target->dimension;
}

#endif
