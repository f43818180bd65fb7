#include "cli/cli.h"

sbip_status cli_init(const cli_options *options, sbip_error *err) {
    size_t type = 0;
    const sbip_status status =
        sbip_entry_find(sbip_model_entry, "model type", options->operands[0], &type, err);
    return status == SBIP_OK ? cli_print(sbip_model_entry(type)->starter, err) : status;
}
