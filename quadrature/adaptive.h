/* The one adaptive loop, for integrals and for interpolants: forecast, refine, audit. */
#ifndef SBIP_QUADRATURE_ADAPTIVE_H
#define SBIP_QUADRATURE_ADAPTIVE_H

#include "quadrature/audit.h"
#include "quadrature/forecast.h"
#include "quadrature/sobol.h"

/* Writes the factor that puts each output's error on the tolerance's scale, given the outputs' present
 * integrals and root mean squares. */
typedef void sbip_scaler(void *user, const double *integral, const double *rms, double *scale);

typedef struct {
    sbip_goal goal;
    sbip_scaler *scaler; /* gets the integrand's `user`; NULL: 1 / rms */
    size_t spare;        /* evaluations that may go into a sharper audit than the least */
    size_t threads;
    uint64_t seed;
    size_t round; /* nodes that are worth having together even if fewer might do; 0 saves every node */
} sbip_strategy;

typedef struct {
    sbip_smolyak sum;
    sbip_strategy strategy;
    sbip_expansion expansion; /* up to date whenever a call returns SBIP_OK or gives up */
    double error;             /* on the tolerance's scale */
    double most_work;         /* on sum.work, after which refining gives up; 0: no limit */
    double seen_error;        /* the part of the error that an audit has shown, or that rounding causes */
    bool exhausted;           /* more evaluations would not help */

    /* Further audits that the caller adds where it expects a peak. */
    sbip_audit *probes;
    size_t probe_count;

    sbip_forecast forecast;
    sbip_sobol sobol;
    sbip_audit audit;
    double *integral, *rms, *scale;
    double drift;       /* the largest ratio of `scale` to the sum's */
    size_t next_audit;  /* the nodes at which the next audit is due */
    size_t first_ready; /* the evaluations at which the forecast first met the tolerance */
} sbip_adaptive;

/* It must not move, and needs sbip_adaptive_free even after a failure. */
sbip_status sbip_adaptive_init(sbip_adaptive *adaptive, const sbip_integrand *integrand,
                               const sbip_strategy *strategy, sbip_error *err);
void sbip_adaptive_free(sbip_adaptive *adaptive);

/* Refines until the audited error meets the tolerance, or `evaluations` are made in all. Either gives
 * SBIP_OK, and a later call goes on from there. */
sbip_status sbip_adaptive_refine(sbip_adaptive *adaptive, double tolerance, size_t evaluations,
                                 sbip_error *err);

/* A sharper error than the one that sbip_adaptive_refine has met, for an integral that is finished. */
double sbip_adaptive_likely_error(const sbip_adaptive *adaptive);

/* Refines by the forecast alone, for a caller with an audit of its own. */
sbip_status sbip_adaptive_grow(sbip_adaptive *adaptive, double tolerance, size_t evaluations,
                               sbip_error *err);

#endif
