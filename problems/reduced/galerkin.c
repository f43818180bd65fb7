#include "problems/reduced/galerkin.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <string.h>

#include "core/batch.h"
#include "problems/reduced/cholesky.h"

/* More values than this come from main memory. */
enum { CACHED_VALUES = 1 << 21 };

typedef enum { CHOLESKY, LU, LEAST_SQUARES } method;

/* A vector of tests holds the sketch of a long vector, and then its products with the basis. */
typedef struct {
    sbip_arena arena;
    const sbip_projection *projection;
    size_t stride; /* between columns: an odd number of cache lines, which spreads them over the cache */
    double *shells, *sketch, *rhs; /* the projection's series at y */
    method method;
    double *factor, *reflectors, *scratch;
    lapack_int *pivots;
    double weight;       /* of the Galerkin equations, in least squares */
    double *tests;       /* a right-hand side on its way to a solution */
    double *coordinates; /* SBIP_GROUP columns */
    double *column;      /* of the Jacobian */
    sbip_group *group_y, *group_factor, *group_x;
} workspace;

static bool is_definite(const sbip_projection *p) { return p->affine->pattern->symmetric; }

static size_t stacked_rows(const sbip_projection *p) { return SBIP_PROBE_ROWS + 2 * p->size; }

static void close_workspace(void *opened) { sbip_arena_free(&((workspace *)opened)->arena); }

static sbip_status open_workspace(void *state, void **opened, sbip_error *err) {
    const sbip_projection *p = state;
    workspace w = {.projection = p, .stride = 8 * ((p->size / 8 + 1) | 1)};
    SBIP_TAKE(&w.arena, w.shells, p->matrix.size);
    SBIP_TAKE(&w.arena, w.sketch, p->sketch.size);
    SBIP_TAKE(&w.arena, w.rhs, p->rhs.size);
    SBIP_TAKE(&w.arena, w.factor, stacked_rows(p) * w.stride);
    SBIP_TAKE(&w.arena, w.reflectors, p->size);
    SBIP_TAKE(&w.arena, w.scratch, stacked_rows(p));
    SBIP_TAKE(&w.arena, w.pivots, p->size);
    SBIP_TAKE(&w.arena, w.tests, stacked_rows(p));
    SBIP_TAKE(&w.arena, w.coordinates, SBIP_GROUP * w.stride);
    SBIP_TAKE(&w.arena, w.column, p->outputs->observations);
    SBIP_TAKE(&w.arena, w.group_y, p->matrix.terms);
    SBIP_TAKE(&w.arena, w.group_factor, is_definite(p) ? p->matrix.size : 0);
    SBIP_TAKE(&w.arena, w.group_x, p->size);
    workspace *kept = sbip_take(&w.arena, 1, sizeof *kept);
    const sbip_status status = sbip_arena_check(&w.arena, "the reduced model", err);
    if (status == SBIP_OK) {
        *kept = w;
        *opened = kept;
    } else {
        sbip_arena_free(&w.arena);
    }
    return status;
}

/* ---- Dense solves ---- */

/* Writes the rows of V^T A V as far as the diagonal, and with `whole` the rest too. */
static void unpack(const workspace *w, bool whole, double *dense, size_t stride) {
    const sbip_projection *p = w->projection;
    for (size_t k = 0; k < p->size; k++) {
        const double *column = w->shells + sbip_shell_column(p, k), *row = w->shells + sbip_shell_row(p, k);
        for (size_t i = 0; i < k; i++) dense[i * stride + k] = row[i];
        dense[k * stride + k] = column[k];
        if (whole) memcpy(dense + k * stride, column, k * sizeof *dense);
    }
}

static bool factorise_square(workspace *w) {
    const lapack_int size = (lapack_int)w->projection->size, stride = (lapack_int)w->stride;
    w->method = is_definite(w->projection) ? CHOLESKY : LU;
    unpack(w, w->method == LU, w->factor, w->stride);
    if (w->method == CHOLESKY)
        return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, w->factor, stride) == 0;
    return LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, size, size, w->factor, stride, w->pivots) == 0;
}

/* Unless A is definite, V^T A V can be singular where A is not. The sketch still sees the directions that it
 * misses, so this takes the QR factors of (S A V; weight V^T A V; eps I). The weight gives the first two
 * blocks one size, and the last keeps the solution finite. */
static void factorise_stack(workspace *w) {
    const sbip_projection *p = w->projection;
    const size_t rows = stacked_rows(p);
    const double scale = cblas_dnrm2((int)p->sketch.size, w->sketch, 1);
    /* Against the mean's norm too, so that a matrix of mere rounding errors is not blown up. */
    const double norm = fmax(cblas_dnrm2((int)p->matrix.size, w->shells, 1),
                             cblas_dnrm2((int)p->matrix.size, p->matrix.mean, 1));
    w->method = LEAST_SQUARES;
    w->weight = norm > 0 ? scale / norm : 0;
    memset(w->factor, 0, rows * p->size * sizeof *w->factor);
    unpack(w, true, w->factor + SBIP_PROBE_ROWS, rows);
    for (size_t k = 0; k < p->size; k++) {
        double *column = w->factor + k * rows;
        memcpy(column, w->sketch + k * SBIP_PROBE_ROWS, SBIP_PROBE_ROWS * sizeof *column);
        cblas_dscal((int)p->size, w->weight, column + SBIP_PROBE_ROWS, 1);
        column[SBIP_PROBE_ROWS + p->size + k] = DBL_EPSILON * scale;
    }
    LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (lapack_int)rows, (lapack_int)p->size, w->factor, (lapack_int)rows,
                        w->reflectors, w->scratch, (lapack_int)rows);
}

static void substitute_stack(const workspace *w, double *c) {
    const size_t size = w->projection->size;
    const lapack_int rows = (lapack_int)stacked_rows(w->projection);
    cblas_dscal((int)size, w->weight, w->tests + SBIP_PROBE_ROWS, 1);
    memset(w->tests + SBIP_PROBE_ROWS + size, 0, size * sizeof *w->tests);
    LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', rows, 1, (lapack_int)size, w->factor, rows, w->reflectors,
                        w->tests, rows, w->scratch, 1);
    memcpy(c, w->tests, size * sizeof *c);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)size, w->factor, rows, c, 1);
}

/* Solves for w->tests. If that overflows, c is zero and the result is false. */
static bool substitute(const workspace *w, double *c) {
    const size_t size = w->projection->size;
    const int n = (int)size, stride = (int)w->stride;
    memcpy(c, w->tests + SBIP_PROBE_ROWS, size * sizeof *c);
    if (w->method == CHOLESKY) {
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, w->factor, stride, c, 1);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, w->factor, stride, c, 1);
    } else if (w->method == LU) {
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, w->factor, stride, w->pivots, c, stride);
    } else {
        substitute_stack(w, c);
    }
    if (sbip_first_non_finite(size, c) == size) return true;
    memset(c, 0, size * sizeof *c);
    return false;
}

/* ---- One point ---- */

static void subtract_sketch(const sbip_projection *p, const double *sketch, const double *c, double *tests) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, SBIP_PROBE_ROWS, (int)p->size, -1, sketch, SBIP_PROBE_ROWS, c, 1,
                1, tests, 1);
}

/* |S (b - A V c)|. The residual is formed before its norm, so it keeps its digits down to eps |x|. */
static double sketched_error(const workspace *w, const double *y, const double *c) {
    sbip_series_evaluate(&w->projection->sketch, 1, y, w->sketch);
    memcpy(w->tests, w->rhs, SBIP_PROBE_ROWS * sizeof *w->tests);
    subtract_sketch(w->projection, w->sketch, c, w->tests);
    return cblas_dnrm2(SBIP_PROBE_ROWS, w->tests, 1);
}

static bool solve_rhs(const workspace *w, double *c) {
    memcpy(w->tests, w->rhs, w->projection->rhs.size * sizeof *w->tests);
    return substitute(w, c);
}

/* A Galerkin solution stands unless it leaves a larger residual than x = 0 does. */
static void find_coordinates(workspace *w, const double *y, double *c) {
    const sbip_projection *p = w->projection;
    sbip_series_evaluate(&p->matrix, 1, y, w->shells);
    sbip_series_evaluate(&p->rhs, 1, y, w->rhs);
    if (factorise_square(w) && solve_rhs(w, c) &&
        (is_definite(p) || sketched_error(w, y, c) <= cblas_dnrm2(SBIP_PROBE_ROWS, w->rhs, 1)))
        return;
    sbip_series_evaluate(&p->sketch, 1, y, w->sketch);
    factorise_stack(w);
    solve_rhs(w, c);
}

/* ---- A group of points ---- */

static void solve_in_lanes(workspace *w, size_t count, const double *y) {
    const sbip_projection *p = w->projection;
    memset(w->group_x, 0, p->size * sizeof *w->group_x);
    for (size_t i = 0; i < count; i++, y += p->matrix.terms) {
        sbip_series_evaluate(&p->rhs, 1, y, w->rhs);
        for (size_t j = 0; j < p->matrix.terms; j++) w->group_y[j][i] = y[j];
        for (size_t k = 0; k < p->size; k++) w->group_x[k][i] = w->rhs[SBIP_PROBE_ROWS + k];
    }
    sbip_cholesky_group(&p->matrix, p->size, w->group_y, w->group_factor, w->group_x);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < p->size; k++) w->coordinates[i * w->stride + k] = w->group_x[k][i];
}

static void find_group(workspace *w, size_t count, const double *y) {
    const sbip_projection *p = w->projection;
    if (is_definite(p)) solve_in_lanes(w, count, y);
    for (size_t i = 0; i < count; i++) {
        double *c = w->coordinates + i * w->stride;
        if (!is_definite(p) || sbip_first_non_finite(p->size, c) < p->size)
            find_coordinates(w, y + i * p->matrix.terms, c);
    }
}

/* The first `outputs` values of W V c, for `count` columns c. */
SBIP_KERNEL static void read_out(const workspace *w, size_t count, const double *c, size_t outputs,
                                 double *f) {
    const sbip_projection *p = w->projection;
    for (size_t first = 0; first < outputs; first += SBIP_LANES) {
        sbip_lanes *tile = p->readout + first / SBIP_LANES * p->capacity;
        for (size_t point = 0; point < count; point++) {
            sbip_lanes sum = {0};
            for (size_t k = 0; k < p->size; k++)
                SBIP_EACH_LANE(lane) sum[lane] += c[point * w->stride + k] * tile[k][lane];
            memcpy(f + point * outputs + first, sum, sbip_min(SBIP_LANES, outputs - first) * sizeof *f);
        }
    }
}

static void report(const workspace *w, size_t count, size_t outputs, double *f) {
    read_out(w, count, w->coordinates, outputs, f);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < outputs; k++) f[i * outputs + k] += w->projection->outputs->offset[k];
}

/* ---- The model ---- */

static sbip_status solve(void *opened, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    const sbip_projection *p = ((workspace *)opened)->projection;
    const size_t outputs = p->outputs->weights.rows;
    for (size_t i = 0; i < count; i += SBIP_GROUP) {
        const size_t points = sbip_min(SBIP_GROUP, count - i);
        find_group(opened, points, y + i * p->matrix.terms);
        report(opened, points, outputs, f + i * outputs);
    }
    return SBIP_OK;
}

static sbip_status indicate(void *opened, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    workspace *w = opened;
    for (size_t i = 0; i < count; i++, y += w->projection->matrix.terms) {
        if (i % SBIP_GROUP == 0) find_group(w, sbip_min(SBIP_GROUP, count - i), y);
        sbip_series_evaluate(&w->projection->rhs, 1, y, w->rhs);
        f[i] = fmin(sketched_error(w, y, w->coordinates + i % SBIP_GROUP * w->stride), DBL_MAX);
    }
    return SBIP_OK;
}

/* Sets the tests of b_j - A_j V c. */
static void differentiate_residual(const workspace *w, size_t j, const double *c) {
    const sbip_projection *p = w->projection;
    const double *shells = p->matrix.term[j].value;
    double *tests = w->tests + SBIP_PROBE_ROWS;
    sbip_series_get(&p->rhs, j, w->tests);
    if (!shells) return;
    subtract_sketch(p, p->sketch.term[j].value, c, w->tests);
    for (size_t k = 0; k < p->size; k++) {
        cblas_daxpy((int)k + 1, -c[k], shells + sbip_shell_column(p, k), 1, tests, 1);
        tests[k] -= cblas_ddot((int)k, shells + sbip_shell_row(p, k), 1, c, 1);
    }
}

static sbip_status linearise(void *opened, const double *y, double *g, double *jacobian, sbip_error *err) {
    (void)err;
    workspace *w = opened;
    const size_t observations = w->projection->outputs->observations, parameters = w->projection->rhs.terms;
    double *slope = w->coordinates + w->stride;
    find_coordinates(w, y, w->coordinates);
    report(w, 1, observations, g);
    for (size_t j = 0; j < parameters; j++) {
        differentiate_residual(w, j, w->coordinates);
        substitute(w, slope);
        read_out(w, 1, slope, observations, w->column);
        for (size_t i = 0; i < observations; i++) jacobian[i * parameters + j] = w->column[i];
    }
    return SBIP_OK;
}

/* The rates are those of the lanes; LU takes its points one at a time. */
static double cost_of(const sbip_projection *p) {
    const double size = (double)p->size, outputs = (double)(p->outputs->weights.rows + SBIP_LANES);
    const double values = (double)(p->matrix.size + p->matrix.stored + p->rhs.stored);
    const double assemble = (values > CACHED_VALUES ? 0.2 : 0.035) * values;
    const double factorise = size * (20 + size * (0.25 + 0.005 * size));
    return 200 + (is_definite(p) ? 1 : 3.5) * (assemble + factorise) + outputs * (1 + 0.06 * size);
}

void sbip_galerkin_serve(sbip_reduction *reduction) {
    sbip_model *model = &reduction->model;
    model->cost = cost_of(model->state);
    model->grain = is_definite(model->state) ? SBIP_GROUP : 1;
    model->open = open_workspace;
    model->close = close_workspace;
    model->solve = solve;
    model->linearise = linearise;
    reduction->indicate = indicate;
}
