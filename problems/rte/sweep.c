#include "problems/rte/sweep.h"

#include <string.h>

#include "problems/operator/width.h"

SBIP_INLINE void combine_at(size_t width, const sbip_rte *model, size_t bundle, size_t parts, double sign,
                            size_t count, const double *const *vectors, const double *base, double *to) {
    for (size_t i = 0; i < count; i++) {
        sbip_lanes sum;
        SBIP_ACROSS(lane, width) sum[lane] = 0;
        for (size_t p = 0; p < parts; p++) {
            const double value = sign * vectors[p][i], *factor = model->factor[p] + bundle * width;
            SBIP_ACROSS(lane, width) sum[lane] += value * factor[lane];
        }
        if (base) SBIP_ACROSS(lane, width) sum[lane] += base[i * width + lane];
        SBIP_ACROSS(lane, width) to[i * width + lane] = sum[lane];
    }
}

SBIP_KERNEL static void combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                                const double *const *vectors, const double *base, double *to) {
    SBIP_AT_WIDTH(model->width, combine_at, model, bundle, parts, sign, count, vectors, base, to);
}

void sbip_sweep_combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                        const double *const *vectors, const double *base, double *to) {
    combine(model, bundle, parts, sign, count, vectors, base, to);
}

SBIP_INLINE void average_at(size_t width, const sbip_rte *model, const double *factor, const double *x,
                            double *restrict mean) {
    enum { PARTIAL_SUMS = 8 };
    memset(mean, 0, model->space.nodes * sizeof *mean);
    for (size_t first = 0; first < sbip_rte_lanes(model); first += width) {
        sbip_lanes weight;
        SBIP_ACROSS(lane, width)
        weight[lane] = model->weight[first + lane] * (factor ? factor[first + lane] : 1);
        for (size_t i = 0; i < model->space.nodes; i++, x += width) {
            double sum[PARTIAL_SUMS] = {0};
            for (size_t lane = 0; width > 1 && lane < width; lane += PARTIAL_SUMS)
                SBIP_ACROSS(k, PARTIAL_SUMS) sum[k] += weight[lane + k] * x[lane + k];
            mean[i] += width == 1 ? *weight * *x
                                  : ((sum[0] + sum[4]) + (sum[2] + sum[6])) +
                                        ((sum[1] + sum[5]) + (sum[3] + sum[7]));
        }
    }
}

SBIP_KERNEL static void average(const sbip_rte *model, const double *factor, const double *x, double *mean) {
    SBIP_AT_WIDTH(model->width, average_at, model, factor, x, mean);
}

void sbip_sweep_average(const sbip_rte *model, const double *factor, const double *x, double *mean) {
    average(model, factor, x, mean);
}

void sbip_sweep_add(const sbip_rte *model, size_t bundles, size_t count, double sign, const double *values,
                    double *x) {
    for (size_t bundle = 0; bundle < bundles; bundle++)
        for (size_t i = 0; i < count; i++, x += model->width)
            for (size_t lane = 0; lane < model->width; lane++) x[lane] += sign * values[i];
}
