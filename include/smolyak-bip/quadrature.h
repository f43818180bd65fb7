/* Sparse grids for the uniform probability measure on [-1, 1]^dimension. A dimension whose rule is
 * gauss-hermite or weighted-leja has the standard normal measure instead. */
#ifndef SMOLYAK_BIP_QUADRATURE_H
#define SMOLYAK_BIP_QUADRATURE_H

#include <smolyak-bip/model.h>
#include <smolyak-bip/status.h>

/* The one-dimensional rules, from index 0; NULL past the last. */
SBIP_API const sbip_entry *sbip_rule_entry(size_t index);

/* ---- Fixed grids ---- */

typedef struct sbip_grid sbip_grid;

/* The grid of all multi-indices l with sum_j weights[j] l[j] <= level * min(weights). It is isotropic when
 * `weights` is NULL, and then exact up to total degree 2 level + 1. A NULL `rule` is clenshaw-curtis. */
SBIP_API sbip_status sbip_grid_new(const char *rule, size_t dimension, unsigned level, const double *weights,
                                   sbip_grid **grid, sbip_error *err);
SBIP_API size_t sbip_grid_size(const sbip_grid *grid);
/* One weight per node. */
SBIP_API const double *sbip_grid_weights(const sbip_grid *grid);
/* The weights' compensated sum. */
SBIP_API double sbip_grid_weight_sum(const sbip_grid *grid);
/* Writes the nodes first ... first + count - 1 to y (count x dimension). */
SBIP_API void sbip_grid_nodes(const sbip_grid *grid, size_t first, size_t count, double *y);
SBIP_API void sbip_grid_free(sbip_grid *grid);

/* ---- Adaptive quadrature and interpolation ---- */

/* All zero, or a NULL pointer, gives the defaults. */
typedef struct {
    double tolerance;       /* relative to each output's root mean square; default 1e-6 */
    size_t max_evaluations; /* default 1,000,000 */
    /* For a cheap function: evaluations that may go into a sharper audit, such as 100,000. */
    size_t spare_evaluations;
    const char *rule; /* default: gauss-patterson for integrals, interior Leja nodes for interpolants */
    const char *const *rules; /* one for each dimension; a NULL entry is `rule` */
    size_t threads;     /* 0: one for each core. With more than 1, calls of the function overlap in time */
    unsigned long seed; /* of the audit's points */
} sbip_options;

/* Writes each output's mean over the box and its estimated absolute error, and the number of points used.
 * `error` and `evaluations` may be NULL. With SBIP_NOT_CONVERGED, they hold the best result. */
SBIP_API sbip_status sbip_integrate(size_t dimension, size_t outputs, sbip_function *function, void *user,
                                    const sbip_options *options, double *integral, double *error,
                                    size_t *evaluations, sbip_error *err);

typedef struct sbip_interpolant sbip_interpolant;

/* The tolerance bounds the error's root mean square over the box. With SBIP_OK or SBIP_NOT_CONVERGED the
 * caller owns *interpolant; otherwise it is NULL. */
SBIP_API sbip_status sbip_interpolant_new(size_t dimension, size_t outputs, sbip_function *function,
                                          void *user, const sbip_options *options,
                                          sbip_interpolant **interpolant, sbip_error *err);
/* Fills f (count x outputs) from y (count x dimension). Calls may overlap in time. */
SBIP_API sbip_status sbip_interpolant_evaluate(const sbip_interpolant *interpolant, size_t count,
                                               const double *y, double *f, sbip_error *err);
/* The number of its nodes. */
SBIP_API size_t sbip_interpolant_size(const sbip_interpolant *interpolant);
/* Writes the estimated root mean square of each output's error. */
SBIP_API void sbip_interpolant_error(const sbip_interpolant *interpolant, double *error);
SBIP_API void sbip_interpolant_free(sbip_interpolant *interpolant);

#endif
