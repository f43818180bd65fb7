/* One quadrature for the posteriors of many measurements. G does not depend on the data, so its points are
 * solved once: they follow a posterior whose noise is widened to take in all the measurements. For each
 * measurement the rule doubles its points until the spread of its scrambles meets a tolerance. */
#ifndef SBIP_STUDIES_SHARED_RULE_H
#define SBIP_STUDIES_SHARED_RULE_H

#include "inference/stand_in/subspace.h"
#include "inference/survey/survey.h"
#include "studies/family.h"

enum { SBIP_RULE_SCRAMBLES = 8 };

/* The quantities are the QoI, or the parameters if there are none. The rule integrates coordinates of them,
 * which are scaled so that the tolerance applies to their norm. */
typedef struct {
    /* Set by the caller, with the rest zero. A measurement is centre + eta, in units of its noise. */
    sbip_family *family;
    const double *centre;
    double widening;

    sbip_arena arena;
    sbip_target widened;
    sbip_survey survey;
    sbip_subspace reading; /* `quantities` again, for the QoI as the target gives them */
    sbip_subspace residuals, quantities;
    bool is_field;
    double *unit;          /* what each quantity's error is relative to */
    double *origin, *gain; /* coordinate = gain (raw coordinate - origin) */
    double spread;         /* of the coordinates, under the widened posterior */
    double flaw;           /* the error that the interpolant may cause */
    size_t cycles;
    sbip_lanes *tiles[SBIP_RULE_SCRAMBLES];
} sbip_shared_rule;

/* It must not move, and needs sbip_shared_rule_free even after a failure. */
sbip_status sbip_shared_rule_init(sbip_shared_rule *rule, double tolerance, sbip_error *err);
void sbip_shared_rule_free(sbip_shared_rule *rule);

/* Doubles the points, unless memory or the budget forbids it. */
sbip_status sbip_shared_rule_grow(sbip_shared_rule *rule, bool *grew, sbip_error *err);

typedef struct {
    double error; /* at the finer tolerance; above it if the rule has too few points */
    size_t points;
    double *change; /* the coordinates' means at the finer tolerance, less those at the coarser */
} sbip_correction;

/* The doubles of scratch space that sbip_shared_rule_apply takes. */
size_t sbip_shared_rule_scratch(const sbip_shared_rule *rule);
/* `eta` is in the coordinates of rule->residuals. An infinite `coarse` stands for means of 0. */
void sbip_shared_rule_apply(const sbip_shared_rule *rule, const double *eta, double coarse, double fine,
                            double *scratch, sbip_correction *correction);

/* The norm that the tolerance applies to, from the squares of the coordinates. */
double sbip_shared_rule_norm(const sbip_shared_rule *rule, const double *squares);

/* Takes the means of the coordinates, which it overwrites, to those of the quantities. */
void sbip_shared_rule_lift(const sbip_shared_rule *rule, double *coordinates, double *quantities);

#endif
