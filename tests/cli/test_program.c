/* The program as a user meets it: commands, exit statuses, messages, pipes and Ctrl-C. */
#include <signal.h>
#include <sys/stat.h>

#include "core/status.h"
#include "tests/cli/program.h"

/* The noise is far narrower than the prior, so the posterior is N(1.5, 0.1^2), and Z = 0.1 sqrt(2 pi) / 4. */
static const char GAUSSIAN[] = "model: {type: formula, observe: [k], qoi: [k^2]}\n"
                               "parameters: [{name: k, range: [0, 4]}]\n"
                               "data: [1.5]\n"
                               "noise: {std: 0.1}\n";

/* Jumps in ten dimensions, which no grid resolves to this tolerance. */
static const char ENDLESS[] =
    "model: {type: formula, qoi: ['2 + (sin(9*(y1+y2+y3+y4+y5+y6+y7+y8+y9+y10)) > 0.3)']}\n"
    "parameters: 10\n"
    "method: {type: smolyak, tolerance: 1e-14, max_solves: 1e12}\n";

static const char ROD[] =
    "model:\n"
    "  {type: diffusion, domain: interval, cells: 8, source: 1, observe: {points: [0.5]},\n"
    "   coefficient: {mean: 1, modes: [0.5, 0.25]}}\n"
    "parameters: 2\n";

static int set_up(void **state) {
    if (!find_program() || enter_scratch(state) != 0) return -1;
    write_file("gaussian.yaml", GAUSSIAN);
    write_file("endless.yaml", ENDLESS);
    write_file("long.yaml", /* millions of solves, and no estimate that could end them early */
               "model: {type: diffusion, domain: square, cells: 24, source: 1, qoi: {integrals: [1]},\n"
               "        coefficient: {form: exp, mean: 0, modes: sin(j*x1)/j}}\n"
               "parameters: 44\nmethod: {level: 4}\n");
    write_file("rod.yaml", ROD);
    return 0;
}

static void run_gives_the_closed_form(void **state) {
    (void)state;
    assert_exits(0, "gaussian.yaml", "--json", "--set", "method.tolerance=1e-6");
    const double evidence = 0.1 * sqrt(2 * M_PI) / 4;
    assert_string_equal(last.err, "");
    assert_string_equal(json_string_value(json_at("status")), "converged");
    assert_string_equal(json_string_value(json_at("parameters.names.0")), "k");
    assert_near(number_at("log_evidence"), log(evidence), 1e-6);
    assert_near(number_at("evidence"), evidence, 1e-7);
    assert_near(number_at("log_marginal_likelihood"), log(0.25), 1e-6);
    assert_near(number_at("parameters.mean.0"), 1.5, 2e-6);
    assert_near(number_at("parameters.std.0"), 0.1, 6e-6);
    assert_near(number_at("parameters.covariance.0.0"), 0.01, 2e-6);
    assert_near(number_at("parameters.map.0"), 1.5, 1e-7);
    assert_near(number_at("qoi.mean.0"), 2.26, 3e-6);
    assert_near(number_at("qoi.numerator.0"), 2.26 * evidence, 1e-6);
    assert_true(number_at("error.overall") <= 1e-6 && number_at("error.parameters.0") <= 2e-6);
    assert_true(number_at("work.solves") > 0);
}

static void text_is_the_same_at_any_thread_count(void **state) {
    (void)state;
    assert_exits(0, "run", "gaussian.yaml", "--threads", "1");
    assert_contains(last.out, "converged");
    assert_contains(last.out, "\nk  ");
    assert_null(strstr(last.out, "WARNING"));
    char *first = strdup(last.out);
    assert_exits(0, "--threads=3", "--quiet", "gaussian.yaml");
    assert_string_equal(last.out, first);
    free(first);
}

static void data_that_the_model_cannot_explain_bring_a_warning(void **state) {
    (void)state;
    assert_exits(0, "gaussian.yaml", "--set", "data=[[1], [2]]");
    assert_contains(last.out, "chi^2 = 50 ");
    assert_contains(last.out, "WARNING");
}

static void an_unconverged_result_is_printed_as_such(void **state) {
    (void)state;
    assert_exits(3, "endless.yaml", "--set", "method.max_solves=200", "--json");
    assert_string_equal(json_string_value(json_at("status")), "not-converged");
    assert_contains(last.err, json_string_value(json_at("advice")));
    assert_true(number_at("work.solves") <= 200);
}

static void forward_solves_once(void **state) {
    (void)state;
    assert_exits(0, "forward", "gaussian.yaml", "--json");
    assert_near(number_at("observations.0"), 2, 0);
    assert_near(number_at("qoi.0"), 4, 0);
    assert_near(number_at("potential"), 12.5, 1e-13);
    /* u(1/2) = 1 / (8 a), with a = 1 - 0.5 + 0.125. */
    assert_exits(0, "forward", "rod.yaml", "--at", "-1, 0.5", "--json");
    assert_near(number_at("observations.0"), 0.2, 1e-14);
    assert_exits(0, "forward", "rod.yaml", "--at", "[-1,0.5]");
    assert_contains(last.out, " 0.2\n");
    assert_exits(1, "forward", "gaussian.yaml", "--set", "model.qoi=[1/(k-2)]");
}

static void check_reports_and_refuses(void **state) {
    (void)state;
    assert_exits(0, "check", "rod.yaml", "--json");
    assert_true(json_is_true(json_at("well_posed")));
    assert_near(number_at("coercivity"), 0.25, 1e-12);
    assert_near(number_at("truncation.operator.1"), 0.25, 1e-12);
    assert_exits(0, "check", "rod.yaml");
    assert_contains(last.out, "0.75");
    assert_exits(2, "check", "rod.yaml", "--json", "--set", "model.coefficient.mean=0.5");
    assert_true(json_is_false(json_at("well_posed")));
    assert_contains(last.err, "ill posed");
}

static void repeated_measurements_may_not_end_with_their_sums(void **state) {
    (void)state;
    write_file("counts.txt", "12 30\n15 28\n11 35\n14 31\n52 124\n");
    write_file("counts.yaml", "model: {type: formula, observe: [y1, y2]}\nparameters: {count: 2, range: [0, "
                              "50]}\ndata: counts.txt\nnoise: {std: 2}");
    assert_exits(2, "counts.yaml");
    assert_contains(last.err, "the last row holds the sum");
}

static void grid_prints_simpsons_rule(void **state) {
    (void)state;
    assert_exits(0, "grid", "--dimension", "1", "--level", "1");
    const char *line = last.out + strlen("y1,weight\n");
    assert_memory_equal(last.out, "y1,weight\n", (size_t)(line - last.out));
    for (size_t i = 0; i < 3; i++) {
        char *end = NULL;
        const double y = strtod(line, &end), weight = strtod(end + 1, &end);
        assert_true(y == 0 || fabs(y) == 1);
        assert_near(weight, y == 0 ? 4.0 / 6 : 1.0 / 6, 1e-15);
        line = end + 1;
    }
    assert_string_equal(line, "");
    assert_exits(0, "grid", "--dimension", "10", "--level", "2", "--summary", "--json");
    assert_near(number_at("points"), 221, 0);
    assert_near(number_at("weight_sum"), 1, 1e-14);
}

static void a_large_grid_is_printed_to_the_last_bit(void **state) {
    (void)state;
    enum { DIMENSION = 8 };
    assert_exits(0, "grid", "--dimension", "8", "--level", "5", "--rule", "gauss-legendre", "--weights",
                 "1,1,1,1,1,1,1,2", "--json");
    sbip_grid *grid = NULL;
    assert_ok(sbip_grid_new("gauss-legendre", DIMENSION, 5, (double[]){1, 1, 1, 1, 1, 1, 1, 2}, &grid, &err));
    const json_t *nodes = json_at("nodes"), *weights = json_at("weights");
    assert_int_equal(json_array_size(nodes), sbip_grid_size(grid));
    for (size_t i = 0; i < sbip_grid_size(grid); i++) {
        double y[DIMENSION];
        sbip_grid_nodes(grid, i, 1, y);
        for (size_t j = 0; j < DIMENSION; j++)
            assert_near(json_number_value(json_array_get(json_array_get(nodes, i), j)), y[j], 0);
        assert_near(json_number_value(json_array_get(weights, i)), sbip_grid_weights(grid)[i], 0);
    }
    sbip_grid_free(grid);
}

static void every_listed_model_has_a_starter_that_runs(void **state) {
    (void)state;
    assert_exits(0, "list", "--json");
    json_t *models = json_incref(json_at("models"));
    assert_true(json_array_size(models) > 0);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(models, i), "name"));
        assert_exits(0, "list");
        assert_contains(last.out, name);
        assert_exits(0, "init", name);
        write_file("starter.yaml", last.out);
        if (!needs_preparation(name)) assert_exits(0, "starter.yaml");
    }
    json_decref(models);
}

static void help_and_version_are_no_errors(void **state) {
    (void)state;
    assert_exits(0, "grid", "--help");
    assert_contains(last.out, "Usage:");
    assert_exits(0, "--version");
    assert_contains(last.out, sbip_version());
}

static void bad_usage_gets_one_line_and_no_output(void **state) {
    (void)state;
    const struct {
        const char *const *arguments, *part;
    } cases[] = {
        {ARGUMENTS("--json"), "give a problem file"},
        {ARGUMENTS("absent.yaml"), "cannot read absent.yaml"},
        {ARGUMENTS("chek", "rod.yaml"), "'chek' is no command"},
        {ARGUMENTS("rod.yaml", "rod.yaml"), "smolyak-bip: run takes one file"},
        {ARGUMENTS("rod.yaml", "--output", "--json"), "--output needs a value, and '--json'"},
        {ARGUMENTS("rod.yaml", "--store", "--set=noise.std=1"), "--store needs a value"},
        {ARGUMENTS("rod.yaml", "--output", "-h"), "--output needs a value"},
        {ARGUMENTS("rod.yaml", "--threads=--json"), "expected a whole number"},
        {ARGUMENTS("check"), "needs a problem file"},
        {ARGUMENTS("list", "more"), "no use for 'more'"},
        {ARGUMENTS("rod.yaml", "--jason"), "'--jason'"},
        {ARGUMENTS("rod.yaml", "--set"), "--set needs a value"},
        {ARGUMENTS("rod.yaml", "--at", "0,0"), "--at does not apply to run"},
        {ARGUMENTS("rod.yaml", "--threads", "0"), "--threads"},
        {ARGUMENTS("rod.yaml", "--set", "method.tolerence=1"),
         "--set method.tolerence: unknown key; did you"},
        {ARGUMENTS("rod.yaml", "--set", "parameters=\"\\e[2J\\n\""), "'?[2J '"},
        {ARGUMENTS("forward", "rod.yaml", "--at", "0"), "(2), not 1"},
        {ARGUMENTS("forward", "rod.yaml", "--at", "0,,0"), "--at"},
        {ARGUMENTS("forward", "rod.yaml", "--at", "0,1x"), "'1x'"},
        {ARGUMENTS("grid", "--level", "1"), "--dimension is missing"},
        {ARGUMENTS("grid", "--dimension", "2", "--level", "-1"), "'-1'"},
        {ARGUMENTS("grid", "--dimension", "2", "--level", "1", "--weights", "1"), "one per dimension"},
        {ARGUMENTS("init", "heat"), "diffusion"},
        {ARGUMENTS("init", "difusion"), "there is no model type 'difusion'; did you mean 'diffusion'?"},
        {ARGUMENTS("grid", "--dimension", "2", "--level", "1", "--rule", "lejo"), "did you mean 'leja'?"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        expect_exit(start(cases[i].arguments, -1, -1), 2);
        assert_contains(last.err, cases[i].part);
        assert_string_equal(strchr(last.err, '\n'), "\n");
        assert_string_equal(last.out, "");
    }
}

static void ctrl_c_prints_the_best_result_so_far(void **state) {
    (void)state;
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    char name[64] = "", shown[1 << 16] = "";
    assert_int_equal(ptsname_r(terminal, name, sizeof name), 0);
    const pid_t child = start(ARGUMENTS("long.yaml", "--json"), -1, open(name, O_WRONLY | O_NOCTTY));
    /* Progress on the terminal, with some solves in it, shows that the run has begun. */
    size_t size = 0;
    while (size < 9 || strcmp(shown + size - 7, " solves") != 0 || strncmp(shown + size - 9, " 0", 2) == 0)
        assert_int_equal(read(terminal, shown + size++, 1), 1);
    kill(child, SIGINT);
    for (ssize_t got; (got = read(terminal, shown + size, sizeof shown - 1 - size)) > 0;) size += (size_t)got;
    expect_exit(child, 3);
    close(terminal);
    assert_contains(shown, " solves");
    assert_contains(shown, "    \rsmolyak-bip: not converged");
    assert_string_equal(json_string_value(json_at("status")), "not-converged");
    assert_true(number_at("work.solves") > 0);
}

static void ctrl_c_outside_a_run_kills(void **state) {
    (void)state;
    assert_int_equal(mkfifo("slow.yaml", 0600), 0);
    signal(SIGINT, SIG_DFL);
    const pid_t child = start(ARGUMENTS("slow.yaml"), -1, -1);
    const int writer = open("slow.yaml", O_WRONLY); /* waits until the program is reading */
    kill(child, SIGINT);
    expect_exit(child, -SIGINT);
    close(writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_gives_the_closed_form),
        cmocka_unit_test(text_is_the_same_at_any_thread_count),
        cmocka_unit_test(data_that_the_model_cannot_explain_bring_a_warning),
        cmocka_unit_test(an_unconverged_result_is_printed_as_such),
        cmocka_unit_test(forward_solves_once),
        cmocka_unit_test(check_reports_and_refuses),
        cmocka_unit_test(repeated_measurements_may_not_end_with_their_sums),
        cmocka_unit_test(grid_prints_simpsons_rule),
        cmocka_unit_test(a_large_grid_is_printed_to_the_last_bit),
        cmocka_unit_test(every_listed_model_has_a_starter_that_runs),
        cmocka_unit_test(help_and_version_are_no_errors),
        cmocka_unit_test(bad_usage_gets_one_line_and_no_output),
        cmocka_unit_test(ctrl_c_prints_the_best_result_so_far),
        cmocka_unit_test(ctrl_c_outside_a_run_kills),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
