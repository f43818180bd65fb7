/* Upper bounds on spectral norms. None of them is an iterative estimate, which could fall short. */
#ifndef SBIP_PROBLEMS_PROOF_NORMS_H
#define SBIP_PROBLEMS_PROOF_NORMS_H

#include "problems/operator/system.h"

/* Bounds |A|_2 by sqrt(|A|_1 |A|_inf), or with `exact` by a dense singular value decomposition. */
sbip_status sbip_norm_bound(const sbip_pattern *pattern, const double *entries, bool exact, double *norm,
                            sbip_error *err);

/* Bounds |W x|_Gamma / |x|, with W the observations' weights. The norm of x is the Euclidean one, or the
 * energy norm of the positive definite matrix that `energy` has factorised, if that is not NULL. */
sbip_status sbip_observation_gain(const sbip_system *system, sbip_solve *energy, sbip_whiten *whiten,
                                  const void *noise, double *gain, sbip_error *err);

#endif
