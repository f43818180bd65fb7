/* UMFPACK, for large systems that are indefinite or unsymmetric. It reads our rows as columns, so what it
 * factorises is A^T. */
#include <string.h>
#include <suitesparse/umfpack.h>

#include "core/suitesparse.h"
#include "problems/operator/solver.h"

typedef SuiteSparse_long umfpack_int;

typedef struct {
    void *numeric;
    const double *entries; /* for iterative refinement */
    umfpack_int *indices;
    double *work, *rhs;
} session;

static const umfpack_int *starts(const sbip_plan *plan) { return (const umfpack_int *)plan->pattern->start; }
static const umfpack_int *columns(const sbip_plan *plan) {
    return (const umfpack_int *)plan->pattern->column;
}

/* Positive codes are warnings. */
static sbip_status status_of(umfpack_int code, sbip_error *err) {
    if (code >= UMFPACK_OK) return SBIP_OK;
    if (code == UMFPACK_ERROR_out_of_memory) return sbip_fail_suitesparse("a sparse LU factor", err);
    return sbip_fail(err, SBIP_FAILED, "UMFPACK failed with status %ld", (long)code);
}

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    (void)room;
    /* Without values, UMFPACK takes the diagonal for zero and never chooses its symmetric strategy. */
    double *ones = sbip_take(arena, plan->pattern->entries, sizeof *ones), info[UMFPACK_INFO];
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));
    for (size_t e = 0; e < plan->pattern->entries; e++) ones[e] = 1;
    const umfpack_int n = (umfpack_int)plan->pattern->size;
    const umfpack_int code =
        umfpack_dl_symbolic(n, n, starts(plan), columns(plan), ones, &plan->analysis, NULL, info);
    sbip_release(arena, ones);
    SBIP_TRY(status_of(code, err));

    /* The general estimates are upper bounds, and often ten times too large. */
    const bool symmetric = info[UMFPACK_STRATEGY_USED] == UMFPACK_STRATEGY_SYMMETRIC;
    const double flops = symmetric ? info[UMFPACK_SYMMETRIC_FLOPS] : info[UMFPACK_FLOPS_ESTIMATE] / 4;
    const double entries = symmetric ? info[UMFPACK_SYMMETRIC_LUNZ]
                                     : (info[UMFPACK_LNZ_ESTIMATE] + info[UMFPACK_UNZ_ESTIMATE]) / 2;
    plan->alone =
        (sbip_solver_cost){0.04 * flops + 15 * entries + 200 * (double)n, 3 * entries + 40 * (double)n};
    return SBIP_OK;
}

static void discard(void *analysis) { umfpack_dl_free_symbolic(&analysis); }

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    const size_t n = factor->plan->pattern->size;
    session fresh = {0};
    SBIP_TAKE(arena, fresh.indices, n);
    SBIP_TAKE(arena, fresh.work, 5 * n);
    SBIP_TAKE(arena, fresh.rhs, n);
    return sbip_factor_keep(factor, &fresh, sizeof fresh, arena, err);
}

static void close_factor(void *data) { umfpack_dl_free_numeric(&((session *)data)->numeric); }

static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    const sbip_plan *plan = factor->plan;
    session *s = factor->data;
    close_factor(s);
    s->entries = entries;
    *factor->sign = 0;
    const umfpack_int code =
        umfpack_dl_numeric(starts(plan), columns(plan), entries, plan->analysis, &s->numeric, NULL, NULL);
    if (code != UMFPACK_OK) return status_of(code, err);
    double mantissa = 0, exponent = 0;
    SBIP_TRY(status_of(umfpack_dl_get_determinant(&mantissa, &exponent, s->numeric, NULL), err));
    *factor->sign = (mantissa > 0) - (mantissa < 0);
    return SBIP_OK;
}

static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    const sbip_plan *plan = factor->plan;
    const session *s = factor->data;
    memcpy(s->rhs, x, plan->pattern->size * sizeof *x);
    return status_of(umfpack_dl_wsolve(transposed ? UMFPACK_A : UMFPACK_At, starts(plan), columns(plan),
                                       s->entries, x, s->rhs, s->numeric, NULL, NULL, s->indices, s->work),
                     err);
}

const sbip_solver sbip_umfpack = {
    .name = "UMFPACK",
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
    .close = close_factor,
    .discard = discard,
};
