/* The posterior's statistics and their errors, in a target's own coordinates. */
#ifndef SBIP_INFERENCE_ESTIMATE_H
#define SBIP_INFERENCE_ESTIMATE_H

#include "inference/target/moments.h"

/* The arrays run over the parameters, then the QoI. What is not known is NaN, and an unknown error infinite.
 */
typedef struct {
    size_t dimension, qois;
    double log_evidence, log_evidence_error;
    double scatter; /* the job's, for its rounding error */
    double *mean, *std, *mean_error, *std_error;
    double *covariance;      /* dimension x dimension, or NULL */
    double covariance_error; /* on the tolerance's scale */
    double *qoi_covariance;  /* for reduced coordinates, or NULL */
    double *unit;            /* what the tolerance is relative to */
    double error;            /* the largest error on the tolerance's scale */
    char route[240];
} sbip_estimate;

sbip_status sbip_estimate_init(sbip_estimate *estimate, const sbip_target *target, sbip_arena *arena,
                               sbip_error *err);
void sbip_estimate_copy(sbip_estimate *to, const sbip_estimate *from);
/* All but the QoI, for estimates that have different ones. */
void sbip_estimate_copy_parameters(sbip_estimate *to, const sbip_estimate *from);
/* Copies `candidate` unless `best` is better. */
void sbip_estimate_offer(sbip_estimate *best, const sbip_estimate *candidate);

/* Sets the statistics and the units from sums that approximate integrals against the prior. The errors
 * become infinite. A sparse grid can give Z <= 0 or a negative variance; those give NaN. */
void sbip_estimate_from_moments(sbip_estimate *estimate, const sbip_layout *layout,
                                const sbip_moments *moments);

/* Sets the errors from bounds on those of the sums w, w x and w x^2, which are relative to the sum w. */
void sbip_estimate_propagate(sbip_estimate *estimate, const sbip_layout *layout, const double *bounds);

/* Raises each error to the gap between the two estimates, where their errors do not explain that. Says
 * whether there was such a gap. */
bool sbip_estimate_confront(sbip_estimate *estimate, const sbip_estimate *other);

/* The error of a standard deviation whose variance has a given error. */
double sbip_std_error(double std, double variance_error);

/* Sets the QoI's units from their statistics. */
void sbip_estimate_set_units(sbip_estimate *estimate, const sbip_target *target);
/* The least error that log Z can have. */
double sbip_estimate_rounding(const sbip_estimate *estimate);
/* Sets `error` from the other errors, and returns it. */
double sbip_estimate_score(sbip_estimate *estimate);

/* How many times its share of the mass a point moves the statistics, on the tolerance's scale: at least 1. */
double sbip_estimate_leverage(const sbip_estimate *estimate, const sbip_target *target, const double *u,
                              const double *row);
/* The same for a change in one of its QoI. */
double sbip_estimate_shift(const sbip_estimate *estimate, size_t qoi, double tolerance, double from,
                           double to);

/* For x the last `count` entries, centred: the factors that put the errors of the integrals of w x, and then
 * those of w x^2, on the tolerance's scale, when w integrates to 1. */
void sbip_estimate_scales(const sbip_estimate *estimate, size_t count, double tolerance, double *scales);

#endif
