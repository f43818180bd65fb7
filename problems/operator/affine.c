#include "problems/operator/affine.h"

sbip_status sbip_affine_init(const sbip_pattern *pattern, size_t terms, sbip_arena *arena,
                             sbip_affine *affine, sbip_error *err) {
    affine->pattern = pattern;
    SBIP_TRY(sbip_expansion_init(pattern->entries, terms, arena, &affine->matrix, err));
    return sbip_expansion_init(pattern->size, terms, arena, &affine->rhs, err);
}

static sbip_status prepare(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err) {
    sbip_affine *affine = source;
    *cost = sbip_expansion_cost(&affine->matrix, width) + sbip_expansion_cost(&affine->rhs, width);
    if (width == 1) return SBIP_OK;
    SBIP_TRY(sbip_expansion_pack(&affine->matrix, arena, err));
    return sbip_expansion_pack(&affine->rhs, arena, err);
}

static bool ignores(const void *source, size_t j) {
    const sbip_affine *affine = source;
    return affine->matrix.term[j].count == 0 && affine->rhs.term[j].count == 0;
}

static void assemble(const void *source, const double *y, const sbip_assembly *to) {
    const sbip_affine *affine = source;
    sbip_expansion_evaluate(&affine->matrix, to->width, y, to->entries);
    sbip_expansion_evaluate(&affine->rhs, to->width, y, to->rhs);
}

static void differentiate(const void *source, size_t j, const sbip_assembly *to) {
    const sbip_affine *affine = source;
    sbip_expansion_get(&affine->matrix, j, to->entries);
    sbip_expansion_get(&affine->rhs, j, to->rhs);
}

sbip_assembler sbip_affine_assembler(sbip_affine *affine) {
    return (sbip_assembler){affine, 0, prepare, ignores, assemble, differentiate};
}
