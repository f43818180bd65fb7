/* The built-in model types. A new one is a file that defines an sbip_model_type, and a row in registry.c. */
#ifndef SBIP_PROBLEMS_REGISTRY_H
#define SBIP_PROBLEMS_REGISTRY_H

#include <smolyak-bip/model.h>

#include "input/node.h"

/* What a model is told of its parameters. The arrays outlive the model. */
typedef struct {
    size_t count;
    const char *const *names;
    const double *lower, *upper;
} sbip_parameters;

/* Reads the value of `model`. On success the caller calls model->destroy(model->state) in the end. The model
 * keeps no pointer into the settings. */
typedef sbip_status sbip_model_reader(sbip_node node, const sbip_parameters *parameters, sbip_model *model,
                                      sbip_error *err);

typedef struct {
    sbip_entry entry;
    sbip_model_reader *read;
} sbip_model_type;

/* Hands over to the reader that `type` names. */
sbip_model_reader sbip_model_read;

#endif
