/* A route is one way to integrate a surveyed posterior, in instalments. */
#ifndef SBIP_INFERENCE_ROUTE_H
#define SBIP_INFERENCE_ROUTE_H

#include "inference/survey/survey.h"

typedef struct {
    double overhead;      /* nanoseconds so far beside the target's own, from counts of operations */
    double set_up_points; /* the evaluations that were needed once, and not for the sums */
    bool exhausted;       /* no further instalment would help */
} sbip_standing;

typedef struct sbip_route {
    const char *stage;     /* for the progress line */
    double usual_rate;     /* of the error's fall with the evaluations, until one is measured */
    double lowest_rate;    /* that the route is sure to reach in the end */
    double usual_overhead; /* nanoseconds for each point, until the route has its own count */
    double promising;      /* an error that shows the route to be under way */
    bool is_steady;        /* it keeps to its rate, and does not converge suddenly */
    bool fills_the_box;    /* so that it is sure to converge in the end, and may do so at any instalment */
    bool roams;            /* its points do not follow the survey's maps */
    const struct sbip_route *supersedes; /* the route that drops out once this one has caught up */
    size_t state_size;
    /* The state starts as zero. `close` is called even if `open` fails. */
    sbip_status (*open)(void *state, sbip_survey *survey, sbip_error *err);
    /* Spends about `allowance` more evaluations, and never more than the target has left, or stops at the
     * tolerance. */
    sbip_status (*advance)(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                           sbip_standing *standing, sbip_error *err);
    void (*close)(void *state);
} sbip_route;

extern const sbip_route sbip_sparse_grid_route, sbip_mapped_grid_route, sbip_subdivision_route,
    sbip_sobol_route, sbip_blend_route;

enum { SBIP_MAX_SUBDIVIDED = 4 };

typedef struct {
    double error; /* the tolerance, or the least that is within reach; infinite if the route does not apply */
    double time;  /* nanoseconds */
} sbip_prospect;

/* What a learnt mixture usually achieves. */
sbip_prospect sbip_blend_prospect(const sbip_survey *survey, double tolerance);

/* Integrates to the tolerance: by `only`, or if that is NULL by whichever route gets there first. Offers each
 * instalment's estimate to `best`. With SBIP_NOT_CONVERGED, err says what would help. */
sbip_status sbip_race(sbip_survey *survey, const sbip_route *only, double tolerance, sbip_estimate *best,
                      sbip_error *err);

#endif
