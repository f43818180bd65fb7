#include "problem/problem.h"

#include "core/parallel.h"
#include "evaluate/evaluator.h"
#include "input/inputs.h"
#include "input/writer.h"
#include "problem/data.h"
#include "problem/supply.h"
#include "problems/registry.h"

static sbip_status adopt_model(sbip_node root, const sbip_model *model, sbip_problem *problem,
                               sbip_error *err) {
    const sbip_node named = sbip_node_get(root, "model");
    if (sbip_node_exists(named))
        return sbip_node_fail(named, err, "the caller supplies the model, so leave this key out");
    sbip_error fault;
    if (sbip_model_check_table(model, problem->prior.count, &fault) != SBIP_OK)
        return sbip_fail(err, SBIP_BAD_INPUT, "the model's table %s", fault.message);
    problem->model = *model;
    problem->model.supply = NULL;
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
    SBIP_TRY(sbip_method_settings_read(sbip_node_get(root, "method"), problem->prior.count, &problem->arena,
                                       &problem->method, err));
    const size_t first_input = sbip_settings_inputs(root.settings);
    SBIP_TRY(model ? adopt_model(root, model, problem, err)
                   : read_model(sbip_node_get(root, "model"), problem, err));
    sbip_method_settings_complete(&problem->method, model || sbip_model_type_of(&problem->model)->is_users);
    if (problem->prior.besov && !problem->model.is_linear)
        return sbip_node_fail(sbip_node_get(root, "parameters"), err,
                              "a Besov prior needs a linear model: set model.type to linear");
    SBIP_TRY(sbip_problem_supply(root, first_input, problem, err));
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
    fresh->setup_reused = sbip_reused_solves(&fresh->model);
    if (status == SBIP_OK)
        *problem = fresh;
    else
        sbip_problem_free(fresh);
    return status;
}

static sbip_status rebuild(sbip_node root, size_t observations, size_t qois, const sbip_digest *stored,
                           sbip_problem *problem, sbip_error *err) {
    sbip_model *model = &problem->model;
    SBIP_TRY(sbip_prior_read(sbip_node_get(root, "parameters"), &problem->arena, &problem->prior, err));
    const size_t first_input = sbip_settings_inputs(root.settings);
    SBIP_TRY(read_model(sbip_node_get(root, "model"), problem, err));
    if (stored) SBIP_TRY(sbip_problem_match(root, first_input, &problem->prior, stored, err));
    size_t outputs = observations + qois;
    const double *unused = NULL;
    if (sbip_model_type_of(model)->count_outputs)
        SBIP_TRY(sbip_model_type_of(model)->count_outputs(model->state, problem->prior.centre, &outputs,
                                                          &unused, err));
    else if (model->observations != observations || model->qois != qois)
        return sbip_fail(err, SBIP_FAILED,
                         "the model has other outputs than on rank 0; all ranks must see the same files");
    model->observations = observations;
    model->qois = qois;
    return SBIP_OK;
}

sbip_status sbip_problem_rebuild(const char *folder, const char *yaml, size_t observations, size_t qois,
                                 const sbip_digest *stored, sbip_problem **problem, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_settings *settings;
    *problem = sbip_take(&arena, 1, sizeof **problem);
    SBIP_TRY(sbip_arena_check(&arena, "the problem", err));
    (*problem)->arena = arena;
    sbip_status status = sbip_settings_parse_in(yaml, folder, &settings, err);
    if (status == SBIP_OK)
        status = rebuild(sbip_settings_root(settings), observations, qois, stored, *problem, err);
    sbip_settings_free(settings);
    if (status == SBIP_OK) return SBIP_OK;
    sbip_problem_free(*problem);
    *problem = NULL;
    return status;
}

void sbip_problem_free(sbip_problem *problem) {
    if (!problem) return;
    if (problem->model.supply) sbip_store_close(problem->model.supply->store);
    if (problem->owns_model && problem->model.destroy) problem->model.destroy(problem->model.state);
    sbip_arena_free(&problem->arena);
}
