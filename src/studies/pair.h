/* Targets made from two posteriors A and B on one prior. With x = Phi_A - Phi_B - offset, e^x is B's density
 * against A's, up to a constant. */
#ifndef SBIP_STUDIES_PAIR_H
#define SBIP_STUDIES_PAIR_H

#include "inference/survey/survey.h"
#include "inference/target/gaussian.h"

typedef enum {
    SBIP_ALONE,  /* A, with no QoI */
    SBIP_MIDWAY, /* the posterior with the potential (Phi_A + Phi_B) / 2 */
    SBIP_GAP,    /* A, with the QoI x */
    SBIP_RATIO,  /* A, with the QoI e^(x/2) - 1 */
    SBIP_ENTROPY /* the same, and the QoI (x - 1) e^x + 1 */
} sbip_pairing;

typedef struct {
    sbip_target target;
    sbip_pairing pairing;
    sbip_target *a, *b;
    /* With SBIP_RATIO and no `b`, B is this normal density and x compares the heights. The QoI is 0 until it
     * is set. */
    const sbip_gaussian *normal;
    double offset;
    double lift; /* is added to e^(x/2) - 1 */
} sbip_pair_target;

/* It must not move. The caller sets the target's allowance. */
void sbip_pair_init(sbip_pair_target *pair, sbip_pairing pairing, sbip_target *a, sbip_target *b,
                    double offset);

/* Writes Phi_A - Phi_B at some points, without the loss of digits that two potentials would bring; and Phi_A,
 * unless `potentials` is NULL. */
sbip_status sbip_find_gaps(sbip_target *a, sbip_target *b, size_t count, const double *u, double *gaps,
                           double *potentials, sbip_error *err);

/* Takes the estimate to the tolerance, unless it is there. An integral that falls short only shows that in
 * its errors. */
sbip_status sbip_integrate_pair(sbip_survey *survey, double tolerance, sbip_estimate *estimate,
                                sbip_error *err);

/* The Hellinger distance and its error, from an estimate of SBIP_RATIO whose e^(x/2) has this `mean`. It
 * keeps a small distance's relative accuracy, but misses any part of B that lies where A has no points. */
double sbip_close_distance(const sbip_estimate *ratio, double mean, double *error);

#endif
