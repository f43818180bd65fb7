/* The program's commands, and what they share. It uses the library's public API alone. */
#ifndef SBIP_CLI_CLI_H
#define SBIP_CLI_CLI_H

#include <smolyak-bip/smolyak-bip.h>

#include "cli/options.h"

/* A command writes to stdout. Its status is the program's, and main prints the message in err. */
typedef sbip_status cli_command(const cli_options *options, sbip_error *err);

cli_command cli_run, cli_study, cli_forward, cli_check, cli_grid, cli_list, cli_init;

/* The file with every --set applied. It also prepares the folder of --output, so that a fault there shows
 * before the work. Free the settings even after a failure. */
sbip_status cli_read_settings(const cli_options *options, const char *path, sbip_settings **settings,
                              sbip_error *err);

/* Prints a document and saves it for --output. Returns `status`, unless that fails. */
sbip_status cli_deliver(const cli_options *options, const sbip_settings *settings,
                        const sbip_document *document, sbip_status status, sbip_error *err);

/* The problem in the file that the command line names, with every --set applied. */
sbip_status cli_load(const cli_options *options, sbip_problem **problem, sbip_error *err);

/* Writes all of `text` to stdout, or fails with the cause. */
sbip_status cli_print(const char *text, sbip_error *err);

#endif
