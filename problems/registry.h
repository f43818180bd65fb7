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
    bool is_users;        /* a solve is the user's own code, and may take minutes */
    bool solves_to_count; /* `count_outputs` takes a solve */
    /* Gets a model whose version and parameters are set, and whose state is zeroed memory. */
    sbip_model_reader *read;
    /* Frees what the state holds outside its arena, even after a failed `read`. May be NULL. */
    void (*release)(void *state);
    /* For a program or a server, whose `read` leaves the model's sizes 0. It is called once, before any
     * solve. If *count is not 0, that is the number of outputs. Otherwise it finds that out; if it has to
     * solve at y for that, *values gets the outputs, which last as long as the state. */
    sbip_status (*count_outputs)(void *state, const double *y, size_t *count, const double **values,
                                 sbip_error *err);
} sbip_model_type;

extern const sbip_model_type sbip_diffusion_model, sbip_formula_model, sbip_linear_model,
    sbip_linear_system_model, sbip_ode_model, sbip_rte_model;
extern const sbip_model_type sbip_command_model, sbip_plugin_model, sbip_umbridge_model;

/* The arena that is freed with a built-in model's state. */
sbip_arena *sbip_model_arena(void *state);

/* The type of a built-in model. */
const sbip_model_type *sbip_model_type_of(const sbip_model *model);

/* Checks a table that users' code has filled. The message reads on from "the table". */
sbip_status sbip_model_check_table(const sbip_model *table, size_t parameters, sbip_error *err);

/* Hands over to the reader that `type` names. */
sbip_model_reader sbip_model_read;

#endif
