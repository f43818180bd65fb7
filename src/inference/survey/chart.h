/* A chart maps the unit cube onto one Gaussian approximation of the posterior, cut off at the box, and knows
 * the map's density. With r(u) ~ b + A u, it draws one coordinate at a time from a truncated normal (Genz's
 * map), least informed first. The coordinates still to come are integrated out under Gaussian "sites" that
 * stand for their bounds. */
#ifndef SBIP_INFERENCE_CHART_H
#define SBIP_INFERENCE_CHART_H

#include "inference/survey/shape.h"
#include "inference/target/target.h"

/* r(u) ~ offset + matrix u, in the few directions that the parameters can move it in. */
typedef struct {
    size_t rank;
    double *matrix; /* dimension x rank: A's columns */
    double *offset; /* rank */
    double *basis;  /* rank x residuals: those directions; NULL if the model includes curvature */
    size_t *order;  /* dimension: the best informed first */
} sbip_linearisation;

/* The dimensions up to which a whole Hessian is worth its cost. */
enum { SBIP_MOST_CURVED = 128 };

/* Linearises the target at u. With `curves`, A^T A is the potential's whole Hessian, made definite. */
sbip_status sbip_linearisation_make(sbip_linearisation *model, sbip_target *target, const double *u,
                                    bool curves, sbip_arena *arena, sbip_error *err);
size_t sbip_linearisation_cost(const sbip_target *target, bool curves);
/* Whether the potential bends far more along some axis than the residuals' slopes explain, as it does where
 * they turn short of the data. */
sbip_status sbip_is_fold(sbip_target *target, const double *u, bool *is_fold, sbip_error *err);

typedef struct {
    size_t coordinate;
    double precision, site_mean;
    double information;   /* the precision that the data would give a uniform prior of this one's variance */
    double prior;         /* the precision of a normal prior, or 0 */
    bool takes_deviate;   /* its input is a standard normal number, and not a uniform one */
    double tempering;     /* the power that the step's normal density is raised to */
    bool is_flat;         /* barely informed: a linear density will do */
    unsigned corrections; /* made before this step */
    const sbip_shape *shape; /* may be NULL */
} sbip_step;

typedef struct {
    size_t dimension, rank;
    sbip_step *steps;
    double *columns, *gains; /* by step, rank each */
    double *start;           /* rank: the residual with every coordinate at its site's mean */
    double *basis;           /* as in the linear model, over the root of the inflation */
    double *mean, *std;      /* dimension: the approximate posterior's */
    size_t evaluations;      /* of the target, for each point */
} sbip_chart;

typedef struct {
    double widening; /* how far the noise is inflated; 1 suits a posterior that is close to Gaussian */
    /* On a curved ridge, the linear model goes stale as coordinates are drawn. Before each group of tight
     * coordinates, this many evaluations of the target move it back onto the ridge. */
    unsigned corrections;
    const double *middle; /* where the chart takes a normal prior to be centred; NULL for 0 */
} sbip_chart_style;

sbip_status sbip_chart_make(sbip_chart *chart, const sbip_linearisation *model, const sbip_target *target,
                            sbip_chart_style style, sbip_arena *arena, sbip_error *err);

/* The best informed coordinates, which are drawn last, take the first and best dimensions of a point set. */
static inline size_t sbip_chart_input(const sbip_chart *chart, size_t step) {
    return chart->dimension - 1 - step;
}

/* Gives the steps shapes, where the posterior is not normal along them. */
sbip_status sbip_chart_learn_shapes(sbip_chart *chart, sbip_target *target, sbip_arena *arena,
                                    sbip_error *err);
size_t sbip_chart_shaping_cost(const sbip_chart *chart);

/* A thread's space for mapping tiles. */
typedef struct {
    sbip_lanes *residual, *completed, *point, *defect, *last_defect, *last_residual, *outputs;
    double *u, *rows;
} sbip_chart_space;

sbip_status sbip_chart_space_init(sbip_chart_space *space, const sbip_target *target, sbip_arena *arena,
                                  sbip_error *err);

/* With `uniform`, maps it to u; without, reads u. Writes the log of the chart's density at u, relative to the
 * prior's. Both ways run the same code, so the density is exact whatever the approximations behind it. */
sbip_status sbip_chart_map(const sbip_chart *chart, sbip_target *target, const sbip_chart_space *space,
                           const sbip_lanes *uniform, sbip_lanes *u, double *log_density, sbip_error *err);

#endif
