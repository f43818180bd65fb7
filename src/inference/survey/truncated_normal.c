#include "inference/survey/truncated_normal.h"

#include <gsl/gsl_cdf.h>
#include <pthread.h>

#include "core/vector.h"
#include "inference/target/target.h"

/* The near bound lies at most this many deviations from the mean, and the far one counts as at most FAR. */
#define NEAR 20.0
#define FAR 26.0
/* The distribution function is within rounding of 1 from here on. */
#define CERTAIN 8.2
#define LEAST_PRECISION 1e-4
#define STEEPEST_LINE 0.9

/* The normal quantile of p <= 1/2 is smooth in s = log(-2 log p). A Chebyshev series on this range of s
 * gives it to 1e-12, without the branches that would keep it from vectorising. */
enum { QUANTILE_TERMS = 21 };
#define LOWEST_S 0.3
#define HIGHEST_S 6.6

static double quantile_series[QUANTILE_TERMS];

static void fit_quantile_series(void) {
    for (size_t i = 0; i < QUANTILE_TERMS; i++) {
        const double angle = M_PI * ((double)i + 0.5) / QUANTILE_TERMS;
        const double s = (LOWEST_S + HIGHEST_S + (HIGHEST_S - LOWEST_S) * cos(angle)) / 2;
        const double quantile = gsl_cdf_ugaussian_Pinv(exp(-exp(s) / 2));
        for (size_t k = 0; k < QUANTILE_TERMS; k++)
            quantile_series[k] += (k ? 2 : 1) * quantile * cos((double)k * angle) / QUANTILE_TERMS;
    }
}

SBIP_INLINE double distribution(double z) {
    return 0.5 * erfc((z > CERTAIN ? -CERTAIN : z < -FAR ? FAR : -z) * M_SQRT1_2);
}

SBIP_INLINE void normal_quantile(const double *p, double *z) {
    sbip_lanes x, next = {0}, after = {0};
    SBIP_EACH_LANE(lane) x[lane] = log(p[lane] < 0.5 ? p[lane] : 1 - p[lane]);
    SBIP_EACH_LANE(lane)
    x[lane] = (2 * log(-2 * x[lane]) - LOWEST_S - HIGHEST_S) * (1 / (HIGHEST_S - LOWEST_S));
    for (size_t k = QUANTILE_TERMS; --k > 0;) {
        SBIP_EACH_LANE(lane) {
            const double current = 2 * x[lane] * next[lane] + (quantile_series[k] - after[lane]);
            after[lane] = next[lane];
            next[lane] = current;
        }
    }
    SBIP_EACH_LANE(lane)
    z[lane] = (p[lane] < 0.5 ? 1 : -1) * (x[lane] * next[lane] - after[lane] + quantile_series[0]);
}

/* Mirrored so that the mean is not negative, the interval lies toward the lower tail, where the distribution
 * function keeps its relative accuracy. `upper` is the bound u = 1 in deviations from the mean. */
SBIP_KERNEL static void normal(double precision, const double *tilt, const double *uniform, double *u,
                               double *place, double *log_density) {
    sbip_lanes root, upper, below, mass, z;
    const double least_root = sqrt(precision);
    SBIP_EACH_LANE(lane) {
        const double slope = fabs(tilt[lane]) - precision;
        root[lane] = slope > NEAR * least_root ? slope * (1 / NEAR) : least_root;
        upper[lane] = -slope / root[lane];
    }
    int feels_bounds = 0;
    for (size_t lane = 0; lane < SBIP_LANES; lane++) feels_bounds |= upper[lane] < CERTAIN;
    if (feels_bounds) {
        SBIP_EACH_LANE(lane) below[lane] = distribution(upper[lane] - 2 * root[lane]);
        SBIP_EACH_LANE(lane) mass[lane] = distribution(upper[lane]) - below[lane];
    } else {
        SBIP_EACH_LANE(lane) {
            below[lane] = 0;
            mass[lane] = 1;
        }
    }
    if (uniform) {
        sbip_lanes p;
        SBIP_EACH_LANE(lane)
        p[lane] = below[lane] + mass[lane] * (tilt[lane] < 0 ? 1 - uniform[lane] : uniform[lane]);
        normal_quantile(p, z);
        SBIP_EACH_LANE(lane)
        u[lane] = (tilt[lane] < 0 ? -1 : 1) * sbip_inside(1 + (z[lane] - upper[lane]) / root[lane]);
    }
    SBIP_EACH_LANE(lane) {
        z[lane] = upper[lane] + root[lane] * ((tilt[lane] < 0 ? -u[lane] : u[lane]) - 1);
        log_density[lane] +=
            log(root[lane] * (M_2_SQRTPI * M_SQRT1_2) / mass[lane]) - 0.5 * z[lane] * z[lane];
    }
    if (!place) return;
    SBIP_EACH_LANE(lane) {
        const double share = (distribution(z[lane]) - below[lane]) / mass[lane];
        place[lane] = tilt[lane] < 0 ? 1 - share : share;
    }
}

void sbip_truncated_normal(double precision, const double *tilt, const double *uniform, double *u,
                           double *place, double *log_density) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fit_quantile_series);
    normal(fmax(precision, LEAST_PRECISION), tilt, uniform, u, place, log_density);
}

SBIP_KERNEL static void line(const double *tilt, const double *uniform, double *u, double *place,
                             double *log_density) {
    sbip_lanes slope;
    SBIP_EACH_LANE(lane)
    slope[lane] = fabs(tilt[lane]) < STEEPEST_LINE ? tilt[lane] : copysign(STEEPEST_LINE, tilt[lane]);
    if (uniform) {
        SBIP_EACH_LANE(lane) {
            const double c = 4 * uniform[lane] - 2 + slope[lane];
            u[lane] = c / (1 + sqrt(1 + slope[lane] * c));
        }
    }
    SBIP_EACH_LANE(lane) log_density[lane] += log(1 + slope[lane] * u[lane]);
    if (place) SBIP_EACH_LANE(lane) place[lane] = (1 + u[lane]) * (2 + slope[lane] * (u[lane] - 1)) / 4;
}

void sbip_tilted_uniform(const double *tilt, const double *uniform, double *u, double *place,
                         double *log_density) {
    line(tilt, uniform, u, place, log_density);
}
