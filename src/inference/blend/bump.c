#include "inference/blend/bump.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "core/normal.h"

/* The penalty on a product's coefficient, in units of the variances of its factors. */
#define STIFFNESS 3e-3
/* A density is cut off where it has fallen by the eighth power of this. */
#define FARTHEST 1e30

static size_t products_of(const sbip_features *features, size_t j) {
    return j >= features->first_bent && j + 1 < features->dimension ? j + 1 - features->first_bent : 0;
}

sbip_features sbip_features_of(size_t dimension) {
    const double nu = SBIP_STUDENT_FREEDOM, peak = tgamma((nu + 1) / 2) / tgamma(nu / 2) / sqrt(nu * M_PI);
    sbip_features features = {.dimension = dimension,
                              .first_bent = dimension > SBIP_MAX_BENT ? dimension - SBIP_MAX_BENT : 0,
                              .count = 1,
                              .peak = pow(peak, (double)dimension)};
    for (size_t j = 0; j < dimension; j++) {
        features.place[j] = features.count;
        features.coefficients += features.count + 1;
        features.count += 1 + products_of(&features, j);
    }
    return features;
}

SBIP_INLINE void multiply_out(const sbip_features *features, size_t j, sbip_lanes *values) {
    const size_t own = features->place[j];
    for (size_t i = 0; i < products_of(features, j); i++) {
        const double *other = values[features->place[features->first_bent + i]];
        SBIP_EACH_LANE(lane) values[own + 1 + i][lane] = values[own][lane] * other[lane];
    }
}

void sbip_features_fill(const sbip_features *features, const sbip_lanes *x, sbip_lanes *values) {
    SBIP_EACH_LANE(lane) values[0][lane] = 1;
    for (size_t j = 0; j < features->dimension; j++) {
        memcpy(values[features->place[j]], x[j], sizeof *x);
        multiply_out(features, j, values);
    }
}

void sbip_bump_set(const sbip_features *features, const sbip_bump *bump, const double *middle,
                   const double *width) {
    for (size_t j = 0; j < features->dimension; j++) {
        bump->rows[j * features->count] = -middle[j] / width[j];
        bump->rows[j * features->count + features->place[j]] = 1 / width[j];
    }
}

/* With moments L L^T, a row of L^-1 is one feature less its regression on those before it, normalised. */
void sbip_bump_fit(const sbip_features *features, const sbip_bump *bump, double *scratch) {
    const size_t n = features->count;
    const double *moments = bump->moments;
    double variance[SBIP_MAX_BLENDED];
    memcpy(scratch, moments, n * n * sizeof *scratch);
    for (size_t j = 0; j < features->dimension; j++) {
        const size_t own = features->place[j];
        variance[j] = moments[own * (n + 1)] - moments[own * n] * moments[own * n];
        for (size_t i = 0; i < products_of(features, j); i++)
            scratch[(own + 1 + i) * (n + 1)] += STIFFNESS * variance[j] * variance[features->first_bent + i];
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, scratch, (int)n) ||
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', (int)n, scratch, (int)n))
        return;
    for (size_t j = 0; j < features->dimension; j++)
        memcpy(bump->rows + j * n, scratch + features->place[j] * n,
               (features->place[j] + 1) * sizeof *scratch);
}

void sbip_bump_bud(const sbip_features *features, const sbip_bump *bump, const sbip_bump *parent,
                   const double *point) {
    const size_t n = features->count;
    memcpy(bump->moments, parent->moments, n * n * sizeof *bump->moments);
    memcpy(bump->rows, parent->rows, features->dimension * n * sizeof *bump->rows);
    for (double *row = bump->rows; row < bump->rows + features->dimension * n; row += n)
        row[0] -= cblas_ddot((int)n, row, 1, point, 1);
}

SBIP_INLINE void apply_row(const double *row, size_t count, const sbip_lanes *values, double *restrict sum) {
    SBIP_EACH_LANE(lane) sum[lane] = row[0];
    for (size_t i = 1; i < count; i++)
        SBIP_EACH_LANE(lane) sum[lane] += row[i] * values[i][lane];
}

SBIP_KERNEL static void draw(const sbip_features *features, const double *rows, const sbip_lanes *uniform,
                             double reach, sbip_lanes *values) {
    SBIP_EACH_LANE(lane) values[0][lane] = 1;
    for (size_t j = 0; j < features->dimension; j++, rows += features->count) {
        const size_t own = features->place[j];
        sbip_lanes sum;
        /* The best informed coordinates, which come last, take the first and best dimensions of a point set.
         */
        sbip_student_quantiles(uniform[features->dimension - 1 - j], values[own]);
        apply_row(rows, own, values, sum);
        SBIP_EACH_LANE(lane) {
            const double x = (values[own][lane] - sum[lane]) / rows[own];
            values[own][lane] = fabs(x) < reach ? x : reach;
        }
        multiply_out(features, j, values);
    }
}

void sbip_bump_draw(const sbip_features *features, const sbip_bump *bump, const sbip_lanes *uniform,
                    double reach, sbip_lanes *values) {
    draw(features, bump->rows, uniform, reach, values);
}

/* Student's density falls as (1 + t^2 / 15)^-8, so a product of them takes no exponential. */
SBIP_KERNEL static void weigh(const sbip_features *features, const double *rows, double height,
                              const sbip_lanes *values, double *density) {
    _Static_assert(SBIP_STUDENT_FREEDOM == 15, "the power below is 8");
    sbip_lanes fall;
    SBIP_EACH_LANE(lane) fall[lane] = 1;
    for (size_t j = 0; j < features->dimension; j++, rows += features->count) {
        sbip_lanes t;
        apply_row(rows, features->place[j] + 1, values, t);
        SBIP_EACH_LANE(lane) fall[lane] *= 1 + t[lane] * t[lane] * (1.0 / SBIP_STUDENT_FREEDOM);
        height *= rows[features->place[j]];
    }
    SBIP_EACH_LANE(lane) {
        const double square = fall[lane] * fall[lane], fourth = square * square;
        density[lane] = fall[lane] < FARTHEST ? height / (fourth * fourth) : 0;
    }
}

void sbip_bump_weigh(const sbip_features *features, const sbip_bump *bump, double share,
                     const sbip_lanes *values, double *density) {
    weigh(features, bump->rows, share * features->peak, values, density);
}
