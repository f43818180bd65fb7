#include "cli/cli.h"
#include "cli/watch.h"

static sbip_status run(const cli_options *options, const sbip_settings *settings, const sbip_problem *problem,
                       sbip_error *err) {
    sbip_control control = {.threads = options->threads};
    sbip_result *result = NULL;
    sbip_document *document = NULL;
    cli_watch watch;
    cli_watch_begin(&watch, options->value[CLI_QUIET] != NULL, &control);
    sbip_status status = options->value[CLI_OUTPUT] ? sbip_portray(problem, &control, &result, &document, err)
                                                    : sbip_run(problem, &control, &result, err);
    cli_watch_end(&watch);
    if (result && status == SBIP_NOT_CONVERGED) sbip_fail(err, status, "not converged: %s", result->advice);
    if (document)
        status = cli_deliver(options, settings, document, status, err);
    else if (result && sbip_result_write(result, options->format, stdout, err) != SBIP_OK)
        status = SBIP_FAILED;
    sbip_document_free(document);
    sbip_result_free(result);
    return status;
}

sbip_status cli_run(const cli_options *options, sbip_error *err) {
    sbip_settings *settings = NULL;
    sbip_problem *problem = NULL;
    sbip_status status = cli_read_settings(options, options->operands[0], &settings, err);
    if (status == SBIP_OK) status = sbip_problem_new(settings, NULL, &problem, err);
    if (status == SBIP_OK) status = run(options, settings, problem, err);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return status;
}
