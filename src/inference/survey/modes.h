/* The posterior's modes: minima of the height in the box. */
#ifndef SBIP_INFERENCE_MODES_H
#define SBIP_INFERENCE_MODES_H

#include "inference/survey/census.h"
#include "inference/survey/descent.h"

/* Where descents from many starts ended. On a ridge, they spread along it. */
typedef struct {
    sbip_arena arena;
    sbip_target *target;
    sbip_sobol sobol;
    size_t count, searches;
    size_t from_prior; /* the descents whose starts were drawn afresh */
    double *u, *potential, *height;
    size_t best;
    double *best_row;
    sbip_census census;
    size_t canvassed; /* the evaluations that later searches have taken */
} sbip_modes;

/* Needs sbip_modes_free even after a failure. */
sbip_status sbip_modes_init(sbip_modes *modes, sbip_target *target, sbip_error *err);
void sbip_modes_free(sbip_modes *modes);

/* The first search. It adds the ends of each batch of descents in order of rising height. */
sbip_status sbip_modes_search(sbip_modes *modes, sbip_error *err);

/* Adds a batch from fresh starts, unless such batches have taken long enough. */
sbip_status sbip_modes_canvass(sbip_modes *modes, bool *has_searched, sbip_error *err);

/* So many leave little chance to a basin of a tenth of the prior. */
enum { SBIP_THOROUGH_DESCENTS = 48 };

/* About the evaluations that descents take. */
size_t sbip_modes_cost(const sbip_target *target, size_t descents);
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
