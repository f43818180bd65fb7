/* CHOLMOD, for large positive definite systems. Our lower triangle in rows is its upper one in columns. */
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <string.h>
#include <suitesparse/cholmod.h>

#include "core/suitesparse.h"
#include "problems/operator/solver.h"
#include "problems/operator/width.h"

_Static_assert(sizeof(SuiteSparse_long) == sizeof(size_t), "SuiteSparse reads our indices in place");

/* Each thread needs a common and a factor of its own. The analysis is one whose factor has no numbers. */
typedef struct {
    cholmod_common common;
    cholmod_factor *factor;
    cholmod_dense *solution, *work[2];
    double *permuted, *gathered; /* for a supernodal substitution */
} session;

static void start(session *s) {
    cholmod_l_start(&s->common);
    s->common.print = 0;
    s->common.final_ll = true; /* a simplicial L D L^T would accept an indefinite matrix */
    s->common.quick_return_if_not_posdef = true;
    /* Each call of the BLAS takes a lock that all threads share, so small supernodes are merged more readily.
     */
    memcpy(s->common.nrelax, (size_t[]){32, 48, 96}, sizeof s->common.nrelax);
    memcpy(s->common.zrelax, (double[]){0.9, 0.5, 0.05}, sizeof s->common.zrelax);
}

static void finish(void *data) {
    session *s = data;
    cholmod_l_free_factor(&s->factor, &s->common);
    cholmod_l_free_dense(&s->solution, &s->common);
    for (size_t i = 0; i < SBIP_COUNT(s->work); i++) cholmod_l_free_dense(&s->work[i], &s->common);
    cholmod_l_finish(&s->common);
}

static sbip_status status_of(const session *s, sbip_error *err) {
    if (s->common.status >= CHOLMOD_OK) return SBIP_OK;
    if (s->common.status == CHOLMOD_OUT_OF_MEMORY)
        return sbip_fail_suitesparse("a sparse Cholesky factor", err);
    return sbip_fail(err, SBIP_FAILED, "CHOLMOD failed with status %d", s->common.status);
}

static cholmod_sparse view(const sbip_pattern *pattern, const double *entries) {
    return (cholmod_sparse){.nrow = pattern->size,
                            .ncol = pattern->size,
                            .nzmax = pattern->entries,
                            .p = pattern->start,
                            .i = pattern->column,
                            .x = (void *)entries,
                            .stype = 1,
                            .itype = CHOLMOD_LONG,
                            .xtype = entries ? CHOLMOD_REAL : CHOLMOD_PATTERN,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = true,
                            .packed = true};
}

static sbip_status order_by(session *s, const sbip_pattern *pattern, int ordering, sbip_error *err) {
    cholmod_sparse a = view(pattern, NULL);
    cholmod_l_free_factor(&s->factor, &s->common);
    s->common.nmethods = 1;
    s->common.method[0].ordering = ordering;
    /* METIS has one random state for all threads. */
#pragma omp critical(sbip_ordering)
    s->factor = cholmod_l_analyze(&a, &s->common);
    return status_of(s, err);
}

sbip_status sbip_sparse_order(const sbip_pattern *pattern, size_t *order, sbip_error *err) {
    session s = {0};
    start(&s);
    s.common.supernodal = CHOLMOD_SIMPLICIAL;
    const sbip_status status = order_by(&s, pattern, CHOLMOD_AMD, err);
    if (status == SBIP_OK) memcpy(order, s.factor->Perm, pattern->size * sizeof *order);
    finish(&s);
    return status;
}

sbip_status sbip_count_negative(const sbip_pattern *pattern, const double *entries, double ceiling,
                                size_t *count, double *spent, sbip_error *err) {
    session s = {0};
    start(&s);
    s.common.supernodal = CHOLMOD_SIMPLICIAL;
    s.common.final_ll = false;
    *count = SIZE_MAX;
    sbip_status status = order_by(&s, pattern, CHOLMOD_AMD, err);
    const double cost = 0.5 * s.common.fl + 100 * (double)pattern->entries + 1e4;
    *spent += cost;
    if (status == SBIP_OK && cost <= ceiling) {
        cholmod_sparse a = view(pattern, entries);
        cholmod_l_factorize(&a, s.factor, &s.common);
        status = status_of(&s, err);
        *count = status == SBIP_OK && s.factor->minor == s.factor->n ? 0 : SIZE_MAX;
    }
    for (size_t i = 0; *count != SIZE_MAX && i < pattern->size; i++) {
        const double pivot = ((const double *)s.factor->x)[((const size_t *)s.factor->p)[i]];
        *count = isfinite(pivot) ? *count + (pivot < 0) : SIZE_MAX;
    }
    finish(&s);
    return status;
}

static sbip_solver_cost cost_of(const session *s) {
    const double n = (double)s->factor->n, entries = s->common.lnz;
    return (sbip_solver_cost){0.02 * s->common.fl + 8 * entries + (s->factor->is_super ? 400 : 20) * n,
                              0.9 * entries + 15 * n};
}

/* Minimum degree is quick, and good enough to judge by. Nested dissection takes about DISSECTION_COST for
 * each entry, and is tried if a factorisation takes longer and its gain could bring that under the ceiling.
 * CHOLMOD may have been built without it. */
static sbip_status find_order(session *s, const sbip_plan *plan, sbip_error *err) {
    static const double DISSECTION_COST = 1000, DISSECTION_GAIN = 2;
    SBIP_TRY(order_by(s, plan->pattern, CHOLMOD_AMD, err));
    const sbip_solver_cost quick = cost_of(s);
    if (quick.factorise < DISSECTION_COST * (double)plan->pattern->entries ||
        sbip_solver_weight(quick) > DISSECTION_GAIN * plan->ceiling)
        return SBIP_OK;
    if (order_by(s, plan->pattern, CHOLMOD_METIS, NULL) == SBIP_OK && cost_of(s).factorise < quick.factorise)
        return SBIP_OK;
    return order_by(s, plan->pattern, CHOLMOD_AMD, err);
}

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    (void)room;
    session *s = plan->analysis = sbip_take(arena, 1, sizeof *s);
    SBIP_TRY(sbip_arena_check(arena, "the solver's analysis", err));
    start(s);
    SBIP_TRY(find_order(s, plan, err));
    cholmod_l_free_work(&s->common);
    plan->alone = cost_of(s);
    if (sbip_solver_weight(plan->alone) > plan->ceiling ||
        s->common.lnz * sizeof(double) > sbip_memory_size() / 2)
        sbip_plan_free(plan);
    return SBIP_OK;
}

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    session *s = factor->data = sbip_take(arena, 1, sizeof *s);
    const size_t n = factor->plan->pattern->size;
    double *vectors = sbip_take(arena, 2 * n, sizeof *vectors);
    SBIP_TRY(sbip_arena_check(arena, "a factorisation", err));
    start(s);
    s->permuted = vectors;
    s->gathered = vectors + n;
    s->factor = cholmod_l_copy_factor(((session *)factor->plan->analysis)->factor, &s->common);
    return status_of(s, err);
}

static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    session *s = factor->data;
    cholmod_sparse a = view(factor->plan->pattern, entries);
    /* CHOLMOD asks for four threads in its copying loops, however many cores there are or the user allows.
     * Dynamic adjustment lets OpenMP refuse them. Both settings belong to the calling thread. */
    const int was_dynamic = omp_get_dynamic(), threads = omp_get_max_threads();
    omp_set_dynamic(true);
    omp_set_num_threads(1);
    cholmod_l_factorize(&a, s->factor, &s->common);
    omp_set_num_threads(threads);
    omp_set_dynamic(was_dynamic);
    *factor->sign = s->common.status == CHOLMOD_OK;
    return status_of(s, err);
}

/* ---- Substitution. CHOLMOD's own makes two calls to the BLAS for each supernode, and each call takes a lock
 * that all threads share. Most supernodes are too small to repay that. ---- */

/* Columns of L that share their rows, as a dense block in columns. Its first rows are those columns. */
typedef struct {
    size_t rows, columns;
    const size_t *row;
    const double *block;
} supernode;

/* Finds supernode k, and copies its rows of x. */
SBIP_INLINE supernode gather(const cholmod_factor *l, size_t k, const double *restrict x,
                             double *restrict part) {
    const size_t *column_start = l->super, *row_start = l->pi, *block_start = l->px;
    const supernode node = {row_start[k + 1] - row_start[k], column_start[k + 1] - column_start[k],
                            (const size_t *)l->s + row_start[k], (const double *)l->x + block_start[k]};
    for (size_t i = 0; i < node.rows; i++) part[i] = x[node.row[i]];
    return node;
}

/* The order of the sum is written out, so that it cannot depend on how the vectors are aligned. */
SBIP_INLINE double dot(size_t count, const double *restrict a, const double *restrict b) {
    double sums[8] = {0}, rest = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        SBIP_ACROSS(k, 8) sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++) rest += a[i] * b[i];
    return ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7])) + rest;
}

/* x <- L^-T L^-1 x */
SBIP_KERNEL static void substitute_supernodes(const cholmod_factor *l, double *restrict x,
                                              double *restrict part) {
    for (size_t k = 0; k < l->nsuper; k++) {
        const supernode node = gather(l, k, x, part);
        for (size_t j = 0; j < node.columns; j++) {
            const double *column = node.block + j * node.rows, known = part[j] /= column[j];
            if (known == 0) continue;
            for (size_t i = j + 1; i < node.rows; i++) part[i] -= known * column[i];
        }
        for (size_t i = 0; i < node.rows; i++) x[node.row[i]] = part[i];
    }
    for (size_t k = l->nsuper; k-- > 0;) {
        const supernode node = gather(l, k, x, part);
        for (size_t j = node.columns; j-- > 0;) {
            const double *column = node.block + j * node.rows;
            part[j] = (part[j] - dot(node.rows - j - 1, column + j + 1, part + j + 1)) / column[j];
            x[node.row[j]] = part[j];
        }
    }
}

static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    (void)transposed;
    session *s = factor->data;
    const size_t n = factor->plan->pattern->size;
    if (s->factor->is_super) {
        const size_t *order = s->factor->Perm;
        for (size_t i = 0; i < n; i++) s->permuted[i] = x[order[i]];
        substitute_supernodes(s->factor, s->permuted, s->gathered);
        for (size_t i = 0; i < n; i++) x[order[i]] = s->permuted[i];
        return SBIP_OK;
    }
    cholmod_dense b = {
        .nrow = n, .ncol = 1, .nzmax = n, .d = n, .x = x, .xtype = CHOLMOD_REAL, .dtype = CHOLMOD_DOUBLE};
    cholmod_l_solve2(CHOLMOD_A, s->factor, &b, NULL, &s->solution, NULL, &s->work[0], &s->work[1],
                     &s->common);
    SBIP_TRY(status_of(s, err));
    memcpy(x, s->solution->x, n * sizeof *x);
    return SBIP_OK;
}

const sbip_solver sbip_cholmod = {
    .name = "CHOLMOD",
    .symmetric = true,
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
    .close = finish,
    .discard = finish,
};
