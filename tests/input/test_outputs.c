/* Output that cannot be written, or that would land on an input. */
#include <dirent.h>
#include <sys/stat.h>

#include "core/status.h"
#include "tests/input/limited.h"

static const char LINE[] =
    "model: {type: formula, observe: [y1]}\nparameters: 1\ndata: [0.25]\nnoise: {std: 1}\n";

static int set_up(void **state) {
    if (!find_program() || enter_scratch(state) != 0) return -1;
    write_file("p.yaml", LINE);
    return 0;
}

static const char *contents(const char *path) {
    static char text[1 << 14];
    read_file(path, text, sizeof text);
    return text;
}

static size_t count_files(const char *path) {
    DIR *folder = opendir(path);
    assert_non_null(folder);
    size_t count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2;
}

static void a_full_disk_or_a_closed_pipe_fails_every_command(void **state) {
    (void)state;
    const char *const *const commands[] = {
        ARGUMENTS("p.yaml"),
        ARGUMENTS("p.yaml", "--json"),
        ARGUMENTS("p.yaml", "--set", "method.max_solves=2"),
        ARGUMENTS("forward", "p.yaml"),
        ARGUMENTS("check", "p.yaml", "--json"),
        ARGUMENTS("study", "stability", "p.yaml"),
        ARGUMENTS("grid", "--dimension", "9", "--level", "4"),
        ARGUMENTS("grid", "--dimension", "2", "--level", "1", "--summary"),
        ARGUMENTS("list"),
        ARGUMENTS("init", "linear"),
        ARGUMENTS("--help"),
        ARGUMENTS("--version"),
    };
    for (size_t i = 0; i < SBIP_COUNT(commands); i++) {
        expect_exit(start(commands[i], open("/dev/full", O_WRONLY), -1), 1);
        assert_contains(last.err, "No space left");
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        close(ends[0]);
        expect_exit(start(commands[i], ends[1], -1), 1);
        assert_contains(last.err, "Broken pipe");
    }
}

/* The limit is 4 KiB, which the summaries and tables keep to, and the image does not. */
static void a_failed_write_leaves_the_folder_as_it_was(void **state) {
    (void)state;
    assert_exits(0, "study", "truncation", "p.yaml", "--output", "small");
    const size_t files = count_files("small");
    char earlier[1 << 14];
    read_file("small/result.json", earlier, sizeof earlier);
    assert_exits_under("-f 8", 1, "study", "stability", "p.yaml", "--output", "small");
    assert_contains(last.err, "cannot write small/stability.svg: File too large");
    assert_contains(last.out, "Hellinger");
    assert_string_equal(contents("small/result.json"), earlier);
    assert_int_equal(count_files("small"), files);

    assert_int_equal(unlink("small/report.html") || mkdir("small/report.html", 0700), 0);
    assert_exits(1, "study", "stability", "p.yaml", "--output", "small");
    assert_contains(last.err, "small/report.html: it is a folder");
    assert_string_equal(contents("small/result.json"), earlier);
    assert_int_equal(count_files("small"), files);
}

static void a_store_that_cannot_grow_is_a_failure(void **state) {
    (void)state;
    need_a_store();
    assert_exits_under("-f 8", 1, "p.yaml", "--store", "small.db");
    assert_contains(last.err, "small.db");
    assert_exits(0, "p.yaml", "--store", "small.db");
}

static void a_failure_of_gnuplot_costs_only_the_images(void **state) {
    (void)state;
    assert_int_equal(mkdir("broken", 0700), 0);
    write_file("broken/gnuplot", "#!/bin/sh\necho '<svg'\nexit 1\n");
    assert_int_equal(chmod("broken/gnuplot", 0700), 0);
    char setting[PATH_MAX + 64];
    snprintf(setting, sizeof setting, "PATH=%s/broken:/usr/bin:/bin", (const char *)*state);
    expect_exit(start((const char *const[]){"/usr/bin/env", setting, program, "study", "stability", "p.yaml",
                                            "--output", "undrawn", NULL},
                      -1, -1),
                1);
    assert_contains(last.err, "`gnuplot stability.gp`");
    assert_contains(contents("undrawn/result.json"), "hellinger");
    assert_int_not_equal(access("undrawn/stability.svg", F_OK), 0);
}

static void the_lack_of_gnuplot_is_told(void **state) {
    (void)state;
    expect_exit(start((const char *const[]){"/bin/sh", "-c", "PATH=/nonexistent exec \"$0\" \"$@\"", program,
                                            "study", "stability", "p.yaml", "--output", "bare", NULL},
                      -1, -1),
                0);
    assert_contains(last.err, "gnuplot was not found");
    assert_exits(0, "study", "stability", "p.yaml", "--output", "bare");
    assert_string_equal(last.err, "");
}

static void a_line_of_one_point_is_drawn_as_a_mark(void **state) {
    (void)state;
    assert_exits(0, "p.yaml", "--output", "lone", "--set", "method={type: mc, samples: 64}");
    assert_contains(contents("lone/progress.gp"), "using 1:4 with points");
}

typedef struct {
    const char *text, *setting; /* the setting names the file `input` */
} input;

static const input inputs[] = {
    {"0.25\n", "data=input"},
    {"a,b\n1.5,2\n", "noise.std={file: input, column: b}"},
    {"%%MatrixMarket matrix array real general\n1 1\n2\n", "model={type: linear, matrix: input}"},
    {"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 0.25 0.25 0\n$EndNodes\n"
     "$Elements\n3\n1 2 0 1 2 4\n2 2 0 2 3 4\n3 2 0 3 1 4\n$EndElements\n",
     "model={type: diffusion, domain: ./input, coefficient: {mean: 1, modes: [0.5]}, source: 1, observe: "
     "{integrals: [1]}}"},
    {"while read -r y; do echo \"$y\"; done\n", "model={type: command, run: [sh, input]}"},
    {"1\n", "study.cases={unread: [input]}"},
};

static void assert_spared(const char *const *arguments, const char *path, const char *text) {
    expect_exit(start(arguments, -1, -1), 2);
    assert_contains(last.err, "result.txt is an input");
    /* A file that is there from the start is found before the run, and a new store after it. */
    if (text) {
        assert_string_equal(last.out, "");
        assert_string_equal(contents(path), text);
    } else {
        assert_contains(last.out, "Status");
    }
    assert_int_equal(count_files("o"), 1);
    assert_int_equal(unlink("o/result.txt"), 0);
}

#define INTO_O "--output", "o", "--set", "method.level=1"

static void no_kind_of_input_is_overwritten_under_any_name(void **state) {
    (void)state;
    assert_int_equal(mkdir("o", 0700), 0);
    for (size_t i = 0; i < SBIP_COUNT(inputs); i++) {
        const char *const *arguments = ARGUMENTS("p.yaml", INTO_O, "--set", inputs[i].setting);
        write_file("input", inputs[i].text);
        assert_int_equal(i % 2 ? link("input", "o/result.txt") : symlink("../input", "o/result.txt"), 0);
        assert_spared(arguments, "input", inputs[i].text);
        assert_int_equal(rename("input", "o/result.txt") || symlink("o/result.txt", "input"), 0);
        assert_spared(arguments, "input", inputs[i].text);
        assert_int_equal(unlink("input"), 0);
    }
    write_file("o/result.txt", LINE);
    assert_spared(ARGUMENTS("o/../o/result.txt", INTO_O), "o/result.txt", LINE);
    assert_exits(2, "p.yaml", "--output", "p.yaml");
    assert_contains(last.err, "not a folder");
    need_a_store();
    assert_spared(ARGUMENTS("p.yaml", INTO_O, "--store", "o/result.txt"), NULL, NULL);
    assert_exits(2, "p.yaml", "--store", "p.yaml");
    assert_string_equal(contents("p.yaml"), LINE);
}

#define STUDY_INTO(folder) "study", "stability", "p.yaml", "--output", folder

/* The file is an earlier output, which only its being named protects. */
static void a_named_file_is_spared_though_it_is_not_read(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"data: {file: n/stability.csv, column: size}\n", "data=[0.25]"},
        {"data: n/stability.csv\n", "data.truth=[0.25]"},
        {"data: [0.25]\nstudy: {cases: {a: ['data={file: n/stability.csv}']}}\n", "noise.std=2"},
    };
    assert_exits(0, STUDY_INTO("n"));
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        char yaml[256];
        snprintf(yaml, sizeof yaml,
                 "model: {type: formula, observe: [y1]}\nparameters: 1\nnoise: {std: 1}\n%s", cases[i][0]);
        write_file("q.yaml", yaml);
        assert_exits(2, "study", "stability", "q.yaml", "--output", "n", "--set", cases[i][1], "--set",
                     "study.sizes=0.5");
        assert_contains(last.err, "n/stability.csv is an input");
        assert_contains(contents("n/stability.csv"), "\n0.001,");
    }
}

static void only_unchanged_outputs_are_replaced(void **state) {
    (void)state;
    assert_int_equal(mkdir("mine", 0700), 0);
    write_file("mine/stability.csv", "by hand");
    assert_exits(2, STUDY_INTO("mine"));
    assert_contains(last.err, "mine/stability.csv would be overwritten");
    assert_contains(last.out, "Hellinger");
    assert_string_equal(contents("mine/stability.csv"), "by hand");
    assert_int_equal(count_files("mine"), 1);

    assert_int_equal(unlink("mine/stability.csv"), 0);
    assert_exits(0, STUDY_INTO("mine"));
    assert_exits(0, "study", "truncation", "p.yaml", "--output", "mine");
    assert_exits(0, STUDY_INTO("mine"), "--set", "study.sizes=0.5");
    assert_contains(contents("mine/stability.csv"), "\n0.5,");

    write_file("mine/stability.gp", "edited");
    assert_exits(2, STUDY_INTO("mine"));
    assert_string_equal(contents("mine/stability.gp"), "edited");
}

/* The model would leave a trace if it were started. */
static void a_file_in_the_way_is_found_before_the_work(void **state) {
    (void)state;
    static const char *const paths[] = {"way/result.json", "way/result.txt", "way/report.html"};
    assert_int_equal(mkdir("way", 0700), 0);
    for (size_t i = 0; i < SBIP_COUNT(paths); i++) {
        write_file(paths[i], "");
        assert_exits(2, "p.yaml", "--output", "way", "--set", "model={type: command, run: [touch, started]}");
        assert_contains(last.err, paths[i]);
        assert_int_not_equal(access("started", F_OK), 0);
        assert_exits(2, STUDY_INTO("way"));
        assert_string_equal(last.out, "");
        assert_int_equal(count_files("way"), 1);
        assert_int_equal(unlink(paths[i]), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_or_a_closed_pipe_fails_every_command),
        cmocka_unit_test(a_failed_write_leaves_the_folder_as_it_was),
        cmocka_unit_test(a_store_that_cannot_grow_is_a_failure),
        cmocka_unit_test(a_failure_of_gnuplot_costs_only_the_images),
        cmocka_unit_test(the_lack_of_gnuplot_is_told),
        cmocka_unit_test(a_line_of_one_point_is_drawn_as_a_mark),
        cmocka_unit_test(a_file_in_the_way_is_found_before_the_work),
        cmocka_unit_test(no_kind_of_input_is_overwritten_under_any_name),
        cmocka_unit_test(a_named_file_is_spared_though_it_is_not_read),
        cmocka_unit_test(only_unchanged_outputs_are_replaced),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
