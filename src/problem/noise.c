#include "problem/noise.h"

#include <math.h>

#include "problem/covariance.h"

/* Keeps 1 / std and the squares of residuals within range. */
static const double LEAST_STD = 1e-150;

static sbip_status set_std(sbip_node node, size_t count, const double *values, sbip_arena *arena,
                           sbip_noise *noise, sbip_error *err) {
    SBIP_TAKE(arena, noise->std, noise->observations);
    SBIP_TRY(sbip_arena_check(arena, "the noise", err));
    for (size_t i = 0; i < noise->observations; i++) {
        const double std = noise->std[i] = values[count == 1 ? 0 : i];
        if (std >= LEAST_STD && isfinite(std)) continue;
        const sbip_node item = sbip_node_size(node) == count && sbip_node_kind_of(node) == SBIP_LIST
                                   ? sbip_node_item(node, i)
                                   : node;
        if (std > 0) return sbip_node_fail(item, err, "a std of %g is out of range; rescale the data", std);
        return sbip_node_fail(item, err, "must be positive, not %g", std);
    }
    return SBIP_OK;
}

static sbip_status read_std(sbip_node node, sbip_arena *arena, sbip_noise *noise, sbip_error *err) {
    size_t count = 0;
    double *values = NULL;
    SBIP_TRY(sbip_node_vector(node, arena, &count, &values, err));
    if (count != 1 && count != noise->observations)
        return sbip_node_fail(node, err, "expected one value, or one per observation (%zu), not %zu",
                              noise->observations, count);
    return set_std(node, count, values, arena, noise, err);
}

static double root_mean_square(size_t count, const double *values) {
    double largest = 0, sum = 0;
    for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(values[i]));
    for (size_t i = 0; largest > 0 && i < count; i++) sum += (values[i] / largest) * (values[i] / largest);
    return largest * sqrt(sum / (double)count);
}

static sbip_status read_relative(sbip_node node, const sbip_dense *data, sbip_arena *arena, sbip_noise *noise,
                                 sbip_error *err) {
    double ratio = 0;
    SBIP_TRY(sbip_node_number(node, &ratio, err));
    if (ratio <= 0) return sbip_node_fail(node, err, "must be positive, not %g", ratio);
    const double size = root_mean_square(data->rows * data->columns, data->value);
    if (size == 0) return sbip_node_fail(node, err, "the data are all zero; give the noise as a std");
    return set_std(node, 1, &(double){ratio * size}, arena, noise, err);
}

sbip_status sbip_noise_keys(sbip_node node, sbip_error *err) {
    static const char *const forms[] = {"std", "covariance", "relative", NULL};
    SBIP_TRY(sbip_node_keys(node, forms, err));
    size_t given = 0;
    for (size_t i = 0; forms[i]; i++) given += sbip_node_exists(sbip_node_get(node, forms[i]));
    if (given == 1) return SBIP_OK;
    return sbip_node_fail(node, err, "give exactly one of std, covariance and relative");
}

sbip_status sbip_noise_read(sbip_node node, const sbip_dense *data, sbip_arena *arena, sbip_noise *noise,
                            sbip_error *err) {
    *noise = (sbip_noise){.observations = data->columns};
    SBIP_TRY(sbip_noise_keys(node, err));
    const sbip_node std = sbip_node_get(node, "std"), covariance = sbip_node_get(node, "covariance");
    if (sbip_node_exists(std)) return read_std(std, arena, noise, err);
    if (sbip_node_exists(covariance))
        return sbip_covariance_read(covariance, noise->observations, "observation", arena, &noise->factor,
                                    err);
    return read_relative(sbip_node_get(node, "relative"), data, arena, noise, err);
}

void sbip_noise_add(const sbip_noise *noise, sbip_random *random, double *measurement) {
    const size_t m = noise->observations;
    for (size_t j = 0; j < m; j++) {
        const double draw = sbip_random_normal(random);
        if (noise->std) measurement[j] += noise->std[j] * draw;
        for (size_t i = j; !noise->std && i < m; i++) measurement[i] += noise->factor[i * m + j] * draw;
    }
}
