#include "problem/supply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/batch.h"
#include "core/digest.h"
#include "evaluate/cluster.h"
#include "evaluate/evaluator.h"
#include "input/inputs.h"
#include "input/writer.h"
#include "problem/data.h"
#include "problems/registry.h"

/* ---- The store ---- */

static sbip_status digest_input(const char *path, XXH3_state_t *state, sbip_error *err) {
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "%s is no regular file, so a store cannot tell whether it has changed", path);
    return sbip_digest_file(path, state, err);
}

/* Stores on users' disks depend on what goes in here, and in which order. */
static sbip_status digest_model(const sbip_settings *settings, const char *description, size_t first_input,
                                const sbip_prior *prior, sbip_digest *digest, sbip_error *err) {
    XXH3_state_t *state = XXH3_createState();
    if (!state) return sbip_fail(err, SBIP_FAILED, "no memory for the store");
    XXH3_128bits_reset(state);
    XXH3_128bits_update(state, description, strlen(description) + 1);
    for (size_t j = 0; j < prior->count; j++)
        XXH3_128bits_update(state, prior->names[j], strlen(prior->names[j]) + 1);
    sbip_status status = SBIP_OK;
    for (size_t i = first_input; status == SBIP_OK && i < sbip_settings_inputs(settings); i++)
        status = digest_input(sbip_settings_input(settings, i), state, err);
    XXH128_canonicalFromHash((XXH128_canonical_t *)digest->bytes, XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return status;
}

static const char *describe(sbip_node root, sbip_arena *arena) {
    return sbip_node_write(sbip_node_get(root, "model"),
                           (const char *const[]){"observations", "timeout", NULL}, arena);
}

sbip_status sbip_problem_match(sbip_node root, size_t first_input, const sbip_prior *prior,
                               const sbip_digest *stored, sbip_error *err) {
    sbip_arena scratch = {0};
    sbip_digest own;
    const char *description = describe(root, &scratch);
    sbip_status status = sbip_arena_check(&scratch, "the model", err);
    if (status == SBIP_OK) status = digest_model(root.settings, description, first_input, prior, &own, err);
    sbip_arena_free(&scratch);
    if (status != SBIP_OK || memcmp(&own, stored, sizeof own) == 0) return status;
    return sbip_fail(err, SBIP_FAILED,
                     "the model's files differ from those that rank 0 read, so its solves cannot be stored");
}

/* A reduced basis needs more of a solve than a store keeps, so it would repeat them. */
static sbip_status open_store(sbip_node root, size_t first_input, sbip_problem *problem, sbip_arena *scratch,
                              sbip_error *err) {
    sbip_model *model = &problem->model;
    const char *description =
        problem->owns_model ? describe(root, scratch)
                            : sbip_print(scratch, "the caller's: %s", model->identity ? model->identity : "");
    SBIP_TRY(sbip_arena_check(scratch, "the store", err));
    if (!problem->owns_model && !model->identity)
        return sbip_fail(err, SBIP_BAD_INPUT, "a store needs the model's table to have an identity");
    sbip_digest *digest = &model->supply->digest;
    SBIP_TRY(digest_model(root.settings, description, first_input, &problem->prior, digest, err));
    model->reduce = NULL;
    /* The settings may hold a password, so the store gets only their digest. */
    const char *label = problem->owns_model ? sbip_model_type_of(model)->entry.name : description;
    return sbip_store_open(sbip_settings_store(root.settings), *digest, label, &model->supply->store, err);
}

/* ---- A model that does not know its sizes ---- */

static sbip_status count_outputs(sbip_problem *problem, size_t *outputs, sbip_error *err) {
    const sbip_model *model = &problem->model;
    sbip_store *store = model->supply ? model->supply->store : NULL;
    const double *values = NULL;
    if (store) SBIP_TRY(sbip_store_outputs(store, outputs, err));
    if (sbip_model_type_of(model)->solves_to_count) {
        problem->setup_solves++;
        if (store && *outputs) model->supply->reused++;
    }
    SBIP_TRY(
        sbip_model_type_of(model)->count_outputs(model->state, problem->prior.centre, outputs, &values, err));
    if (!store || !values || sbip_first_non_finite(*outputs, values) < *outputs) return SBIP_OK;
    return sbip_store_keep(store,
                           &(sbip_records){SBIP_OUTPUTS, 1, model->parameters, *outputs,
                                           problem->prior.centre, (double *)values},
                           err);
}

/* The data and the key are read first, so that a slip there costs no solve. */
static sbip_status divide_outputs(sbip_node root, sbip_problem *problem, sbip_arena *scratch,
                                  sbip_error *err) {
    const sbip_node stated = sbip_node_get(sbip_node_get(root, "model"), "observations"),
                    data = sbip_node_get(root, "data");
    size_t outputs = 0, observations = 0;
    SBIP_TRY(sbip_node_exists(stated) ? sbip_node_count(stated, 0, SIZE_MAX - 1, &observations, err)
                                      : sbip_data_width(data, scratch, &observations, err));
    SBIP_TRY(count_outputs(problem, &outputs, err));
    if (observations == SIZE_MAX) observations = outputs;
    if (observations > outputs)
        return sbip_node_fail(sbip_node_exists(stated) ? stated : data, err,
                              "asks for %zu observations, but the model gives %zu output%s", observations,
                              outputs, outputs == 1 ? "" : "s");
    problem->model.observations = observations;
    problem->model.qois = outputs - observations;
    return SBIP_OK;
}

/* ---- The cluster ---- */

static sbip_status enrol(sbip_node root, sbip_problem *problem, sbip_arena *scratch, sbip_error *err) {
    struct sbip_supply *supply = problem->model.supply;
    const char *yaml =
        sbip_node_write(root, (const char *const[]){"data", "noise", "method", "study", NULL}, scratch);
    char *folder =
        realpath(*sbip_settings_folder(root.settings) ? sbip_settings_folder(root.settings) : ".", NULL);
    if (!folder) return sbip_fail(err, SBIP_FAILED, "cannot find the problem's folder: %s", strerror(errno));
    const char *prefix = sbip_print(scratch, "%s/", folder);
    free(folder);
    SBIP_TRY(sbip_arena_check(scratch, "the ranks", err));
    supply->cluster = sbip_settings_cluster(root.settings);
    return sbip_cluster_enrol(supply->cluster, &problem->model, supply->store ? &supply->digest : NULL,
                              prefix, yaml, &supply->number, err);
}

static sbip_status supply_in(sbip_node root, size_t first_input, sbip_problem *problem, sbip_arena *scratch,
                             sbip_error *err) {
    const bool stores = sbip_settings_store(root.settings),
               spreads = sbip_settings_cluster(root.settings) && problem->owns_model;
    problem->model.supply =
        stores || spreads ? sbip_take(&problem->arena, 1, sizeof *problem->model.supply) : NULL;
    SBIP_TRY(sbip_arena_check(&problem->arena, "the problem", err));
    if (stores) SBIP_TRY(open_store(root, first_input, problem, scratch, err));
    if (problem->owns_model && sbip_model_type_of(&problem->model)->count_outputs)
        SBIP_TRY(divide_outputs(root, problem, scratch, err));
    return spreads ? enrol(root, problem, scratch, err) : SBIP_OK;
}

sbip_status sbip_problem_supply(sbip_node root, size_t first_input, sbip_problem *problem, sbip_error *err) {
    sbip_arena scratch = {0};
    const sbip_status status = supply_in(root, first_input, problem, &scratch, err);
    sbip_arena_free(&scratch);
    return status;
}
