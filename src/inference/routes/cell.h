/* A tensor Lobatto rule on one box, with an error bound. The rule includes the faces, so no jump can hide
 * between a face and the first node. */
#ifndef SBIP_INFERENCE_CELL_H
#define SBIP_INFERENCE_CELL_H

#include "inference/routes/route.h"
#include "inference/target/tails.h"

enum { SBIP_MAX_CELL_NODES = 13, SBIP_NULL_RULES = 6, SBIP_MAX_PROBES = 40 };

typedef struct {
    double lower[SBIP_MAX_SUBDIVIDED], upper[SBIP_MAX_SUBDIVIDED];
    double shift;       /* of the sums */
    double error_shift; /* likewise, of the errors */
    double log_volume;  /* times the prior's peak */
    double sharpening;  /* the likely error over the bound, going by how fast the coefficients fall */
    bool is_blind;      /* a peak may lie between its nodes */
    bool is_cut_off;    /* much of its error is what lies past the horizon */
    bool is_rough;      /* polynomials do not converge on it */
} sbip_cell;

/* One thread's memory. */
typedef struct {
    double *u, *clamped, *rows, *log_weight, *weight, *values, *dip, *probe, *scratch;
} sbip_cell_space;

/* A cell's integrands are w, then w q and w q^2 for each centred QoI q. */
typedef struct {
    sbip_target *target;
    const sbip_layout *layout;
    size_t nodes, points, integrands;
    double x[SBIP_MAX_CELL_NODES], w[SBIP_MAX_CELL_NODES];
    double null_rules[SBIP_NULL_RULES]
                     [SBIP_MAX_CELL_NODES]; /* the highest Legendre coefficients, top first */
    double *weights;                        /* points */
    sbip_cell_space *spaces;                /* one for each thread */
    /* A prior energy. A node past it takes the target's values from there, since a model may fail so far out.
     */
    double horizon;
} sbip_cell_rule;

sbip_status sbip_cell_rule_init(sbip_cell_rule *rule, sbip_target *target, const sbip_layout *layout,
                                sbip_arena *arena, sbip_error *err);

/* The first point of a line along the axis whose points are `stride` apart. */
static inline size_t sbip_line_start(const sbip_cell_rule *rule, size_t stride, size_t line) {
    return line / stride * stride * rule->nodes + line % stride;
}

/* Evaluates the target at u, or at the horizon. `clamped` is space for as many points. */
static inline sbip_status sbip_cell_evaluate(const sbip_cell_rule *rule, size_t count, const double *u,
                                             double *clamped, double *rows, sbip_error *err) {
    return sbip_target_evaluate(rule->target, count,
                                sbip_clamp_to_horizon(rule->target, rule->horizon, count, u, clamped), rows,
                                err);
}

/* Takes up to SBIP_MAX_PROBES evaluations beside the nodes. Writes the layout's sums over the cell, and for
 * each integrand its error and the axis that is most to blame. */
sbip_status sbip_cell_integrate(const sbip_cell_rule *rule, sbip_cell *cell, double *sums, double *errors,
                                unsigned char *axes, sbip_error *err);

/* Takes one evaluation. */
sbip_status sbip_nearest_node_height(const sbip_cell_rule *rule, const sbip_cell *cell, const double *u,
                                     double *height, sbip_error *err);

#endif
