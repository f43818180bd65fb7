/* Compares a Smolyak sum with its integrand away from the nodes. Small terms prove nothing: 1 + y1^2 y2^2
 * is constant on the axes, and sin^2(pi y) at the first nodes. */
#ifndef SBIP_QUADRATURE_AUDIT_H
#define SBIP_QUADRATURE_AUDIT_H

#include "quadrature/expansion.h"

/* Points at which the integrand is known. Zero is an empty audit; its memory is the sum's. */
typedef struct {
    size_t count;
    double *y, *f;    /* count x dimension, count x outputs */
    double *volume;   /* count: the sum's measure over the density that the points follow; NULL: 1 */
    double *mismatch; /* count: the norm of each scaled residual, at the last comparison */
    /* If the points cover only a small part of the measure: its mass, and the least mean mismatch that the
     * forecast has ever allowed there. Otherwise 0. */
    double rarity, allowed;
} sbip_audit;

/* Statistics of the scaled residuals, times their volumes. Each is the largest over the outputs. */
typedef struct {
    double rms, mean_absolute, largest;
    double blind_spot; /* an error of the integrals that the mean residual could hide */
    double bias;       /* how far the mean residual lies beyond its own noise; 0 if it does not */
} sbip_findings;

/* Room for `count` more points. The caller writes them at y + audit->count * dimension, and then calls
 * sbip_audit_solve. */
sbip_status sbip_audit_reserve(sbip_audit *audit, sbip_smolyak *sum, size_t count, sbip_error *err);
sbip_status sbip_audit_solve(sbip_audit *audit, sbip_smolyak *sum, size_t count, sbip_error *err);

sbip_status sbip_audit_compare(sbip_audit *audit, const sbip_expansion *expansion, size_t threads,
                               sbip_findings *findings, sbip_error *err);

/* Adds the terms that the worst points of the last comparison show to be missing, with at most `room`
 * evaluations. A mismatch below `background` is explained already. Remakes the expansion. */
sbip_status sbip_audit_repair(sbip_audit *audit, sbip_smolyak *sum, sbip_expansion *expansion,
                              double background, size_t room, sbip_error *err);

#endif
