#include "cli/options.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* getopt's codes for the long options lie past all characters. */
enum { FIRST_CODE = 256, MAX_THREADS = 4096 };

static const struct option table[CLI_OPTIONS + 1] = {
    [CLI_JSON] = {"json", no_argument, NULL, FIRST_CODE + CLI_JSON},
    [CLI_SET] = {"set", required_argument, NULL, FIRST_CODE + CLI_SET},
    [CLI_THREADS] = {"threads", required_argument, NULL, FIRST_CODE + CLI_THREADS},
    [CLI_QUIET] = {"quiet", no_argument, NULL, FIRST_CODE + CLI_QUIET},
    [CLI_OUTPUT] = {"output", required_argument, NULL, FIRST_CODE + CLI_OUTPUT},
    [CLI_STORE] = {"store", required_argument, NULL, FIRST_CODE + CLI_STORE},
    [CLI_AT] = {"at", required_argument, NULL, FIRST_CODE + CLI_AT},
    [CLI_DIMENSION] = {"dimension", required_argument, NULL, FIRST_CODE + CLI_DIMENSION},
    [CLI_LEVEL] = {"level", required_argument, NULL, FIRST_CODE + CLI_LEVEL},
    [CLI_RULE] = {"rule", required_argument, NULL, FIRST_CODE + CLI_RULE},
    [CLI_WEIGHTS] = {"weights", required_argument, NULL, FIRST_CODE + CLI_WEIGHTS},
    [CLI_SUMMARY] = {"summary", no_argument, NULL, FIRST_CODE + CLI_SUMMARY},
    [CLI_HELP] = {"help", no_argument, NULL, FIRST_CODE + CLI_HELP},
    [CLI_VERSION] = {"version", no_argument, NULL, FIRST_CODE + CLI_VERSION},
};

const char *cli_option_name(cli_option option) { return table[option].name; }

static sbip_status no_memory(sbip_error *err) {
    return sbip_fail(err, SBIP_FAILED, "no memory for the command line");
}

/* optopt is the code of a known option that was misused, an unknown letter, or 0 for an unknown word. */
static sbip_status refuse(const char *argument, sbip_error *err) {
    if (optopt >= FIRST_CODE) {
        const struct option *known = &table[optopt - FIRST_CODE];
        return sbip_fail(err, SBIP_BAD_INPUT, "--%s %s", known->name,
                         known->has_arg ? "needs a value" : "takes no value");
    }
    const char letter[] = {'-', (char)optopt, '\0'};
    return sbip_fail(err, SBIP_BAD_INPUT, "unknown option '%s'; --help lists them",
                     optopt ? letter : argument);
}

/* Options may be cut short, so any word with two dashes could be one. */
static bool is_option(const char *word) { return strncmp(word, "--", 2) == 0 || strcmp(word, "-h") == 0; }

sbip_status cli_options_parse(int argc, char **argv, cli_options *options, sbip_error *err) {
    *options = (cli_options){.settings = calloc((size_t)argc + 1, sizeof *options->settings)};
    if (!options->settings) return no_memory(err);
    opterr = 0;
    size_t settings = 0;
    for (int code; (code = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        if (code == '?') return refuse(argv[optind - 1], err);
        const cli_option option = code == 'h' ? CLI_HELP : (cli_option)(code - FIRST_CODE);
        if (table[option].has_arg && optarg == argv[optind - 1] && is_option(optarg))
            return sbip_fail(err, SBIP_BAD_INPUT, "--%s needs a value, and '%s' looks like an option",
                             table[option].name, optarg);
        options->value[option] = table[option].has_arg ? optarg : "";
        if (option == CLI_SET) options->settings[settings++] = optarg;
    }
    options->operands = argv + optind;
    options->format = options->value[CLI_JSON] ? SBIP_JSON : SBIP_TEXT;
    if (!options->value[CLI_THREADS]) return SBIP_OK;
    return cli_count(options, CLI_THREADS, 1, MAX_THREADS, &options->threads, err);
}

sbip_status cli_count(const cli_options *options, cli_option option, size_t least, size_t most, size_t *count,
                      sbip_error *err) {
    const char *text = options->value[option];
    if (!text) return sbip_fail(err, SBIP_BAD_INPUT, "--%s is missing", cli_option_name(option));
    char *end = NULL;
    const double number = strtod(text, &end);
    if (end == text || *end || number != floor(number) || number < (double)least || number > (double)most)
        return sbip_fail(err, SBIP_BAD_INPUT, "--%s: expected a whole number from %zu to %zu, not '%s'",
                         cli_option_name(option), least, most, text);
    *count = (size_t)number;
    return SBIP_OK;
}

/* Brackets around the list are allowed, so that one from a JSON result can be pasted. */
sbip_status cli_numbers(const cli_options *options, cli_option option, size_t *count, double **values,
                        sbip_error *err) {
    const char *text = options->value[option];
    *count = 0;
    *values = NULL;
    if (!text) return SBIP_OK;
    *values = calloc(strlen(text) / 2 + 1, sizeof **values);
    if (!*values) return no_memory(err);
    const char *closing = *text == '[' ? "]" : "";
    for (text += strlen(closing);; text++) {
        char *end = NULL;
        const double number = strtod(text, &end);
        const char *next = end + strspn(end, " \t\r\n");
        if (end == text || !isfinite(number) || (*next != ',' && strcmp(next, closing) != 0))
            return sbip_fail(err, SBIP_BAD_INPUT, "--%s: expected finite numbers between commas, not '%.*s'",
                             cli_option_name(option), (int)strcspn(text, ","), text);
        (*values)[(*count)++] = number;
        if (*next != ',') return SBIP_OK;
        text = next;
    }
}
