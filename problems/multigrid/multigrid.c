/* Conjugate gradients with a multigrid preconditioner, for positive definite matrices whose factor would be
 * too large. A matrix that defeats the iteration is factorised after all, so every answer is accurate. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "problems/multigrid/hierarchy.h"
#include "problems/operator/solver.h"

enum { USUAL_STEPS = 20, MOST_STEPS = 300 };

/* The relative error in the energy norm at which to stop, and the backward error that is then accepted. */
static const double TOLERANCE = 1e-14, MOST_BACKWARD_ERROR = 1e-13;

typedef struct {
    sbip_hierarchy hierarchy;
    const double *entries;
    double *x, *direction, *image;
    sbip_plan direct_plan;
    sbip_factor direct;
} session;

sbip_solver_cost sbip_multigrid_cost(const sbip_pattern *pattern) {
    const double n = (double)pattern->size, entries = (double)pattern->entries;
    if (pattern->size >= INT32_MAX) return (sbip_solver_cost){INFINITY, INFINITY};
    return (sbip_solver_cost){30 * entries + 100 * n, USUAL_STEPS * (3 * entries + 15 * n)};
}

static sbip_status analyse(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err) {
    (void)room;
    (void)arena;
    (void)err;
    plan->alone = sbip_multigrid_cost(plan->pattern);
    if (isfinite(plan->alone.factorise)) plan->analysis = (void *)plan->pattern;
    return SBIP_OK;
}

static sbip_status open_factor(sbip_factor *factor, sbip_arena *arena, sbip_error *err) {
    const size_t n = factor->plan->pattern->size;
    session *s = factor->data = sbip_take(arena, 1, sizeof *s);
    double *vectors = sbip_take(arena, 3 * n, sizeof *vectors);
    SBIP_TRY(sbip_arena_check(arena, "the iteration", err));
    s->x = vectors;
    s->direction = vectors + n;
    s->image = vectors + 2 * n;
    return SBIP_OK;
}

static void close_factor(void *data) {
    session *s = data;
    sbip_factor_close(&s->direct);
    sbip_plan_free(&s->direct_plan);
    sbip_arena_free(&s->hierarchy.arena);
}

/* ---- The direct solver, as a last resort ---- */

static sbip_status open_direct(session *s, const sbip_pattern *pattern, sbip_error *err) {
    SBIP_TRY(sbip_plan_direct(pattern, INFINITY, &s->hierarchy.arena, &s->direct_plan, err));
    if (s->direct_plan.analysis)
        return sbip_factor_open(&s->direct_plan, 1, &s->hierarchy.arena, &s->direct, err);
    return sbip_fail(err, SBIP_FAILED,
                     "multigrid does not converge on these %zu unknowns, and there is no memory for their "
                     "factor; the matrix is ill-conditioned or not definite",
                     pattern->size);
}

static sbip_status fall_back(sbip_factor *factor, sbip_error *err) {
    session *s = factor->data;
    if (!s->direct.data) SBIP_TRY(open_direct(s, factor->plan->pattern, err));
    SBIP_TRY(sbip_factorise(&s->direct, s->entries, err));
    factor->fell_back = true;
    *factor->sign = *s->direct.sign;
    return SBIP_OK;
}

static sbip_status factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    session *s = factor->data;
    bool usable = false;
    s->entries = entries;
    factor->fell_back = false;
    *factor->sign = 1;
    SBIP_TRY(sbip_hierarchy_build(&s->hierarchy, factor->plan->pattern, entries, &usable, err));
    return usable ? SBIP_OK : fall_back(factor, err);
}

/* ---- The iteration ---- */

/* Solves for the right-hand side in level[0].b, which becomes the residual r. With B the cycle, r^T B r is
 * near the square of the error's energy norm, and starts near that of the solution's. */
static bool iterate(const session *s) {
    const sbip_multigrid_level *top = s->hierarchy.level;
    const size_t n = top->lower.rows;
    double *residual = top->b, *preconditioned = top->x, first = 0, previous = INFINITY;
    memset(s->x, 0, n * sizeof *s->x);
    memset(s->direction, 0, n * sizeof *s->direction);
    for (size_t step = 0; step < MOST_STEPS; step++) {
        sbip_hierarchy_cycle(&s->hierarchy);
        const double energy = cblas_ddot((int)n, residual, 1, preconditioned, 1), kept = energy / previous;
        if (step == 0) first = energy;
        if (fabs(energy) <= TOLERANCE * TOLERANCE * first) return true;
        for (size_t i = 0; i < n; i++) s->direction[i] = preconditioned[i] + kept * s->direction[i];
        sbip_multigrid_multiply(top, s->direction, s->image);
        const double length = energy / cblas_ddot((int)n, s->direction, 1, s->image, 1);
        if (!(energy > 0 && length > 0)) return false;
        cblas_daxpy((int)n, length, s->direction, 1, s->x, 1);
        cblas_daxpy((int)n, -length, s->image, 1, residual, 1);
        previous = energy;
    }
    return false;
}

/* The iteration's residual is a recurrence, which rounding leads away from b - A x. This measures the true
 * one, for the matrix scaled to a unit diagonal. */
static bool has_small_residual(const session *s, const double *b, double unit) {
    const sbip_multigrid_level *top = s->hierarchy.level;
    double residual = 0, solution = 0;
    sbip_multigrid_multiply(top, s->x, s->image);
    for (size_t i = 0; i < top->lower.rows; i++) {
        const double difference = b[i] / unit - s->image[i];
        residual += difference * difference / top->diagonal[i];
        solution += s->x[i] * top->diagonal[i] * s->x[i];
    }
    return isfinite(solution) && residual <= MOST_BACKWARD_ERROR * MOST_BACKWARD_ERROR * solution;
}

/* x <- A^-1 x, or else false with x as it was. Measuring x in a power of 2 keeps the squares in range. */
static bool solve_iteratively(const session *s, double *x) {
    const sbip_multigrid_level *top = s->hierarchy.level;
    const size_t n = top->lower.rows;
    int exponent = 0;
    frexp(x[cblas_idamax((int)n, x, 1)], &exponent);
    const double unit = ldexp(1, exponent);
    for (size_t i = 0; i < n; i++) top->b[i] = x[i] / unit;
    if (!isfinite(unit) || !iterate(s) || !has_small_residual(s, x, unit)) return false;
    for (size_t i = 0; i < n; i++) x[i] = s->x[i] * unit;
    return true;
}

static sbip_status substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    session *s = factor->data;
    if (!factor->fell_back && solve_iteratively(s, x)) return SBIP_OK;
    if (!factor->fell_back) SBIP_TRY(fall_back(factor, err));
    if (*factor->sign == 0) return sbip_fail(err, SBIP_FAILED, "the matrix is not positive definite");
    return sbip_substitute(&s->direct, transposed, x, err);
}

const sbip_solver sbip_multigrid = {
    .name = "multigrid",
    .symmetric = true,
    .iterative = true,
    .analyse = analyse,
    .open = open_factor,
    .factorise = factorise,
    .substitute = substitute,
    .close = close_factor,
};
