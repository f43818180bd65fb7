/* Targets made from two posteriors A and B on one prior. With x = Phi_A - Phi_B - offset, e^x is B's density
 * against A's, up to a constant. */
#ifndef SBIP_STUDIES_PAIR_H
#define SBIP_STUDIES_PAIR_H

#include "inference/target/estimate.h"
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

/* Phi_A - Phi_B from two rows of residuals, without the loss of digits that two potentials would bring. */
double sbip_potential_gap(size_t residuals, const double *a, const double *b);

/* The Hellinger distance and its error, from an estimate of SBIP_RATIO whose e^(x/2) has this `mean`. It
 * keeps a small distance's relative accuracy, but misses any part of B that lies where A has no points. */
double sbip_close_distance(const sbip_estimate *ratio, double mean, double *error);

#endif
