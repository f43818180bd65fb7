#include "cli/cli.h"

sbip_status cli_check(const cli_options *options, sbip_error *err) {
    sbip_problem *problem = NULL;
    sbip_checks *checks = NULL;
    sbip_status status = cli_load(options, &problem, err);
    if (status == SBIP_OK) status = sbip_check(problem, &checks, err);
    /* An ill-posed problem is both reported and refused. */
    if (checks && sbip_checks_write(checks, options->format, stdout, err) != SBIP_OK) status = SBIP_FAILED;
    sbip_checks_free(checks);
    sbip_problem_free(problem);
    return status;
}
