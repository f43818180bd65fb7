/* A tensor Lobatto rule on one box, with an error bound. The rule includes the faces, so no jump can hide
 * between a face and the first node. */
#ifndef SBIP_INFERENCE_CELL_H
#define SBIP_INFERENCE_CELL_H

#include "inference/routes/route.h"

enum { SBIP_MAX_CELL_NODES = 13, SBIP_NULL_RULES = 6 };

typedef struct {
    double lower[SBIP_MAX_SUBDIVIDED], upper[SBIP_MAX_SUBDIVIDED];
    double shift;       /* of the sums */
    double error_shift; /* likewise, of the errors */
    double sharpening;  /* the likely error over the bound, going by how fast the coefficients fall */
    bool is_blind;      /* a peak may lie between its nodes */
    bool is_rough;      /* polynomials do not converge on it */
} sbip_cell;

/* A cell's integrands are w, then w q and w q^2 for each centred QoI q. */
typedef struct {
    sbip_target *target;
    const sbip_layout *layout;
    size_t nodes, points, integrands;
    double x[SBIP_MAX_CELL_NODES], w[SBIP_MAX_CELL_NODES];
    double null_rules[SBIP_NULL_RULES]
                     [SBIP_MAX_CELL_NODES]; /* the highest Legendre coefficients, top first */
    double *weights;                        /* points */
    struct sbip_cell_space *spaces;         /* one for each thread */
} sbip_cell_rule;

sbip_status sbip_cell_rule_init(sbip_cell_rule *rule, sbip_target *target, const sbip_layout *layout,
                                sbip_arena *arena, sbip_error *err);

/* Writes the layout's sums over the cell, and for each integrand its error and the axis that is most to
 * blame. */
sbip_status sbip_cell_integrate(const sbip_cell_rule *rule, sbip_cell *cell, double *sums, double *errors,
                                unsigned char *axes, sbip_error *err);

#endif
