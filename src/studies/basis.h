/* Lets a reduced basis give the nodes of a family's interpolant. The audits still solve the model. */
#ifndef SBIP_STUDIES_BASIS_H
#define SBIP_STUDIES_BASIS_H

#include "studies/family.h"

/* Grows the basis some way past this accuracy where that pays, and otherwise does without. An interpolant
 * that was made from an earlier basis starts again. */
sbip_status sbip_family_reduce(sbip_family *family, double accuracy, sbip_error *err);

static inline bool sbip_family_outgrows_basis(const sbip_family *family, double accuracy) {
    return family->is_interpolated && accuracy < family->basis.error;
}

#endif
