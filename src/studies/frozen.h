/* Turns a family's interpolant into a target for each member. */
#ifndef SBIP_STUDIES_FROZEN_H
#define SBIP_STUDIES_FROZEN_H

#include "studies/family.h"

/* The targets are valid until the interpolant grows. Their noise is `temperature` times the true one. */
sbip_status sbip_family_freeze(sbip_family *family, double temperature, sbip_error *err);

/* Evaluates the first member's target, but writes rows with all its QoI, and not their coordinates. */
sbip_status sbip_family_evaluate(const sbip_family *family, size_t count, const double *u, double *rows,
                                 sbip_error *err);

#endif
