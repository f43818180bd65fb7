#include "quadrature/rule.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <smolyak-bip/quadrature.h>
#include <string.h>

static const sbip_rule_type *const types[] = {&sbip_clenshaw_curtis, &sbip_gauss_patterson,
                                              &sbip_gauss_legendre,  &sbip_leja,
                                              &sbip_gauss_hermite,   &sbip_normal_leja};

const sbip_entry *sbip_rule_entry(size_t index) {
    return index < SBIP_COUNT(types) ? &types[index]->entry : NULL;
}

sbip_status sbip_rule_find(const char *name, const sbip_rule_type **type, sbip_error *err) {
    if (!name) return SBIP_OK;
    size_t index = 0;
    SBIP_TRY(sbip_entry_find(sbip_rule_entry, "rule", name, &index, err));
    *type = types[index];
    return SBIP_OK;
}

size_t sbip_rule_new_nodes(const sbip_rule_type *type, unsigned level) {
    const size_t size = type->size(level);
    if (level == 0) return size;
    return size - (type->nested ? type->size(level - 1) : size % 2);
}

size_t sbip_rule_degree(const sbip_rule_type *type, unsigned level) {
    return type->projects ? type->exactness(level) / 2 : type->size(level) - 1;
}

/* Row k of the matrix takes the values at x to the coefficient of p_k. */
static sbip_status approximate(const sbip_rule *rule, const double *x, sbip_level *level, sbip_arena *arena,
                               sbip_error *err) {
    const size_t size = level->size, terms = level->degree + 1;
    double *vandermonde = sbip_take(arena, size * terms, sizeof *vandermonde);
    lapack_int *pivots = sbip_take(arena, size, sizeof *pivots);
    SBIP_TAKE(arena, level->matrix, terms * size);
    SBIP_TRY(sbip_arena_check(arena, "a rule", err));
    for (size_t i = 0; i < size; i++)
        sbip_measure_polynomials(&rule->measure, level->degree, x[i], vandermonde + i * terms);
    if (rule->type->projects) {
        for (size_t k = 0; k < terms; k++)
            for (size_t i = 0; i < size; i++)
                level->matrix[k * size + i] = level->w[i] * vandermonde[i * terms + k];
    } else {
        const lapack_int n = (lapack_int)size;
        /* Hermite polynomials are huge at the outer nodes, which would drown the small weights there. */
        for (size_t i = 0; i < size; i++) {
            level->matrix[i * size + i] = ldexp(1, -ilogb(cblas_dnrm2(n, vandermonde + i * terms, 1)));
            cblas_dscal(n, level->matrix[i * size + i], vandermonde + i * terms, 1);
        }
        if (LAPACKE_dgesv(LAPACK_ROW_MAJOR, n, n, vandermonde, n, pivots, level->matrix, n))
            return sbip_fail(err, SBIP_FAILED, "two of a rule's %zu nodes coincide", size);
        memcpy(rule->type->interpolatory ? level->w : level->matrix,
               rule->type->interpolatory ? level->matrix : level->w, size * sizeof *level->w);
    }
    sbip_release(arena, vandermonde);
    sbip_release(arena, pivots);
    return SBIP_OK;
}

static size_t node_number(const sbip_level *level, size_t i) {
    const size_t shared = level->size - level->own_count;
    return i < shared ? i : level->own_first + i - shared;
}

/* Adds sign times the operators of `source` to the differences of `level`. */
static void add_operators(sbip_level *level, const sbip_level *source, double sign) {
    for (size_t i = 0; i < source->size; i++) {
        const size_t node = node_number(source, i), place = node ? node - level->first + 1 : 0;
        level->weights[place] += sign * source->w[i];
        for (size_t k = 0; level->transform && k <= source->degree; k++)
            level->transform[k * level->support + place] += sign * source->matrix[k * source->size + i];
    }
}

static sbip_status add_level(sbip_rule *rule, sbip_arena *arena, sbip_error *err) {
    const unsigned l = rule->level_count;
    const sbip_rule_type *type = rule->type;
    const sbip_level *below = l ? &rule->levels[l - 1] : NULL;
    sbip_level level = {.own_first = below ? below->own_first + below->own_count : 0,
                        .own_count = sbip_rule_new_nodes(type, l),
                        .first = below && !type->nested ? sbip_max(1, below->own_first) : 1,
                        .degree = sbip_rule_degree(type, l),
                        .size = type->size(l)};
    const size_t node_count = level.own_first + level.own_count;
    level.support = 1 + node_count - level.first;

    double *x = sbip_take(arena, level.size, sizeof *x);
    SBIP_TAKE(arena, level.w, level.size);
    SBIP_TAKE(arena, level.weights, level.support);
    if (rule->has_transforms) SBIP_TAKE(arena, level.transform, (level.degree + 1) * level.support);
    SBIP_RESERVE(arena, rule->nodes, node_count);
    SBIP_TRY(sbip_arena_check(arena, "a rule", err));
    SBIP_TRY(type->compute(rule, l, x, level.w, err));
    if (level.transform || type->interpolatory) SBIP_TRY(approximate(rule, x, &level, arena, err));
    memcpy(rule->nodes + level.own_first, x + level.size - level.own_count, level.own_count * sizeof *x);
    sbip_release(arena, x);

    add_operators(&level, &level, 1);
    if (below) add_operators(&level, below, -1);
    SBIP_RESERVE(arena, rule->levels, l + 1);
    SBIP_TRY(sbip_arena_check(arena, "a rule", err));
    rule->levels[rule->level_count++] = level;
    return SBIP_OK;
}

sbip_status sbip_rule_extend(sbip_rule *rule, unsigned level, sbip_arena *arena, sbip_error *err) {
    while (rule->level_count <= level) SBIP_TRY(add_level(rule, arena, err));
    return SBIP_OK;
}

sbip_status sbip_rule_init(sbip_rule *rule, const sbip_rule_type *type, sbip_bell bell, bool has_transforms,
                           sbip_arena *arena, sbip_error *err) {
    *rule = (sbip_rule){.type = type,
                        .has_transforms = has_transforms,
                        .max_level = has_transforms ? type->max_adaptive_level : type->max_level};
    SBIP_TRY(sbip_measure_init(&rule->measure, type->is_normal ? SBIP_NORMAL_BELL : bell, arena, err));
    while (has_transforms && sbip_rule_degree(type, rule->max_level) > rule->measure.max_degree)
        rule->max_level--;
    return sbip_rule_extend(rule, 0, arena, err);
}
