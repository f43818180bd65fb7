#include "problems/operator/affine.h"

#include <string.h>

sbip_status sbip_affine_init(const sbip_pattern *pattern, size_t terms, sbip_arena *arena,
                             sbip_affine *affine, sbip_error *err) {
    affine->pattern = pattern;
    SBIP_TRY(sbip_series_init(pattern->entries, terms, arena, &affine->matrix, err));
    return sbip_series_init(pattern->size, terms, arena, &affine->rhs, err);
}

/* ---- Symmetric parts: (V^T A)_rk = sum_i V_ir A_ik ---- */

typedef struct {
    const sbip_pattern *v, *a;
} product;

static void list_product(const void *source, sbip_pattern_builder *builder) {
    const product *p = source;
    for (size_t e = 0; e < p->a->entries; e++)
        for (size_t f = p->v->start[p->a->row[e]]; f < p->v->start[p->a->row[e] + 1]; f++)
            sbip_pattern_note(builder, p->v->column[f], p->a->column[e]);
}

static void symmetrise_term(const sbip_pattern *from, const sbip_term *term, const sbip_matrix *v,
                            const sbip_pattern *to, double *entries) {
    memset(entries, 0, to->entries * sizeof *entries);
    for (size_t t = 0; t < term->count; t++) {
        const size_t e = sbip_term_index(term, t), i = from->row[e], k = from->column[e];
        for (size_t f = v->pattern.start[i]; f < v->pattern.start[i + 1]; f++) {
            const size_t r = v->pattern.column[f];
            const double share = v->entries[f] * term->value[t];
            if (share != 0) entries[sbip_pattern_find(to, r, k)] += r == k ? share : share / 2;
        }
    }
}

sbip_status sbip_affine_symmetrise(const sbip_affine *affine, const sbip_matrix *v, sbip_arena *arena,
                                   sbip_pattern *pattern, sbip_affine *result, sbip_error *err) {
    const sbip_pattern *from = affine->pattern;
    const size_t n = from->size;
    SBIP_TRY(
        v->pattern.entries == n * n
            ? sbip_pattern_plain(n, true, true, arena, pattern, err)
            : sbip_pattern_build(n, true, list_product, &(product){&v->pattern, from}, arena, pattern, err));
    double *entries = sbip_take(arena, pattern->entries, sizeof *entries);
    SBIP_TRY(sbip_affine_init(pattern, affine->matrix.terms, arena, result, err));
    const sbip_term mean = {.count = from->entries, .value = affine->matrix.mean};
    symmetrise_term(from, &mean, v, pattern, result->matrix.mean);
    for (size_t j = 0; j < affine->matrix.terms; j++) {
        symmetrise_term(from, &affine->matrix.term[j], v, pattern, entries);
        SBIP_TRY(sbip_series_set(&result->matrix, j, entries, arena, err));
    }
    sbip_release(arena, entries);
    return SBIP_OK;
}

/* ---- Assembly ---- */

static sbip_status prepare(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err) {
    sbip_affine *affine = source;
    *cost = sbip_series_cost(&affine->matrix, width) + sbip_series_cost(&affine->rhs, width);
    if (width == 1) return SBIP_OK;
    SBIP_TRY(sbip_series_pack(&affine->matrix, arena, err));
    return sbip_series_pack(&affine->rhs, arena, err);
}

static bool ignores(const void *source, size_t j) {
    const sbip_affine *affine = source;
    return affine->matrix.term[j].count == 0 && affine->rhs.term[j].count == 0;
}

static sbip_status assemble(const void *source, const double *y, const sbip_assembly *to, sbip_error *err) {
    (void)err;
    const sbip_affine *affine = source;
    sbip_series_evaluate(&affine->matrix, to->width, y, to->entries);
    sbip_series_evaluate(&affine->rhs, to->width, y, to->rhs);
    return SBIP_OK;
}

static void differentiate(const void *source, size_t j, const sbip_assembly *to) {
    const sbip_affine *affine = source;
    sbip_series_get(&affine->matrix, j, to->entries);
    sbip_series_get(&affine->rhs, j, to->rhs);
}

static void add_up_sizes(const void *source, const double *y, double *entries, double *rhs) {
    const sbip_affine *affine = source;
    sbip_series_magnitude(&affine->matrix, y, entries);
    sbip_series_magnitude(&affine->rhs, y, rhs);
}

sbip_assembler sbip_affine_assembler(sbip_affine *affine) {
    return (sbip_assembler){.source = affine,
                            .prepare = prepare,
                            .ignores = ignores,
                            .assemble = assemble,
                            .differentiate = differentiate,
                            .add_up_sizes = add_up_sizes};
}
