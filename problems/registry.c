#include "problems/registry.h"

#include <stddef.h>

#include "core/parallel.h"

static const sbip_model_type *const types[] = {
    &sbip_diffusion_model, &sbip_linear_system_model, &sbip_rte_model,
    &sbip_ode_model,       &sbip_formula_model,       &sbip_linear_model,
    &sbip_command_model,   &sbip_umbridge_model,      &sbip_plugin_model,
};

const sbip_entry *sbip_model_entry(size_t index) {
    return index < SBIP_COUNT(types) ? &types[index]->entry : NULL;
}

/* Owns a model's state. */
typedef struct {
    sbip_arena arena;
    const sbip_model_type *type;
    max_align_t state[];
} owner;

static owner *owner_of(void *state) { return (void *)((char *)state - offsetof(owner, state)); }

sbip_arena *sbip_model_arena(void *state) { return &owner_of(state)->arena; }

const sbip_model_type *sbip_model_type_of(const sbip_model *model) { return owner_of(model->state)->type; }

static void destroy(void *state) {
    owner *self = owner_of(state);
    if (self->type->release) self->type->release(state);
    sbip_arena_free(&self->arena);
}

sbip_status sbip_model_check_table(const sbip_model *table, size_t parameters, sbip_error *err) {
    if (table->version != SBIP_MODEL_VERSION)
        return sbip_fail(err, SBIP_BAD_INPUT, "has version %u, not %d; build it with this release's headers",
                         table->version, SBIP_MODEL_VERSION);
    if (!table->solve) return sbip_fail(err, SBIP_BAD_INPUT, "has no solve function");
    if (table->observations == 0 && table->qois == 0)
        return sbip_fail(err, SBIP_BAD_INPUT, "has no observations and no quantities of interest");
    if (table->parameters == parameters) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "takes %zu parameters, and the problem has %zu", table->parameters,
                     parameters);
}

sbip_status sbip_model_read(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                            sbip_error *err) {
    *model = (sbip_model){0};
    if (sbip_node_kind_of(node) != SBIP_MAP)
        return sbip_node_expected(node, "a map with a type and that type's keys", err);
    size_t index = 0;
    SBIP_TRY(sbip_node_entry(sbip_node_get(node, "type"), sbip_model_entry, &index, err));
    const sbip_model_type *type = types[index];
    SBIP_TRY(sbip_node_keys(node, type->keys, err));
    sbip_arena arena = {0};
    owner *self = sbip_take(&arena, 1, sizeof *self + type->state_size);
    SBIP_TRY(sbip_arena_check(&arena, "the model", err));
    self->arena = arena;
    self->type = type;

    sbip_model fresh = {.version = SBIP_MODEL_VERSION,
                        .parameters = parameters->count,
                        .state = self->state,
                        .destroy = destroy};
    sbip_numerics_enter();
    sbip_status status = type->read(node, parameters, &fresh, err);
    sbip_numerics_leave();
    if (status == SBIP_OK && !type->count_outputs && fresh.observations + fresh.qois == 0)
        status = sbip_node_fail(node, err, "the model has neither observations nor a quantity of interest");
    if (status == SBIP_OK)
        *model = fresh;
    else
        destroy(self->state);
    return status;
}
