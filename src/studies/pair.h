/* Targets made from two posteriors A and B on one prior. With x = Phi_A - Phi_B - offset, e^x is B's density
 * against A's, up to a constant. */
#ifndef SBIP_STUDIES_PAIR_H
#define SBIP_STUDIES_PAIR_H

#include "inference/target/target.h"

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
    double offset;
} sbip_pair_target;

/* It must not move. The caller sets the target's allowance. */
void sbip_pair_init(sbip_pair_target *pair, sbip_pairing pairing, sbip_target *a, sbip_target *b,
                    double offset);

/* Phi_A - Phi_B from two rows of residuals, without the loss of digits that two potentials would bring. */
double sbip_potential_gap(size_t residuals, const double *a, const double *b);

#endif
