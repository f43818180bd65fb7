/* --store, with real processes: reuse, kills, a full disk, edits, and files that are no store. */
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "tests/cli/digits.h"

#define SAMPLES TEST_SOURCES "/cli/stores/"

/* For the default method, which also asks for Jacobians. */
static const char ROD[] = "model:\n"
                          "  {type: diffusion, domain: interval, cells: 16, source: 10,\n"
                          "   coefficient: {form: exp, mean: 0, modes: [0.3, 0.2*x1]},\n"
                          "   observe: {points: [0.5]}}\n"
                          "parameters: 2\n"
                          "data: {truth: [0.2, -0.4]}\n"
                          "noise: {std: 0.3}\n";

static char *unbroken; /* the digits of PLATE without a store */

static int set_up(void **state) {
    if (!find_program() || enter_scratch(state) != 0) return -1;
    write_file("plate.yaml", PLATE);
    write_file("rod.yaml", ROD);
    assert_exits(0, "plate.yaml", "--json");
    unbroken = digits();
    return 0;
}

static int tear_down(void **state) {
    free(unbroken);
    return leave_scratch(state);
}

typedef struct {
    char bytes[1 << 16];
    size_t size;
} contents;

static void read_bytes(const char *path, contents *file) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    file->size = fread(file->bytes, 1, sizeof file->bytes, stream);
    fclose(stream);
    assert_true(file->size < sizeof file->bytes);
}

static void copy_file(const char *from, const char *to) {
    static contents file;
    read_bytes(from, &file);
    write_bytes(to, file.bytes, file.size);
}

static void execute(const char *path, const char *sql) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

static void assert_work(bool solved, bool reused) {
    assert_int_equal(number_at("work.solves") > 0, solved);
    assert_int_equal(number_at("work.reused") > 0, reused);
}

static void a_repeated_run_solves_nothing(void **state) {
    (void)state;
    assert_exits(0, "rod.yaml", "--json");
    assert_work(true, false);
    char *plain = digits();
    assert_exits(0, "rod.yaml", "--json", "--store", "repeat.db", "--threads", "3");
    assert_true(number_at("work.solves") > 0);
    assert_digits(plain);
    assert_exits(0, "rod.yaml", "--json", "--store", "repeat.db", "--threads", "1");
    assert_work(false, true);
    assert_digits(plain);
    free(plain);
}

static void a_repeated_study_solves_nothing(void **state) {
    (void)state;
    char *first = NULL;
    for (int run = 0; run < 2; run++) {
        assert_exits(0, "study", "mesh", "rod.yaml", "--json", "--store", "study.db", "--set",
                     "study.cells=[4, 8, 16]");
        assert_int_equal(number_at("work.solves") > 0, run == 0);
        if (run == 0) first = digits();
    }
    assert_digits(first);
    free(first);
}

/* Against a store of its own, since a run may also come back to its own points. */
static void other_questions_reuse_the_solves(void **state) {
    (void)state;
    const char *const changes[] = {"method.tolerance=1e-5", "data=[1.3]", "noise.std=0.25"};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        remove("cold.db");
        remove("warm.db");
        assert_exits(0, "rod.yaml", "--json", "--store", "cold.db", "--set", changes[i]);
        const double cold = number_at("work.solves");
        char *want = digits();
        assert_exits(0, "rod.yaml", "--json", "--store", "warm.db");
        assert_exits(0, "rod.yaml", "--json", "--store", "warm.db", "--set", changes[i]);
        assert_true(number_at("work.solves") < cold);
        assert_digits(want);
        free(want);
    }
}

static void a_finer_grid_solves_only_its_new_points(void **state) {
    (void)state;
    /* Clenshaw-Curtis grids in two dimensions have 13 and 29 points. */
    write_file("grid.yaml", "model: {type: formula, qoi: exp(y1*y2)}\nparameters: 2\nmethod: {level: 2}\n");
    assert_exits(0, "grid.yaml", "--json", "--store", "grid.db");
    assert_near(number_at("work.solves"), 13, 0);
    assert_exits(0, "grid.yaml", "--json", "--store", "grid.db", "--set", "method.level=3");
    assert_near(number_at("work.solves"), 29 - 13, 0);
}

static void a_killed_run_goes_on(void **state) {
    (void)state;
    const char *const *command = ARGUMENTS("plate.yaml", "--json", "--store", "killed.db", "--threads", "2");
    bool was_midway = false;
    /* On a busy machine the kill may come too late. */
    for (int attempt = 0; attempt < 10 && !was_midway; attempt++) {
        remove("killed.db");
        const pid_t child = start(command, -1, -1);
        await_solves(child, "killed.db-wal");
        kill(child, SIGKILL);
        const int status = finish(child);
        expect_exit(start(command, -1, -1), 0);
        assert_digits(unbroken);
        was_midway = status == -SIGKILL && number_at("work.solves") > 0;
    }
    assert_true(was_midway);
    const double resumed = number_at("work.solves");
    assert_exits(0, "plate.yaml", "--json", "--store", "whole.db");
    assert_true(resumed < number_at("work.solves"));
}

static pid_t start_with_room(const char *const *command, rlim_t bytes) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}), 0);
    const pid_t child = start(command, -1, -1);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    return child;
}

/* The disk fills at the file's header, at the log's index, and among the solves. */
static void a_run_goes_on_after_a_full_disk(void **state) {
    (void)state;
    const char *const *command = ARGUMENTS("plate.yaml", "--json", "--store", "full.db");
    const rlim_t rooms[] = {2000, 10000, 150000}; /* clang's OpenMP needs a file of 1,024 bytes to start */
    double solves[3];
    for (size_t i = 0; i < 3; i++) {
        remove("full.db");
        expect_exit(start_with_room(command, rooms[i]), 1);
        assert_contains(last.err, "the store full.db");
        assert_string_equal(last.out, "");
        expect_exit(start(command, -1, -1), 0);
        assert_digits(unbroken);
        solves[i] = number_at("work.solves");
    }
    assert_true(solves[2] > 0 && solves[2] < solves[0]);
}

static void two_runs_share_a_store(void **state) {
    (void)state;
    const char *const *command = ARGUMENTS("plate.yaml", "--json", "--store", "shared.db");
    const pid_t first = start(command, open("first", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), -1),
                second = start(command, -1, -1);
    expect_exit(second, 0);
    assert_digits(unbroken);
    assert_int_equal(rename("first", "out"), 0);
    expect_exit(first, 0);
    assert_digits(unbroken);
    expect_exit(start(command, -1, -1), 0);
    assert_work(false, true);
    assert_digits(unbroken);
}

static double solve_once(const char *text) {
    write_file("edited.yaml", text);
    assert_exits(0, "forward", "edited.yaml", "--json", "--store", "edited.db", "--at", "0.5,0.25");
    return number_at("qoi.0");
}

static void an_edited_model_gets_no_stale_values(void **state) {
    (void)state;
    assert_near(solve_once("model: {type: formula, qoi: y1 - y2}\nparameters: 2"), 0.25, 0);
    assert_near(solve_once("model: {type: formula, qoi: y1 + y2}\nparameters: 2"), 0.75, 0);
    assert_near(solve_once("model: {type: formula, qoi: a - b}\n"
                           "parameters: [{name: a, range: [0, 1]}, {name: b, range: [0, 1]}]"),
                0.25, 0);
    assert_near(solve_once("model: {type: formula, qoi: a - b}\n"
                           "parameters: [{name: b, range: [0, 1]}, {name: a, range: [0, 1]}]"),
                -0.25, 0);
}

/* The sample's QoI is 1 / (a + y1), for the matrix's first entry a. Simpson's rule gives its mean. */
static void assert_sample_mean(double a) {
    assert_near(number_at("qoi.mean.0"), (1 / (a - 1) + 4 / a + 1 / (a + 1)) / 6, 1e-15);
}

static void an_edited_input_file_gets_no_stale_values(void **state) {
    (void)state;
    copy_file(SAMPLES "sample.yaml", "sample.yaml");
    const char *const matrices[] = {"4, 0\n0, 2\n", "5, 0\n0, 2\n", "4, 0\n0, 2\n"};
    for (size_t i = 0; i < 3; i++) {
        /* Neither the size nor the time shows the change. */
        write_file("stiffness.csv", matrices[i]);
        assert_int_equal(utimensat(AT_FDCWD, "stiffness.csv", (struct timespec[2]){{0}}, 0), 0);
        assert_exits(0, "sample.yaml", "--json", "--store", "input.db");
        assert_sample_mean(strtod(matrices[i], NULL));
        assert_int_equal(number_at("work.solves") > 0, i < 2);
    }
}

/* The script is among the command's arguments. The file that it reads is not, and needs a new revision. */
static void a_command_is_known_by_its_script_and_its_revision(void **state) {
    (void)state;
    const char *problem = "model: {type: command, run: [sh, model.sh]}\nparameters: 2";
    write_file("model.sh", "while read -r y; do echo 1; done\n");
    assert_near(solve_once(problem), 1, 0);
    write_file("model.sh", "while read -r y; do cat unseen; done\n");
    write_file("unseen", "2\n");
    assert_near(solve_once(problem), 2, 0);
    write_file("unseen", "3\n");
    assert_near(solve_once("model: {timeout: 99, run: [sh, model.sh], type: command}\nparameters: 2"), 2, 0);
    assert_near(solve_once("model: {type: command, run: [sh, model.sh], revision: 2}\nparameters: 2"), 3, 0);
}

static void the_models_settings_are_not_kept(void **state) {
    (void)state;
    static contents file;
    write_file("secret.yaml", "model: {type: command, run: [env, PASSWORD=hunter2, cat]}\nparameters: 1");
    assert_exits(0, "secret.yaml", "--set", "method.level=1", "--store", "secret.db");
    read_bytes("secret.db", &file);
    assert_non_null(memmem(file.bytes, file.size, "command", strlen("command")));
    assert_null(memmem(file.bytes, file.size, "hunter2", strlen("hunter2")));
}

static void assert_refused(const char *path, const char *cause) {
    static contents before, after;
    read_bytes(path, &before);
    assert_exits(2, "rod.yaml", "--store", path);
    assert_contains(last.err, path);
    assert_contains(last.err, cause);
    read_bytes(path, &after);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    char log[64];
    snprintf(log, sizeof log, "%s-wal", path);
    assert_int_not_equal(access(log, F_OK), 0);
}

static void a_file_that_is_no_store_is_left_alone(void **state) {
    (void)state;
    write_file("newline", "\n");
    execute("foreign.db", "CREATE TABLE solves (x); INSERT INTO solves VALUES (1)");
    execute("logged.db", "PRAGMA journal_mode = WAL; CREATE TABLE notes (x)");
    execute("marked.db", "PRAGMA application_id = 7");
    const char *const paths[] = {"rod.yaml", "newline", "foreign.db", "logged.db", "marked.db"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) assert_refused(paths[i], "is not a store");
    assert_exits(2, "rod.yaml", "--store", ".");
    assert_contains(last.err, "is not a store");
    assert_exits(2, "rod.yaml", "--store", "absent/solves.db");
    assert_contains(last.err, "absent/solves.db");
}

static void a_newer_format_is_refused(void **state) {
    (void)state;
    copy_file(SAMPLES "format-1.db", "newer.db");
    execute("newer.db", "PRAGMA user_version = 2");
    assert_refused("newer.db", "has format 2");
}

static void the_sample_of_format_1_is_reused_whole(void **state) {
    (void)state;
    const char *problem = SAMPLES "sample.yaml";
    copy_file(SAMPLES "format-1.db", "old.db");
    assert_exits(0, problem, "--json", "--store", "old.db");
    assert_work(false, true);
    assert_sample_mean(4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_run_solves_nothing),
        cmocka_unit_test(a_repeated_study_solves_nothing),
        cmocka_unit_test(other_questions_reuse_the_solves),
        cmocka_unit_test(a_finer_grid_solves_only_its_new_points),
        cmocka_unit_test(a_killed_run_goes_on),
        cmocka_unit_test(a_run_goes_on_after_a_full_disk),
        cmocka_unit_test(two_runs_share_a_store),
        cmocka_unit_test(an_edited_model_gets_no_stale_values),
        cmocka_unit_test(an_edited_input_file_gets_no_stale_values),
        cmocka_unit_test(a_command_is_known_by_its_script_and_its_revision),
        cmocka_unit_test(the_models_settings_are_not_kept),
        cmocka_unit_test(a_file_that_is_no_store_is_left_alone),
        cmocka_unit_test(a_newer_format_is_refused),
        cmocka_unit_test(the_sample_of_format_1_is_reused_whole),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
