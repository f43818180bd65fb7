#include "cli/cli.h"
#include "cli/watch.h"

static sbip_status report(const sbip_result *result, sbip_format format, sbip_error *err) {
    const sbip_status status = sbip_result_write(result, format, stdout, err);
    if (status != SBIP_OK || result->outcome != SBIP_UNCONVERGED) return status;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "not converged: %s", result->advice);
}

sbip_status cli_run(const cli_options *options, sbip_error *err) {
    sbip_problem *problem = NULL;
    sbip_status status = cli_load(options, &problem, err);
    if (status != SBIP_OK) return status;

    sbip_control control = {.threads = options->threads};
    sbip_result *result = NULL;
    cli_watch watch;
    cli_watch_begin(&watch, options->value[CLI_QUIET] != NULL, &control);
    status = sbip_run(problem, &control, &result, err);
    cli_watch_end(&watch);

    if (result) status = report(result, options->format, err);
    sbip_result_free(result);
    sbip_problem_free(problem);
    return status;
}
