/* Timed runs of one problem under changed method settings, and their errors against a reference. */
#ifndef SBIP_STUDIES_TRIAL_H
#define SBIP_STUDIES_TRIAL_H

#include "studies/family.h"

/* Each is relative as the tolerance is. NaN stands for what a method does not give. */
enum { SBIP_EVIDENCE_ERROR, SBIP_NUMERATOR_ERROR, SBIP_MEAN_ERROR, SBIP_LARGEST_ERROR, SBIP_ERROR_KINDS };

typedef struct {
    double solves, seconds, error[SBIP_ERROR_KINDS];
} sbip_trial;

/* Set the studio and the problem, and leave the rest zero. */
typedef struct {
    sbip_studio *studio;
    const sbip_problem *problem;
    sbip_result *reference;
    double reference_error;

    /* For sampling methods, where the model is costly. */
    sbip_family family;
    sbip_problem stand_in;
    double solve_seconds; /* that each of its evaluations is charged; 0 if there is no stand-in */
} sbip_proving_ground;

/* Finds the reference by `auto` at the problem's tolerance, and then by a sparse grid of `grid_solves` if
 * that is quick or the caller insists. */
sbip_status sbip_find_reference(sbip_proving_ground *ground, size_t grid_solves, bool insists,
                                sbip_error *err);
/* Interpolates the model if that pays for this many solves of the samplers. */
sbip_status sbip_prepare_samplers(sbip_proving_ground *ground, double solves, sbip_error *err);
void sbip_proving_ground_free(sbip_proving_ground *ground);

/* Whether so many solves of a method take a few seconds at most, by their declared cost. */
bool sbip_trials_are_quick(const sbip_proving_ground *ground, size_t type, size_t solves);
/* A run that its budget is too small for gives NaN. */
sbip_status sbip_run_trial(sbip_proving_ground *ground, sbip_method_settings settings, sbip_trial *trial,
                           sbip_error *err);

#endif
