/* The values that a field can take over the prior. At one place, a sum of modes fills an interval, so all
 * this is exact. */
#ifndef SBIP_PROBLEMS_FEM_RANGE_H
#define SBIP_PROBLEMS_FEM_RANGE_H

#include "problems/fem/field.h"
#include "problems/parameters.h"

/* A field, and its parts at some places. */
typedef struct {
    sbip_field field;
    sbip_places places;
    sbip_series series;
} sbip_sampled;

/* The least of the field at each place, or with a `side` of 1 and not -1 the greatest. It allows for
 * rounding. */
void sbip_field_extreme(const sbip_sampled *sampled, const sbip_parameters *box, double side, double *values);

/* Whether a normal parameter enters, so that those extremes hold only as far as its cut. */
bool sbip_field_is_unbounded(const sbip_sampled *sampled, const sbip_parameters *box);

/* Whether the field, which messages call `name`, is positive over the whole prior. If not, it says where and
 * for which y. */
sbip_status sbip_judge_positive(const sbip_sampled *sampled, const sbip_parameters *box, const char *name,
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
sbip_status sbip_variation_measure(const sbip_sampled *sampled, const sbip_parameters *box, sbip_arena *arena,
                                   sbip_variation *variation, sbip_truncation *truncation, sbip_error *err);

#endif
