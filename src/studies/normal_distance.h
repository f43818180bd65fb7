/* The comparison of posteriors that are all normal, which takes no integral. */
#ifndef SBIP_STUDIES_NORMAL_DISTANCE_H
#define SBIP_STUDIES_NORMAL_DISTANCE_H

#include "studies/distance.h"

/* Whether every member is linear under a normal prior. */
bool sbip_family_is_normal(const sbip_family *family);

/* Fills in all but the divergences. The errors are those of rounding. */
sbip_status sbip_compare_normals(sbip_family *family, sbip_comparison *comparison, sbip_error *err);

#endif
