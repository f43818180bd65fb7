/* A trial moves every parameter of the tail to a node of its first level, on a random side, and then to the
 * mirror image. The even part of the change is the sum of the axes' own even parts, plus cross terms of mean
 * zero, so one parameter that matters shows in every trial. The odd part has no integral. Terms that cancel
 * are left to the audit. */
#include "quadrature/tail.h"

#include <math.h>
#include <string.h>

#include "core/random.h"

enum { TRIALS = 6, POINTS = 2 * TRIALS, FIRST_AXES = 16, LEAST_TAIL = 2 * POINTS, TAIL_STREAM = 1 << 21 };

/* Cross terms can hide most of the even part, but hardly in every trial. */
#define SCATTER 2.0

static size_t count_after(size_t explored, size_t dimension) {
    return dimension >= explored + LEAST_TAIL ? dimension - explored : 0;
}

sbip_tail sbip_tail_of(size_t dimension, uint64_t seed) {
    return (sbip_tail){.count = count_after(FIRST_AXES, dimension), .seed = seed};
}

size_t sbip_tail_next_count(const sbip_tail *tail, size_t dimension) {
    return count_after(2 * (dimension - tail->count), dimension);
}

sbip_status sbip_tail_test(sbip_tail *tail, sbip_smolyak *sum, size_t room, sbip_error *err) {
    if (tail->count == 0 || tail->count == tail->tested || room < POINTS) return SBIP_OK;
    const size_t dimension = sum->integrand.dimension;
    SBIP_RESERVE(&sum->arena, tail->y, POINTS * dimension);
    SBIP_RESERVE(&sum->arena, tail->f, POINTS * sum->integrand.outputs);
    SBIP_TRY(sbip_arena_check(&sum->arena, "a test of weak parameters", err));
    memset(tail->y, 0, POINTS * dimension * sizeof *tail->y);
    sbip_random random = {.seed = tail->seed, .stream = TAIL_STREAM + tail->count};
    for (size_t j = dimension - tail->count; j < dimension; j++) {
        SBIP_TRY(sbip_rule_extend(sum->rule[j], 1, &sum->arena, err));
        const uint64_t sides = sbip_random_bits(&random);
        for (size_t i = 0; i < POINTS; i++)
            tail->y[i * dimension + j] =
                ((sides >> (i / 2)) + i) % 2 ? sum->rule[j]->nodes[1] : -sum->rule[j]->nodes[1];
    }
    tail->tested = tail->count;
    return sbip_smolyak_evaluate(sum, POINTS, tail->y, tail->f, err);
}

sbip_tail_sizes sbip_tail_measure(const sbip_tail *tail, const sbip_smolyak *sum) {
    if (tail->count == 0) return (sbip_tail_sizes){0};
    if (tail->tested == 0) return (sbip_tail_sizes){INFINITY, INFINITY};
    const size_t outputs = sum->integrand.outputs;
    double largest_square = 0, largest_even = 0;
    for (size_t o = 0; o < outputs; o++) {
        double square = 0;
        for (size_t i = 0; i < POINTS; i += 2) {
            const double there = (tail->f[i * outputs + o] - sum->values[o]) * sum->scale[o];
            const double back = (tail->f[(i + 1) * outputs + o] - sum->values[o]) * sum->scale[o];
            square += (there * there + back * back) / POINTS;
            largest_even = fmax(largest_even, fabs(there + back) / 2);
        }
        largest_square = fmax(largest_square, square);
    }
    /* As on a single axis, the integral counts for no less than the square of the L2 norm. */
    return (sbip_tail_sizes){sqrt(largest_square), fmax(SCATTER * largest_even, largest_square)};
}
