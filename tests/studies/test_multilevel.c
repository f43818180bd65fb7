/* Averages over measurements, against closed forms. */
#include "tests/studies/studies.h"

/* With G = y far inside the box, the posterior is N(delta, s^2): E[y^2 | delta] = delta^2 + s^2. */
#define DIRECT                                                                                               \
    "model: {type: formula, observe: [y1, y2, y3], qoi: [y1^2, 1e200*(1+y2)]}\nparameters: 3\nnoise: {std: " \
    "0.05}\n"

static void multilevel_averages_over_the_noise_at_rate_one_half(void **state) {
    (void)state;
    write_file("p.yaml", DIRECT "study: {truth: [0.3, -0.2, 0], tolerance: 4e-3}");
    for (size_t b = 0; b < 2; b++) {
        assert_exits(0, "study", "multilevel", "p.yaml", "--json", "--set", budgets[b]);
        assert_near(item_at("qoi.mean", 0), 0.09 + 2 * 0.0025, item_at("qoi.error", 0));
        assert_near(item_at("qoi.mean", 1), 0.8e200, item_at("qoi.error", 1));
        assert_true(number_at("error") <= 4e-3 &&
                    number_at("levels.1.tolerance") < number_at("levels.0.tolerance"));
        assert_near(number_at("rate"), 0.5, 0.1);
        assert_true(item_at("work.single_level", 5) > 3 * item_at("work.multilevel", 5));
    }
    assert_true(number_at("work.solves") < 200);
}

static void multilevel_takes_the_truth_of_synthetic_data(void **state) {
    (void)state;
    write_file("p.yaml", DIRECT "data: {truth: [0.3, -0.2, 0]}\nstudy: {tolerance: 4e-3}");
    assert_exits(0, "study", "multilevel", "p.yaml", "--json");
    assert_near(item_at("qoi.mean", 0), 0.09 + 2 * 0.0025, item_at("qoi.error", 0));
}

static void multilevel_averages_over_given_rows(void **state) {
    (void)state;
    write_file("p.yaml",
               DIRECT "data: [[0.5, 0, 0], [-0.1, 0.3, 0], [0.2, 0, -0.4]]\nmethod: {tolerance: 1e-2}");
    assert_exits(0, "study", "multilevel", "p.yaml", "--json");
    assert_near(item_at("qoi.mean", 0), 0.1 + 0.0025, item_at("qoi.error", 0));
    assert_near(item_at("qoi.mean", 1), 1.1e200, item_at("qoi.error", 1));
}

/* Without a QoI, the model's is the solution at every vertex; vertex 16 is the middle. */
static void multilevel_gives_a_field_as_it_gives_a_point(void **state) {
    (void)state;
    write_file("p.yaml", ROD "study: {truth: [0.3, -0.4, 0.2, 0]}");
    assert_exits(0, "study", "multilevel", "p.yaml", "--json", "--set", "model.qoi={points: [0.5]}");
    const double mean = item_at("qoi.mean", 0), error = item_at("qoi.error", 0);
    assert_exits(0, "study", "multilevel", "p.yaml", "--json", "--set", "model.qoi=null");
    assert_near(item_at("qoi.mean", 16), mean, error + item_at("qoi.error", 16));
}

static void multilevel_counts_an_outlying_row(void **state) {
    (void)state;
    FILE *yaml = fopen("p.yaml", "w");
    assert_non_null(yaml);
    fputs("model: {type: formula, observe: [y1]}\nparameters: 1\nnoise: {std: 0.01}\ndata: [[0.9]", yaml);
    for (int row = 1; row < 200; row++) fputs(", [0.3]", yaml);
    fputs("]\n", yaml);
    fclose(yaml);
    for (size_t seed = 0; seed < 3; seed++) {
        assert_exits(0, "study", "multilevel", "p.yaml", "--json", "--set",
                     ((const char *[]){"method.seed=0", "method.seed=1", "method.seed=2"}[seed]));
        assert_near(item_at("qoi.mean", 0), 0.303, item_at("qoi.error", 0));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multilevel_averages_over_the_noise_at_rate_one_half),
        cmocka_unit_test(multilevel_takes_the_truth_of_synthetic_data),
        cmocka_unit_test(multilevel_averages_over_given_rows),
        cmocka_unit_test(multilevel_gives_a_field_as_it_gives_a_point),
        cmocka_unit_test(multilevel_counts_an_outlying_row),
    };
    return find_program() ? cmocka_run_group_tests(tests, enter_scratch, leave_scratch) : 1;
}
