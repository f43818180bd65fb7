#include "cli/cli.h"

#include <errno.h>
#include <string.h>

sbip_status cli_read_settings(const cli_options *options, const char *path, sbip_settings **settings,
                              sbip_error *err) {
    sbip_status status = sbip_settings_read(path, settings, err);
    for (size_t i = 0; status == SBIP_OK && options->settings[i]; i++)
        status = sbip_settings_set(*settings, options->settings[i], err);
    if (status == SBIP_OK && options->value[CLI_STORE])
        status = sbip_settings_use_store(*settings, options->value[CLI_STORE], err);
    if (status == SBIP_OK) sbip_settings_use_cluster(*settings, options->cluster);
    const char *folder = options->value[CLI_OUTPUT];
    return status == SBIP_OK && folder ? sbip_folder_prepare(*settings, folder, err) : status;
}

sbip_status cli_deliver(const cli_options *options, const sbip_settings *settings,
                        const sbip_document *document, sbip_status status, sbip_error *err) {
    /* Either copy of the result is kept, whatever becomes of the other. */
    const char *folder = options->value[CLI_OUTPUT];
    const sbip_status printed = sbip_document_write(document, options->format, stdout, err);
    size_t undrawn = 0;
    const sbip_status saved =
        folder ? sbip_document_save(document, settings, folder, &undrawn, err) : SBIP_OK;
    if (saved == SBIP_OK && undrawn)
        fputs("smolyak-bip: the output has no figures, since gnuplot was not found; once it is installed, "
              "`gnuplot NAME.gp` draws each\n",
              stderr);
    return saved != SBIP_OK ? saved : printed != SBIP_OK ? printed : status;
}

sbip_status cli_load(const cli_options *options, sbip_problem **problem, sbip_error *err) {
    *problem = NULL;
    sbip_settings *settings = NULL;
    sbip_status status = cli_read_settings(options, options->operands[0], &settings, err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, NULL, problem, err);
    sbip_settings_free(settings);
    return status;
}

sbip_status cli_print(const char *text, sbip_error *err) {
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "cannot write to the standard output: %s", strerror(errno));
}
