/* Smolyak's sum over a growing, downward-closed set of multi-indices l:
 *     p = sum_l D_l f,   D_l = tensor product of P_(l_j) - P_(l_j - 1),
 * kept as coefficients of orthonormal polynomials. The constant one is the sparse quadrature of f. */
#ifndef SBIP_QUADRATURE_SMOLYAK_H
#define SBIP_QUADRATURE_SMOLYAK_H

#include "core/sum.h"
#include "quadrature/keys.h"
#include "quadrature/rule.h"

typedef struct {
    size_t dimension, outputs;
    sbip_function *function; /* never called with overlapping batches */
    void *user;
    const sbip_rule_type *const *types; /* dimension; NULL: `type` in all */
    const sbip_rule_type *type;
    const sbip_bell *bells; /* dimension; NULL: uniform */
    size_t pooled;          /* the first outputs form one vector, measured in the Euclidean norm */
    bool has_density;       /* the moments of output 0, up to the second, count among its integrals */
} sbip_integrand;

typedef struct {
    sbip_arena arena;
    sbip_integrand integrand;
    sbip_rule **rule;   /* dimension */
    size_t evaluations; /* at nodes and elsewhere */
    double work;        /* nanoseconds beside those, from counts of operations */

    sbip_keys indices, nodes, terms;
    size_t summed, solved; /* the indices and nodes past these are only planned */
    uint32_t *parent;      /* beside indices.pairs: the index with that pair lowered */
    double *values;        /* nodes x outputs */
    double *node_weights;
    double *coefficients;   /* terms x outputs */
    sbip_sum *integral;     /* outputs */
    double *term_integrals; /* indices x outputs */

    /* The size of each D_l f, with the outputs multiplied by `scale`: in L2, and its share of the integrals.
     */
    double *scale;
    double *function_size, *integral_size;

    double *points; /* a batch of centre points, which nodes are written into and erased from */
    size_t point_capacity;
    double *tensor[2];
    uint32_t *rows[2];
} sbip_smolyak;

/* The sum must not move, and needs sbip_smolyak_free even after a failure. It starts empty, with scale 1. */
sbip_status sbip_smolyak_init(sbip_smolyak *sum, const sbip_integrand *integrand, sbip_error *err);
void sbip_smolyak_free(sbip_smolyak *sum);

/* Plans `index` and all that is missing below it, unless that takes more than `room` new nodes or a level
 * that a rule lacks. */
sbip_status sbip_smolyak_plan(sbip_smolyak *sum, const sbip_key *index, size_t room, bool *planned,
                              sbip_error *err);
/* Evaluates the planned nodes and adds the planned indices to the sum. */
sbip_status sbip_smolyak_update(sbip_smolyak *sum, sbip_error *err);
/* Measures all indices again under a new scale. */
sbip_status sbip_smolyak_rescale(sbip_smolyak *sum, const double *scale, sbip_error *err);

/* The integrand, counted and checked. */
sbip_status sbip_smolyak_evaluate(sbip_smolyak *sum, size_t count, const double *y, double *f,
                                  sbip_error *err);

/* The nodes that an index adds to those below it. */
double sbip_smolyak_block_size(const sbip_smolyak *sum, const sbip_key *index);
/* The norm of a vector of outputs that is already scaled. */
double sbip_smolyak_norm(const sbip_smolyak *sum, const double *scaled);

static inline double sbip_smolyak_centre(const sbip_smolyak *sum, size_t j) { return sum->rule[j]->nodes[0]; }
/* The number of the index that has only this pair, or SBIP_NO_KEY. */
static inline size_t sbip_smolyak_axis(const sbip_smolyak *sum, sbip_pair pair) {
    return sbip_keys_find(&sum->indices, &(sbip_key){1, {pair}});
}
static inline const uint32_t *sbip_smolyak_parents(const sbip_smolyak *sum, size_t index) {
    return sum->parent + sum->indices.start[index];
}

#endif
