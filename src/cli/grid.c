#include <stdlib.h>

#include "cli/cli.h"

enum { MAX_LEVEL = 1000 };

static sbip_status build(const cli_options *options, size_t dimension, sbip_grid **grid, sbip_error *err) {
    size_t level = 0, count = 0;
    double *weights = NULL;
    sbip_status status = cli_count(options, CLI_LEVEL, 0, MAX_LEVEL, &level, err);
    if (status == SBIP_OK) status = cli_numbers(options, CLI_WEIGHTS, &count, &weights, err);
    if (status == SBIP_OK && weights && count != dimension)
        status = sbip_fail(err, SBIP_BAD_INPUT, "--weights: expected one per dimension (%zu), not %zu",
                           dimension, count);
    if (status == SBIP_OK)
        status = sbip_grid_new(options->value[CLI_RULE], dimension, (unsigned)level, weights, grid, err);
    free(weights);
    return status;
}

sbip_status cli_grid(const cli_options *options, sbip_error *err) {
    size_t dimension = 0;
    sbip_grid *grid = NULL;
    sbip_status status = cli_count(options, CLI_DIMENSION, 1, SBIP_MAX_DIMENSION, &dimension, err);
    if (status == SBIP_OK) status = build(options, dimension, &grid, err);
    if (status == SBIP_OK)
        status = options->value[CLI_SUMMARY] ? sbip_grid_write_summary(grid, options->format, stdout, err)
                                             : sbip_grid_write(grid, dimension, options->format, stdout, err);
    sbip_grid_free(grid);
    return status;
}
