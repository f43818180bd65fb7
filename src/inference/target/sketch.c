#include "inference/target/sketch.h"

#include <string.h>

size_t sbip_sketch_capacity(size_t dimension) {
    return sbip_min(SBIP_SKETCH_POINTS, SBIP_SKETCH_VALUES / dimension);
}

void sbip_sketch_add_points(sbip_sketch *sketch, size_t dimension, size_t count, const double *u,
                            const double *log_weight) {
    if (!sketch) return;
    SBIP_RESERVE(&sketch->arena, sketch->u, (sketch->points + count) * dimension);
    SBIP_RESERVE(&sketch->arena, sketch->log_weight, sketch->points + count);
    if (sketch->arena.refused > 0) return;
    memcpy(sketch->u + sketch->points * dimension, u, count * dimension * sizeof *u);
    for (size_t i = 0; i < count; i++) sketch->log_weight[sketch->points++] = log_weight ? log_weight[i] : 0;
}

void sbip_sketch_add_step(sbip_sketch *sketch, const sbip_progress *progress) {
    if (!sketch || !(progress->error > 0)) return;
    if (sketch->steps && sketch->trace[sketch->steps - 1].error == progress->error) return;
    SBIP_RESERVE(&sketch->arena, sketch->trace, sketch->steps + 1);
    if (!(sketch->arena.refused > 0)) sketch->trace[sketch->steps++] = *progress;
}

void sbip_sketch_set_grid(sbip_sketch *sketch, const sbip_smolyak *sum, const size_t *coordinate) {
    if (!sketch) return;
    SBIP_TAKE(&sketch->arena, sketch->degree, sum->integrand.dimension);
    SBIP_TAKE(&sketch->arena, sketch->nodes, sum->integrand.dimension);
    if (sketch->arena.refused > 0) return;
    for (size_t p = 0; sum->solved && p < sum->nodes.start[sum->solved]; p++) {
        const size_t j = sbip_pair_dimension(sum->nodes.pairs[p]);
        sketch->nodes[coordinate ? coordinate[j] : j]++;
    }
    for (size_t p = 0; sum->terms.count && p < sum->terms.start[sum->terms.count]; p++) {
        const size_t j = sbip_pair_dimension(sum->terms.pairs[p]);
        double *degree = &sketch->degree[coordinate ? coordinate[j] : j];
        *degree = fmax(*degree, sbip_pair_value(sum->terms.pairs[p]));
    }
}

void sbip_sketch_set_chaos(sbip_sketch *sketch, const sbip_smolyak *sum) {
    if (!sketch) return;
    const size_t values = sum->terms.count * sum->integrand.outputs;
    sketch->terms = (sbip_keys){0};
    SBIP_RESERVE(&sketch->arena, sketch->coefficients, values);
    for (size_t t = 0; t < sum->terms.count; t++) {
        sbip_key term;
        sbip_keys_get(&sum->terms, t, &term);
        sbip_keys_add(&sketch->terms, &term, &sketch->arena);
    }
    if (!(sketch->arena.refused > 0))
        memcpy(sketch->coefficients, sum->coefficients, values * sizeof(double));
}
