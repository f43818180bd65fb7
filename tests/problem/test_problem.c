/* The prior, the likelihood and the method's settings, around a model of the caller's. */
#include <stdio.h>

#include "problem/problem.h"
#include "tests/support.h"

/* G(y) = y, with as many values as the state says. */
static sbip_status identity(void *state, size_t count, const double *y, double *g, sbip_error *err) {
    (void)err;
    memcpy(g, y, count * *(const size_t *)state * sizeof *y);
    return SBIP_OK;
}

static sbip_model identity_model(size_t dimension) {
    static size_t size;
    size = dimension;
    return (sbip_model){.version = SBIP_MODEL_VERSION,
                        .parameters = size,
                        .observations = size,
                        .state = &size,
                        .solve = identity};
}

static sbip_status build(const char *yaml, sbip_model model, sbip_problem **problem, sbip_error *cause) {
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    const sbip_status status = sbip_problem_new(settings, &model, problem, cause);
    sbip_settings_free(settings);
    return status;
}

static sbip_problem *problem_of(size_t dimension, const char *yaml) {
    sbip_problem *problem = NULL;
    assert_ok(build(yaml, identity_model(dimension), &problem, &err));
    return problem;
}

static double potential(size_t dimension, const char *yaml, const double *y) {
    sbip_problem *problem = problem_of(dimension, yaml);
    sbip_solution *solution = NULL;
    assert_ok(sbip_forward(problem, dimension, y, &solution, &err));
    const double phi = solution->potential;
    sbip_solution_free(solution);
    sbip_problem_free(problem);
    return phi;
}

static void priors_have_their_names_and_ranges(void **state) {
    (void)state;
    sbip_problem *problem = problem_of(2, "parameters: [{name: k_1, range: [2, 8]}, {}]");
    sbip_solution *solution = NULL;
    assert_ok(sbip_forward(problem, 0, NULL, &solution, &err));
    assert_string_equal(solution->parameter_names[0], "k_1");
    assert_string_equal(solution->parameter_names[1], "y2");
    assert_memory_equal(solution->g, ((double[]){5, 0}), 2 * sizeof(double));
    assert_memory_equal(problem->prior.half_width, ((double[]){3, 1}), 2 * sizeof(double));
    assert_near(solution->potential, 0, 0);
    sbip_solution_free(solution);
    assert_fails(sbip_forward(problem, 1, &(double){0}, &solution, &err), SBIP_BAD_INPUT, "(2), not 1");
    assert_fails(sbip_forward(problem, 2, (double[]){NAN, 0}, &solution, &err), SBIP_BAD_INPUT, "k_1");
    sbip_problem_free(problem);
    assert_near(potential(2, "{parameters: {count: 2, range: [1, 5]}, data: [3, 4], noise: {std: 1}}", NULL),
                0.5, 0);
}

static void potentials_match_sums_by_hand(void **state) {
    (void)state;
    const double y[] = {1, 2};
    assert_near(potential(2, "{parameters: 2, data: [0, 0], noise: {std: [0.5, 2]}}", y), 2.5, 1e-15);
    assert_near(potential(2, "{parameters: 2, data: [[0], [0]], noise: {std: 0.5}}", y), 10, 1e-14);
    assert_near(potential(1, "{parameters: 1, data: [[0], [3], [5]], noise: {std: 1}}", y), 10.5, 1e-14);
    /* The root mean square of 1 and 7 is 5. */
    assert_near(potential(2, "{parameters: 2, data: [1, 7], noise: {relative: 0.1}}", y), 50, 1e-13);
    /* The inverse of the covariance is [[2, -1], [-1, 2]] / 3, and the residuals are (1, 2) and (-2, 1). */
    assert_near(
        potential(2, "{parameters: 2, data: [[0, 0], [3, 1]], noise: {covariance: [[2, 1], [1, 2]]}}", y),
        (6.0 / 3 + 14.0 / 3) / 2, 1e-14);
}

static void the_normaliser_counts_every_measurement(void **state) {
    (void)state;
    sbip_problem *problem = problem_of(
        2, "{parameters: 2, data: [[0, 0], [3, 1], [1, 1]], noise: {covariance: [[2, 1], [1, 2]]}}");
    assert_near(problem->likelihood.log_normaliser, -1.5 * log(4 * M_PI * M_PI * 3), 1e-14);
    sbip_problem_free(problem);
    problem = problem_of(1, "{parameters: 1, data: [[0], [3]], noise: {std: 0.5}}");
    assert_near(problem->likelihood.log_normaliser, -log(2 * M_PI * 0.25), 1e-15);
    sbip_problem_free(problem);
}

/* Gamma_ij = min(i, j) is the covariance of a random walk, which differences whiten. */
static sbip_problem *random_walk(size_t steps) {
    static char yaml[1 << 14];
    char *end = yaml + sprintf(yaml, "parameters: %zu\ndata:\n", steps);
    for (size_t i = 0; i < steps; i++) end += sprintf(end, "- 1\n");
    end += sprintf(end, "noise:\n covariance:\n");
    for (size_t i = 0; i < steps; i++)
        for (size_t j = 0; j < steps; j++)
            end += sprintf(end, "%s%zu%s", j ? "" : " - [", sbip_min(i, j) + 1, j + 1 < steps ? "," : "]\n");
    return problem_of(steps, yaml);
}

static void residuals_are_right_and_do_not_depend_on_the_batch(void **state) {
    (void)state;
    enum { STEPS = 27, STRIDE = STEPS + 2, ROWS = 70 };
    sbip_problem *problem = random_walk(STEPS);
    static double g[ROWS][STRIDE], together[ROWS][STRIDE];
    sbip_random random = {.seed = 3};
    for (size_t r = 0; r < ROWS; r++)
        for (size_t i = 0; i < STRIDE; i++) together[r][i] = g[r][i] = sbip_random_normal(&random);
    sbip_likelihood_residuals(&problem->likelihood, ROWS, (double *)together, STRIDE);
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t i = 0; i < STEPS; i++)
            assert_near(together[r][i], g[r][i] - (i ? g[r][i - 1] : 1), 1e-13);
        double alone[STRIDE];
        memcpy(alone, g[r], sizeof alone);
        sbip_likelihood_residuals(&problem->likelihood, 1, alone, STEPS);
        assert_memory_equal(alone, together[r], sizeof alone);
    }
    double walk[STEPS];
    for (size_t i = 0; i < STEPS; i++) walk[i] = (double)i + 1;
    sbip_likelihood_whiten(&problem->likelihood, 1, walk);
    for (size_t i = 0; i < STEPS; i++) assert_near(walk[i], 1, 1e-13);
    sbip_problem_free(problem);
}

static void synthetic_data_have_the_noises_covariance(void **state) {
    (void)state;
    enum { DRAWS = 4000 };
    double sum[2] = {0}, product[3] = {0};
    for (int seed = 0; seed < DRAWS; seed++) {
        char yaml[256];
        sprintf(yaml,
                "{parameters: 2, data: {truth: [0.5, -1], seed: %d}, noise: {covariance: [[1, 1], [1, 4]]}}",
                seed);
        sbip_problem *problem = problem_of(2, yaml);
        const double a = problem->likelihood.mean[0] - 0.5, b = problem->likelihood.mean[1] + 1;
        sum[0] += a / DRAWS;
        sum[1] += b / DRAWS;
        product[0] += a * a / DRAWS;
        product[1] += a * b / DRAWS;
        product[2] += b * b / DRAWS;
        assert_int_equal(problem->setup_solves, 1);
        sbip_problem_free(problem);
    }
    /* Four standard errors each. */
    assert_near(sum[0], 0, 0.07);
    assert_near(sum[1], 0, 0.13);
    assert_near(product[0], 1, 0.09);
    assert_near(product[1], 1, 0.15);
    assert_near(product[2], 4, 0.36);
}

static void relative_noise_on_synthetic_data_follows_the_clean_data(void **state) {
    (void)state;
    const double relative =
        potential(2, "{parameters: 2, data: {truth: [1, 7]}, noise: {relative: 0.1}}", NULL);
    assert_near(relative,
                potential(2, "{parameters: 2, data: {truth: [1, 7], seed: 0}, noise: {std: 0.5}}", NULL),
                1e-12);
}

static void method_settings_have_their_defaults(void **state) {
    (void)state;
    sbip_problem *problem = problem_of(2, "parameters: 2\nmethod:\n");
    const sbip_method_settings *method = &problem->method;
    assert_string_equal(sbip_method_entry(method->type)->name, "auto");
    assert_true(method->tolerance == 1e-3 && method->max_solves == 10000 && !method->has_level &&
                !method->rule);
    sbip_problem_free(problem);
    problem = problem_of(2, "{parameters: 2, method: {type: Smolyak, tolerance: 1e-14, max_solves: 1e6, "
                            "rule: Leja, level: 0, weights: [1, 2.5], seed: 9}}");
    method = &problem->method;
    assert_string_equal(sbip_method_entry(method->type)->name, "smolyak");
    assert_string_equal(method->rule, "leja");
    assert_true(method->tolerance == 1e-14 && method->max_solves == 1000000 && method->seed == 9);
    assert_true(method->has_level && method->level == 0 && method->weights[1] == 2.5);
    sbip_problem_free(problem);
}

static void faults_are_refused_with_their_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"parameter: 2", "did you mean 'parameters'?"},
        {"data: [1, 2]", "parameters: is missing"},
        {"parameters: 10001", "1 to 10000"},
        {"parameters: 3", "takes 2 parameters, and the problem has 3"},
        {"parameters: {count: 2, range: [1, 1]}", "must be below"},
        {"parameters: {count: 2, range: [-1e308, 1e308]}", "too wide"},
        {"parameters: {count: 2, range: [1, 2, 3]}", "two numbers"},
        {"parameters: {count: 2, normal: {mean: 0, sd: 1}}", "did you mean 'std'"},
        {"parameters: [{name: y2}, {}]", "two parameters are named 'y2'"},
        {"parameters: [{name: 2k}, {}]", "is no name"},
        {"parameters: [{name: pi}, {}]", "another meaning"},
        {"parameters: [{name: exp}, {}]", "another meaning"},
        {"parameters: [{name: x1}, {}]", "another meaning"},
        {"{parameters: 2, model: {type: linear}}", "leave this key out"},
        {"{parameters: 2, data: [1, 2]}", "noise: is missing"},
        {"{parameters: 2, data: , noise: {std: 1}}", "data: has no value"},
        {"{parameters: 2, data: [1, 2, 3], noise: {std: 1}}", "has length 3, but the model gives 2"},
        {"{parameters: 2, data: {truth: [1]}, noise: {std: 1}}", "data.truth"},
        {"{parameters: 2, data: [[1e300, 0], [-1e300, 0]], noise: {std: 1}}", "overflow"},
        {"{parameters: 2, data: [1, 2], noise: {std: 0,1}}", "decimals with a point"},
        {"{parameters: 2, data: [1, 2], noise: {std: [1, -1]}}", "noise.std[1]: must be positive"},
        {"{parameters: 2, data: [1, 2], noise: {std: [1, 1, 1]}}", "one per observation"},
        {"{parameters: 2, data: [1, 2], noise: {std: 1, relative: 1}}", "exactly one"},
        {"{parameters: 2, data: [0, 0], noise: {relative: 0.1}}", "all zero"},
        {"{parameters: 2, data: [1, 2], noise: {covariance: [[2, 1], [0, 2]]}}", "symmetric"},
        {"{parameters: 2, data: [1, 2], noise: {covariance: [[1, 2], [2, 1]]}}", "positive definite"},
        {"{parameters: 2, data: [1, 2], noise: {covariance: [[0.1, 0.3], [0.3, 0.9]]}}", "positive definite"},
        {"{parameters: 2, data: [1, 2], noise: {covariance: [1, 1]}}", "expected 2 x 2"},
        {"{parameters: 2, method: {tolerance: 1}}", "below 1"},
        {"{parameters: 2, method: {rule: gauss-patersen}}", "did you mean 'gauss-patterson'?"},
        {"{parameters: 2, method: {weights: [1, 2]}}", "give its level"},
        {"{parameters: 2, method: {level: 1, weights: [1, 0]}}", "must be positive"},
    };
    sbip_problem *problem = NULL;
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        sbip_error err = {""};
        const sbip_status status = build(cases[i][0], identity_model(2), &problem, &err);
        assert_contains(err.message, cases[i][1]);
        assert_true(status == SBIP_BAD_INPUT && !problem);
    }
}

static sbip_status find_ill_posed(void *state, sbip_posedness *posedness, sbip_error *err) {
    (void)state;
    (void)err;
    *posedness = (sbip_posedness){SBIP_ILL_POSED, NAN, "it breaks at y = 1"};
    return SBIP_OK;
}

static void a_callers_model_is_checked(void **state) {
    (void)state;
    sbip_problem *problem = problem_of(1, "parameters: 1");
    sbip_posedness posedness;
    assert_ok(sbip_problem_posedness(problem, &posedness, &err));
    assert_int_equal(posedness.verdict, SBIP_UNPROVEN);
    sbip_problem_free(problem);

    sbip_model model = identity_model(1);
    model.check = find_ill_posed;
    assert_ok(build("parameters: 1", model, &problem, &err));
    assert_fails(sbip_problem_posedness(problem, &posedness, &err), SBIP_BAD_INPUT, "it breaks at y = 1");
    sbip_problem_free(problem);

    model.observations = 0;
    assert_fails(build("parameters: 1", model, &problem, &err), SBIP_BAD_INPUT, "no observations");
    model.solve = NULL;
    assert_fails(build("parameters: 1", model, &problem, &err), SBIP_BAD_INPUT, "no solve");
    model.version = 0;
    assert_fails(build("parameters: 1", model, &problem, &err), SBIP_BAD_INPUT, "version 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(priors_have_their_names_and_ranges),
        cmocka_unit_test(potentials_match_sums_by_hand),
        cmocka_unit_test(the_normaliser_counts_every_measurement),
        cmocka_unit_test(residuals_are_right_and_do_not_depend_on_the_batch),
        cmocka_unit_test(synthetic_data_have_the_noises_covariance),
        cmocka_unit_test(relative_noise_on_synthetic_data_follows_the_clean_data),
        cmocka_unit_test(method_settings_have_their_defaults),
        cmocka_unit_test(faults_are_refused_with_their_cause),
        cmocka_unit_test(a_callers_model_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
