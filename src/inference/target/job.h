/* What all parts of one run share. */
#ifndef SBIP_INFERENCE_JOB_H
#define SBIP_INFERENCE_JOB_H

#include <smolyak-bip/quadrature.h>

#include "evaluate/evaluator.h"
#include "problem/problem.h"

typedef struct {
    const sbip_method_settings *settings;
    const sbip_control *control;
    size_t threads;
    double scatter; /* the constant part of the potential, which the targets leave out */
    sbip_evaluator evaluator;
    size_t evaluations; /* of an integrand */
    sbip_grid *grid;    /* while a fixed grid is summed */
    bool lacks_budget;  /* the run was refused for that */
    sbip_diagnostics diagnostics;
    struct sbip_sketch *sketch; /* NULL unless pictures are wanted */
} sbip_job;

/* Tells the caller how far the run is. `error` may be infinite. */
void sbip_job_report(const sbip_job *job, const char *stage, double error);

/* Streams of random numbers, so that no two uses share one. Each is the first of 2^32. */
enum {
    SBIP_STARTS = 1,
    SBIP_PILOTS,
    SBIP_PROFILES,
    SBIP_REPLICATES,
    SBIP_PROBES,
    SBIP_CONSTANTS,
    SBIP_CUTS,
    SBIP_SCOUTS,
    SBIP_AUDITS,
    SBIP_RESAMPLING,
    SBIP_CHAINS,
    SBIP_SKETCHES,
    SBIP_MEASUREMENTS,
    SBIP_LESSONS,
    SBIP_BLENDS,
    SBIP_WALKS
};
static inline uint64_t sbip_stream(unsigned use, size_t number) { return (uint64_t)use << 32 | number; }

#endif
