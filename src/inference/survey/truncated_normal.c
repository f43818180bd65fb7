#include "inference/survey/truncated_normal.h"

#include "core/normal.h"
#include "core/vector.h"
#include "inference/target/target.h"

/* The near bound lies at most this many deviations from the mean, and the far one counts as at most FAR. */
#define NEAR 20.0
#define FAR 26.0
/* The distribution function is within rounding of 1 from here on. */
#define CERTAIN 8.2
#define LEAST_PRECISION 1e-4
#define STEEPEST_LINE 0.9

SBIP_INLINE double distribution(double z) {
    return 0.5 * erfc((z > CERTAIN ? -CERTAIN : z < -FAR ? FAR : -z) * M_SQRT1_2);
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
        sbip_normal_quantiles(p, z);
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
    if (place)
        SBIP_EACH_LANE(lane) place[lane] = (1 + u[lane]) * (2 + slope[lane] * (u[lane] - 1)) / 4;
}

void sbip_tilted_uniform(const double *tilt, const double *uniform, double *u, double *place,
                         double *log_density) {
    line(tilt, uniform, u, place, log_density);
}
