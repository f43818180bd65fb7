#include "problem/problem.h"

#include "core/parallel.h"
#include "problem/data.h"
#include "problems/registry.h"

static sbip_status adopt_model(sbip_node root, const sbip_model *model, sbip_problem *problem,
                               sbip_error *err) {
    const sbip_node named = sbip_node_get(root, "model");
    if (sbip_node_exists(named))
        return sbip_node_fail(named, err, "the caller supplies the model, so leave this key out");
    if (model->version != SBIP_MODEL_VERSION)
        return sbip_fail(err, SBIP_BAD_INPUT, "the model's table has version %u, and this library reads %d",
                         model->version, SBIP_MODEL_VERSION);
    if (!model->solve) return sbip_fail(err, SBIP_BAD_INPUT, "the model's table has no solve function");
    if (model->observations == 0 && model->qois == 0)
        return sbip_fail(err, SBIP_BAD_INPUT, "the model has no observations and no quantities of interest");
    if (model->parameters != problem->prior.count)
        return sbip_node_fail(sbip_node_get(root, "parameters"), err,
                              "there are %zu, but the model takes %zu", problem->prior.count,
                              model->parameters);
    problem->model = *model;
    return SBIP_OK;
}

static sbip_status read_model(sbip_node node, sbip_problem *problem, sbip_error *err) {
    const sbip_prior *prior = &problem->prior;
    const sbip_parameters parameters = {prior->count, prior->names, prior->lower, prior->upper,
                                        prior->is_normal};
    SBIP_TRY(sbip_model_read(node, &parameters, &problem->model, err));
    problem->owns_model = true;
    return SBIP_OK;
}

/* The method comes before the model, so that a slip there is reported before a large model is assembled. */
static sbip_status read_problem(sbip_node root, const sbip_model *model, sbip_problem *problem,
                                sbip_error *err) {
    SBIP_TRY(sbip_node_keys(
        root, (const char *[]){"model", "parameters", "data", "noise", "method", "study", NULL}, err));
    SBIP_TRY(sbip_prior_read(sbip_node_get(root, "parameters"), &problem->arena, &problem->prior, err));
    SBIP_TRY(sbip_method_settings_read(sbip_node_get(root, "method"), problem->prior.count, !model,
                                       &problem->arena, &problem->method, err));
    SBIP_TRY(model ? adopt_model(root, model, problem, err)
                   : read_model(sbip_node_get(root, "model"), problem, err));
    return sbip_data_read(sbip_node_get(root, "data"), sbip_node_get(root, "noise"), problem, err);
}

sbip_status sbip_problem_new(const sbip_settings *settings, const sbip_model *model, sbip_problem **problem,
                             sbip_error *err) {
    sbip_arena arena = {0};
    sbip_problem *fresh = sbip_take(&arena, 1, sizeof *fresh);
    *problem = NULL;
    SBIP_TRY(sbip_arena_check(&arena, "the problem", err));
    fresh->arena = arena;
    sbip_numerics_enter();
    const sbip_status status = read_problem(sbip_settings_root(settings), model, fresh, err);
    sbip_numerics_leave();
    if (status == SBIP_OK)
        *problem = fresh;
    else
        sbip_problem_free(fresh);
    return status;
}

void sbip_problem_free(sbip_problem *problem) {
    if (!problem) return;
    if (problem->owns_model && problem->model.destroy) problem->model.destroy(problem->model.state);
    sbip_arena_free(&problem->arena);
}
