/* A majorant of a symmetric B is an M with -M <= B <= M. Then C + t B >= C - M for all |t| <= 1, so one
 * matrix stands for a whole box. */
#ifndef SBIP_PROBLEMS_PROOF_MAJORANT_H
#define SBIP_PROBLEMS_PROOF_MAJORANT_H

#include "problems/proof/pencil.h"

/* Finds a majorant of b that is small next to the positive definite c, or leaves *found false. */
typedef sbip_status sbip_majorant(sbip_pencil *pencil, const double *c, const double *b, double *m,
                                  bool *found, sbip_error *err);

/* Always finds one, with no factorisation. Nearly the best for finite-element and graph Laplacians. */
sbip_majorant sbip_majorant_by_edges;
/* From the extreme eigenvalues of C^-1 B. The best if B is semidefinite or a multiple of C. */
sbip_majorant sbip_majorant_by_chord;
/* From all eigenvalues of C^-1 B; the pattern must be dense. */
sbip_majorant sbip_majorant_by_spectrum;

#endif
