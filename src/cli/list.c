#include "cli/cli.h"

sbip_status cli_list(const cli_options *options, sbip_error *err) {
    return sbip_registries_write(options->format, stdout, err);
}
