/* No one route suits every posterior, and which one does is best found out by trying. Each instalment goes
 * to the route that is projected to finish first, but a lagging route keeps a small share, since sparse grids
 * and subdivision converge suddenly. Time is reckoned from counts of operations, so a run repeats exactly. */
#ifndef SBIP_INFERENCE_SCHEDULE_H
#define SBIP_INFERENCE_SCHEDULE_H

#include "inference/routes/constants.h"
#include "inference/routes/route.h"

/* An estimate with an error below this has a say. */
#define SBIP_CREDIBLE 0.1

enum { SBIP_MAX_ROUTES = 5 };

typedef struct {
    const sbip_route *route;
    void *state;
    sbip_standing standing;
    size_t instalments, patience; /* it drops out if that many leave its error above its route's promise */
    double spent, error, rate;
    double aim;             /* the tolerance, or less once it is disputed */
    bool is_disputed;       /* it has met its aim, or another route has that it disagrees with */
    sbip_estimate estimate; /* its own */
} sbip_runner;

typedef struct {
    sbip_arena arena;
    sbip_survey *survey;
    sbip_target *target;
    double tolerance;
    bool is_open;             /* to routes that join later */
    size_t count, head_start; /* the instalments that the first runner has alone */
    sbip_runner runners[SBIP_MAX_ROUTES];
    sbip_constants constants;
    sbip_estimate estimate;
} sbip_contest;

/* Enters `only`, or if that is NULL the routes that suit the posterior. Offers the pilot's estimate to
 * `best`. */
sbip_status sbip_line_up(sbip_contest *r, const sbip_route *only, sbip_estimate *best, sbip_error *err);
/* NULL once the race is lost. */
sbip_runner *sbip_next_runner(sbip_contest *r);

size_t sbip_first_instalment(const sbip_target *target);
/* How many times its work so far a route still needs, if its rate improves by `luck`. */
double sbip_growth(const sbip_contest *r, const sbip_runner *one, double luck);
/* The one with the least error. */
sbip_runner *sbip_closest_of(sbip_contest *r);

#endif
