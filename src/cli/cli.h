/* The program's commands, and what they share. It uses the library's public API alone. */
#ifndef SBIP_CLI_CLI_H
#define SBIP_CLI_CLI_H

#include <smolyak-bip/smolyak-bip.h>

#include "cli/options.h"

/* A command writes to stdout. Its status is the program's, and main prints the message in err. */
typedef sbip_status cli_command(const cli_options *options, sbip_error *err);

cli_command cli_run, cli_forward, cli_check, cli_grid, cli_list, cli_init;

/* The problem in the file that the command line names, with every --set applied. */
sbip_status cli_load(const cli_options *options, sbip_problem **problem, sbip_error *err);

/* Writes all of `text` to stdout, or fails with the cause. */
sbip_status cli_print(const char *text, sbip_error *err);

#endif
