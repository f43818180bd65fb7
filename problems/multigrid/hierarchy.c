#include "problems/multigrid/hierarchy.h"

#include <math.h>
#include <string.h>

#include "core/vector.h"
#include "problems/multigrid/aggregation.h"
#include "problems/operator/dense.h"

/* The most unknowns of the last level, and the most multiplications that a product of matrices may take for
 * each entry of its level. */
enum { MOST_DENSE = 300, MOST_WORK = 40 };

/* ---- Building ---- */

static sbip_status shape_level(sbip_multigrid_level *level, size_t n, size_t entries, sbip_arena *arena,
                               sbip_error *err) {
    SBIP_RESERVE(arena, level->diagonal, n);
    SBIP_RESERVE(arena, level->b, n);
    SBIP_RESERVE(arena, level->x, n);
    SBIP_RESERVE(arena, level->work, n);
    return sbip_rows_shape(&level->lower, n, n, entries, arena, err);
}

static void begin_row(sbip_multigrid_level *level, size_t i) {
    level->lower.start[i + 1] = level->lower.start[i];
    level->diagonal[i] = 0;
}

/* Adds to the row that was begun last. An entry above the diagonal is left out. */
static void put_entry(sbip_multigrid_level *level, size_t i, size_t k, double value) {
    if (k == i) level->diagonal[i] = value;
    if (k >= i || value == 0) return;
    const size_t place = level->lower.start[i + 1]++;
    level->lower.column[place] = (uint32_t)k;
    level->lower.value[place] = value;
}

static bool has_positive_diagonal(const sbip_multigrid_level *level) {
    for (size_t i = 0; i < level->lower.rows; i++)
        if (!(level->diagonal[i] > 0 && isfinite(level->diagonal[i]))) return false;
    return true;
}

/* Sets h->whole = P^T A P from h->whole = A. It stays A, and *done false, if that would pass `most` work. */
static sbip_status project(sbip_hierarchy *h, const sbip_rows *p, size_t most, bool *done, sbip_error *err) {
    *done = false;
    if (sbip_rows_product_work(&h->whole, p) > most) return SBIP_OK;
    SBIP_TRY(sbip_rows_product(&h->whole, p, &h->arena, &h->right, err));
    SBIP_TRY(sbip_rows_transpose(p, &h->arena, &h->left, err));
    if (sbip_rows_product_work(&h->left, &h->right) > most) return SBIP_OK;
    *done = true;
    return sbip_rows_product(&h->left, &h->right, &h->arena, &h->whole, err);
}

/* On a graph that is far from a mesh, smoothing the groups would fill the coarse matrix. They then serve as
 * they are, which never adds entries. */
static sbip_status add_level(sbip_hierarchy *h, sbip_error *err) {
    sbip_multigrid_level *fine = &h->level[h->last++], *coarse = fine + 1;
    const sbip_rows *a = &h->whole;
    bool done = false;
    SBIP_TRY(sbip_rows_mirror(&fine->lower, fine->diagonal, &h->arena, &h->whole, err));
    SBIP_TRY(sbip_aggregate(a, &h->arena, &h->groups, err));
    SBIP_TRY(sbip_aggregate_smoother(a, &h->arena, &h->left, err));
    SBIP_TRY(sbip_rows_product(&h->left, &h->groups, &h->arena, &fine->prolongation, err));
    SBIP_TRY(project(h, &fine->prolongation, MOST_WORK * a->start[a->rows], &done, err));
    if (!done) {
        const sbip_rows smoothed = fine->prolongation;
        fine->prolongation = h->groups;
        h->groups = smoothed;
        SBIP_TRY(project(h, &fine->prolongation, SIZE_MAX, &done, err));
    }
    SBIP_TRY(shape_level(coarse, a->rows, a->start[a->rows], &h->arena, err));
    for (size_t i = 0; i < a->rows; i++) {
        begin_row(coarse, i);
        for (size_t p = a->start[i]; p < a->start[i + 1]; p++)
            put_entry(coarse, i, a->column[p], a->value[p]);
    }
    return SBIP_OK;
}

static sbip_status factorise_last(sbip_hierarchy *h, bool *definite, sbip_error *err) {
    const sbip_multigrid_level *level = &h->level[h->last];
    const size_t n = level->lower.rows;
    if (!h->cholesky) SBIP_TAKE(&h->arena, h->cholesky, (size_t)MOST_DENSE * MOST_DENSE);
    SBIP_TRY(sbip_arena_check(&h->arena, "the multigrid's matrices", err));
    memset(h->cholesky, 0, n * n * sizeof *h->cholesky);
    for (size_t i = 0; i < n; i++) {
        sbip_row_add(&level->lower, i, 1, h->cholesky + i * n);
        h->cholesky[i * n + i] = level->diagonal[i];
    }
    *definite = sbip_dense_cholesky(n, h->cholesky);
    return SBIP_OK;
}

sbip_status sbip_hierarchy_build(sbip_hierarchy *hierarchy, const sbip_pattern *pattern,
                                 const double *entries, bool *usable, sbip_error *err) {
    sbip_multigrid_level *level = hierarchy->level;
    hierarchy->last = 0;
    *usable = false;
    SBIP_TRY(shape_level(level, pattern->size, pattern->entries, &hierarchy->arena, err));
    for (size_t i = 0; i < pattern->size; i++) {
        begin_row(level, i);
        for (size_t e = pattern->start[i]; e < pattern->start[i + 1]; e++)
            put_entry(level, i, pattern->column[e], entries[e]);
    }
    for (; has_positive_diagonal(level); level++) {
        if (level->lower.rows <= MOST_DENSE) return factorise_last(hierarchy, usable, err);
        SBIP_TRY(add_level(hierarchy, err));
    }
    return SBIP_OK;
}

/* ---- The cycle. Each step passes once over L, and uses a row for L and for L^T while it is at hand. ---- */

SBIP_KERNEL static void multiply(const sbip_multigrid_level *level, const double *x, double *image) {
    const sbip_rows lower = level->lower;
    for (size_t i = 0; i < lower.rows; i++) {
        image[i] = level->diagonal[i] * x[i] + sbip_row_dot(&lower, i, x);
        sbip_row_add(&lower, i, x[i], image);
    }
}

void sbip_multigrid_multiply(const sbip_multigrid_level *level, const double *x, double *image) {
    multiply(level, x, image);
}

/* Gauss-Seidel from zero: x = (D + L)^-1 b. The residual is then -L^T x, and P^T takes it down a level. */
SBIP_KERNEL static void descend(const sbip_multigrid_level *level, double *coarse_b) {
    const sbip_rows lower = level->lower, prolongation = level->prolongation;
    double *x = level->x, *residual = level->work;
    for (size_t i = 0; i < lower.rows; i++) {
        x[i] = (level->b[i] - sbip_row_dot(&lower, i, x)) * (1 / level->diagonal[i]);
        residual[i] = 0;
        sbip_row_add(&lower, i, -x[i], residual);
    }
    memset(coarse_b, 0, prolongation.columns * sizeof *coarse_b);
    for (size_t i = 0; i < lower.rows; i++) sbip_row_add(&prolongation, i, residual[i], coarse_b);
}

/* Adds the coarse correction, and sweeps the other way: x <- (D + L^T)^-1 (b - L x). */
SBIP_KERNEL static void ascend(const sbip_multigrid_level *level, const double *coarse_x) {
    const sbip_rows lower = level->lower, prolongation = level->prolongation;
    double *x = level->x, *rest = level->work;
    for (size_t i = 0; i < lower.rows; i++) {
        x[i] += sbip_row_dot(&prolongation, i, coarse_x);
        rest[i] = level->b[i];
    }
    for (size_t i = lower.rows; i-- > 0;) {
        x[i] = (rest[i] - sbip_row_dot(&lower, i, x)) * (1 / level->diagonal[i]);
        sbip_row_add(&lower, i, -x[i], rest);
    }
}

void sbip_hierarchy_cycle(const sbip_hierarchy *hierarchy) {
    const sbip_multigrid_level *level = hierarchy->level, *last = level + hierarchy->last;
    for (size_t k = 0; k < hierarchy->last; k++) descend(&level[k], level[k + 1].b);
    memcpy(last->x, last->b, last->lower.rows * sizeof *last->x);
    sbip_dense_cholesky_solve(last->lower.rows, hierarchy->cholesky, last->x);
    for (size_t k = hierarchy->last; k-- > 0;) ascend(&level[k], level[k + 1].x);
}
