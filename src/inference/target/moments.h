/* Weighted sums over points of x = (u, QoI) less a centre, which keeps narrow spreads from cancelling. */
#ifndef SBIP_INFERENCE_MOMENTS_H
#define SBIP_INFERENCE_MOMENTS_H

#include "inference/target/target.h"

/* The order of the sums: w, then w x, w x^2, and the upper triangles of w u u^T and w q q^T where wanted.
 * Without data the parameters' moments are the prior's, and x is the QoI alone. */
typedef struct {
    const sbip_target *target;
    size_t parameters, count;        /* of x */
    size_t covariance, qoi_products; /* where these start; 0 if they are not kept */
    size_t size;
    double *centre; /* count */
} sbip_layout;

/* The centre is u and the QoI in `row`. */
sbip_status sbip_layout_init(sbip_layout *layout, const sbip_target *target, const double *u,
                             const double *row, sbip_arena *arena, sbip_error *err);

/* The sums are exp(shift) times those stored, so that no density underflows. */
typedef struct {
    double shift;
    double *sums; /* size */
    double *lost; /* 1 + 2 count: the sums' rounding errors; may be NULL */
    double *peak; /* 1 + 2 count: the largest single w, and |w x| and w x^2 for the QoI; may be NULL */
} sbip_moments;

sbip_status sbip_moments_init(sbip_moments *moments, const sbip_layout *layout, sbip_arena *arena,
                              sbip_error *err);
void sbip_moments_clear(sbip_moments *moments, const sbip_layout *layout);

typedef struct {
    size_t count;
    const double *u, *rows;
    const double *log_weight;
    const double *factor; /* on the weights, of either sign; NULL: 1 */
} sbip_points;

/* The doubles of scratch space that adding `count` points takes. */
size_t sbip_moments_scratch(const sbip_layout *layout, size_t count);
void sbip_moments_add(sbip_moments *moments, const sbip_layout *layout, const sbip_points *points,
                      double *scratch);
/* moments += factor * other */
void sbip_moments_merge(sbip_moments *moments, const sbip_layout *layout, const sbip_moments *other,
                        double factor);

/* weight[i] = exp(log_weight[i] - shift), with room for whole tiles in both. */
void sbip_exponentiate(size_t count, const double *log_weight, double shift, double *weight);

#endif
