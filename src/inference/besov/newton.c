#include "inference/besov/newton.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* A line search ends where the slope has fallen to this share of the first. */
#define FLAT 0.25

enum { MOST_STEPS = 500, MOST_TRIALS = 60 };

sbip_status sbip_newton_init(sbip_newton *newton, sbip_arena *arena, sbip_error *err) {
    const sbip_columns a = newton->matrix;
    double **of_rows[] = {&newton->b, &newton->x, &newton->residual, &newton->step};
    double **of_columns[] = {&newton->u, &newton->value, &newton->slope, &newton->length, &newton->shift};
    for (size_t k = 0; k < SBIP_COUNT(of_rows); k++) SBIP_TAKE(arena, *of_rows[k], a.rows);
    for (size_t k = 0; k < SBIP_COUNT(of_columns); k++) SBIP_TAKE(arena, *of_columns[k], a.count);
    newton->hessian = sbip_cholesky_take(arena, a.rows);
    SBIP_TRY(sbip_arena_check(arena, "Newton's method", err));
    for (size_t h = 0; h < a.count; h++)
        newton->length[h] = cblas_dnrm2((int)a.rows, sbip_column_at(a, h), 1);
    return SBIP_OK;
}

static void evaluate(const sbip_newton *s) {
    s->link(s->context, s->u, s->value, s->slope);
    for (size_t i = 0; i < s->matrix.rows; i++) s->residual[i] = s->x[i] - s->b[i];
    sbip_columns_add_product(s->matrix, 1, s->value, s->residual);
}

static double dot(const sbip_newton *s, const double *a, const double *b) {
    return cblas_ddot((int)s->matrix.rows, a, 1, b, 1);
}

static double rounding_error(const sbip_newton *s) {
    double size = sqrt(dot(s, s->b, s->b));
    for (size_t h = 0; h < s->matrix.count; h++)
        size += s->length[h] * (fabs(s->value[h]) + s->slope[h] * fabs(s->u[h]));
    return 8 * DBL_EPSILON * size;
}

/* Follows the convex function's slope along the step, since differences of its values drown in rounding. */
static void search_line(const sbip_newton *s) {
    const double first = dot(s, s->residual, s->step);
    double at = 0, next = 1, low = 0, high = 1, low_slope = first, high_slope = 0;
    for (size_t trial = 0; trial < MOST_TRIALS; trial++) {
        cblas_daxpy((int)s->matrix.rows, next - at, s->step, 1, s->x, 1);
        cblas_daxpy((int)s->matrix.count, next - at, s->shift, 1, s->u, 1);
        at = next;
        evaluate(s);
        const double slope = dot(s, s->residual, s->step);
        if (slope <= 0 ? trial == 0 || slope >= FLAT * first : trial == 0 && slope <= -FLAT * first) return;
        if (slope <= 0)
            low = at, low_slope = slope;
        else
            high = at, high_slope = slope;
        const double secant = low_slope / (low_slope - high_slope);
        next = low + (high - low) * (trial % 2 ? 0.5 : fmin(fmax(secant, 0.1), 0.9));
    }
}

sbip_status sbip_newton_solve(const sbip_newton *newton, sbip_error *err) {
    const sbip_newton *s = newton;
    evaluate(s);
    double before = 0;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        const double norm = sqrt(dot(s, s->residual, s->residual));
        if (norm <= s->tolerance + rounding_error(s)) return SBIP_OK;
        if (!(norm <= s->contraction * before))
            SBIP_TRY(sbip_cholesky_gram(&s->hessian, s->matrix, s->slope, err));
        before = norm;
        for (size_t i = 0; i < s->matrix.rows; i++) s->step[i] = -s->residual[i];
        sbip_cholesky_forward(&s->hessian, s->step);
        sbip_cholesky_backward(&s->hessian, s->step);
        memset(s->shift, 0, s->matrix.count * sizeof *s->shift);
        sbip_columns_add_transposed(s->matrix, 1, s->step, s->shift);
        search_line(s);
    }
    return sbip_fail(err, SBIP_NOT_CONVERGED, "Newton's method left a residual of %.2g after %d steps",
                     before, MOST_STEPS);
}
