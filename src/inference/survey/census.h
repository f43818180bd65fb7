/* Counts the basins that independent descents end in. While those that were met only once are many, so are
 * those that were not met at all (Good and Turing). Basins are told apart by their residuals, so a ridge
 * counts as one. */
#ifndef SBIP_INFERENCE_CENSUS_H
#define SBIP_INFERENCE_CENSUS_H

#include "inference/target/target.h"

/* Zero is an empty census. */
typedef struct {
    size_t count;
    struct sbip_basin *basins; /* lowest first */
} sbip_census;

/* Takes in the end of a descent. One that set out from a chosen start adds a basin, but no hit. */
sbip_status sbip_census_note(sbip_census *census, const sbip_target *target, double height, const double *row,
                             bool is_independent, sbip_arena *arena, sbip_error *err);

/* Whether a basin that is as low as the best, or lower, may have been missed. */
bool sbip_census_is_open(const sbip_census *census, const sbip_target *target);

/* The descents that ended far above the best basin. They say nothing of how many are as low as that. */
size_t sbip_census_misses(const sbip_census *census);

#endif
