#include "problems/operator/outputs.h"

#include <string.h>

#include "problems/operator/width.h"

sbip_status sbip_outputs_begin(sbip_outputs *outputs, sbip_arena *arena, sbip_error *err) {
    sbip_sparse *w = &outputs->weights;
    SBIP_RESERVE(arena, w->start, w->rows + 2);
    SBIP_RESERVE(arena, outputs->offset, w->rows + 1);
    SBIP_TRY(sbip_arena_check(arena, "the model's outputs", err));
    w->start[0] = 0;
    w->start[w->rows + 1] = w->start[w->rows];
    outputs->offset[w->rows++] = 0;
    return SBIP_OK;
}

sbip_status sbip_outputs_add(sbip_outputs *outputs, size_t unknown, double weight, sbip_arena *arena,
                             sbip_error *err) {
    sbip_sparse *w = &outputs->weights;
    const size_t place = w->start[w->rows];
    SBIP_RESERVE(arena, w->column, place + 1);
    SBIP_RESERVE(arena, w->value, place + 1);
    SBIP_TRY(sbip_arena_check(arena, "the model's outputs", err));
    w->column[place] = unknown;
    w->value[place] = weight;
    w->start[w->rows]++;
    return SBIP_OK;
}

SBIP_INLINE void add_output(size_t width, const sbip_sparse *weights, size_t output, const double *restrict x,
                            double *restrict sum) {
    for (size_t p = weights->start[output]; p < weights->start[output + 1]; p++) {
        const double weight = weights->value[p], *unknown = x + weights->column[p] * width;
        SBIP_ACROSS(lane, width) sum[lane] += weight * unknown[lane];
    }
}

double sbip_output_of(const sbip_outputs *outputs, size_t output, const double *x) {
    double sum = 0;
    add_output(1, &outputs->weights, output, x, &sum);
    return sum;
}

SBIP_KERNEL static void output_lanes(const sbip_outputs *outputs, size_t output, size_t width,
                                     const double *x, double *values) {
    for (size_t lane = 0; lane < width; lane++) values[lane] = outputs->offset[output];
    SBIP_AT_WIDTH(width, add_output, &outputs->weights, output, x, values);
}

void sbip_output_lanes(const sbip_outputs *outputs, size_t output, size_t width, const double *x,
                       double *values) {
    output_lanes(outputs, output, width, x, values);
}

void sbip_output_weights(const sbip_outputs *outputs, size_t output, size_t unknowns, double *weights) {
    const sbip_sparse *w = &outputs->weights;
    memset(weights, 0, unknowns * sizeof *weights);
    for (size_t p = w->start[output]; p < w->start[output + 1]; p++) weights[w->column[p]] += w->value[p];
}

SBIP_INLINE void store_outputs_at(size_t width, const sbip_outputs *outputs, const double *x, size_t count,
                                  double *f) {
    const size_t stride = outputs->weights.rows;
    for (size_t k = 0; k < stride; k++) {
        sbip_lanes sum;
        SBIP_ACROSS(lane, width) sum[lane] = outputs->offset[k];
        add_output(width, &outputs->weights, k, x, sum);
        for (size_t lane = 0; lane < sbip_min(count, width); lane++) f[lane * stride + k] = sum[lane];
    }
}

SBIP_KERNEL static void store_outputs(const sbip_outputs *outputs, size_t width, const double *x,
                                      size_t count, double *f) {
    SBIP_AT_WIDTH(width, store_outputs_at, outputs, x, count, f);
}

void sbip_outputs_store(const sbip_outputs *outputs, size_t width, const double *x, size_t count, double *f) {
    store_outputs(outputs, width, x, count, f);
}
