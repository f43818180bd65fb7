/* Fits a family's interpolant where its posteriors lie, which takes far fewer nodes than the whole prior. */
#ifndef SBIP_STUDIES_FOCUS_H
#define SBIP_STUDIES_FOCUS_H

#include "studies/family.h"

/* As a first sbip_family_refine, for a study whose data stay as they are. The accuracy then holds over a
 * region around all members' posteriors, and coarser stages answer for the rest. */
sbip_status sbip_family_focus(sbip_family *family, double accuracy, sbip_error *err);

/* Refines after an audit has found `excess` times the error that it allows. `before` is the excess that the
 * last refinement was to mend, or infinity. If the audit has not felt that refinement, the region is given up
 * for the prior. *gained is false once more nodes do not help, or the budget has none. */
sbip_status sbip_family_mend(sbip_family *family, double excess, double before, bool *gained,
                             sbip_error *err);

#endif
