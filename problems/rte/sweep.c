#include "problems/rte/sweep.h"

#include <string.h>

#include "problems/operator/width.h"

#define ACROSS_BUNDLE(lane) SBIP_ACROSS(lane, SBIP_BUNDLE)

SBIP_KERNEL static void combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                                const double *const *vectors, double *to) {
    for (size_t i = 0; i < count; i++, to += SBIP_BUNDLE) {
        double sum[SBIP_BUNDLE] = {0};
        for (size_t p = 0; p < parts; p++) {
            const double value = sign * vectors[p][i], *factor = model->factor[p] + bundle * SBIP_BUNDLE;
            ACROSS_BUNDLE(lane) sum[lane] += value * factor[lane];
        }
        ACROSS_BUNDLE(lane) to[lane] = sum[lane];
    }
}

void sbip_sweep_combine(const sbip_rte *model, size_t bundle, size_t parts, double sign, size_t count,
                        const double *const *vectors, double *to) {
    combine(model, bundle, parts, sign, count, vectors, to);
}

SBIP_KERNEL static void average(const sbip_rte *model, const double *factor, const double *x,
                                double *restrict mean) {
    _Static_assert(SBIP_BUNDLE == 8, "the sum over the lanes is written out");
    memset(mean, 0, model->space.nodes * sizeof *mean);
    for (size_t first = 0; first < sbip_rte_lanes(model); first += SBIP_BUNDLE) {
        double weight[SBIP_BUNDLE], v[SBIP_BUNDLE];
        ACROSS_BUNDLE(lane) weight[lane] = model->weight[first + lane] * (factor ? factor[first + lane] : 1);
        for (size_t i = 0; i < model->space.nodes; i++, x += SBIP_BUNDLE) {
            ACROSS_BUNDLE(lane) v[lane] = weight[lane] * x[lane];
            mean[i] += ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
        }
    }
}

void sbip_sweep_average(const sbip_rte *model, const double *factor, const double *x, double *mean) {
    average(model, factor, x, mean);
}

void sbip_sweep_add(size_t bundles, size_t count, double sign, const double *restrict values,
                    double *restrict x) {
    for (size_t bundle = 0; bundle < bundles; bundle++)
        for (size_t i = 0; i < count; i++, x += SBIP_BUNDLE)
            ACROSS_BUNDLE(lane) x[lane] += sign * values[i];
}
