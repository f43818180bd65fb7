/* With M = U S V^T and e = U^T d,
 *     z ~ N(V S (I + S^2)^-1 e, I - V S^2 (I + S^2)^-1 V^T),
 *     log Z = -1/2 sum (e^2 / (1 + s^2) + log(1 + s^2)). */
#include "inference/besov/closed_form.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

#define ROUNDING (16 * DBL_EPSILON)

enum { BATCH = 64 };

typedef struct {
    const sbip_regression *regression;
    sbip_estimate *estimate;
    double *variance; /* of each quantity */
    double *z, *scratch;
    sbip_columns batch;
} tally;

/* Adds sign q q^T for the quantities q that z, the `index`th of `count` vectors, brings about. */
static void add_outer_product(const tally *t, double sign, size_t index, size_t count) {
    const int n = (int)t->regression->prior->count;
    double *q = sbip_column_at(t->batch, index % BATCH);
    sbip_regression_response(t->regression, t->z, q, t->scratch);
    for (size_t i = 0; i < t->batch.rows; i++) t->variance[i] += sign * q[i] * q[i];
    if (t->estimate->covariance && (index + 1 == count || (index + 1) % BATCH == 0))
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, (int)(index % BATCH + 1), sign,
                    t->batch.value, (int)t->batch.rows, 1, t->estimate->covariance, n);
}

static sbip_status find_spread(const sbip_regression *regression, const sbip_spectrum *spectrum,
                               sbip_estimate *estimate, sbip_arena *arena, sbip_error *err) {
    const size_t n = regression->prior->count, r = regression->matrix.rows, width = n + estimate->qois;
    tally t = {regression, estimate, .batch = sbip_columns_take(arena, width, BATCH)};
    SBIP_TAKE(arena, t.variance, width);
    SBIP_TAKE(arena, t.z, n);
    SBIP_TAKE(arena, t.scratch, n);
    double *prior_variance = sbip_take(arena, width, sizeof *prior_variance),
           *covariance = estimate->covariance;
    SBIP_TRY(sbip_arena_check(arena, "the closed form", err));
    if (covariance) memset(covariance, 0, n * n * sizeof *covariance);
    for (size_t h = 0; h < n; h++) {
        t.z[h] = 1;
        add_outer_product(&t, 1, h, n);
        t.z[h] = 0;
    }
    memcpy(prior_variance, t.variance, width * sizeof *t.variance);
    for (size_t i = 0; i < r; i++) {
        const double share = spectrum->value[i] / hypot(1, spectrum->value[i]);
        for (size_t h = 0; h < n; h++) t.z[h] = share * sbip_column_at(spectrum->right, h)[i];
        add_outer_product(&t, -1, i, r);
    }
    for (size_t i = 0; i < width; i++) {
        estimate->std[i] = sqrt(fmax(t.variance[i], 0));
        estimate->std_error[i] = sbip_std_error(estimate->std[i], ROUNDING * prior_variance[i]);
        /* Rounding M tilts the directions that the data barely see. */
        estimate->mean_error[i] =
            ROUNDING * (fabs(estimate->mean[i]) + estimate->std[i] * spectrum->value[0]);
    }
    for (size_t a = 0; covariance && a < n; a++)
        for (size_t b = 0; b < a; b++) covariance[a * n + b] = covariance[b * n + a];
    return SBIP_OK;
}

sbip_status sbip_besov_closed_form(const sbip_regression *regression, double *mean, sbip_estimate *estimate,
                                   sbip_arena *arena, sbip_error *err) {
    const size_t n = regression->prior->count;
    double *scratch = sbip_take(arena, n, sizeof *scratch);
    sbip_spectrum spectrum;
    SBIP_TRY(sbip_columns_spectrum(regression->matrix, NULL, regression->data, arena, &spectrum, err));
    estimate->log_evidence = -regression->unexplained;
    for (size_t i = 0; i < regression->matrix.rows; i++) {
        const double s = spectrum.value[i], e = spectrum.data[i];
        estimate->log_evidence -= (e * e / (1 + s * s) + log1p(s * s)) / 2;
        scratch[i] = s * e / (1 + s * s);
    }
    estimate->log_evidence_error = ROUNDING * spectrum.value[0];
    memset(mean, 0, n * sizeof *mean);
    sbip_columns_add_transposed(spectrum.right, 1, scratch, mean);
    sbip_regression_quantities(regression, mean, estimate->mean, scratch);
    strcpy(estimate->route, "the closed form of a normal posterior");
    return find_spread(regression, &spectrum, estimate, arena, err);
}
