/* A linear system's well-posedness and truncation bounds. */
#include <cblas.h>

#include "problems/linear_system/linear_system.h"
#include "problems/proof/family.h"
#include "problems/proof/norms.h"
#include "problems/proof/witness.h"
#include "problems/verdict.h"

/* Cheapest first. */
static const struct {
    sbip_proof *prove;
    const char *reason;
} proofs[] = {
    {sbip_prove_dominant, "the matrix is diagonally dominant"},
    {sbip_prove_definite_quickly, "up to the signs of its rows, the matrix has a definite symmetric part"},
    {sbip_prove_definite, "up to the signs of its rows, the matrix has a definite symmetric part"},
    {sbip_prove_near_centre, "the modes are small next to the matrix at the prior's centre"},
    {sbip_prove_by_subdivision, "the matrix's inverse is bounded entry by entry"},
};

enum { QUICK_PROOFS = 2 };

static sbip_status open_family(const sbip_linear_system *model, const sbip_parameters *box, sbip_arena *arena,
                               sbip_matrix_family *family, sbip_error *err) {
    const sbip_solver_cost solver = model->system.plan.alone;
    const double cost = solver.factorise + solver.substitute + sbip_series_cost(&model->solved.matrix, 1);
    return sbip_matrix_family_init(&model->stated, box, cost, arena, family, err);
}

/* ---- Well-posedness ---- */

static sbip_status try_proof(const sbip_matrix_family *family, size_t proof, sbip_posedness *posedness,
                             sbip_error *err) {
    double bound = 0;
    SBIP_TRY(proofs[proof].prove(family, &bound, err));
    if (!(bound > 0) || bound <= posedness->coercivity) return SBIP_OK;
    *posedness = sbip_verdict_with(SBIP_WELL_POSED, bound,
                                   "over the whole prior, %s, and its singular values are at least %.4g",
                                   proofs[proof].reason, bound);
    return SBIP_OK;
}

/* The search for a witness alternates with the slower proofs, each of which leaves a place to look. */
static sbip_status settle(const sbip_matrix_family *family, sbip_hunt *hunt, sbip_posedness *posedness,
                          sbip_error *err) {
    SBIP_TRY(sbip_hunt_centre(hunt, err));
    SBIP_TRY(sbip_hunt_downhill(hunt, err));
    for (size_t proof = QUICK_PROOFS; proof < SBIP_COUNT(proofs) && !hunt->found; proof++) {
        SBIP_TRY(try_proof(family, proof, posedness, err));
        if (posedness->verdict == SBIP_WELL_POSED) return SBIP_OK;
        SBIP_TRY(sbip_hunt_along(hunt, family->suspect, err));
    }
    SBIP_TRY(sbip_hunt_corners(hunt, err));
    if (!hunt->found) return SBIP_OK;
    *posedness =
        sbip_verdict_with(SBIP_ILL_POSED, NAN, "the matrix is singular within the prior, near y = %s",
                          sbip_phrase_point(family->box.count, hunt->solve.y, 1).text);
    return SBIP_OK;
}

static sbip_status check_in(const sbip_linear_system *model, sbip_arena *arena, sbip_system *direct,
                            sbip_hunt *hunt, sbip_posedness *posedness, sbip_error *err) {
    sbip_matrix_family family;
    SBIP_TRY(open_family(model, &model->system.box, arena, &family, err));
    /* A small system gets the better of the quick bounds, and a large one the first. */
    for (size_t proof = 0; proof < QUICK_PROOFS; proof++)
        if (family.small || posedness->verdict != SBIP_WELL_POSED)
            SBIP_TRY(try_proof(&family, proof, posedness, err));
    if (posedness->verdict == SBIP_WELL_POSED) return SBIP_OK;
    /* A witness rests on signs, so its search needs a direct solver. */
    const sbip_system *system = &model->system;
    if (system->plan.solver->iterative) {
        *direct = *system;
        SBIP_TRY(sbip_plan_direct(&system->pattern, family.effort, arena, &direct->plan, err));
        if (!direct->plan.analysis) {
            *posedness = sbip_verdict_with(
                SBIP_UNPROVEN, NAN,
                "the quick proofs failed, and the matrix is too large to factorise for the others; each "
                "solve's residual is checked");
            return SBIP_OK;
        }
        system = direct;
    }
    SBIP_TRY(sbip_hunt_open(system, &model->solved, family.effort, arena, hunt, err));
    return settle(&family, hunt, posedness, err);
}

sbip_status sbip_linear_system_check(void *state, sbip_posedness *posedness, sbip_error *err) {
    *posedness =
        (sbip_posedness){SBIP_UNPROVEN, NAN,
                         "no proof succeeded and no singular matrix was found; each factorisation is "
                         "watched for a change of sign"};
    sbip_arena arena = {0};
    sbip_system direct = {0};
    sbip_hunt hunt = {0};
    const sbip_status status = check_in(state, &arena, &direct, &hunt, posedness, err);
    sbip_solve_close(&hunt.solve);
    sbip_plan_free(&direct.plan);
    sbip_arena_free(&arena);
    return status;
}

/* ---- Truncation ----
 * With s and s' below the singular values of A and of the truncated A', x - x' = A^-1 (A' - A) x' gives
 * |x - x'| <= |A - A'| |b| / (s s'). */

typedef struct {
    const sbip_linear_system *model;
    sbip_arena arena;
    sbip_matrix_family family;
    double *norms; /* parameters: bounds on |A_j| */
    double *mode, *dropped;
} truncator;

/* |A - A'| is at most the sum of the dropped terms' norms. It is also at most the norm of the sum of their
 * absolute values, which is far less when they do not overlap. */
static sbip_status bound_operator(const truncator *t, double *bounds, sbip_error *err) {
    const sbip_pattern *pattern = t->family.pattern;
    double sum = 0;
    for (size_t j = t->family.box.count; j-- > 0;) {
        const double reach = sbip_reach(&t->family.box, j);
        sbip_series_get(&t->model->stated.matrix, j, t->mode);
        for (size_t e = 0; e < pattern->entries; e++) t->dropped[e] += reach * fabs(t->mode[e]);
        SBIP_TRY(sbip_norm_bound(pattern, t->mode, t->family.small, &t->norms[j], err));
        SBIP_TRY(sbip_norm_bound(pattern, t->dropped, t->family.small, &bounds[j], err));
        sum = bounds[j] = fmin(bounds[j], sum + reach * t->norms[j]);
    }
    return SBIP_OK;
}

static double distance_from_zero(const sbip_parameters *box, size_t j) {
    return fmax(0, fmax(box->lower[j], -box->upper[j]));
}

/* A' lies outside the family when a dropped range lacks 0. This tries the proofs on the box stretched to 0.
 */
static sbip_status bound_stretched(truncator *t, double *bound, sbip_error *err) {
    sbip_parameters box = t->family.box;
    double *ends = sbip_take(&t->arena, 2 * box.count, sizeof *ends), distance = 0;
    SBIP_TRY(sbip_arena_check(&t->arena, "the checks", err));
    for (size_t j = 0; j < box.count; j++) {
        distance += distance_from_zero(&box, j);
        ends[j] = fmin(box.lower[j], 0);
        ends[box.count + j] = fmax(box.upper[j], 0);
    }
    *bound = 0;
    if (distance == 0) return SBIP_OK;
    box.lower = ends;
    box.upper = ends + box.count;
    sbip_matrix_family stretched;
    SBIP_TRY(open_family(t->model, &box, &t->arena, &stretched, err));
    for (size_t proof = 0; proof < SBIP_COUNT(proofs) && !(*bound > 0); proof++)
        SBIP_TRY(proofs[proof].prove(&stretched, bound, err));
    return SBIP_OK;
}

static sbip_status bound_observations(truncator *t, double least, sbip_whiten *whiten, const void *noise,
                                      sbip_truncation *truncation, sbip_error *err) {
    const sbip_parameters *box = &t->family.box;
    double scale = 0, stretched = 0, moved = 0, spread = 0;
    SBIP_TRY(sbip_observation_gain(&t->model->system, NULL, whiten, noise, &scale, err));
    SBIP_TRY(bound_stretched(t, &stretched, err));
    scale *= cblas_dnrm2((int)t->family.pattern->size, t->model->stated.rhs.mean, 1) / least;
    for (size_t j = box->count; j-- > 0;) {
        moved += distance_from_zero(box, j) * t->norms[j];
        spread += sbip_half_width(box, j) * t->norms[j];
        const double truncated_least = fmax(least - moved, stretched);
        if (truncated_least > 0)
            truncation->observations[j] = scale * truncation->operator_bound[j] / truncated_least;
    }
    /* The same argument, with the centre's matrix for A'. */
    truncation->radius = scale * fmin(fmin(spread, truncation->operator_bound[0]) / least, 2);
    return SBIP_OK;
}

static sbip_status truncate_in(truncator *t, const sbip_posedness *posedness, sbip_whiten *whiten,
                               const void *noise, sbip_truncation *truncation, sbip_error *err) {
    SBIP_TAKE(&t->arena, t->norms, t->model->system.box.count);
    SBIP_TAKE(&t->arena, t->mode, t->model->pattern.entries);
    SBIP_TAKE(&t->arena, t->dropped, t->model->pattern.entries);
    SBIP_TRY(open_family(t->model, &t->model->system.box, &t->arena, &t->family, err));
    SBIP_TRY(bound_operator(t, truncation->operator_bound, err));
    if (!whiten || posedness->verdict != SBIP_WELL_POSED || t->model->stated.rhs.stored) return SBIP_OK;
    return bound_observations(t, posedness->coercivity, whiten, noise, truncation, err);
}

sbip_status sbip_linear_system_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                          const void *noise, sbip_truncation *truncation, sbip_error *err) {
    truncator t = {.model = state};
    const sbip_status status = truncate_in(&t, posedness, whiten, noise, truncation, err);
    sbip_arena_free(&t.arena);
    return status;
}
