/* The coefficients of the Radau IIA method. */
#ifndef SBIP_PROBLEMS_ODE_RADAU_TABLE_H
#define SBIP_PROBLEMS_ODE_RADAU_TABLE_H

#include <complex.h>
#include <stddef.h>

/* The stages' matrix has one real eigenvalue, and conjugate pairs. One of each pair stands for both. */
enum { SBIP_STAGES = 7, SBIP_STAGE_MODES = (SBIP_STAGES + 1) / 2 };

typedef struct {
    double node[SBIP_STAGES]; /* c, rising to 1 */
    double integral[SBIP_STAGES]
                   [SBIP_STAGES];    /* A: from a polynomial's values at c to its integrals up to c */
    double first_slope[SBIP_STAGES]; /* the slopes at 0 of the shapes below */
    /* A = Re(from_modes diag(eigenvalue) to_modes). The real eigenvalue comes first. */
    double complex eigenvalue[SBIP_STAGE_MODES], to_modes[SBIP_STAGE_MODES][SBIP_STAGES],
        from_modes[SBIP_STAGES][SBIP_STAGE_MODES];
} sbip_radau_table;

const sbip_radau_table *sbip_radau_coefficients(void);

/* At s, the polynomial that is 1 at node i, and 0 at the other nodes and at 0. */
double sbip_radau_shape(const sbip_radau_table *table, size_t i, double s);

#endif
