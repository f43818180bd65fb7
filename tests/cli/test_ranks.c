/* The program under mpiexec. */
#include <signal.h>

#include "tests/cli/digits.h"

#ifndef MPIEXEC
#define MPIEXEC "mpiexec"
#endif

#define LAUNCH(...) start((const char *const[]){"/usr/bin/env", MPIEXEC, __VA_ARGS__, NULL}, -1, -1)
#define assert_ranks_exit(status, ...) expect_exit(LAUNCH("-n", "3", program, __VA_ARGS__), status)

/* Millions of solves, on a mesh that each rank looks for in its own working folder. */
static const char LONG[] =
    "model: {type: diffusion, domain: /proc/self/cwd/mesh.msh, source: 1,\n"
    "        qoi: {integrals: [1]}, coefficient: {form: exp, mean: 0, modes: sin(j*x1)/j}}\n"
    "parameters: 44\nmethod: {level: 4}\n";

static int set_up(void **state) {
    if (!find_program() || enter_scratch(state) != 0) return -1;
    write_file("plate.yaml", PLATE);
    write_file("long.yaml", LONG);
    /* A run that hangs then fails its test, and leaves no ranks behind. */
    setenv("MPIEXEC_TIMEOUT", "120", 1);
    /* MPI's plugins leak, and are unloaded before a sanitizer could tell whose leaks those are. */
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
    /* mpiexec would forward the terminal's input. */
    return freopen("/dev/null", "r", stdin) ? symlink(TEST_SOURCES "/../doc/examples/bracket.msh", "mesh.msh")
                                            : -1;
}

static void assert_said_once(const char *part) {
    assert_contains(last.err, part);
    assert_contains(last.err, "smolyak-bip: ");
    assert_null(strstr(strstr(last.err, "smolyak-bip: ") + 1, "smolyak-bip: "));
    assert_string_equal(last.out, "");
}

static void ranks_print_the_digits_of_one_process_once(void **state) {
    (void)state;
    const char *const methods[] = {"method={level: 4}", "method={tolerance: 1e-2}",
                                   "method={type: qmc, samples: 512}"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        assert_exits(0, "plate.yaml", "--json", "--set", methods[i], "--threads", "1");
        char *alone = strdup(last.out);
        assert_ranks_exit(0, "plate.yaml", "--json", "--set", methods[i], "--threads", "2");
        assert_string_equal(last.out, alone);
        assert_string_equal(last.err, "");
        free(alone);
    }
}

static void the_store_keeps_every_ranks_solves(void **state) {
    (void)state;
    assert_exits(0, "plate.yaml", "--json");
    char *alone = digits();
    assert_ranks_exit(0, "plate.yaml", "--json", "--store", "ranks.db");
    assert_true(number_at("work.solves") > 0);
    assert_digits(alone);
    assert_exits(0, "plate.yaml", "--json", "--store", "ranks.db");
    assert_near(number_at("work.solves"), 0, 0);
    assert_digits(alone);
    assert_ranks_exit(0, "plate.yaml", "--json", "--store", "ranks.db");
    assert_near(number_at("work.solves"), 0, 0);
    assert_digits(alone);
    free(alone);
}

static void a_failure_on_a_worker_ends_all_with_its_message(void **state) {
    (void)state;
    assert_int_equal(mkdir("bare", 0700), 0);
    expect_exit(
        LAUNCH("-n", "1", program, "long.yaml", ":", "-n", "2", "-wdir", "bare", program, "long.yaml"), 2);
    assert_said_once("mesh.msh");
    assert_contains(last.err, "on another rank");
}

/* The program fails only where its environment says so, and rank 0 alone would take hours. */
static void a_failed_solve_on_a_worker_ends_all_with_its_message(void **state) {
    (void)state;
    write_file("fragile.sh", "while read -r y; do\n"
                             "  [ -z \"$BREAK\" ] || { echo out of licences >&2; exit 7; }\n"
                             "  echo 1\n"
                             "done\n");
    write_file("fragile.yaml", "model: {type: command, run: [sh, fragile.sh]}\nparameters: 2\n"
                               "method: {type: mc, samples: 1e9, max_solves: 1e10}\n");
    expect_exit(
        LAUNCH("-n", "2", program, "fragile.yaml", ":", "-n", "1", "env", "BREAK=1", program, "fragile.yaml"),
        1);
    assert_said_once("out of licences");
}

static void ranks_store_the_solves_of_a_command(void **state) {
    (void)state;
    write_file("first.sh", "while read -r y rest; do sleep 0.01; echo \"$y\"; done\n");
    write_file("first.yaml",
               "model: {type: command, run: [sh, first.sh]}\nparameters: 4\nmethod: {level: 2}\n");
    assert_ranks_exit(0, "first.yaml", "--json", "--store", "command.db");
    assert_near(number_at("qoi.std.0"), sqrt(1.0 / 3), 1e-14);
    char *spread = digits();
    assert_exits(0, "first.yaml", "--json", "--store", "command.db");
    assert_near(number_at("work.solves"), 0, 0);
    assert_digits(spread);
    free(spread);
}

static void a_worker_with_another_input_file_is_refused(void **state) {
    (void)state;
    static char mesh[1 << 20];
    read_file("mesh.msh", mesh, sizeof mesh - 1);
    mesh[strlen(mesh)] = '\n';
    assert_int_equal(mkdir("edited", 0700), 0);
    write_file("edited/mesh.msh", mesh);
    expect_exit(LAUNCH("-n", "1", program, "long.yaml", "--store", "edited.db", ":", "-n", "1", "-wdir",
                       "edited", program, "long.yaml"),
                1);
    assert_said_once("the model's files differ");
}

static void a_killed_worker_ends_all(void **state) {
    (void)state;
    const pid_t launcher = LAUNCH("-n", "1", program, "long.yaml", "--store", "killed.db", ":", "-n", "1",
                                  "sh", "-c", "echo $$ > worker && exec \"$0\" long.yaml", program);
    await_solves(launcher, "killed.db-wal");
    assert_false(has_ended(launcher));
    char worker[32];
    read_file("worker", worker, sizeof worker);
    const pid_t victim = (pid_t)strtol(worker, NULL, 10);
    assert_true(victim > 1);
    assert_int_equal(kill(victim, SIGKILL), 0);
    assert_int_not_equal(finish(launcher), 0);
    assert_contains(last.out, "signal 9");
}

static void bad_input_ends_all_with_one_message(void **state) {
    (void)state;
    write_file("bad.yaml", "model: {type: formula, qio: y1}\nparameters: 1\n");
    assert_ranks_exit(2, "bad.yaml");
    assert_said_once("qio");
    assert_ranks_exit(2, "plate.yaml", "--frobnicate");
    assert_said_once("--frobnicate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_print_the_digits_of_one_process_once),
        cmocka_unit_test(the_store_keeps_every_ranks_solves),
        cmocka_unit_test(a_failure_on_a_worker_ends_all_with_its_message),
        cmocka_unit_test(a_failed_solve_on_a_worker_ends_all_with_its_message),
        cmocka_unit_test(ranks_store_the_solves_of_a_command),
        cmocka_unit_test(a_worker_with_another_input_file_is_refused),
        cmocka_unit_test(a_killed_worker_ends_all),
        cmocka_unit_test(bad_input_ends_all_with_one_message),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
