/* A mixture of charts and the prior, for importance sampling. Every point is weighed against the whole
 * mixture, so a part of the posterior needs only one component that covers it. */
#ifndef SBIP_INFERENCE_PROPOSAL_H
#define SBIP_INFERENCE_PROPOSAL_H

#include "inference/survey/chart.h"
#include "quadrature/sobol.h"

enum { SBIP_MAX_CHARTS = 64 };

typedef struct {
    sbip_chart chart;
    const double *anchor; /* where the chart was linearised from; NULL for one that guards the tails */
    bool is_at_fold;
    size_t tiles; /* in each cycle: a power of 2, as Sobol points need */
} sbip_mixture_component;

/* A cycle is each component's tiles, and one tile from the prior. */
typedef struct {
    sbip_arena arena;
    sbip_target *target;
    const sbip_sobol *sobol;
    size_t count;
    sbip_mixture_component components[SBIP_MAX_CHARTS];
} sbip_proposal;

typedef struct {
    sbip_chart_style chart;
    bool centres; /* linearise at the approximate mean, since a mode in a corner of the box is not typical */
    bool curves, shapes;
    bool is_at_fold; /* the anchor's own: its chart then curves and stays there, whatever the rest says */
} sbip_style;

/* Whether a chart can have a wider one beside it, which bounds the weights in the tails. */
bool sbip_has_twins(const sbip_target *target, sbip_style style);

/* Appends the chart for an anchor, and with `twin` that wider one. */
sbip_status sbip_proposal_append(sbip_proposal *proposal, sbip_style style, const double *anchor, bool twin,
                                 sbip_error *err);

#define SBIP_NO_AXIS SIZE_MAX

/* A chart at an anchor, under a normal prior that is moved to `middle`. It draws the coordinate `axis` from
 * that prior alone, and so covers the whole line through the anchor. */
typedef struct {
    const double *anchor, *middle;
    size_t axis;
    double weight; /* in means, of the points there without it */
} sbip_guard;

sbip_status sbip_proposal_guard(sbip_proposal *proposal, const sbip_guard *guard, unsigned corrections,
                                sbip_error *err);

/* About the evaluations that appending takes, judged by the first chart. */
size_t sbip_proposal_append_cost(const sbip_proposal *proposal, sbip_style style);

size_t sbip_proposal_anchors(const sbip_proposal *proposal);
size_t sbip_proposal_points(const sbip_proposal *proposal); /* in a cycle */
/* Whether points come in mirrored pairs, which count as one where a part of the posterior is missed. */
bool sbip_proposal_has_pairs(const sbip_proposal *proposal);
/* The target's evaluations that a point takes, and the nanoseconds beside them. */
size_t sbip_proposal_evaluations(const sbip_proposal *proposal);
double sbip_proposal_overhead(const sbip_proposal *proposal);

/* A thread's space for drawing, and the block that it drew last. */
typedef struct {
    size_t capacity, count;
    double *u, *rows;
    double *log_weight; /* of exp(-Phi) over the mixture's density */
    size_t *owner;      /* the anchored component with the most density at each point */

    sbip_chart_space chart_space;
    sbip_lanes *uniform, *tile, *densities;
} sbip_sampler;

sbip_status sbip_sampler_init(sbip_sampler *sampler, const sbip_target *target, sbip_arena *arena,
                              sbip_error *err);

/* The mixture's log density at the sampler's tile, and the owners. Its evaluations are a whole tile's. */
sbip_status sbip_proposal_density(const sbip_proposal *proposal, const sbip_sampler *sampler,
                                  double *log_density, sbip_error *err);

typedef void sbip_visitor(void *context, const sbip_sampler *block);

/* Draws the cycles first ... end - 1 of one scramble of the Sobol points, a block at a time. */
sbip_status sbip_proposal_draw(const sbip_proposal *proposal, sbip_sampler *sampler, unsigned use,
                               size_t scramble, size_t first, size_t end, sbip_visitor *visit, void *context,
                               sbip_error *err);

#endif
