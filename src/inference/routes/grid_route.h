/* What the two sparse-grid routes share. The grid's outputs are one or more blocks (w, w x, w x^2), whose
 * sums are the integrals. x is the centred QoI, after the parameters if those are outputs too. */
#ifndef SBIP_INFERENCE_GRID_ROUTE_H
#define SBIP_INFERENCE_GRID_ROUTE_H

#include "inference/routes/route.h"
#include "quadrature/adaptive.h"

/* A route's state begins with this. */
typedef struct sbip_grid_route {
    sbip_arena arena;
    sbip_survey *survey;
    sbip_target *target;
    sbip_layout layout;
    size_t blocks, first, count; /* x is the layout's entries first ... first + count - 1 */
    double shift;                /* the logarithm that w is relative to */
    size_t cost;                 /* the target's evaluations for a node */
    const char *name;
    size_t *coordinate; /* the target's, for each of the grid's; NULL if they are the same */
    /* Completes the sums of the layout's entries before `first`; may be NULL. */
    void (*complete)(const struct sbip_grid_route *route);

    sbip_adaptive adaptive;
    sbip_audit probes[SBIP_MAX_CHARTS + 1]; /* the adaptive's */
    bool has_seen_tails;
    sbip_moments moments;
    sbip_estimate present;
    double tolerance, grid_tolerance;
    atomic_bool is_spoilt; /* by a value that could not be had or held */
    double *bounds;
} sbip_grid_route;

/* Replaces the rules for uniform and for normal coordinates as method.rule asks. */
sbip_status sbip_choose_rules(const sbip_target *target, const sbip_rule_type *rules[2], sbip_error *err);

/* Needs `survey`, `blocks`, `cost` and `first`. Sets the integrand's outputs and user, and starts the grid.
 * The layout is the survey's, with the entries before `first` centred on 0. */
sbip_status sbip_grid_route_open(sbip_grid_route *route, sbip_integrand *integrand, sbip_error *err);
void sbip_grid_route_close(void *state);
sbip_status sbip_grid_route_advance(void *state, double tolerance, size_t allowance, sbip_estimate *estimate,
                                    sbip_standing *standing, sbip_error *err);

/* Adds an audit in the tails of the grid's normal coordinates, if it has any. */
sbip_status sbip_probe_grid_tails(sbip_grid_route *route, sbip_error *err);

/* Evaluates the target. Hermite nodes go far past the horizon, where a model may fail; that ends only this
 * route. */
sbip_status sbip_grid_route_evaluate(sbip_grid_route *route, size_t count, const double *u, double *rows,
                                     sbip_error *err);

/* Writes one block for the point u, where the target has this row and the map this log density. */
void sbip_grid_route_write(sbip_grid_route *route, const double *u, const double *row, double log_density,
                           double *block);

#endif
