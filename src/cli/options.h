/* The command line, split into options and operands. */
#ifndef SBIP_CLI_OPTIONS_H
#define SBIP_CLI_OPTIONS_H

#include <smolyak-bip/cluster.h>
#include <smolyak-bip/report.h>

typedef enum {
    CLI_JSON,
    CLI_SET,
    CLI_THREADS,
    CLI_QUIET,
    CLI_OUTPUT,
    CLI_STORE,
    CLI_AT,
    CLI_DIMENSION,
    CLI_LEVEL,
    CLI_RULE,
    CLI_WEIGHTS,
    CLI_SUMMARY,
    CLI_HELP,
    CLI_VERSION,
    CLI_OPTIONS
} cli_option;

typedef struct {
    const char *value[CLI_OPTIONS]; /* the last that was given; "" for a switch, and NULL if absent */
    const char **settings;          /* the values of all --set, in order, and then NULL */
    char *const *operands;          /* ends with NULL */
    sbip_format format;
    size_t threads;        /* 0: one for each core */
    sbip_cluster *cluster; /* NULL unless there are other ranks */
} cli_options;

/* The caller frees options->settings, whatever the outcome. */
sbip_status cli_options_parse(int argc, char **argv, cli_options *options, sbip_error *err);

/* Without the dashes. */
const char *cli_option_name(cli_option option);

/* The value of an option that must be given, as a whole number. */
sbip_status cli_count(const cli_options *options, cli_option option, size_t least, size_t most, size_t *count,
                      sbip_error *err);

/* An option's value as numbers between commas. The caller frees *values, which is NULL if it is absent. */
sbip_status cli_numbers(const cli_options *options, cli_option option, size_t *count, double **values,
                        sbip_error *err);

#endif
