/* Looks for mass that a stand-in lacks, which the points of its own posterior cannot show. */
#ifndef SBIP_INFERENCE_SCOUTS_H
#define SBIP_INFERENCE_SCOUTS_H

#include "inference/survey/survey.h"

typedef struct {
    double missed; /* how far the statistics would move, on the tolerance's scale, by mass that the stand-in
                      lacks or invents */
    bool is_wild;  /* somewhere */
} sbip_scouting;

/* A stand-in that errs by more than the residuals' size may cross the data nearby, in places too thin to
 * meet. */
static inline bool sbip_is_wild(double potential, double other) {
    return sqrt(fmax(potential, other)) > 2 * sqrt(fmin(potential, other)) + 2;
}

/* The two rows at one point. `rough` has the posterior's statistics in the model's coordinates. */
typedef struct {
    const sbip_target *model, *stand_in;
    const sbip_estimate *rough;
    const double *u, *exact, *predicted;
} sbip_comparison;

/* How many times its mass the point moves the statistics, by errors that no accurate stand-in has: in a QoI,
 * or in a density that is too low, or with `counts_excess` too high. */
double sbip_misjudgement(const sbip_comparison *comparison, bool counts_excess);

/* Compares the surveyed stand-in with the model at `count` points of the prior, tails included. */
sbip_status sbip_scout_prior(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                             size_t count, sbip_scouting *found, sbip_error *err);

/* Adds the mass that the stand-in lacks among the points of the model's own pilot. */
sbip_status sbip_scout_pilot(const sbip_survey *model_survey, const sbip_survey *survey,
                             const sbip_estimate *rough, sbip_scouting *found, sbip_error *err);

/* Whether the data narrow a coordinate to well below its prior. */
bool sbip_is_informed(const sbip_target *model, const sbip_estimate *rough, size_t j);

/* Among many parameters, no scout of the prior comes near the posterior. These lie on the informed axes
 * through the best mode, further out than its own points go. Adds what at most `count` of them find. */
sbip_status sbip_scout_axes(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                            size_t count, sbip_scouting *found, sbip_error *err);

#endif
