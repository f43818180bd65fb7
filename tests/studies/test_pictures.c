/* What --output writes. */
#include "tests/cli/program.h"

static char text[1 << 23];

static const char *contents(const char *path) {
    read_file(path, text, sizeof text);
    return text;
}

/* The number in a column, counted from 0, of the CSV line that `line` starts. */
static double cell_of(const char *line, size_t column) {
    for (size_t c = 0; c < column; c++) line = strchr(line, ',') + 1;
    return strtod(line, NULL);
}

static const char *next_line(const char *line) { return strchr(line, '\n') + 1; }

/* For a + 2 b + 3 a b on [-1, 1]^2, the variances are 1/3, 4/3 and 1, and a = P1(a) / sqrt(3). */
static void chaos_and_indices_are_those_of_a_polynomial(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [5*a, a+b], qoi: [a+2*b+3*a*b]}\nparameters: "
                         "[{name: a}, {name: b}]\n"
                         "data: [1, 0]\nnoise: {covariance: [[2, 1], [1, 3]]}");
    assert_exits(0, "p.yaml", "--output", "new/folder");
    const char *a = strstr(contents("new/folder/sobol.csv"), "\n\"a\""), *b = strstr(text, "\n\"b\"");
    assert_near(cell_of(a, 4), 1.0 / 8, 1e-9);
    assert_near(cell_of(a, 5), 4.0 / 8, 1e-9);
    assert_near(cell_of(b, 5), 7.0 / 8, 1e-9);
    const char *term = strstr(contents("new/folder/chaos.csv"), "\n\"P1(a)\"");
    assert_near(cell_of(term, 1), 5 / sqrt(3), 1e-9);
    assert_near(cell_of(term, 2), 1 / sqrt(3), 1e-9);
    assert_near(cell_of(strstr(text, "\n\"1\""), 1), 0, 1e-9);
    assert_near(cell_of(strstr(text, "\n\"P1(a) P1(b)\""), 3), 1, 1e-9);
}

static void a_model_that_no_polynomial_follows_gets_no_indices(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [y1, y2], qoi: sin(3000*y1*y2)*(abs(y1) > 0.5)}\n"
                         "parameters: 2\ndata: [0, 0]\nnoise: {std: 0.01}");
    assert_exits(0, "p.yaml", "--output", "wild");
    assert_contains(contents("wild/report.html"), "no polynomial followed the model");
    assert_int_equal(access("wild/sobol.csv", F_OK), -1);
}

/* The data sit where the blur's rows are centred, and the band is that of a normal posterior. */
static void a_signal_is_shown_with_its_truth_and_data(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: linear, blur: {std: 0.15, points: 3}}\n"
                         "parameters: {count: 8, besov: {s: 1, p: 2}}\n"
                         "data: {truth: [0, 1, 2, 3, 4, 5, 6, 7]}\nnoise: {std: 0.1}");
    assert_exits(0, "p.yaml", "--json", "--output", "signal");
    const char *line = next_line(next_line(contents("signal/signal.csv")));
    assert_near(cell_of(line, 0), 1.5 / 8, 0);
    assert_near(cell_of(line, 1), number_at("parameters.mean.1"), 0);
    assert_near(cell_of(line, 5), number_at("parameters.band.upper.1"), 0);
    assert_near(cell_of(line, 5) - cell_of(line, 1), 1.959963984540054 * cell_of(line, 2), 1e-12);
    assert_near(cell_of(line, 8), 1, 0);
    assert_near(cell_of(next_line(contents("signal/fit.csv")), 0), 0.5 / 3, 1e-6);
}

static void marginals_and_points_follow_the_posterior_under_every_method(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [k, y2, y3]}\nparameters: [{name: k, range: [2, "
                         "6]}, {}, {}]\ndata: [3, 0, 0]\nnoise: {std: [0.15, 1, 1]}");
    const char *const methods[] = {"method={}", "method={max_solves: 3000}",
                                   "method={type: qmc, samples: 65536}", "method={type: mcmc, samples: 1e5}"};
    for (size_t m = 0; m < 4; m++) {
        assert_exits(0, "p.yaml", "--json", "--set", methods[m]);
        const double plain = number_at("parameters.mean.0");
        assert_exits(0, "p.yaml", "--json", "--output", "o", "--set", methods[m]);
        assert_near(number_at("parameters.mean.0"), plain, 0);
        assert_string_equal(contents("o/result.json"), last.out);
        for (const char *line = next_line(contents("o/marginals.csv")); *line; line = next_line(line)) {
            assert_near(cell_of(line, 1),
                        exp(-pow(cell_of(line, 0) - 3, 2) / 0.045) / (0.15 * sqrt(2 * M_PI)), 0.3);
            assert_near(cell_of(line, 2), 0.25, 0);
        }
        double mean = 0;
        for (const char *line = next_line(contents("o/points.csv")); *line; line = next_line(line))
            mean += cell_of(line, 0) * cell_of(line, 1);
        assert_near(mean, 3, 0.01);
    }
}

/* u = x1 whatever the constant coefficient 2 + y1 is. */
static void fields_have_their_means_and_spreads(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: diffusion, domain: square, cells: 2, coefficient: {mean: 2, modes: "
                         "[1]}, boundary: x1, qoi: {integrals: [1]}}\nparameters: 1");
    assert_exits(0, "p.yaml", "--output", "f");
    for (const char *line = next_line(contents("f/fields.csv")); *line; line = next_line(line)) {
        assert_near(cell_of(line, 2), 2, 1e-3);
        assert_near(cell_of(line, 3), sqrt(1.0 / 3), 1e-3);
        assert_near(cell_of(line, 4), cell_of(line, 0), 1e-12);
    }
    assert_contains(contents("f/fields.vtk"), "CELLS 4 20\n4 0 1 4 3\n");
    assert_contains(text, "CELL_TYPES 4\n9\n");
    assert_contains(contents("f/fields.svg"), "</svg>");
    assert_exits(0, "p.yaml", "--output", "f", "--set", "model.domain=cube");
    assert_contains(contents("f/fields.vtk"), "CELLS 8 72\n8 0 1 4 3 9 10 13 12\n");
}

static void the_text_of_users_stays_text(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, qoi: ['-y1+(y1<0.5)']}\nparameters: 1\nstudy:\n  methods: "
                         "mc\n  max_solves: 256\n  repeats: 2\n"
                         "  cases: {\"<b>`touch ran`'&lt;\\\\\\n@style\\\"\": []}");
    assert_exits(0, "study", "convergence", "p.yaml", "--output", "t");
    assert_int_not_equal(access("t/ran", F_OK), 0);
    assert_contains(contents("t/convergence.svg"), "&lt;b>`touch ran`'");
    assert_null(strstr(contents("t/report.html"), "<b>"));
    assert_contains(text, "data:image/svg+xml");
    assert_exits(0, "p.yaml", "--output", "t");
    assert_contains(contents("t/chaos.csv"), "\"'-y1+(y1<0.5)\"");
}

static void without_gnuplot_the_scripts_are_still_written(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [y1]}\nparameters: 1\ndata: [0]\nnoise: {std: 1}");
    sbip_settings *settings;
    sbip_document *document;
    assert_ok(sbip_settings_read("p.yaml", &settings, &err));
    assert_ok(sbip_study("stability", settings, NULL, NULL, &document, &err));
    setenv("PATH", "/nonexistent", 1);
    assert_ok(sbip_document_save(document, settings, "bare", NULL, &err));
    assert_contains(contents("bare/stability.gp"), "stability.csv");
    assert_contains(contents("bare/report.html"), "gnuplot was not found");
    assert_int_not_equal(access("bare/stability.svg", F_OK), 0);
    sbip_document_free(document);
    sbip_settings_free(settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chaos_and_indices_are_those_of_a_polynomial),
        cmocka_unit_test(a_model_that_no_polynomial_follows_gets_no_indices),
        cmocka_unit_test(a_signal_is_shown_with_its_truth_and_data),
        cmocka_unit_test(marginals_and_points_follow_the_posterior_under_every_method),
        cmocka_unit_test(fields_have_their_means_and_spreads),
        cmocka_unit_test(the_text_of_users_stays_text),
        cmocka_unit_test(without_gnuplot_the_scripts_are_still_written),
    };
    return find_program() ? cmocka_run_group_tests(tests, enter_scratch, leave_scratch) : 1;
}
