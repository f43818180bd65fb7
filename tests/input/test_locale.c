/* A program that has set a locale with decimal commas gets the same bytes from the library. */
#include <dirent.h>

#include "input/file.h"
#include "tests/scratch.h"

static const char PROBLEM[] =
    "model:\n"
    "  {type: diffusion, domain: square, cells: 4, source: 1.5e1*x1 + 0.25,\n"
    "   coefficient: {mean: 1.25, modes: [0.5*x2]}, observe: {points: [[0.5, 0.25]]}}\n"
    "parameters: {count: 1, range: [-0.5, 0.75]}\n"
    "data: data.csv\n"
    "noise: {std: 0.125}\n";

static void save_run(const char *folder, sbip_error *refusal) {
    sbip_settings *settings = NULL;
    sbip_problem *problem = NULL;
    sbip_result *result = NULL;
    sbip_document *document = NULL;
    assert_ok(sbip_settings_read("p.yaml", &settings, &err));
    assert_ok(sbip_problem_new(settings, NULL, &problem, &err));
    assert_ok(sbip_portray(problem, NULL, &result, &document, &err));
    assert_ok(sbip_document_save(document, settings, folder, NULL, &err));
    sbip_document_free(document);
    sbip_result_free(result);
    sbip_problem_free(problem);
    assert_ok(sbip_settings_set(settings, "noise.std=-0.5", &err));
    assert_int_equal(sbip_problem_new(settings, NULL, &problem, refusal), SBIP_BAD_INPUT);
    sbip_settings_free(settings);
}

static const char *contents(sbip_arena *arena, const char *folder, const char *name) {
    sbip_file file;
    assert_ok(sbip_file_read(sbip_print(arena, "%s/%s", folder, name), SIZE_MAX, arena, &file, &err));
    return file.next;
}

static void every_file_and_message_is_the_same(void **state) {
    write_file("p.yaml", PROBLEM);
    write_file("data.csv", "0.31415926535897932384626\n");
    sbip_error plain, local;
    save_run("plain", &plain);
    use_decimal_commas(*state);
    save_run("local", &local);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
    assert_contains(plain.message, "not -0.5");
    assert_string_equal(local.message, plain.message);

    sbip_arena arena = {0};
    assert_contains(contents(&arena, "local", "result.json"), "is at least 1.0");
    assert_contains(contents(&arena, "local", "fields.vtk"), "0.25 0.75 0\n");
    DIR *folder = opendir("plain");
    assert_non_null(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name != '.' &&
            strcmp(contents(&arena, "plain", entry->d_name), contents(&arena, "local", entry->d_name)) != 0)
            fail_msg("%s depends on the locale", entry->d_name);
    closedir(folder);
    sbip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_file_and_message_is_the_same)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
