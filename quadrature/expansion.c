/* A term is the term without its last pair, times one polynomial. In depth-first order of that tree, each
 * costs one product, and the partial products form a short stack that stays in the first-level cache. */
#include "quadrature/expansion.h"

#include <string.h>

#include "core/batch.h"
#include "core/vector.h"

/* Terms are formed BLOCK at a time, then added to at most GROUP outputs at a time, whose sums over HALF of a
 * tile fit the vector registers. */
enum { BLOCK = 64, GROUP = 5, HALF = SBIP_LANES / 2 };

typedef struct sbip_factor {
    uint32_t row;        /* of the coefficients */
    uint32_t order;      /* the term's place on the stack */
    uint32_t polynomial; /* of its last pair */
} factor;

static void order_terms(const sbip_expansion *expansion, uint32_t *first_child, uint32_t *next_sibling) {
    const sbip_keys *terms = &expansion->sum->terms;
    for (size_t t = expansion->terms; t-- > 1;) {
        sbip_key parent;
        sbip_keys_get(terms, t, &parent);
        parent.order--;
        uint32_t *first = &first_child[sbip_keys_find(terms, &parent)];
        next_sibling[t] = *first;
        *first = (uint32_t)t;
    }
    uint32_t path[SBIP_MAX_ORDER + 1] = {0};
    for (size_t done = 1, depth = 0; done < expansion->terms; done++) {
        if (first_child[path[depth]]) {
            path[depth + 1] = first_child[path[depth]];
            depth++;
        } else {
            while (depth > 1 && !next_sibling[path[depth]]) depth--;
            path[depth] = next_sibling[path[depth]];
        }
        const sbip_pair last = sbip_keys_pairs(terms, path[depth])[depth - 1];
        const size_t polynomial =
            expansion->first_polynomial[sbip_pair_dimension(last)] + sbip_pair_value(last) - 1;
        expansion->factors[done - 1] = (factor){path[depth], (uint32_t)depth, (uint32_t)polynomial};
    }
}

sbip_status sbip_expansion_make(sbip_expansion *expansion, const sbip_smolyak *sum, sbip_error *err) {
    sbip_expansion_free(expansion);
    *expansion = (sbip_expansion){.sum = sum,
                                  .terms = sum->terms.count,
                                  .outputs = sum->integrand.outputs,
                                  .coefficients = sum->coefficients};
    sbip_arena *arena = &expansion->arena;
    uint32_t *links = sbip_take(arena, 2 * expansion->terms, sizeof *links);
    SBIP_TAKE(arena, expansion->factors, expansion->terms);
    size_t *first = SBIP_TAKE(arena, expansion->first_polynomial, sum->integrand.dimension + 1);
    SBIP_TRY(sbip_arena_check(arena, "an interpolant", err));
    for (size_t t = 0; t < expansion->terms; t++)
        if (sbip_keys_order(&sum->terms, t) == 1)
            first[sbip_pair_dimension(*sbip_keys_pairs(&sum->terms, t)) + 1]++;
    for (size_t j = 0; j < sum->integrand.dimension; j++) first[j + 1] += first[j];
    order_terms(expansion, links, links + expansion->terms);
    sbip_release(arena, links);
    return SBIP_OK;
}

void sbip_expansion_free(sbip_expansion *expansion) { sbip_arena_free(&expansion->arena); }

SBIP_INLINE void fill_polynomials(const sbip_expansion *expansion, const sbip_lanes *y, sbip_lanes *table) {
    for (size_t j = 0; j < expansion->sum->integrand.dimension; j++) {
        const sbip_measure *measure = &expansion->sum->rule[j]->measure;
        sbip_lanes previous = {0}, current;
        SBIP_EACH_LANE(lane) current[lane] = 1;
        for (size_t k = 0; k < expansion->first_polynomial[j + 1] - expansion->first_polynomial[j];
             k++, table++) {
            const double a = measure->a[k], b = measure->b[k], inverse = 1 / measure->b[k + 1];
            SBIP_EACH_LANE(lane) {
                (*table)[lane] = ((y[j][lane] - a) * current[lane] - b * previous[lane]) * inverse;
                previous[lane] = current[lane];
                current[lane] = (*table)[lane];
            }
        }
    }
}

/* `width` is a constant at each call, so that the loops unroll and the sums stay in registers. */
SBIP_INLINE void add_block(size_t width, size_t count, const sbip_lanes *basis,
                           const double *const *coefficients, size_t first, sbip_lanes *f) {
    for (size_t offset = 0; offset < SBIP_LANES; offset += HALF) {
        double sums[GROUP][HALF];
        for (size_t o = 0; o < width; o++)
            for (size_t lane = 0; lane < HALF; lane++) sums[o][lane] = f[first + o][offset + lane];
        for (size_t t = 0; t < count; t++) {
#pragma GCC unroll 5
            for (size_t o = 0; o < width; o++) {
                const double coefficient = coefficients[t][first + o];
#pragma omp simd
                for (size_t lane = 0; lane < HALF; lane++)
                    sums[o][lane] += coefficient * basis[t][offset + lane];
            }
        }
        for (size_t o = 0; o < width; o++)
            for (size_t lane = 0; lane < HALF; lane++) f[first + o][offset + lane] = sums[o][lane];
    }
}

SBIP_KERNEL static void evaluate_tile(const sbip_expansion *expansion, const sbip_lanes *y, sbip_lanes *table,
                                      sbip_lanes *f) {
    const size_t outputs = expansion->outputs;
    _Alignas(64) sbip_lanes stack[SBIP_MAX_ORDER + 1], basis[BLOCK];
    const double *coefficients[BLOCK];
    fill_polynomials(expansion, y, table);
    SBIP_EACH_LANE(lane) stack[0][lane] = 1;
    for (size_t o = 0; o < outputs; o++)
        SBIP_EACH_LANE(lane) f[o][lane] = expansion->coefficients[o];

    for (size_t done = 0; done + 1 < expansion->terms; done += BLOCK) {
        const size_t count = sbip_min(BLOCK, expansion->terms - 1 - done);
        for (size_t t = 0; t < count; t++) {
            const factor term = expansion->factors[done + t];
            const double *below = stack[term.order - 1], *polynomial = table[term.polynomial];
            double *top = stack[term.order];
            coefficients[t] = expansion->coefficients + term.row * outputs;
            SBIP_EACH_LANE(lane) basis[t][lane] = top[lane] = below[lane] * polynomial[lane];
        }
        size_t first = 0;
        for (; first + GROUP <= outputs; first += GROUP)
            add_block(GROUP, count, basis, coefficients, first, f);
        switch (outputs - first) {
        case 4: add_block(4, count, basis, coefficients, first, f); break;
        case 3: add_block(3, count, basis, coefficients, first, f); break;
        case 2: add_block(2, count, basis, coefficients, first, f); break;
        case 1: add_block(1, count, basis, coefficients, first, f); break;
        default: break;
        }
    }
}

sbip_status sbip_expansion_evaluate(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    const sbip_expansion *expansion = user;
    const size_t dimension = expansion->sum->integrand.dimension, outputs = expansion->outputs;
    sbip_arena arena = {0};
    sbip_lanes *points =
        sbip_take(&arena, dimension + outputs + expansion->first_polynomial[dimension], sizeof *points);
    SBIP_TRY(sbip_arena_check(&arena, "evaluating an interpolant", err));
    sbip_lanes *values = points + dimension, *table = values + outputs;
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        const size_t filled = sbip_min(SBIP_LANES, count - first);
        sbip_tile_load(filled, dimension, y + first * dimension, dimension, points);
        evaluate_tile(expansion, points, table, values);
        sbip_tile_store(filled, outputs, values, f + first * outputs, outputs);
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}

sbip_status sbip_expansion_differentiate(const sbip_expansion *expansion, const double *y, size_t rows,
                                         double *jacobian, sbip_error *err) {
    const sbip_smolyak *sum = expansion->sum;
    const size_t dimension = sum->integrand.dimension, *first = expansion->first_polynomial;
    sbip_arena arena = {0};
    struct {
        double value, slope;
    } *table = sbip_take(&arena, first[dimension] + dimension, sizeof *table);
    SBIP_TRY(sbip_arena_check(&arena, "an interpolant's Jacobian", err));
    for (size_t j = 0; j < dimension; j++) {
        const double *a = sum->rule[j]->measure.a, *b = sum->rule[j]->measure.b;
        table[first[j] + j].value = 1;
        for (size_t k = 0, at = first[j] + j; k < first[j + 1] - first[j]; k++, at++) {
            const size_t before = k ? at - 1 : at; /* b[0] is 0 */
            table[at + 1].value = ((y[j] - a[k]) * table[at].value - b[k] * table[before].value) / b[k + 1];
            table[at + 1].slope =
                ((y[j] - a[k]) * table[at].slope - b[k] * table[before].slope + table[at].value) / b[k + 1];
        }
    }
    for (size_t t = 1; t < expansion->terms; t++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->terms, t);
        const size_t order = sbip_keys_order(&sum->terms, t);
        for (size_t varied = 0; varied < order; varied++) {
            double product = 1;
            for (size_t a = 0; a < order; a++) {
                const size_t j = sbip_pair_dimension(pairs[a]), at = first[j] + j + sbip_pair_value(pairs[a]);
                product *= a == varied ? table[at].slope : table[at].value;
            }
            for (size_t o = 0; o < rows; o++)
                jacobian[o * dimension + sbip_pair_dimension(pairs[varied])] +=
                    product * expansion->coefficients[t * expansion->outputs + o];
        }
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}

sbip_status sbip_expansion_share(const sbip_expansion *expansion, size_t threads, size_t count,
                                 const double *y, double *f, sbip_error *err) {
    sbip_expansion view = *expansion;
    sbip_shared_function shared = {.function = sbip_expansion_evaluate,
                                   .user = &view,
                                   .dimension = expansion->sum->integrand.dimension,
                                   .outputs = expansion->outputs,
                                   .threads = threads,
                                   .cost = sbip_expansion_cost(expansion->terms, expansion->outputs),
                                   .grain = SBIP_LANES};
    return sbip_share_batch(&shared, count, y, f, err);
}
