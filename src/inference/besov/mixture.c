#include "inference/besov/mixture.h"

#if defined SBIP_HAVE_LIBMVEC && !defined __clang__
__attribute__((simd("notinbranch"))) double sin(double);
#endif

/* For p = 1, tau is inverse Gaussian with the mean 1 / |z| and the shape 1. This is the method of Michael,
 * Schucany and Haas, in a form that is safe at z = 0. */
SBIP_KERNEL static void draw_inverse_gaussians(const double *z, sbip_random *random, double *tau) {
    sbip_lanes normal, uniform;
    sbip_random_normals(random, 1, &normal);
    sbip_random_uniforms(random, 1, &uniform);
    SBIP_EACH_LANE(lane) {
        const double size = fabs(z[lane]), half = normal[lane] * normal[lane] / 2 + 1e-100;
        const double root = size + half + sqrt(half * (2 * size + half));
        tau[lane] = uniform[lane] * (root + size) <= root ? 1 / root : root / (size * size);
    }
}

/* Positive stable variables of index alpha, by Kanter's formula, and exponential ones to test them with. */
SBIP_KERNEL static void draw_stables(double alpha, sbip_random *random, double *stable, double *exponential) {
    sbip_lanes uniform[3];
    sbip_random_uniforms(random, 3, uniform);
    SBIP_EACH_LANE(lane) {
        const double angle = M_PI * uniform[0][lane];
        const double ratio = sin((1 - alpha) * angle) / -log(uniform[1][lane]);
        stable[lane] = sin(alpha * angle) * exp(((1 - alpha) * log(ratio) - log(sin(angle))) / alpha);
        exponential[lane] = -log(uniform[2][lane]);
    }
}

double sbip_precision_cost(double p, double z) { return p > 1 && p < 2 ? floor(pow(fabs(z), p) / p) + 1 : 1; }

/* Otherwise tau = 2 p^(-2/p) S, where S is positive stable of index p / 2, tilted by exp(-tau z^2 / 2). It is
 * a sum of so many tilted pieces that each is accepted with a chance above 1 / e. */
static void draw_tilted_stables(double p, size_t count, const double *z, sbip_random *random, double *tau) {
    sbip_lanes stable, exponential;
    const double unit = 2 * pow(p, -2 / p);
    for (size_t h = 0, lane = SBIP_LANES; h < count; h++) {
        const size_t pieces = fabs(z[h]) < 1 ? 1 : (size_t)sbip_precision_cost(p, z[h]);
        const double size = pieces > 1 ? unit * pow((double)pieces, -2 / p) : unit;
        tau[h] = 0;
        for (size_t kept = 0; kept < pieces; lane++) {
            if (lane == SBIP_LANES) {
                draw_stables(p / 2, random, stable, exponential);
                lane = 0;
            }
            const double piece = size * stable[lane];
            if (piece * z[h] * z[h] / 2 > exponential[lane]) continue;
            tau[h] += piece;
            kept++;
        }
    }
}

void sbip_draw_precisions(double p, size_t count, const double *z, sbip_random *random, double *tau) {
    if (p == 1)
        for (size_t h = 0; h < count; h += SBIP_LANES) draw_inverse_gaussians(z + h, random, tau + h);
    else if (p == 2)
        for (size_t h = 0; h < count; h++) tau[h] = 1;
    else
        draw_tilted_stables(p, count, z, random, tau);
}
