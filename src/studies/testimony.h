/* What solves at a few points of a posterior show of a family's interpolant. */
#ifndef SBIP_STUDIES_TESTIMONY_H
#define SBIP_STUDIES_TESTIMONY_H

#include "inference/survey/survey.h"
#include "studies/family.h"

/* The interpolant's share of the error that a distance may have. The integrals have the rest. */
#define SBIP_FLAW_SHARE 0.4

/* Twice what the points show. */
typedef struct {
    double spread, size; /* the deviation, and the root mean square */
} sbip_mismatch;

typedef struct {
    sbip_mismatch first, other, gap; /* in Phi_0, in Phi_k, and in their difference */
} sbip_testimony;

/* Compares member k, which may be the first, and the first with their models, on the surveyed posterior. */
sbip_status sbip_hear_witnesses(sbip_family *family, size_t k, sbip_survey *survey, sbip_testimony *heard,
                                sbip_error *err);

#endif
