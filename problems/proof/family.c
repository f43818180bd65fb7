#include "problems/proof/family.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

#include "problems/operator/dense.h"
#include "problems/proof/norms.h"

/* The nanoseconds that an attempt may take: about 80 solves, but a run should neither give up within a blink
 * nor wait long. Below two solves, nothing could be tried. */
static double effort_for(double solve_cost) {
    static const double BLINK = 2e8, LONG_WAIT = 2e9;
    return fmax(fmin(fmax(80 * solve_cost, BLINK), LONG_WAIT), 2 * solve_cost);
}

sbip_status sbip_matrix_family_init(const sbip_affine *affine, const sbip_parameters *box, double solve_cost,
                                    sbip_arena *arena, sbip_matrix_family *family, sbip_error *err) {
    const double n = (double)affine->pattern->size, terms = (double)box->count;
    *family = (sbip_matrix_family){.affine = affine,
                                   .pattern = affine->pattern,
                                   .box = *box,
                                   .rounding = 4 * (n + terms + 8) * DBL_EPSILON,
                                   .effort = effort_for(solve_cost)};
    family->small = (terms + 1) * n * n * n <= family->effort;
    SBIP_TAKE(arena, family->centre, affine->pattern->entries);
    SBIP_TAKE(arena, family->magnitude, affine->pattern->entries);
    SBIP_TAKE(arena, family->suspect, box->count);
    double *y = sbip_take(arena, box->count, sizeof *y);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    for (size_t j = 0; j < box->count; j++) y[j] = sbip_centre(box, j);
    sbip_series_evaluate(&affine->matrix, 1, y, family->centre);
    for (size_t j = 0; j < box->count; j++) y[j] = sbip_reach(box, j);
    sbip_series_magnitude(&affine->matrix, y, family->magnitude);
    return SBIP_OK;
}

int sbip_invert(size_t n, double *matrix, int *pivots) {
    const int size = (int)n;
    const int sign = sbip_dense_lu(n, matrix, pivots);
    return sign == 0 || LAPACKE_dgetri(LAPACK_COL_MAJOR, size, matrix, size, pivots) ? 0 : sign;
}

/* ---- Diagonal dominance ---- */

/* If each diagonal entry outweighs the rest of its row by r and the rest of its column by c, then
 * |A^-1|_inf <= 1 / r and |A^-1|_1 <= 1 / c. Either bounds |A^-1|_2, and both together do so more tightly. */
sbip_status sbip_prove_dominant(const sbip_matrix_family *family, double *bound, sbip_error *err) {
    const sbip_pattern *pattern = family->pattern;
    const size_t n = pattern->size;
    sbip_arena arena = {0};
    double *radius = sbip_take(&arena, pattern->entries + 2 * n, sizeof *radius);
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    double *rows = radius + pattern->entries, *columns = rows + n;
    for (size_t j = 0; j < family->box.count; j++) {
        const sbip_term *term = &family->affine->matrix.term[j];
        for (size_t k = 0; k < term->count; k++)
            radius[sbip_term_index(term, k)] += sbip_half_width(&family->box, j) * fabs(term->value[k]);
    }
    for (size_t e = 0; e < pattern->entries; e++) {
        const double size = fabs(family->centre[e]),
                     doubt = radius[e] + family->rounding * family->magnitude[e];
        const double margin = (pattern->row[e] == pattern->column[e] ? size : -size) - doubt;
        rows[pattern->row[e]] += margin;
        columns[pattern->column[e]] += margin;
    }
    double r = INFINITY, c = INFINITY;
    for (size_t i = 0; i < n; i++) {
        r = fmin(r, rows[i] > 0 ? rows[i] : 0);
        c = fmin(c, columns[i] > 0 ? columns[i] : 0);
    }
    *bound = fmax(sqrt(r) * sqrt(c), fmax(r, c) / sqrt((double)n));
    sbip_arena_free(&arena);
    return SBIP_OK;
}

/* ---- Definiteness ----
 * If x^T V^T A x >= m |x|^2 for all x, then |A x| >= m |x| / |V|. The proofs differ in their choice of V. */

/* The signs of the diagonal. This covers matrices whose symmetric part is positive or negative definite, and
 * saddle-point matrices whose two diagonal blocks are definite. */
static sbip_status prove_with_signs(const sbip_matrix_family *family, bool thorough, double *bound,
                                    sbip_error *err) {
    const size_t n = family->pattern->size;
    sbip_arena arena = {0};
    sbip_matrix v = {0};
    sbip_status status = sbip_pattern_plain(n, false, thorough && family->small, &arena, &v.pattern, err);
    SBIP_TAKE(&arena, v.entries, v.pattern.entries);
    if (status == SBIP_OK) status = sbip_arena_check(&arena, "the checks", err);
    for (size_t i = 0; status == SBIP_OK && i < n; i++)
        v.entries[sbip_pattern_find(&v.pattern, i, i)] =
            copysign(1, family->centre[sbip_pattern_find(family->pattern, i, i)]);
    if (status == SBIP_OK) status = sbip_bound_symmetric_part(family, &v, thorough, bound, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_prove_definite_quickly(const sbip_matrix_family *family, double *bound, sbip_error *err) {
    return prove_with_signs(family, false, bound, err);
}

sbip_status sbip_prove_definite(const sbip_matrix_family *family, double *bound, sbip_error *err) {
    return prove_with_signs(family, true, bound, err);
}

/* The other choices come from C, the matrix at the centre, and make V^T C positive definite for any regular
 * C. Each leaves V without entries where it does not apply. */
typedef sbip_status chooser(const sbip_matrix_family *family, sbip_arena *arena, sbip_matrix *v,
                            sbip_error *err);

/* V^T = C^-1. This succeeds, among other cases, whenever sum_j h_j |C^-1 A_j| < 1 for the half-widths h_j. */
static sbip_status choose_inverse(const sbip_matrix_family *family, sbip_arena *arena, sbip_matrix *v,
                                  sbip_error *err) {
    const sbip_pattern *pattern = family->pattern;
    const size_t n = pattern->size;
    double *entries = sbip_take(arena, n * n, sizeof *entries);
    int *pivots = sbip_take(arena, n, sizeof *pivots);
    SBIP_TRY(sbip_pattern_plain(n, false, true, arena, &v->pattern, err));
    for (size_t e = 0; e < pattern->entries; e++)
        entries[pattern->column[e] * n + pattern->row[e]] = family->centre[e];
    if (sbip_invert(n, entries, pivots)) v->entries = entries;
    return SBIP_OK;
}

/* The orthogonal factor of C. For symmetric matrices, it measures the modes as |C|^-1/2 A_j |C|^-1/2. */
static sbip_status choose_polar(const sbip_matrix_family *family, sbip_arena *arena, sbip_matrix *v,
                                sbip_error *err) {
    const size_t n = family->pattern->size;
    const int m = (int)n;
    double *c = sbip_take(arena, n * n, sizeof *c), *values = sbip_take(arena, n, sizeof *values);
    double *left = sbip_take(arena, n * n, sizeof *left), *right = sbip_take(arena, n * n, sizeof *right);
    SBIP_TRY(sbip_pattern_plain(n, false, true, arena, &v->pattern, err));
    sbip_pattern_densify(family->pattern, family->centre, c);
    if (LAPACKE_dgesdd(LAPACK_ROW_MAJOR, 'A', m, m, c, m, values, left, m, right, m)) return SBIP_OK;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, m, m, 1, left, m, right, m, 0, c, m);
    v->entries = c;
    return SBIP_OK;
}

/* V = C, which keeps a large matrix sparse unless it has long rows. */
static sbip_status choose_centre(const sbip_matrix_family *family, sbip_arena *arena, sbip_matrix *v,
                                 sbip_error *err) {
    (void)arena;
    (void)err;
    const sbip_pattern *pattern = family->pattern;
    double products = 0;
    for (size_t i = 0; i < pattern->size; i++)
        products += pow((double)(pattern->start[i + 1] - pattern->start[i]), 2);
    const bool fits = 10 * products * (double)(family->box.count + 1) <= family->effort &&
                      products * sizeof(double) <= sbip_memory_size() / 16;
    *v = (sbip_matrix){*pattern, fits ? family->centre : NULL};
    return SBIP_OK;
}

static sbip_status prove_with(const sbip_matrix_family *family, chooser *choose, double *bound,
                              sbip_error *err) {
    sbip_arena arena = {0};
    sbip_matrix v = {0};
    double norm = 1;
    *bound = 0;
    sbip_status status = choose(family, &arena, &v, err);
    if (status == SBIP_OK && v.entries) status = sbip_bound_symmetric_part(family, &v, true, bound, err);
    if (status == SBIP_OK && *bound > 0)
        status = sbip_norm_bound(&v.pattern, v.entries, family->small, &norm, err);
    *bound /= norm;
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_prove_near_centre(const sbip_matrix_family *family, double *bound, sbip_error *err) {
    if (!family->small) return prove_with(family, choose_centre, bound, err);
    SBIP_TRY(prove_with(family, choose_polar, bound, err));
    return *bound > 0 ? SBIP_OK : prove_with(family, choose_inverse, bound, err);
}
