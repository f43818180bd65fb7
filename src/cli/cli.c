#include "cli/cli.h"

#include <errno.h>
#include <string.h>

sbip_status cli_load(const cli_options *options, sbip_problem **problem, sbip_error *err) {
    *problem = NULL;
    sbip_settings *settings = NULL;
    sbip_status status = sbip_settings_read(options->operands[0], &settings, err);
    for (size_t i = 0; status == SBIP_OK && options->settings[i]; i++)
        status = sbip_settings_set(settings, options->settings[i], err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, NULL, problem, err);
    sbip_settings_free(settings);
    return status;
}

sbip_status cli_print(const char *text, sbip_error *err) {
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "cannot write to the standard output: %s", strerror(errno));
}
