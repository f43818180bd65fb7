/* Solvers for many matrices on one pattern: analyse once, then factorise and substitute.
 * A symmetric pattern gets a solver that requires a positive definite matrix. */
#ifndef SBIP_PROBLEMS_OPERATOR_SOLVER_H
#define SBIP_PROBLEMS_OPERATOR_SOLVER_H

#include "problems/operator/pattern.h"

/* Rough nanoseconds per point. */
typedef struct {
    double factorise, substitute;
} sbip_solver_cost;

/* What solvers are compared by. Derivatives and reduced bases substitute several times in each factor. */
static inline double sbip_solver_weight(sbip_solver_cost cost) {
    return cost.factorise + 3 * cost.substitute;
}

/* The analysis of a pattern. Threads may share it. */
typedef struct {
    const struct sbip_solver *solver;
    const sbip_pattern *pattern;
    double ceiling; /* a sparse Cholesky factor is declined if its sbip_solver_weight passes this */
    void *analysis;
    sbip_solver_cost alone, in_lanes;
} sbip_plan;

/* The factorisations of `width` matrices (see width.h), for one thread at a time. */
typedef struct {
    const sbip_plan *plan;
    size_t width;
    /* width: the sign of each determinant. 0 means that the factorisation broke down, as it does when the
     * matrix is singular, or symmetric and not positive definite. */
    double *sign;
    bool fell_back; /* an iterative solver has had to factorise this matrix directly */
    void *data;
} sbip_factor;

typedef struct sbip_solver {
    const char *name;
    bool symmetric;
    bool has_lanes; /* the width may be SBIP_LANES as well as 1 */
    /* Its sign of 1 proves nothing, and a substitution may yet fail and set the sign to 0. */
    bool iterative;
    /* Sets plan->analysis and the costs, or leaves the analysis NULL if the solver does not suit the pattern.
     * One with lanes does not if its factor would hold more than `room` values for each point. */
    sbip_status (*analyse)(sbip_plan *plan, size_t room, sbip_arena *arena, sbip_error *err);
    sbip_status (*open)(sbip_factor *factor, sbip_arena *arena, sbip_error *err);
    sbip_status (*factorise)(sbip_factor *factor, const double *entries, sbip_error *err);
    sbip_status (*substitute)(sbip_factor *factor, bool transposed, double *x, sbip_error *err);
    /* These free what lies outside the arenas, and may be NULL. */
    void (*close)(void *data);
    void (*discard)(void *analysis);
} sbip_solver;

extern const sbip_solver sbip_lane_ldl, sbip_lane_band, sbip_lapack_cholesky, sbip_lapack_lu, sbip_cholmod,
    sbip_umfpack, sbip_multigrid;

sbip_solver_cost sbip_multigrid_cost(const sbip_pattern *pattern);

/* Chooses a solver by the pattern alone. `other_values` is how many more values the caller holds for each
 * point; lanes pay only while a tile stays in the caches. Free the plan even after a failure. */
sbip_status sbip_plan_new(const sbip_pattern *pattern, size_t other_values, sbip_arena *arena,
                          sbip_plan *plan, sbip_error *err);
/* The same among the direct solvers, whose signs are evidence. The analysis stays NULL if a sparse Cholesky
 * factor would pass the ceiling or the machine's memory. */
sbip_status sbip_plan_direct(const sbip_pattern *pattern, double ceiling, sbip_arena *arena, sbip_plan *plan,
                             sbip_error *err);
void sbip_plan_free(sbip_plan *plan);

/* Close the factor even after a failure. Closing one that is all zero does nothing. */
sbip_status sbip_factor_open(const sbip_plan *plan, size_t width, sbip_arena *arena, sbip_factor *factor,
                             sbip_error *err);
void sbip_factor_close(sbip_factor *factor);

/* A breakdown is no failure: it shows in factor->sign. Keep the entries until the last substitution. */
static inline sbip_status sbip_factorise(sbip_factor *factor, const double *entries, sbip_error *err) {
    return factor->plan->solver->factorise(factor, entries, err);
}

/* x <- A^-1 x, or A^-T x. */
static inline sbip_status sbip_substitute(sbip_factor *factor, bool transposed, double *x, sbip_error *err) {
    return factor->plan->solver->substitute(factor, transposed, x, err);
}

/* For a few definite matrices whose factors each serve many substitutions. Memory traffic then sets the cost,
 * so lanes pay at any size, and a bundle of them is narrower than a tile. */
enum { SBIP_BUNDLE = 8, SBIP_MOST_SIDES = 4 };
/* Eliminates the rows in the given order. Its factors may have the width SBIP_BUNDLE too. The analysis stays
 * NULL if they could not fit in memory. */
sbip_status sbip_plan_bundles(const sbip_pattern *pattern, const size_t *order, sbip_arena *arena,
                              sbip_plan *plan, sbip_error *err);
/* x[r] <- A^-1 x[r] for r < count <= SBIP_MOST_SIDES, at that width. The digits do not depend on `count`. */
void sbip_substitute_bundle(const sbip_factor *factor, size_t count, double *const *x);

/* For a solver's `open`: checks the arena, and makes a copy of `data` the factor's. */
sbip_status sbip_factor_keep(sbip_factor *factor, const void *data, size_t size, sbip_arena *arena,
                             sbip_error *err);

/* Counts the negative eigenvalues of a symmetric matrix by the pivots of L D L^T, on either kind of pattern.
 * It gives SIZE_MAX if a pivot is 0 or not finite, or if that would take over `ceiling` nanoseconds; *spent
 * grows by them. */
sbip_status sbip_count_negative(const sbip_pattern *pattern, const double *entries, double ceiling,
                                size_t *count, double *spent, sbip_error *err);

/* The rows of a symmetric pattern, in an order that keeps its factor sparse. */
sbip_status sbip_sparse_order(const sbip_pattern *pattern, size_t *order, sbip_error *err);

#endif
