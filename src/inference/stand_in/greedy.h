/* A model's reduced basis, as a target. It grows greedily: each round solves the model where the basis'
 * indicator is worst, which also shows how wrong the basis was there. */
#ifndef SBIP_INFERENCE_GREEDY_H
#define SBIP_INFERENCE_GREEDY_H

#include "inference/target/full_model.h"

enum { SBIP_GREEDY_POINTS = 6 };

typedef struct {
    sbip_arena arena;
    sbip_full_model *full, reduced; /* `reduced` is replaced whenever the basis grows */
    sbip_reduction *reduction;
    sbip_evaluator evaluator;
    sbip_sobol sobol;
    size_t rounds;
    size_t suspects; /* the first candidates, which an audit put there */
    double *candidates, *indicator, *exact, *predicted;
    double *u;       /* SBIP_GREEDY_POINTS points */
    size_t qois;     /* whose errors count: all or none */
    double *unit;    /* what each QoI's error is relative to */
    double residual; /* the size of r at points of the posterior */
    double error;    /* the worst known, on the tolerance's scale */
} sbip_greedy;

/* The model must have a reduction. This solves nothing yet. It must not move, and needs sbip_greedy_close
 * even after a failure. */
sbip_status sbip_greedy_open(sbip_greedy *basis, sbip_full_model *full, sbip_error *err);
/* Takes a basis that is all zero, too. */
void sbip_greedy_close(sbip_greedy *basis);

/* About the solves that an interpolant or a grid takes to reach 1e-3. */
static inline double sbip_usual_nodes(size_t dimension) { return 100 + 25 * (double)dimension; }

/* Whether a basis looks much cheaper than so many solves of the model. */
bool sbip_greedy_pays(const sbip_greedy *basis, double solves);

/* Grows until the error meets the aim, stops falling, has cost `nanoseconds`, or would leave the model fewer
 * than `kept_back` solves. */
sbip_status sbip_greedy_grow(sbip_greedy *basis, double aim, double nanoseconds, size_t kept_back,
                             sbip_error *err);

/* Compares the two models at the points `u`, and counts twice what they show. Growth will try them again. */
sbip_status sbip_greedy_audit(sbip_greedy *basis, sbip_error *err);

#endif
