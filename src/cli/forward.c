#include <stdlib.h>

#include "cli/cli.h"

sbip_status cli_forward(const cli_options *options, sbip_error *err) {
    size_t count = 0;
    double *y = NULL;
    sbip_problem *problem = NULL;
    sbip_solution *solution = NULL;
    sbip_status status = cli_numbers(options, CLI_AT, &count, &y, err);
    if (status == SBIP_OK) status = cli_load(options, &problem, err);
    if (status == SBIP_OK) status = sbip_forward(problem, count, y, &solution, err);
    if (status == SBIP_OK) status = sbip_solution_write(solution, options->format, stdout, err);
    sbip_solution_free(solution);
    sbip_problem_free(problem);
    free(y);
    return status;
}
