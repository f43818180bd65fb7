#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/ranks.h"
#include "cli/restart.h"

static const char HELP[] = "Evidence and posterior moments of Bayesian inverse problems, by sparse grids.\n"
                           "\n"
                           "Usage:\n"
                           "  smolyak-bip [run] FILE           compute the posterior\n"
                           "  smolyak-bip forward FILE         solve the model once\n"
                           "  smolyak-bip check FILE           bound well-posedness and truncation\n"
                           "  smolyak-bip study NAME FILE      run an experiment; `list` names them\n"
                           "  smolyak-bip grid --dimension J --level L\n"
                           "                                   print a grid's nodes and weights as CSV\n"
                           "  smolyak-bip list                 list the models, methods, rules and studies\n"
                           "  smolyak-bip init TYPE            print a problem file to start from\n"
                           "\n"
                           "Options:\n"
                           "  --json             print one JSON object, with every value in full\n"
                           "  --set KEY=VALUE    change the file's value, as in noise.std=0.1; repeatable\n"
                           "  --output DIR       write JSON, tables, figures and report.html there\n"
                           "  --store PATH       keep every solve in this file, and reuse those that it has\n"
                           "  --threads N        use N threads (default: one for each core)\n"
                           "  --quiet            show no progress\n"
                           "  --at V,V,...       forward: the parameters (default: the prior's centre)\n"
                           "  --rule NAME        grid: the rule (default: clenshaw-curtis)\n"
                           "  --weights W,W,...  grid: refine less in directions with larger weights\n"
                           "  --summary          grid: print only the count and the sum of the weights\n"
                           "  --help, --version\n"
                           "\n"
                           "To begin:\n"
                           "  smolyak-bip init diffusion > problem.yaml\n"
                           "  smolyak-bip problem.yaml\n"
                           "\n"
                           "Exit status: 0 done, 1 failed, 2 bad input or ill posed, 3 not converged.\n";

enum {
    ANY_COMMAND = 1 << CLI_THREADS | 1 << CLI_QUIET,
    ON_A_PROBLEM = 1 << CLI_JSON | 1 << CLI_SET | 1 << CLI_STORE,
    ON_A_GRID = 1 << CLI_DIMENSION | 1 << CLI_LEVEL | 1 << CLI_RULE | 1 << CLI_WEIGHTS | 1 << CLI_SUMMARY,
};

typedef struct {
    const char *name;
    cli_command *execute;
    size_t operands;
    const char *taken, *wanted; /* how many they are, and what */
    unsigned options;           /* a bit for each option that applies */
} command;

/* The first is the default. */
static const command commands[] = {
    {"run", cli_run, 1, "one file", "a problem file", ON_A_PROBLEM | 1 << CLI_OUTPUT},
    {"study", cli_study, 2, "one name and one file",
     "a name, as `smolyak-bip list` shows them, and a problem file", ON_A_PROBLEM | 1 << CLI_OUTPUT},
    {"forward", cli_forward, 1, "one file", "a problem file", ON_A_PROBLEM | 1 << CLI_AT},
    {"check", cli_check, 1, "one file", "a problem file", ON_A_PROBLEM},
    {"grid", cli_grid, 0, "only options", NULL, ON_A_GRID | 1 << CLI_JSON},
    {"list", cli_list, 0, "only options", NULL, 1 << CLI_JSON},
    {"init", cli_init, 1, "one type", "a model type, as `smolyak-bip list` shows them", 0},
    {0},
};

static const command *find_command(const char *name) {
    for (const command *known = commands; known->name; known++)
        if (strcmp(known->name, name) == 0) return known;
    return NULL;
}

static sbip_status execute(const command *chosen, const cli_options *options, sbip_error *err) {
    for (size_t i = 0; i < chosen->operands; i++)
        if (!options->operands[i])
            return sbip_fail(err, SBIP_BAD_INPUT, "%s needs %s", chosen->name, chosen->wanted);
    const char *surplus = options->operands[chosen->operands];
    if (surplus)
        return sbip_fail(err, SBIP_BAD_INPUT, "%s takes %s, and has no use for '%s'", chosen->name,
                         chosen->taken, surplus);
    for (cli_option option = 0; option < CLI_OPTIONS; option++)
        if (options->value[option] && !((chosen->options | ANY_COMMAND) >> option & 1))
            return sbip_fail(err, SBIP_BAD_INPUT, "--%s does not apply to %s", cli_option_name(option),
                             chosen->name);
    return chosen->execute(options, err);
}

static sbip_status dispatch(cli_options *options, sbip_error *err) {
    if (options->value[CLI_HELP]) return cli_print(HELP, err);
    if (options->value[CLI_VERSION]) {
        printf("smolyak-bip %s", sbip_version());
        return cli_print("\n", err);
    }
    const char *first = options->operands[0];
    if (!first)
        return sbip_fail(err, SBIP_BAD_INPUT, "give a problem file or a command; --help shows the usage");
    const command *named = find_command(first);
    if (!named && options->operands[1] && access(first, F_OK) != 0)
        return sbip_fail(err, SBIP_BAD_INPUT, "'%s' is no command and no file; --help lists the commands",
                         first);
    if (named) options->operands++;
    return execute(named ? named : commands, options, err);
}

int main(int argc, char **argv) {
    cli_restore_environment();
    /* A closed pipe or a limit on file size then fails a write, which is reported like a full disk. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sbip_error err = {""};
    cli_options options;
    sbip_status status = cli_options_parse(argc, argv, &options, &err);
    const sbip_status joined = cli_ranks_join(argv, &options, &err);
    if (joined != SBIP_OK) status = joined;
    /* Reading a model takes no thread count, so it goes by OpenMP's. */
    if (options.threads) omp_set_num_threads((int)options.threads);
    if (status == SBIP_OK) status = dispatch(&options, &err);
    free(options.settings);
    if (status != SBIP_OK) {
        sbip_make_plain(err.message);
        fprintf(stderr, "smolyak-bip: %s\n", err.message);
    }
    cli_ranks_leave(&options);
    return (int)status;
}
