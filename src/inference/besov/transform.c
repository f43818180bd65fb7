/* With t = g^p / p and the regularised incomplete gamma functions, Q(1/p, t) = erfc(u / sqrt 2) for u > 0. */
#include "inference/besov/transform.h"

#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_sf_gamma.h>

#include "core/vector.h"

/* Q underflows not far past this t, where its asymptotic series is already exact. */
#define FAR_TAIL 500.0

enum { TABLE_END = 8, PIECES_PER_UNIT = 256, PIECES = TABLE_END * PIECES_PER_UNIT };
enum { MOST_STEPS = 100, SERIES_TERMS = 8 };

static double log_upper_gamma(double a, double t) {
    if (t < FAR_TAIL) return log(gsl_sf_gamma_inc_Q(a, t));
    double series = 1;
    for (int k = SERIES_TERMS; k > 0; k--) series = 1 + series * (a - k) / t;
    return (a - 1) * log(t) - t - gsl_sf_lngamma(a) + log(series);
}

/* P = 1 - Q and log Q are concave in z, so Newton's method rises to the root of one from 0, and falls to
 * that of the other from t = -log erfc. */
static void solve(const sbip_transform *transform, double u, double *value, double *slope) {
    const double p = transform->p, mass = transform->mass, log_tail = gsl_sf_log_erfc(u / M_SQRT2);
    double z = u < 1 ? 0 : pow(-p * log_tail, 1 / p);
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        const double t = pow(z, p) / p;
        double step;
        if (u < 1) {
            const double below = t < 1e-17 ? z / mass : gsl_sf_gamma_inc_P(1 / p, t);
            step = (erf(u / M_SQRT2) - below) * mass * exp(t);
        } else {
            const double log_above = log_upper_gamma(1 / p, t);
            step = (log_above - log_tail) * mass * exp(t + log_above);
        }
        z += step;
        if (!(fabs(step) > 1e-11 * z)) break;
    }
    *value = z;
    *slope = exp(pow(z, p) / p - u * u / 2) * mass * M_2_SQRTPI / M_SQRT2;
}

sbip_status sbip_transform_init(sbip_transform *transform, double p, sbip_arena *arena, sbip_error *err) {
    *transform = (sbip_transform){.p = p, .mass = pow(p, 1 / p) * tgamma(1 + 1 / p)};
    SBIP_TAKE(arena, transform->cubic, PIECES + 1);
    SBIP_TRY(sbip_arena_check(arena, "the prior's transform", err));
    for (size_t k = PIECES + 1; k-- > 0;) {
        double *piece = transform->cubic[k];
        solve(transform, (double)k / PIECES_PER_UNIT, &piece[0], &piece[1]);
        piece[1] /= PIECES_PER_UNIT;
        if (k == PIECES) continue;
        const double *next = transform->cubic[k + 1], rise = next[0] - piece[0];
        piece[2] = 3 * rise - 2 * piece[1] - next[1];
        piece[3] = piece[1] + next[1] - 2 * rise;
    }
    return SBIP_OK;
}

SBIP_KERNEL static void interpolate(const double *restrict cubic, size_t count, const double *restrict u,
                                    double *restrict z, double *restrict slope) {
#pragma omp simd
    for (size_t h = 0; h < count; h++) {
        const double place = (fabs(u[h]) < TABLE_END ? fabs(u[h]) : TABLE_END) * PIECES_PER_UNIT;
        const int k = (int)place;
        const double x = place - k, c1 = cubic[4 * k + 1], c2 = cubic[4 * k + 2], c3 = cubic[4 * k + 3];
        z[h] = copysign(cubic[4 * k] + x * (c1 + x * (c2 + x * c3)), u[h]);
        slope[h] = (c1 + x * (2 * c2 + 3 * x * c3)) * PIECES_PER_UNIT;
    }
}

void sbip_transform_apply(const sbip_transform *transform, size_t count, const double *u, double *z,
                          double *slope) {
    interpolate(transform->cubic[0], count, u, z, slope);
    for (size_t h = 0; h < count; h++) {
        if (!(fabs(u[h]) > TABLE_END)) continue;
        solve(transform, fabs(u[h]), &z[h], &slope[h]);
        z[h] = copysign(z[h], u[h]);
    }
}

/* g is convex or concave on each side of 0, so Newton's method converges once it is held above 0. */
double sbip_transform_invert(const sbip_transform *transform, double z, double *slope) {
    double u = sqrt(2 * pow(fabs(z), transform->p) / transform->p), value;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        sbip_transform_apply(transform, 1, &u, &value, slope);
        const double step = (fabs(z) - value) / *slope;
        u = fmax(u + step, 0);
        if (fabs(step) <= 1e-6 * (1 + u)) break;
    }
    return copysign(u, z);
}
