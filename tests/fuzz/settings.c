/* A problem file, and after each "\n--set " an assignment. Every value goes through the typed readers, and
 * the whole must survive being written for another rank. */
#include "input/formula.h"
#include "input/matrix.h"
#include "input/writer.h"
#include "tests/fuzz/fuzz.h"

static const char OPTION[] = "\n--set ";
static const char *const NAMES[] = {"x1", "x2", "j", "rate", NULL};

static void read_formula(sbip_node node, sbip_arena *arena) {
    sbip_error err = {""};
    sbip_formulas formulas;
    sbip_calculator calculator;
    REQUIRE(sbip_formulas_init(SBIP_COUNT(NAMES) - 1, NAMES, arena, &formulas, &err) == SBIP_OK);
    formulas.restless = strlen(sbip_node_key(node)) % 3;
    formulas.sweeps_grid = formulas.restless > 1;
    if (!is_accepted(sbip_formulas_add(&formulas, node, &err), &err)) return;
    REQUIRE(sbip_calculator_open(&formulas, &calculator, &err) == SBIP_OK);
    const double first = sbip_calculate(&calculator, 0);
    REQUIRE(isnan(first) || first == sbip_calculate(&calculator, 0));
    sbip_calculator_close(&calculator);
}

/* Only a list is read as a matrix: any other value would name a file. */
static void read_values(sbip_node node, sbip_arena *arena) {
    sbip_error err = {""};
    size_t count = 0;
    sbip_sparse matrix;
    switch (sbip_node_kind_of(node)) {
    case SBIP_LIST: is_accepted(sbip_node_sparse(node, arena, &matrix, &err), &err); break;
    case SBIP_MAP: is_accepted(sbip_node_keys(node, NAMES, &err), &err); break;
    default:
        if (is_accepted(sbip_node_count(node, 1, 9, &count, &err), &err)) REQUIRE(count >= 1 && count <= 9);
        is_accepted(sbip_node_choice(node, NAMES, &count, &err), &err);
        if (sbip_node_key(node) && *sbip_node_key(node) == 'f') read_formula(node, arena);
    }
    for (size_t i = 0; i < sbip_min(sbip_node_size(node), 8); i++)
        read_values(sbip_node_item(node, i), arena);
}

static const char *written(const sbip_settings *settings, sbip_arena *arena) {
    const char *text = sbip_node_write(sbip_settings_root(settings), (const char *[]){NULL}, arena);
    REQUIRE(text);
    return text;
}

static void write_and_read(const sbip_settings *settings, sbip_arena *arena) {
    sbip_settings *copy = NULL, *again = NULL;
    sbip_error err = {""};
    REQUIRE(sbip_settings_copy(settings, &copy, &err) == SBIP_OK);
    const char *text = written(copy, arena);
    if (sbip_settings_parse_in(text, "", &again, &err) != SBIP_OK) fputs(err.message, stderr);
    REQUIRE(again && strcmp(written(again, arena), text) == 0);
    sbip_settings_free(again);
    sbip_settings_free(copy);
}

/* Ends the text before its next option, and gives that option's value, or NULL. */
static char *cut_option(char *text) {
    char *option = strstr(text, OPTION);
    if (!option) return NULL;
    *option = '\0';
    return option + strlen(OPTION);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = NULL;
    file_of(bytes, size, true, &text);
    char *next = cut_option(text);
    sbip_settings *settings = NULL;
    sbip_error err = {""};
    if (is_accepted(sbip_settings_parse(text, &settings, &err), &err)) {
        for (char *assignment; (assignment = next);) {
            next = cut_option(assignment);
            is_accepted(sbip_settings_set(settings, assignment, &err), &err);
        }
        sbip_arena arena = {0};
        read_values(sbip_settings_root(settings), &arena);
        write_and_read(settings, &arena);
        sbip_arena_free(&arena);
    }
    sbip_settings_free(settings);
    free(text);
    return 0;
}
