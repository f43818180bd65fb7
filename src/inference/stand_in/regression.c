#include "inference/stand_in/regression.h"

#include <cblas.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_statistics_double.h>
#include <lapacke.h>
#include <string.h>

/* A point's equation is weighted by this power of the posterior's density there. */
#define EMPHASIS 0.2
/* A height this far above the lowest, and 2 more for each parameter, is off the posterior. */
#define INFORMATIVE_RISE 30.0
/* The points are wider than the posterior by about this factor. */
#define SPREAD 1.25
/* A point that is more remote than this is left out. */
#define OUTLYING 4.0
/* At this remoteness, the polynomial is not even evaluated. */
#define OVERFLOWING 1e4
/* No equation may be longer than this many typical ones. */
#define LONGEST_EQUATION 100.0
/* In tolerances: the weight of the equations that set each coefficient to 0. */
#define RIDGE 0.1

void sbip_regression_free(sbip_regression *regression) {
    sbip_arena_free(&regression->hull.arena);
    sbip_arena_free(&regression->arena);
}

double sbip_regression_terms(size_t dimension, size_t degree) {
    return gsl_sf_choose((unsigned)(dimension + degree), (unsigned)degree);
}

sbip_status sbip_regression_add(sbip_regression *regression, size_t count, const double *u,
                                const double *rows, sbip_error *err) {
    sbip_regression *r = regression;
    const size_t d = r->model->dimension, width = sbip_target_width(r->model);
    SBIP_RESERVE(&r->arena, r->u, (r->count + count) * d);
    SBIP_RESERVE(&r->arena, r->rows, (r->count + count) * width);
    SBIP_RESERVE(&r->arena, r->height, r->count + count);
    SBIP_RESERVE(&r->arena, r->emphasis, r->count + count);
    SBIP_TRY(sbip_arena_check(&r->arena, "a regression", err));
    memcpy(r->u + r->count * d, u, count * d * sizeof *u);
    memcpy(r->rows + r->count * width, rows, count * width * sizeof *rows);
    for (size_t i = 0; i < count; i++, r->count++) {
        r->height[r->count] = sbip_height(r->model, u + i * d, rows + i * width);
        if (r->count == 0 || r->height[r->count] < r->lowest) r->lowest = r->height[r->count];
    }
    for (size_t i = 0; i < r->count; i++) r->emphasis[i] = exp(EMPHASIS * (r->lowest - r->height[i]));
    return SBIP_OK;
}

static bool is_informative(const sbip_regression *r, size_t i) {
    return r->height[i] - r->lowest < INFORMATIVE_RISE + 2 * (double)r->model->dimension;
}

size_t sbip_regression_informative(const sbip_regression *regression) {
    size_t count = 0;
    for (size_t i = 0; i < regression->count; i++) count += is_informative(regression, i);
    return count;
}

/* Each pass raises every term so far in every dimension. */
static sbip_status add_terms(sbip_regression *r, size_t degree, sbip_smolyak *sum, sbip_error *err) {
    sbip_keys_add(&sum->terms, &(sbip_key){0}, &sum->arena);
    for (; r->degree < degree; r->degree++)
        for (size_t t = 0, known = sum->terms.count; t < known; t++)
            for (size_t j = 0; j < r->model->dimension; j++) {
                sbip_key term;
                sbip_keys_get(&sum->terms, t, &term);
                if (sbip_key_raise(&term, j)) sbip_keys_add(&sum->terms, &term, &sum->arena);
            }
    SBIP_RESERVE(&sum->arena, sum->coefficients, sum->terms.count * sum->integrand.outputs);
    return sbip_arena_check(&sum->arena, "a regression", err);
}

/* Both sides are stored by columns. */
typedef struct {
    size_t equations;
    double *left, *right;
    double *z, *remoteness; /* of the points */
    double *polynomials;
    const double *origin; /* a row that is taken from all, so that a constant output is fitted exactly */
} linear_system;

/* A point off the posterior only has to be seen as such, so its row is fitted to within its own size. */
static void write_equation(const sbip_regression *r, const sbip_smolyak *sum, size_t i,
                           const linear_system *s) {
    const size_t d = r->model->dimension, width = sbip_target_width(r->model), terms = sum->terms.count;
    const double *row = r->rows + i * width;
    for (size_t j = 0; j < d; j++)
        sbip_measure_polynomials(&sum->rule[j]->measure, r->degree, s->z[i * d + j],
                                 s->polynomials + j * (r->degree + 1));
    for (size_t t = 0; t < terms; t++) {
        const sbip_pair *pairs = sbip_keys_pairs(&sum->terms, t);
        double product = 1;
        for (size_t a = 0; a < sbip_keys_order(&sum->terms, t); a++)
            product *=
                s->polynomials[sbip_pair_dimension(pairs[a]) * (r->degree + 1) + sbip_pair_value(pairs[a])];
        s->left[t * s->equations + i] = product;
    }
    const double least = r->model->job->settings->tolerance / sqrt(1 + r->height[i] - r->lowest),
                 most = LONGEST_EQUATION * sqrt((double)terms) /
                        cblas_dnrm2((int)terms, s->left + i, (int)s->equations),
                 weight = fmin(fmax(r->emphasis[i], least), most);
    cblas_dscal((int)terms, weight, s->left + i, (int)s->equations);
    for (size_t o = 0; o < width; o++) s->right[o * s->equations + i] = weight * (row[o] - s->origin[o]);
}

static sbip_status fit(sbip_regression *r, sbip_smolyak *sum, sbip_arena *arena, sbip_error *err) {
    const size_t d = r->model->dimension, width = sbip_target_width(r->model), terms = sum->terms.count;
    linear_system s = {.equations = r->count + terms};
    SBIP_TAKE(arena, s.left, s.equations * terms);
    SBIP_TAKE(arena, s.right, s.equations * width);
    SBIP_TAKE(arena, s.z, r->count * d);
    SBIP_TAKE(arena, s.remoteness, r->count);
    double *weight = sbip_take(arena, r->count, sizeof *weight);
    SBIP_TAKE(arena, s.polynomials, d * (r->degree + 1));
    SBIP_TRY(sbip_arena_check(arena, "a regression", err));
    for (size_t i = 0; i < r->count; i++) weight[i] = is_informative(r, i) ? r->emphasis[i] : 0;
    r->hull.dimension = d;
    SBIP_TRY(sbip_hull_fit(&r->hull, r->count, r->u, weight, 1 / (SPREAD * SBIP_NORMAL_REACH), err));
    SBIP_TRY(sbip_hull_place(&r->hull, r->count, r->u, s.z, s.remoteness, err));
    s.origin = r->rows + gsl_stats_min_index(r->height, 1, r->count) * width;
    for (size_t i = 0; i < r->count; i++)
        if (s.remoteness[i] <= OUTLYING) write_equation(r, sum, i, &s);
    for (size_t t = 0; t < terms; t++)
        s.left[t * s.equations + r->count + t] = RIDGE * r->model->job->settings->tolerance;
    if (LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', (int)s.equations, (int)terms, (int)width, s.left,
                      (int)s.equations, s.right, (int)s.equations))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "the regression has no solution");
    for (size_t o = 0; o < width; o++) {
        cblas_dcopy((int)terms, s.right + o * s.equations, 1, sum->coefficients + o, (int)width);
        sum->coefficients[o] += s.origin[o];
    }
    return SBIP_OK;
}

sbip_status sbip_regression_fit(sbip_regression *regression, size_t degree, sbip_smolyak *sum,
                                sbip_error *err) {
    SBIP_TRY(add_terms(regression, degree, sum, err));
    sbip_arena arena = {0};
    const sbip_status status = fit(regression, sum, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_regression_evaluate(const sbip_regression *regression, sbip_expansion *expansion,
                                     size_t wall, size_t count, const double *u, double *f, sbip_error *err) {
    const size_t d = regression->model->dimension;
    sbip_arena arena = {0};
    double *z = sbip_reserve(&arena, NULL, count * (d + 1), sizeof *z);
    SBIP_TRY(sbip_arena_check(&arena, "evaluating a regression", err));
    double *remoteness = z + count * d;
    sbip_status status = sbip_hull_place(&regression->hull, count, u, z, remoteness, err);
    for (size_t i = 0; status == SBIP_OK && i < count; i++)
        if (remoteness[i] > OVERFLOWING) memset(z + i * d, 0, d * sizeof *z);
    if (status == SBIP_OK) status = sbip_expansion_evaluate(expansion, count, z, f, err);
    for (size_t i = 0; status == SBIP_OK && i < count; i++)
        if (remoteness[i] > regression->trust) {
            double *rest = f + i * expansion->outputs + wall;
            memcpy(rest, expansion->coefficients + wall, (expansion->outputs - wall) * sizeof *rest);
            *rest = SBIP_VOID_RESIDUAL;
        }
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_regression_differentiate(const sbip_regression *regression, const sbip_expansion *expansion,
                                          const double *u, size_t rows, double *jacobian, sbip_error *err) {
    const size_t d = regression->model->dimension;
    sbip_arena arena = {0};
    double *z = sbip_take(&arena, d, sizeof *z);
    SBIP_TRY(sbip_arena_check(&arena, "a regression's Jacobian", err));
    double remoteness;
    sbip_status status = sbip_hull_place(&regression->hull, 1, u, z, &remoteness, err);
    if (status == SBIP_OK && remoteness <= regression->trust)
        status = sbip_expansion_differentiate(expansion, z, rows, jacobian, err);
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, (int)rows, (int)d, 1,
                regression->hull.whitening, (int)d, jacobian, (int)d);
    sbip_arena_free(&arena);
    return status;
}
