#include <strings.h>

#include "cli/cli.h"

sbip_status cli_init(const cli_options *options, sbip_error *err) {
    const char *type = options->operands[0];
    for (size_t i = 0; sbip_model_entry(i); i++)
        if (strcasecmp(sbip_model_entry(i)->name, type) == 0)
            return cli_print(sbip_model_entry(i)->starter, err);
    sbip_fail(err, SBIP_BAD_INPUT, "unknown model type '%.80s'; the types are", type);
    for (size_t i = 0; sbip_model_entry(i); i++)
        sbip_fail(err, SBIP_BAD_INPUT, "%s%s %s", err->message, i ? "," : "", sbip_model_entry(i)->name);
    return SBIP_BAD_INPUT;
}
