#include "quadrature/difference.h"

#include <float.h>
#include <string.h>

#include "core/vector.h"

/* Outputs pass through the transform this many at a time, so that the tensors stay in cache. */
enum { STRIP = 128 };

/* A difference this far below the values is their rounding error. */
#define NOISE (16 * DBL_EPSILON)

/* Nanoseconds to find a node and a term, in tables that outgrow the caches. */
#define LOOKUP_COST 150.0

typedef struct {
    sbip_smolyak *sum;
    sbip_key index;
    const sbip_level *level[SBIP_MAX_ORDER];
    size_t node_count, term_count;
    double pooled_square, largest_square, integral, magnitude;
} difference;

static const sbip_rule *rule_of(const difference *d, size_t a) {
    return d->sum->rule[sbip_pair_dimension(d->index.pair[a])];
}

/* Finds the rows of the values that the term reads, and adds its share to their quadrature weights. */
static void find_nodes(const difference *d, sbip_walk *walk, bool adds) {
    uint32_t *row = d->sum->rows[0];
    do {
        *row = (uint32_t)sbip_keys_find(&d->sum->nodes, &walk->key);
        double weight = adds;
        for (size_t a = 0; a < walk->order; a++) weight *= d->level[a]->weights[walk->axis[a].at];
        d->sum->node_weights[*row++] += weight;
    } while (sbip_walk_step(walk));
}

static sbip_status find_terms(const difference *d, sbip_walk *walk, sbip_error *err) {
    sbip_smolyak *sum = d->sum;
    const size_t outputs = sum->integrand.outputs, known = sum->terms.count;
    uint32_t *row = sum->rows[1];
    do *row++ = (uint32_t)sbip_keys_add(&sum->terms, &walk->key, &sum->arena);
    while (sbip_walk_step(walk));
    SBIP_RESERVE(&sum->arena, sum->coefficients, sum->terms.count * outputs);
    SBIP_TRY(sbip_arena_check(&sum->arena, "the coefficients of a sparse grid", err));
    memset(sum->coefficients + known * outputs, 0, (sum->terms.count - known) * outputs * sizeof(double));
    return SBIP_OK;
}

/* to[outer][k][inner] = sum_i transform[k][i] from[outer][i][inner] */
SBIP_INLINE void transform_axis(const sbip_level *level, size_t outer, size_t inner,
                                const double *restrict from, double *restrict to) {
    for (size_t block = 0; block < outer; block++, from += level->support * inner) {
        for (size_t k = 0; k <= level->degree; k++, to += inner) {
            const double *row = level->transform + k * level->support;
            if (inner < 4) {
                for (size_t c = 0; c < inner; c++) {
                    double total = 0;
                    for (size_t i = 0; i < level->support; i++) total += row[i] * from[i * inner + c];
                    to[c] = total;
                }
                continue;
            }
            for (size_t c = 0; c < inner; c++) to[c] = row[0] * from[c];
            for (size_t i = 1; i < level->support; i++)
                for (size_t c = 0; c < inner; c++) to[c] += row[i] * from[i * inner + c];
        }
    }
}

/* The term's coefficients (term_count x width) for the outputs from `first`. A difference annihilates
 * constants, so the centre's value is taken off first, to keep its rounding error out. */
SBIP_KERNEL static const double *transform(const difference *d, size_t first, size_t width) {
    const sbip_smolyak *sum = d->sum;
    const double *centre = sum->values + first;
    if (d->index.order == 0) return centre;
    double *from = sum->tensor[0], *to = sum->tensor[1];
    for (size_t i = 0; i < d->node_count; i++) {
        const double *value = centre + sum->rows[0][i] * sum->integrand.outputs;
        for (size_t c = 0; c < width; c++) from[i * width + c] = value[c] - centre[c];
    }
    size_t outer = 1, inner = d->node_count * width;
    for (size_t a = 0; a < d->index.order; a++) {
        inner /= d->level[a]->support;
        transform_axis(d->level[a], outer, inner, from, to);
        outer *= d->level[a]->degree + 1;
        double *const swap = from;
        from = to;
        to = swap;
    }
    return from;
}

/* A mean is a coefficient of degree 1 over sqrt(3). Second moments need a third of the accuracy. */
static double largest_moment(const difference *d, const double *coefficients, size_t width) {
    double largest = 0;
    size_t stride[SBIP_MAX_ORDER];
    for (size_t a = d->index.order, step = width; a-- > 0; step *= d->level[a]->degree + 1) {
        stride[a] = step;
        largest = fmax(largest, fabs(coefficients[step]) / sqrt(3));
        for (size_t b = d->level[a]->degree > 1 ? a : a + 1; b < d->index.order; b++)
            largest = fmax(largest, fabs(coefficients[step + stride[b]]) / 4);
    }
    return largest;
}

SBIP_KERNEL static void measure(difference *d, const double *coefficients, size_t first, size_t width) {
    const sbip_smolyak *sum = d->sum;
    const double *scale = sum->scale + first;
    const double *value = sum->values + sum->rows[0][d->node_count - 1] * sum->integrand.outputs + first;
    double square[STRIP];
    memset(square, 0, width * sizeof *square);
    for (size_t t = 0; t < d->term_count; t++)
        for (size_t c = 0; c < width; c++) {
            const double scaled = coefficients[t * width + c] * scale[c];
            square[c] += scaled * scaled;
        }
    for (size_t c = 0; c < width; c++) {
        const double integral = fabs(coefficients[c]) * scale[c];
        const double magnitude = (fabs(value[c]) + fabs(sum->values[first + c])) * scale[c];
        if (first + c < sum->integrand.pooled)
            d->pooled_square += square[c];
        else if (square[c] > d->largest_square)
            d->largest_square = square[c];
        if (integral > d->integral) d->integral = integral;
        if (magnitude > d->magnitude) d->magnitude = magnitude;
    }
    if (first == 0 && sum->integrand.has_density)
        d->integral = fmax(d->integral, largest_moment(d, coefficients, width) * scale[0]);
}

SBIP_KERNEL static void add_to_sum(const difference *d, const double *coefficients, size_t first,
                                   size_t width) {
    const sbip_smolyak *sum = d->sum;
    for (size_t t = 0; t < d->term_count; t++) {
        double *total = sum->coefficients + sum->rows[1][t] * sum->integrand.outputs + first;
        for (size_t c = 0; c < width; c++) total[c] += coefficients[t * width + c];
    }
    for (size_t c = 0; c < width; c++) sbip_sum_add(&sum->integral[first + c], coefficients[c]);
}

/* A difference's integral can vanish by accident, but hardly its L2 norm. So the integral counts for no less
 * than that norm, carried on at its own rate of decay to the first degree that the level below integrates
 * wrongly. */
static double typical_integral(const difference *d, size_t index, double size) {
    double typical = size;
    for (size_t a = 0; a < d->index.order; a++) {
        const size_t parent = sbip_smolyak_parents(d->sum, index)[a];
        const double before = parent ? d->sum->function_size[parent] : 1;
        if (before <= size) continue;
        const unsigned l = sbip_pair_value(d->index.pair[a]);
        const sbip_level *below = d->level[a] - 1;
        const size_t span = l > 1 ? below->degree - below[-1].degree : 1;
        const size_t lead = sbip_max(1, rule_of(d, a)->type->exactness(l - 1) - below->degree);
        typical *= lead == span ? size / before : pow(size / before, (double)lead / (double)span);
    }
    return typical;
}

sbip_status sbip_difference(sbip_smolyak *sum, size_t index, bool adds, sbip_error *err) {
    difference d = {.sum = sum};
    sbip_keys_get(&sum->indices, index, &d.index);
    sbip_walk nodes, terms;
    sbip_walk_below(&nodes, &d.index);
    sbip_walk_below(&terms, &d.index);
    for (size_t a = 0; a < d.index.order; a++) {
        d.level[a] = &rule_of(&d, a)->levels[sbip_pair_value(d.index.pair[a])];
        nodes.axis[a].first = d.level[a]->first;
        nodes.axis[a].count = d.level[a]->support;
        terms.axis[a].count = d.level[a]->degree + 1;
    }
    d.node_count = sbip_walk_size(&nodes);
    d.term_count = sbip_walk_size(&terms);
    const size_t outputs = sum->integrand.outputs;
    for (size_t i = 0; i < 2; i++) {
        SBIP_RESERVE(&sum->arena, sum->tensor[i], d.node_count * sbip_min(outputs, STRIP));
        SBIP_RESERVE(&sum->arena, sum->rows[i], d.node_count);
    }
    SBIP_TRY(sbip_arena_check(&sum->arena, "a tensor grid", err));
    find_nodes(&d, &nodes, adds);
    size_t products = 0;
    for (size_t a = 0; a < d.index.order; a++) products += d.level[a]->support;
    sum->work += 2000 + (double)d.node_count * (LOOKUP_COST + (double)(outputs * products) / 4);
    if (adds) SBIP_TRY(find_terms(&d, &terms, err));

    for (size_t first = 0; first < outputs; first += STRIP) {
        const size_t width = sbip_min(STRIP, outputs - first);
        const double *coefficients = transform(&d, first, width);
        measure(&d, coefficients, first, width);
        memcpy(sum->term_integrals + index * outputs + first, coefficients, width * sizeof *coefficients);
        if (adds) add_to_sum(&d, coefficients, first, width);
    }
    const double size = sqrt(fmax(d.pooled_square, d.largest_square)), noise = NOISE * d.magnitude;
    const double integral = fmax(d.integral, typical_integral(&d, index, size));
    sum->function_size[index] = size > noise ? size : 0;
    sum->integral_size[index] = integral > noise ? integral : 0;
    return SBIP_OK;
}
