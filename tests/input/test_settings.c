/* Numbers, YAML, --set and the messages that point into them. */
#include <sys/stat.h>

#include "core/random.h"
#include "input/matrix.h"
#include "input/number.h"
#include "input/writer.h"
#include "tests/scratch.h"

static sbip_settings *parse(const char *yaml) {
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    return settings;
}

static sbip_node at(const sbip_settings *settings, const char *key) {
    return sbip_node_get(sbip_settings_root(settings), key);
}

static double number_at(sbip_node node) {
    double number = NAN;
    assert_ok(sbip_node_number(node, &number, &err));
    return number;
}

static void numbers_round_as_the_c_library_does(void **state) {
    (void)state;
    sbip_random random = {.seed = 1};
    for (int trial = 0; trial < 50000; trial++) {
        const double span = trial % 2 ? 30 : 320, power = span * (2 * sbip_random_uniform(&random) - 1) - 14;
        char text[512];
        snprintf(text, sizeof text, trial % 3 ? "%.*e" : "%.*f", trial % 22,
                 sbip_random_normal(&random) * pow(10, power));
        double number = NAN;
        assert_true(sbip_parse_number(text, '.', &number));
        assert_near(number, strtod(text, NULL), 0);
    }
}

static void only_whole_finite_numbers_pass(void **state) {
    (void)state;
    static const char *const bad[] = {"",
                                      "-",
                                      ".",
                                      "1e",
                                      "1e+",
                                      "e5",
                                      "1.2.3",
                                      "1,5",
                                      "1 ",
                                      "nan",
                                      ".inf",
                                      "0x1",
                                      "1e999",
                                      "1-10",
                                      "1_000",
                                      "5kg",
                                      "1e99999999999999999999"};
    double number = 0;
    for (size_t i = 0; i < SBIP_COUNT(bad); i++) assert_false(sbip_parse_number(bad[i], '.', &number));
    assert_true(sbip_parse_number("+.25D+2", '.', &number) && number == 25);
    assert_true(sbip_parse_number("-12,5d-1", ',', &number) && number == -1.25);
    assert_true(sbip_parse_number("1e-99999999999999999999", '.', &number) && number == 0);
}

static void numbers_do_not_depend_on_the_locale(void **state) {
    use_decimal_commas(*state);
    sbip_settings *settings = parse("{short: 0.5, long: 3.14159265358979323846}");
    const double half = number_at(at(settings, "short")), pi = number_at(at(settings, "long"));
    setlocale(LC_NUMERIC, "C");
    assert_near(half, 0.5, 0);
    assert_near(pi, M_PI, 0);
    sbip_settings_free(settings);
}

static void counts_are_whole_and_exact(void **state) {
    (void)state;
    sbip_settings *settings =
        parse("{a: 1e6, b: 18446744073709551615, c: 2.5, d: -1, e: 18446744073709551616}");
    size_t count = 0;
    assert_ok(sbip_node_count(at(settings, "a"), 0, SIZE_MAX, &count, &err));
    assert_int_equal(count, 1000000);
    assert_ok(sbip_node_count(at(settings, "b"), 0, SIZE_MAX, &count, &err));
    assert_int_equal(count, UINT64_MAX);
    assert_fails(sbip_node_count(at(settings, "a"), 1, 9, &count, &err), SBIP_BAD_INPUT, "1 to 9, not '1e6'");
    static const char *const bad[] = {"c", "d", "e"};
    for (size_t i = 0; i < SBIP_COUNT(bad); i++)
        assert_fails(sbip_node_count(at(settings, bad[i]), 0, SIZE_MAX, &count, &err), SBIP_BAD_INPUT,
                     "whole");
    sbip_settings_free(settings);
}

static void messages_name_the_file_line_and_key(void **state) {
    (void)state;
    write_file("p.yaml",
               "\xEF\xBB\xBF# title\r\nmodel:\r\n  modes:\r\n    - 1\r\n    - x\r\n  tpye: lineer\r\n");
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_read("p.yaml", &settings, &err));
    const sbip_node model = at(settings, "model");
    double number = 0;
    size_t index = 0;
    assert_fails(sbip_node_number(sbip_node_item(sbip_node_get(model, "modes"), 1), &number, &err),
                 SBIP_BAD_INPUT, "p.yaml:5: model.modes[1]: expected a finite number, not 'x'");
    assert_fails(sbip_node_number(sbip_node_get(model, "rhs"), &number, &err), SBIP_BAD_INPUT,
                 "p.yaml:2: model.rhs: is missing");
    assert_fails(sbip_node_keys(model, (const char *[]){"modes", "type", NULL}, &err), SBIP_BAD_INPUT,
                 "p.yaml:6: model.tpye: unknown key; did you mean 'type'?");
    const sbip_node type = sbip_node_get(model, "tpye");
    assert_fails(sbip_node_choice(type, (const char *[]){"linear-system", "linear", NULL}, &index, &err),
                 SBIP_BAD_INPUT, "did you mean 'linear'?");
    assert_fails(sbip_node_choice(type, (const char *[]){"a", "b", "c", NULL}, &index, &err), SBIP_BAD_INPUT,
                 "expected a, b or c");
    sbip_settings_free(settings);
}

static void letter_case_is_free_but_no_way_to_repeat_a_key(void **state) {
    (void)state;
    sbip_settings *settings = parse("{Rule: LEJA, twice: {std: 1, STD: 2}, gone: Null}");
    size_t index = 0;
    assert_ok(sbip_node_choice(at(settings, "rule"), (const char *[]){"gauss", "leja", NULL}, &index, &err));
    assert_int_equal(index, 1);
    assert_fails(sbip_node_keys(at(settings, "twice"), (const char *[]){"std", NULL}, &err), SBIP_BAD_INPUT,
                 "repeated");
    assert_false(sbip_node_exists(at(settings, "gone")));
    sbip_settings_free(settings);
}

static void broken_and_hostile_documents_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a: 1\nb: 2\na: 3\n", "settings:3: the key 'a' is repeated from line 1"},
        {"a: &x [1, *x]\n", "part of its own value"},
        {"a: *x\n", "no anchor"},
        {"a: 1\n---\nb: 2\n", "settings:2: a second YAML document"},
        {"# nothing\n", "no settings"},
        {"[1, 2]\n", "a problem is a map"},
        {"a: [1, 2\nb: 3\n", "from line 1"},
        {"a:\n\tb: 1\n", "not tabs"},
        {"a: 1\nb: caf\xE9 noir\n", "settings:2: "},
        {"a: \"1\\0\"\n", "NUL"},
        {"a:\302\240x\nb: 1\n", "no-break space"},
        {"[a]: 1\n", "a key must be"},
        {"a: &a [1,1,1,1,1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
         "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c,*c]\n"
         "e: &e [*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d,*d]\nf: &f [*e,*e,*e,*e,*e,*e,*e,*e,*e,*e,*e,*e]\n",
         "aliases expand"},
    };
    sbip_settings *settings = NULL;
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        assert_fails(sbip_settings_parse(cases[i][0], &settings, &err), SBIP_BAD_INPUT, cases[i][1]);
        assert_null(settings);
    }
    char deep[10000] = "a: ";
    memset(deep + 3, '[', sizeof deep - 4);
    assert_fails(sbip_settings_parse(deep, &settings, &err), SBIP_BAD_INPUT, "nested");
}

static void aliases_of_long_text_are_bounded(void **state) {
    (void)state;
    sbip_arena arena = {0};
    sbip_settings *settings = NULL;
    const char *yaml = sbip_print(&arena,
                                  "a: &a %0100000d\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c "
                                  "[*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: [*c,*c,*c,*c,*c,*c,*c,*c,*c]\n",
                                  0);
    assert_fails(sbip_settings_parse(yaml, &settings, &err), SBIP_BAD_INPUT, "in 64.1 MiB of text");
    sbip_arena_free(&arena);
}

static void quotes_around_a_number_reach_the_other_ranks(void **state) {
    (void)state;
    sbip_settings *both[2] = {parse("{a: 12, b: &b '12', c: *b, d: true, e: \"true\", f: !!str 1, g: 'x'}")};
    sbip_arena arena = {0};
    const char *text = sbip_node_write(sbip_settings_root(both[0]), (const char *[]){NULL}, &arena);
    assert_ok(sbip_settings_parse_in(text, "", &both[1], &err));
    for (size_t k = 0; k < 2; k++) {
        for (const char *key = "abcdefg"; *key; key++)
            assert_int_equal(sbip_node_is_quoted_literal(at(both[k], (char[]){*key, 0})),
                             strchr("bcef", *key) != NULL);
        assert_near(number_at(at(both[k], "b")), 12, 0);
        sbip_settings_free(both[k]);
    }
    sbip_arena_free(&arena);
}

static void any_text_reaches_the_other_ranks(void **state) {
    (void)state;
    sbip_arena arena = {0};
    const char *key = sbip_print(&arena, "%02000d", 0), *text = NULL;
    sbip_settings *first = parse(sbip_print(&arena, "{? %s: \"\\x85\\x9f \\u2028 \\uffff\\u00e9\"}", key)),
                  *second = NULL;
    assert_ok(sbip_settings_parse_in(
        sbip_node_write(sbip_settings_root(first), (const char *[]){NULL}, &arena), "", &second, &err));
    assert_ok(sbip_node_text(at(second, key), &text, &err));
    assert_string_equal(text, "\xC2\x85\xC2\x9F \xE2\x80\xA8 \xEF\xBF\xBF\xC3\xA9");
    sbip_settings_free(first);
    sbip_settings_free(second);
    sbip_arena_free(&arena);
}

static void unreadable_files_are_refused(void **state) {
    (void)state;
    sbip_settings *settings = NULL;
    assert_fails(sbip_settings_read("absent.yaml", &settings, &err), SBIP_BAD_INPUT, "absent.yaml: No such");
    assert_fails(sbip_settings_read(".", &settings, &err), SBIP_BAD_INPUT, "directory");
    write_bytes("wide.yaml", "\xFF\xFEx\0:\0", 6);
    assert_fails(sbip_settings_read("wide.yaml", &settings, &err), SBIP_BAD_INPUT, "not UTF-8");
    assert_fails(sbip_settings_read("wide.yaml", &settings, &err), SBIP_BAD_INPUT, "as CSV in UTF-8");
    assert_int_equal(truncate("wide.yaml", 100000000), 0);
    assert_fails(sbip_settings_read("wide.yaml", &settings, &err), SBIP_BAD_INPUT, "100000000 bytes");
}

static void set_replaces_adds_and_removes(void **state) {
    (void)state;
    sbip_settings *settings = parse("a: &shared {x: 1, y: [2, 3]}\nb: *shared\nc: 4\nd: 5\n");
    static const char *const changes[] = {"a.X=10",       "a.y.0=20",  "a.y[1]=30",
                                          "c.deep.er=40", "e={z: 50}", "d=null"};
    for (size_t i = 0; i < SBIP_COUNT(changes); i++) assert_ok(sbip_settings_set(settings, changes[i], &err));
    const sbip_node list = sbip_node_get(at(settings, "a"), "y");
    assert_near(number_at(sbip_node_get(at(settings, "a"), "x")), 10, 0);
    assert_near(number_at(sbip_node_item(list, 0)), 20, 0);
    assert_near(number_at(sbip_node_item(list, 1)), 30, 0);
    assert_near(number_at(sbip_node_get(sbip_node_get(at(settings, "c"), "deep"), "er")), 40, 0);
    assert_near(number_at(sbip_node_get(at(settings, "e"), "z")), 50, 0);
    assert_near(number_at(sbip_node_get(at(settings, "b"), "x")), 1, 0);
    assert_false(sbip_node_exists(at(settings, "d")));

    assert_fails(sbip_node_fail(sbip_node_item(list, 1), &err, "cause"), SBIP_BAD_INPUT,
                 "--set a.y[1]: cause");
    assert_fails(sbip_settings_set(settings, "a.y.2=1", &err), SBIP_BAD_INPUT, "no item 2");
    assert_fails(sbip_settings_set(settings, "a.x", &err), SBIP_BAD_INPUT, "KEY=VALUE");
    assert_fails(sbip_settings_set(settings, "caf\xE9=1", &err), SBIP_BAD_INPUT, "must be UTF-8");
    char deep[256] = "a.x=";
    memset(deep + 4, '[', 64);
    memset(deep + 4 + 64, ']', 64);
    assert_fails(sbip_settings_set(settings, deep, &err), SBIP_BAD_INPUT, "nested more than 64");
    assert_fails(sbip_settings_set(settings, "=1", &err), SBIP_BAD_INPUT, "KEY=VALUE");
    assert_fails(sbip_settings_set(settings, "a.x=", &err), SBIP_BAD_INPUT, "--set a.x: no value");
    assert_fails(sbip_settings_set(settings, "a.x=[1", &err), SBIP_BAD_INPUT, "--set a.x: invalid YAML");
    assert_near(number_at(sbip_node_get(at(settings, "a"), "x")), 10, 0);
    sbip_settings_free(settings);
}

static void files_are_relative_to_the_problem(void **state) {
    (void)state;
    assert_int_equal(mkdir("folder", 0700), 0);
    write_file("folder/p.yaml", "v: v.txt\n");
    write_file("folder/v.txt", "1\n2\n3\n");
    write_file("v.txt", "4\n");
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_read("folder/p.yaml", &settings, &err));
    sbip_arena arena = {0};
    size_t count = 0;
    double *values = NULL;
    assert_ok(sbip_node_vector(at(settings, "v"), &arena, &count, &values, &err));
    assert_int_equal(count, 3);
    sbip_arena_free(&arena);
    sbip_settings_free(settings);
}

static void inline_matrices_keep_their_shape(void **state) {
    (void)state;
    sbip_settings *settings =
        parse("{m: [[1, 0, 2], [0, 0, 3]], one: 7, ragged: [[1, 2], [3]], none: [], comma: '0,1'}");
    sbip_arena arena = {0};
    sbip_sparse sparse = {0};
    sbip_dense dense = {0};
    assert_ok(sbip_node_sparse(at(settings, "m"), &arena, &sparse, &err));
    assert_memory_equal(sparse.start, ((size_t[]){0, 2, 3}), 3 * sizeof(size_t));
    assert_memory_equal(sparse.column, ((size_t[]){0, 2, 2}), 3 * sizeof(size_t));
    assert_memory_equal(sparse.value, ((double[]){1, 2, 3}), 3 * sizeof(double));
    assert_ok(sbip_node_dense(at(settings, "one"), &arena, &dense, &err));
    assert_true(dense.rows == 1 && dense.columns == 1 && dense.value[0] == 7);
    assert_fails(sbip_node_dense(at(settings, "ragged"), &arena, &dense, &err), SBIP_BAD_INPUT, "ragged[1]");
    assert_fails(sbip_node_dense(at(settings, "none"), &arena, &dense, &err), SBIP_BAD_INPUT, "no numbers");
    assert_fails(sbip_node_dense(at(settings, "comma"), &arena, &dense, &err), SBIP_BAD_INPUT,
                 "decimal point");
    assert_fails(sbip_node_vector(at(settings, "m"), &arena, &dense.rows, &dense.value, &err), SBIP_BAD_INPUT,
                 "2 x 3");
    sbip_arena_free(&arena);
    sbip_settings_free(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_as_the_c_library_does),
        cmocka_unit_test(only_whole_finite_numbers_pass),
        cmocka_unit_test(numbers_do_not_depend_on_the_locale),
        cmocka_unit_test(counts_are_whole_and_exact),
        cmocka_unit_test(messages_name_the_file_line_and_key),
        cmocka_unit_test(letter_case_is_free_but_no_way_to_repeat_a_key),
        cmocka_unit_test(broken_and_hostile_documents_are_refused),
        cmocka_unit_test(aliases_of_long_text_are_bounded),
        cmocka_unit_test(quotes_around_a_number_reach_the_other_ranks),
        cmocka_unit_test(any_text_reaches_the_other_ranks),
        cmocka_unit_test(unreadable_files_are_refused),
        cmocka_unit_test(set_replaces_adds_and_removes),
        cmocka_unit_test(files_are_relative_to_the_problem),
        cmocka_unit_test(inline_matrices_keep_their_shape),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
