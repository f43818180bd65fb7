#include <math.h>
#include <string.h>

#include "core/parallel.h"
#include "evaluate/evaluator.h"
#include "problem/problem.h"

typedef struct {
    sbip_solution solution;
    sbip_arena arena;
} owned_solution;

static sbip_status check_point(const sbip_prior *prior, size_t count, const double *y, sbip_error *err) {
    if (count != prior->count)
        return sbip_fail(err, SBIP_BAD_INPUT, "the point needs one value per parameter (%zu), not %zu",
                         prior->count, count);
    for (size_t j = 0; j < count; j++)
        if (!isfinite(y[j]))
            return sbip_fail(err, SBIP_BAD_INPUT, "the value of %s is not finite", prior->names[j]);
    return SBIP_OK;
}

static sbip_status solve(const sbip_problem *problem, const double *y, sbip_arena *arena,
                         sbip_solution *solution, sbip_error *err) {
    const sbip_model *model = &problem->model;
    *solution = (sbip_solution){.parameters = problem->prior.count,
                                .observations = model->observations,
                                .qois = model->qois,
                                .parameter_names = problem->prior.names,
                                .qoi_names = model->qoi_names};
    SBIP_TAKE(arena, solution->y, solution->parameters);
    SBIP_TAKE(arena, solution->g, model->observations + model->qois);
    double *residual = sbip_take(arena, model->observations, sizeof *residual);
    SBIP_TRY(sbip_arena_check(arena, "a solution", err));
    solution->qoi = solution->g + model->observations;
    memcpy(solution->y, y, solution->parameters * sizeof *y);
    SBIP_TRY(sbip_solve_once(model, problem->prior.names, y, solution->g, err));
    memcpy(residual, solution->g, model->observations * sizeof *residual);
    solution->potential = sbip_likelihood_potential(&problem->likelihood, residual);
    return SBIP_OK;
}

sbip_status sbip_forward(const sbip_problem *problem, size_t count, const double *y, sbip_solution **solution,
                         sbip_error *err) {
    *solution = NULL;
    if (y) SBIP_TRY(check_point(&problem->prior, count, y, err));
    sbip_arena arena = {0};
    owned_solution *owned = sbip_take(&arena, 1, sizeof *owned);
    SBIP_TRY(sbip_arena_check(&arena, "a solution", err));
    owned->arena = arena;
    sbip_numerics_enter();
    const sbip_status status =
        solve(problem, y ? y : problem->prior.centre, &owned->arena, &owned->solution, err);
    sbip_numerics_leave();
    if (status == SBIP_OK)
        *solution = &owned->solution;
    else
        sbip_solution_free(&owned->solution);
    return status;
}

void sbip_solution_free(sbip_solution *solution) {
    if (solution) sbip_arena_free(&((owned_solution *)solution)->arena);
}
