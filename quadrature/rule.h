/* One-dimensional rules. Level l has a quadrature Q_l and a polynomial approximation P_l; Smolyak's method
 * multiplies their differences Q_l - Q_(l-1) and P_l - P_(l-1) across the dimensions. */
#ifndef SBIP_QUADRATURE_RULE_H
#define SBIP_QUADRATURE_RULE_H

#include <smolyak-bip/model.h>

#include "quadrature/measure.h"

typedef struct sbip_rule sbip_rule;

/* A new rule is a file that defines one of these, and a row in rule.c. */
typedef struct {
    sbip_entry entry;
    /* A nested rule lists each level's nodes after those of the level before. Any other shares only the
     * centre between levels, and lists it first. */
    bool nested;
    /* P_l is the discrete orthogonal projection, not the interpolant. */
    bool projects;
    unsigned max_level, max_adaptive_level;
    size_t (*size)(unsigned level);
    size_t (*exactness)(unsigned level);
    /* Fills x, and w unless `interpolatory` is set. The rule holds all lower levels. */
    sbip_status (*compute)(const sbip_rule *rule, unsigned level, double *x, double *w, sbip_error *err);
    bool interpolatory;
    bool is_normal; /* it is for the standard normal measure, whatever bell is asked for */
} sbip_rule_type;

extern const sbip_rule_type sbip_clenshaw_curtis, sbip_gauss_legendre, sbip_gauss_patterson, sbip_leja,
    sbip_gauss_hermite, sbip_normal_leja;
/* One node a level, none on the boundary, for any measure: the cheapest rule for interpolation. */
extern const sbip_rule_type sbip_interior_leja;

/* Gauss rules that all share the centre, for any symmetric measure. */
extern const sbip_rule_type sbip_odd_gauss;

/* A NULL name leaves *type as it is. */
sbip_status sbip_rule_find(const char *name, const sbip_rule_type **type, sbip_error *err);

/* Nodes are numbered in the order of their first use, so node 0 is the centre. A level's differences act on
 * its `support` nodes: node 0, then first, first + 1, ... */
typedef struct {
    size_t own_first, own_count; /* the nodes that no lower level has */
    size_t first, support;
    size_t degree;      /* of P_l */
    double *weights;    /* support: Q_l - Q_(l-1) */
    double *transform;  /* (degree + 1) x support: P_l - P_(l-1), to orthonormal coefficients */
    size_t size;        /* of the level's own rule, which follows */
    double *w, *matrix; /* size, and (degree + 1) x size */
} sbip_level;

struct sbip_rule {
    const sbip_rule_type *type;
    sbip_measure measure;
    bool has_transforms;
    unsigned max_level, level_count;
    sbip_level *levels;
    double *nodes;
};

/* Builds level 0. Fixed grids need no transforms, and may go to higher levels without them. */
sbip_status sbip_rule_init(sbip_rule *rule, const sbip_rule_type *type, sbip_bell bell, bool has_transforms,
                           sbip_arena *arena, sbip_error *err);
/* Builds all levels up to `level`, which is at most rule->max_level. */
sbip_status sbip_rule_extend(sbip_rule *rule, unsigned level, sbip_arena *arena, sbip_error *err);

/* The level's own_count and degree, without building it. */
size_t sbip_rule_new_nodes(const sbip_rule_type *type, unsigned level);
size_t sbip_rule_degree(const sbip_rule_type *type, unsigned level);

#endif
