#include "problem/besov.h"

#include <math.h>
#include <string.h>

#define HIGHEST_P 100.0
#define WIDEST_SCALE 1e100

enum { MOST_VALUES = 8192 };

void sbip_besov_synthesise(const sbip_besov *besov, const double *z, double *f, double *scratch) {
    for (size_t h = 0; h < besov->count; h++) f[h] = besov->amplitude[h] * z[h];
    gsl_wavelet_transform_inverse(&besov->wavelet, f, 1, besov->count,
                                  &(gsl_wavelet_workspace){scratch, besov->count});
}

void sbip_besov_basis(const sbip_besov *besov, size_t h, double *f, double *scratch) {
    memset(f, 0, besov->count * sizeof *f);
    f[h] = 1;
    sbip_besov_synthesise(besov, f, f, scratch);
}

/* The level that starts at h has h wavelets, which are shifts of the first by multiples of n / h. */
static void find_deviations(sbip_besov *besov, double *f, double *folded) {
    const size_t n = besov->count;
    for (size_t h = 0; h < n; h = h ? 2 * h : 1) {
        const size_t period = h ? n / h : n;
        sbip_besov_basis(besov, h, f, folded);
        memset(folded, 0, period * sizeof *folded);
        for (size_t i = 0; i < n; i++) folded[i % period] += f[i] * f[i];
        for (size_t i = 0; i < n; i++) besov->std[i] += besov->variance * folded[i % period];
    }
    for (size_t i = 0; i < n; i++) besov->std[i] = sqrt(besov->std[i]);
}

static sbip_status read_wavelet(sbip_node node, gsl_wavelet *wavelet, sbip_error *err) {
    static const char *const names[] = {"haar", "db1", "db2", "db3", "db4",  "db5",
                                        "db6",  "db7", "db8", "db9", "db10", NULL};
    size_t order = 0;
    if (sbip_node_exists(node)) SBIP_TRY(sbip_node_choice(node, names, &order, err));
    gsl_wavelet *made =
        gsl_wavelet_alloc(order > 1 ? gsl_wavelet_daubechies : gsl_wavelet_haar, 2 * sbip_max(order, 1));
    if (!made) return sbip_fail(err, SBIP_FAILED, "no memory for a wavelet");
    /* Its filters are static tables. */
    *wavelet = *made;
    gsl_wavelet_free(made);
    return SBIP_OK;
}

static sbip_status read_shape(sbip_node node, sbip_besov *besov, sbip_error *err) {
    SBIP_TRY(sbip_node_keys(node, (const char *[]){"s", "p", "wavelet", "scale", NULL}, err));
    const sbip_node s = sbip_node_get(node, "s"), p = sbip_node_get(node, "p"),
                    scale = sbip_node_get(node, "scale");
    SBIP_TRY(sbip_node_number(s, &besov->s, err));
    if (besov->s <= 0) return sbip_node_fail(s, err, "the smoothness must be positive, not %g", besov->s);
    SBIP_TRY(sbip_node_number(p, &besov->p, err));
    if (besov->p < 1)
        return sbip_node_fail(p, err, "must be at least 1, not %g: below that the prior is not log-concave",
                              besov->p);
    if (besov->p > HIGHEST_P)
        return sbip_node_fail(p, err, "must be at most %g, not %g", HIGHEST_P, besov->p);
    besov->scale = 1;
    if (sbip_node_exists(scale)) SBIP_TRY(sbip_node_number(scale, &besov->scale, err));
    if (besov->scale < 1 / WIDEST_SCALE || besov->scale > WIDEST_SCALE)
        return sbip_node_fail(scale, err, "must be positive, from %g to %g, not %g", 1 / WIDEST_SCALE,
                              WIDEST_SCALE, besov->scale);
    return read_wavelet(sbip_node_get(node, "wavelet"), &besov->wavelet, err);
}

sbip_status sbip_besov_read(sbip_node parameters, sbip_arena *arena, const sbip_besov **besov,
                            sbip_error *err) {
    sbip_besov made = {0};
    const sbip_node count = sbip_node_get(parameters, "count");
    SBIP_TRY(sbip_node_keys(parameters, (const char *[]){"count", "besov", NULL}, err));
    SBIP_TRY(sbip_node_count(count, 1, MOST_VALUES, &made.count, err));
    const size_t n = made.count;
    if (n & (n - 1)) {
        const size_t below = (size_t)1 << ilogb((double)n);
        return sbip_node_fail(count, err, "a Besov prior needs a power of two, such as %zu or %zu, not %zu",
                              below, 2 * below, n);
    }
    SBIP_TRY(read_shape(sbip_node_get(parameters, "besov"), &made, err));
    SBIP_TAKE(arena, made.amplitude, n);
    SBIP_TAKE(arena, made.std, n);
    double *scratch = sbip_take(arena, 2 * n, sizeof *scratch);
    sbip_besov *kept = sbip_take(arena, 1, sizeof *kept);
    SBIP_TRY(sbip_arena_check(arena, "the prior", err));

    const double p = made.p;
    made.variance = pow(p, 2 / p) * tgamma(3 / p) / tgamma(1 / p);
    for (size_t h = 0; h < n; h++) {
        const double level = h ? logb((double)h) : 0;
        made.amplitude[h] = made.scale * sqrt((double)n) * exp2(-level * (made.s + 0.5 - 1 / p));
    }
    find_deviations(&made, scratch, scratch + n);
    sbip_release(arena, scratch);
    *kept = made;
    *besov = kept;
    return SBIP_OK;
}
