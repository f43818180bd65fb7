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

/* How many times its true mass a point moves the statistics, where a stand-in's potential is too high by
 * `gap`. A gap that an accurate stand-in may have counts for nothing. */
double sbip_lost_share(const sbip_target *model, const sbip_estimate *rough, double gap, const double *u,
                       const double *row);

/* Compares the surveyed stand-in with the model at `count` points of the prior, tails included. */
sbip_status sbip_scout_prior(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                             size_t count, sbip_scouting *found, sbip_error *err);

/* Adds the mass that the stand-in lacks among the points of the model's own pilot. */
sbip_status sbip_scout_pilot(const sbip_survey *landmarks, const sbip_survey *survey,
                             const sbip_estimate *rough, sbip_scouting *found, sbip_error *err);

/* Whether the data narrow a coordinate to well below its prior. */
bool sbip_is_informed(const sbip_target *model, const sbip_estimate *rough, size_t j);

/* Among many parameters, no scout of the prior comes near the posterior. These lie on the informed axes
 * through the best mode, further out than its own points go. Adds what at most `count` of them find. */
sbip_status sbip_scout_axes(sbip_target *model, const sbip_survey *survey, const sbip_estimate *rough,
                            size_t count, sbip_scouting *found, sbip_error *err);

#endif
