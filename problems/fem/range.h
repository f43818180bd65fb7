/* The values that a field can take over the prior. At one place, a sum of modes fills an interval, so all
 * this is exact. */
#ifndef SBIP_PROBLEMS_FEM_RANGE_H
#define SBIP_PROBLEMS_FEM_RANGE_H

#include "problems/fem/field.h"
#include "problems/parameters.h"

/* The least that mean + sum_j y_j psi_j can be at each of a sampler's places, less an allowance for rounding.
 */
typedef struct {
    const sbip_sampler *sampler;
    const sbip_parameters *box;
    double *least;
} sbip_floor;

/* Each takes the part that the sampler holds. */
sbip_status sbip_floor_start(sbip_floor *floor, sbip_arena *arena, sbip_error *err);
void sbip_floor_add_mode(const sbip_floor *floor, size_t j);

/* Whether the field, which messages call `name`, is positive over the whole prior. If not, it says where and
 * for which y. */
sbip_status sbip_floor_judge(const sbip_floor *floor, const char *name, sbip_arena *arena,
                             sbip_posedness *posedness, sbip_error *err);

/* Extremes over the prior and the places, for a field a, its truncation a', and its value c at the prior's
 * centre. */
typedef struct {
    double change;          /* sup |a - a'| */
    double relative_change; /* sup |a - a'| / c */
    double relative_least;  /* inf a' / c */
    double relative_drift;  /* sup |a' - c| / c */
} sbip_extremes;

typedef struct {
    sbip_extremes *kept; /* for 0 ... J terms */
    double *centre;      /* c at each place */
} sbip_variation;

/* Also sets the truncation's operator_bound and beyond. */
sbip_status sbip_variation_measure(const sbip_field *field, sbip_places places, const sbip_parameters *box,
                                   sbip_arena *arena, sbip_variation *variation, sbip_truncation *truncation,
                                   sbip_error *err);

#endif
