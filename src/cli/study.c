#include "cli/cli.h"
#include "cli/watch.h"

sbip_status cli_study(const cli_options *options, sbip_error *err) {
    sbip_settings *settings = NULL;
    sbip_document *document = NULL;
    sbip_status status = cli_read_settings(options, options->operands[1], &settings, err);
    if (status == SBIP_OK) {
        sbip_control control = {.threads = options->threads};
        cli_watch watch;
        cli_watch_begin(&watch, options->value[CLI_QUIET] != NULL, &control);
        status = sbip_study(options->operands[0], settings, NULL, &control, &document, err);
        cli_watch_end(&watch);
    }
    if (document) status = cli_deliver(options, settings, document, status, err);
    sbip_document_free(document);
    sbip_settings_free(settings);
    return status;
}
