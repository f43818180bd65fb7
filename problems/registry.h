/* The built-in model types. A new one is a file that defines an sbip_model_type, and a row in registry.c. */
#ifndef SBIP_PROBLEMS_REGISTRY_H
#define SBIP_PROBLEMS_REGISTRY_H

#include <smolyak-bip/model.h>

#include "input/node.h"
#include "problems/parameters.h"

/* Reads the value of `model`. On success the caller calls model->destroy(model->state) in the end. The model
 * keeps no pointer into the settings. */
typedef sbip_status sbip_model_reader(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                                      sbip_error *err);

typedef struct {
    sbip_entry entry;
    const char *const *keys; /* all that may stand under `model`, and then NULL */
    size_t state_size;
    /* Gets a model whose version and parameters are set, and whose state is zeroed memory. */
    sbip_model_reader *read;
    /* Frees what the state holds outside its arena, even after a failed `read`. May be NULL. */
    void (*release)(void *state);
} sbip_model_type;

extern const sbip_model_type sbip_diffusion_model, sbip_formula_model, sbip_linear_model,
    sbip_linear_system_model, sbip_rte_model;

/* The arena that is freed with a built-in model's state. */
sbip_arena *sbip_model_arena(void *state);

/* Hands over to the reader that `type` names. */
sbip_model_reader sbip_model_read;

#endif
