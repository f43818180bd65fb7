/* The studies that compare posteriors, against closed forms and direct quadrature. */
#include "core/random.h"
#include "core/status.h"
#include "tests/studies/studies.h"

/* Far inside the box the posteriors are normal with one covariance, so 1 - d^2 = exp(-distance^2 / 8). */
static void stability_has_the_gaussian_distances_from_tiny_to_far(void **state) {
    (void)state;
    write_file(
        "p.yaml",
        "model: {type: linear, matrix: [[2, 1, 0], [0, 1, 0], [1, 0, 3]]}\nparameters: 3\ndata: [0.1, 0, "
        "0.2]\n"
        "noise: {std: 0.02}\nstudy: {direction: [0.012, -0.016, 0], sizes: [1e-4, 0.05, 0.8, 1.2, 4, 12]}");
    for (size_t b = 0; b < 2; b++) {
        assert_exits(0, "study", "stability", "p.yaml", "--json", "--set", budgets[b]);
        for (size_t k = 0; k < 6; k++) {
            const double size = item_at("sizes", k), exact = sqrt(-expm1(-size * size / 8));
            assert_near(item_at("distance", k), size, 1e-12);
            assert_near(item_at("hellinger", k), exact, item_at("error", k) + 1e-12);
            assert_true(item_at("error", k) <= 0.01 * exact);
        }
    }
}

/* So little noise makes the posteriors normal, and y1 alone follows the first observation. An interpolant for
 * the whole prior would need eight digits. */
static void a_narrow_posterior_with_many_observations_takes_few_solves(void **state) {
    (void)state;
    FILE *yaml = fopen("p.yaml", "w");
    assert_non_null(yaml);
    fputs("model: {type: formula, observe: [exp(2*y1+y2*y3)", yaml);
    for (int k = 1; k < 16; k++) fprintf(yaml, ", 1/(3+y2+%g*y3)", cos(k));
    fputs(
        "]}\nparameters: 3\ndata: {truth: [0.3, -0.2, 0.4]}\nnoise: {std: 1e-6}\nmethod: {max_solves: 4000}\n"
        "study: {sizes: [0.01, 3], direction: [1e-6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}\n",
        yaml);
    fclose(yaml);
    assert_exits(0, "study", "stability", "p.yaml", "--json");
    for (size_t k = 0; k < 2; k++)
        assert_near(item_at("hellinger", k), sqrt(-expm1(-pow(item_at("sizes", k), 2) / 8)),
                    item_at("error", k));
    assert_true(number_at("work.solves") < 600);
}

/* G = exp(y1) + 0.3 y2 + 0.001 y1 y3, where y2 has a range that does not hold 0. */
static double direct_distance(size_t kept) {
    enum { SIDE = 60 };
    double sums[3] = {0};
    for (size_t i = 0; i < SIDE * SIDE * SIDE; i++) {
        const size_t row = i / SIDE;
        const size_t layer = row / SIDE;
        const double y1 = (2 * (double)(i % SIDE) + 1) / SIDE - 1,
                     y2 = 0.5 + ((double)(row % SIDE) + 0.5) / SIDE, y3 = (2 * (double)layer + 1) / SIDE - 1;
        const double cut = (kept > 0 ? exp(y1) : 1) + (kept > 1 ? 0.3 * y2 : 0);
        const double a = exp(-pow(exp(y1) + 0.3 * y2 + 0.001 * y1 * y3 - 1.6, 2) / 0.36),
                     b = exp(-pow(cut - 1.6, 2) / 0.36);
        sums[0] += a * a;
        sums[1] += b * b;
        sums[2] += a * b;
    }
    return sqrt(1 - sums[2] / sqrt(sums[0] * sums[1]));
}

static void truncation_matches_a_direct_quadrature(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: formula, observe: [exp(y1) + 0.3*y2 + 0.001*y1*y3]}\nparameters: "
                         "[{}, {range: [0.5, 1.5]}, {}]\n"
                         "data: [1.6]\nnoise: {std: 0.3}\nstudy: {terms: [0, 1, 2]}");
    for (size_t b = 0; b < 2; b++) {
        assert_exits(0, "study", "truncation", "p.yaml", "--json", "--set", budgets[b]);
        for (size_t k = 0; k < 3; k++) assert_near(item_at("hellinger", k) / direct_distance(k), 1, 0.01);
        assert_near(item_at("estimate", 2) / direct_distance(2), 1, 0.1);
        assert_near(number_at("needed.measured"), 2, 0);
        assert_true(json_is_null(json_at("enough")) && json_is_null(json_at("bound.0")));
    }
}

static void write_random_model(FILE *yaml, int trial, sbip_random *random) {
    if (trial % 2) {
        fprintf(yaml,
                "model: {type: diffusion, domain: interval, cells: 16, source: 1+x1, observe: {points: [0.3, "
                "0.7]}, qoi: {points: [0.5]},\n"
                "  coefficient: {mean: %d, form: %s, modes: %g*cos(j*%g*x1)/j^2}}\n",
                trial % 4 == 1, trial % 4 == 1 ? "affine" : "exp", 0.5 * sbip_random_uniform(random),
                1 + 3 * sbip_random_uniform(random));
        return;
    }
    fputs("model: {type: linear-system, rhs: [0.3, 0.2], mean: [[2, 0.3], [-0.2, 1.5]], modes: [", yaml);
    for (int entry = 0; entry < 12; entry++) {
        const int mode = 1 + entry / 4;
        fprintf(yaml, "%s%g%s", (const char *[]){"[[", "", "[", ""}[entry % 4],
                0.25 * (2 * sbip_random_uniform(random) - 1) / mode,
                (const char *[]){", ", "], ", ", ", "]], "}[entry % 4]);
    }
    fputs("]}\n", yaml);
}

static void no_bound_falls_below_the_measured_distance(void **state) {
    (void)state;
    size_t telling = 0;
    for (int trial = 0; trial < 12; trial++) {
        sbip_random random = {.seed = (uint64_t)trial};
        FILE *yaml = fopen("p.yaml", "w");
        assert_non_null(yaml);
        write_random_model(yaml, trial, &random);
        fprintf(yaml,
                "parameters: 3\ndata: [[0.14, 0.15], [0.16, %g]]\nnoise: {std: [%g, 0.1]}\nmethod: "
                "{max_solves: 3000}\n"
                "study: {terms: [0, 1, 2], sizes: [0.01, 1], direction: [0.1, %g]}\n",
                0.1 + 0.1 * sbip_random_uniform(&random), 0.3 * pow(0.1, sbip_random_uniform(&random)),
                0.1 * sbip_random_normal(&random));
        fclose(yaml);
        for (size_t study = 0; study < 2; study++) {
            assert_exits(0, "study", study ? "stability" : "truncation", "p.yaml", "--json");
            for (size_t k = 0; k < 3 - study; k++) {
                assert_true(item_at("hellinger", k) > 0 && item_at("bound", k) >= item_at("hellinger", k));
                telling += item_at("bound", k) < 0.5;
            }
        }
    }
    assert_true(telling >= 12); /* a bound of 1 could not fail */
}

static void the_terms_beyond_are_estimated_as_a_longer_model_measures_them(void **state) {
    (void)state;
    write_file("p.yaml", ROD);
    assert_exits(0, "study", "truncation", "p.yaml", "--json", "--set", "data=[3.9, 6.0, 5.2]");
    const double beyond = number_at("beyond");
    assert_true(json_is_false(json_at("enough")) && number_at("needed.projected") > 4);
    assert_exits(0, "study", "truncation", "p.yaml", "--json", "--set", "data=[3.9, 6.0, 5.2]", "--set",
                 "parameters=12", "--set", "study.terms=4");
    assert_near(beyond / item_at("hellinger", 0), 1, 0.4);
    assert_true(json_is_true(json_at("enough")));
}

static void more_sizes_cost_hardly_more_solves(void **state) {
    (void)state;
    write_file("p.yaml", ROD);
    assert_exits(0, "study", "stability", "p.yaml", "--json", "--set", "study.sizes=0.1");
    const double solves = number_at("work.solves");
    assert_exits(0, "study", "stability", "p.yaml", "--json", "--set",
                 "study.sizes=[0.02, 0.04, 0.06, 0.08, 0.1]");
    assert_true(number_at("work.solves") <= solves + 4 * 16 && solves < 1000);
    assert_near(number_at("rate"), 1, 0.01);
}

/* The second budget is too small for the interpolant's nodes, so a basis must give them. */
static void a_reduced_basis_gives_the_distances_of_the_model(void **state) {
    (void)state;
    write_file("p.yaml", ROD "study: {terms: [2]}");
    assert_exits(0, "study", "truncation", "p.yaml", "--json", "--set", "parameters=40", "--set",
                 "data=[3.9, 6.0, 5.2]");
    const double distance = item_at("hellinger", 0), error = item_at("error", 0);
    assert_true(number_at("work.solves") > 400);
    assert_exits(0, "study", "truncation", "p.yaml", "--json", "--set", "parameters=40", "--set",
                 "data=[3.9, 6.0, 5.2]", "--set", "method.max_solves=300");
    assert_near(item_at("hellinger", 0), distance, error + item_at("error", 0));
}

static void a_study_keeps_to_its_budget_and_prints_however_small_that_is(void **state) {
    (void)state;
    static const char *const studies[] = {"stability", "truncation", "mesh", "multilevel"};
    write_file("p.yaml", ROD "study: {tolerance: 0.02}");
    for (size_t s = 0; s < SBIP_COUNT(studies); s++)
        for (int budget = 8; budget <= (s < 3 ? 128 : 8); budget *= 4) {
            char setting[40];
            snprintf(setting, sizeof setting, "method.max_solves=%d", budget);
            assert_exits(3, "study", studies[s], "p.yaml", "--json", "--set", setting, "--set",
                         "model.coefficient.form=exp");
            assert_string_equal(json_string_value(json_at("status")), "not-converged");
            assert_contains(json_string_value(json_at("advice")), "method.max_solves");
            assert_true(number_at("work.solves") <= budget);
            if (s < 3 && budget == 8) assert_true(json_is_null(json_at("hellinger.0")));
        }
    assert_exits(0, "study", "mesh", "p.yaml", "--json", "--set", "method.max_solves=1500");
    assert_true(number_at("work.solves") <= 1500);
}

/* The data are synthetic, so a rate of 2 also shows that every mesh gets the same ones. */
static void the_mesh_converges_at_second_order(void **state) {
    (void)state;
    write_file("p.yaml", ROD "study: {cells: [64, 16, 128, 32]}");
    assert_exits(0, "study", "mesh", "p.yaml", "--json");
    assert_near(number_at("rate"), 2, 0.1);
    assert_near(item_at("hellinger", 2), 0, 0);
    const double evidence = item_at("log_evidence", 3);
    assert_exits(0, "p.yaml", "--json", "--set", "method.tolerance=1e-5");
    assert_near(evidence, number_at("log_evidence"), 1e-3);
}

static void meshes_that_differ_by_rounding_are_given_up_early(void **state) {
    (void)state;
    write_file("p.yaml", ROD "study: {cells: [20000, 40000]}");
    assert_exits(3, "study", "mesh", "p.yaml", "--json", "--set", "noise.std=0.02");
    assert_contains(json_string_value(json_at("advice")), "Rounding");
    assert_true(number_at("work.solves") < 2000);
}

static void no_rate_comes_from_saturated_or_lawless_distances(void **state) {
    (void)state;
    write_file("p.yaml",
               "model: {type: formula, observe: [y1]}\nparameters: 1\ndata: [0.3]\nnoise: {std: 0.1}\n"
               "study: {sizes: [0.1, 1, 10, 100]}");
    assert_exits(0, "study", "stability", "p.yaml", "--json");
    assert_near(number_at("rate"), 1, 0.03);
    write_file("p.yaml", ROD "study: {cells: [12, 25, 50, 100]}");
    assert_exits(0, "study", "mesh", "p.yaml", "--json");
    assert_true(json_is_null(json_at("rate")) && json_is_null(json_at("beyond")));
}

/* A slab's current is 1 / (integral of sigma) in the limit, and 3 T / (4 epsilon) for isotropic inflow. */
static void the_diffusion_limit_of_a_slab_has_the_published_gap(void **state) {
    (void)state;
    write_file(
        "p.yaml",
        "model: {type: rte, domain: interval, cells: 64, angles: 16, knudsen: 0, sources: [1-x1], detectors: "
        "[1-x1],\n"
        "  scattering: {form: exp, mean: 0, modes: [0.5]}}\nparameters: 1\ndata: [1]\nnoise: {std: 0.05}\n"
        "study: {knudsen: [0.1, 1e-3, 1e-4, 1e-5], tolerance: 0.002}");
    assert_exits(0, "study", "diffusion-limit", "p.yaml", "--json");
    assert_near(item_at("forward", 0), 1 - 7.5 * 0.1167451135, 1e-5);
    assert_near(number_at("largest_knudsen"), 1e-4, 0);
    assert_near(item_at("kl", 1) / pow(item_at("hellinger", 1), 2), 4, 0.1);
    assert_near(number_at("rates.forward"), 1, 0.05);
    assert_near(number_at("rates.kl"), 2, 0.1);
    assert_exits(0, "study", "diffusion-limit", "p.yaml", "--json", "--set", "model.inflow=corrected");
    assert_true(json_is_null(json_at("rates.forward")) && json_is_null(json_at("rates.linearised.mean")));
    assert_near(number_at("largest_knudsen"), 0.1, 0);
}

/* G = 2 y + y^2 has the tangent 2 y, and the prior has the variance 1/3. */
static void the_linearised_posterior_is_the_normal_one_of_the_tangent(void **state) {
    (void)state;
    write_file("p.yaml",
               "model: {type: formula, observe: [2*y1+y1^2], qoi: [exp(3*y1)]}\nparameters: 1\ndata: [0.5]\n"
               "noise: {std: 0.5}\nmethod: {type: linearised}");
    assert_exits(0, "p.yaml", "--json");
    assert_true(json_is_true(json_at("approximation")) && json_is_null(json_at("error.log_evidence")));
    assert_near(item_at("parameters.mean", 0), 4.0 / 19, 1e-6);
    assert_near(item_at("parameters.std", 0), sqrt(1.0 / 19), 1e-6);
    assert_near(item_at("qoi.mean", 0), 1 + 12.0 / 19, 1e-6);
    assert_near(item_at("qoi.std", 0), 3 * sqrt(1.0 / 19), 1e-6);
    assert_near(number_at("log_evidence"), log(3.0 / 19) / 2 - 1.5 / 19, 1e-6);
}

/* Of two equal modes the approximation has one, so the overlap is 1 / sqrt(2). For G = y + c y^2 with y = s
 * z, the densities differ by c s z^3, whose deviation is sqrt(15) c s. */
static void small_noise_tells_when_the_posterior_turns_normal(void **state) {
    (void)state;
    write_file(
        "p.yaml",
        "model: {type: formula, observe: [y1+y1^2/2, y2]}\nparameters: {count: 2, normal: {}}\ndata: [0, 0]\n"
        "noise: {std: 0.01}\nstudy: {scales: [1, 0.1]}");
    for (size_t b = 0; b < 2; b++) {
        assert_exits(0, "study", "small-noise", "p.yaml", "--json", "--set", budgets[b], "--set",
                     "model.observe=[y1+y1^2/2+y1^3, y2]");
        assert_near(item_at("hellinger", 1) / (0.5e-3 * sqrt(15.0 / 8)), 1, 0.02);
        assert_true(json_is_true(json_at("approaches")) && json_is_true(json_at("identified")));
        assert_exits(0, "study", "small-noise", "p.yaml", "--json", "--set", budgets[b], "--set",
                     "model.observe=[y1^2-1, y2]");
        assert_near(item_at("hellinger", 1), sqrt(1 - M_SQRT1_2), item_at("error", 1) + 1e-5);
        assert_true(json_is_false(json_at("approaches")) && json_is_true(json_at("identified")));
    }
    assert_exits(0, "study", "small-noise", "p.yaml", "--set", "model.observe=[y1+y2^2/4, 0]", "--set",
                 "noise.std=0.1");
    assert_contains(last.out, "does NOT approach");
    assert_contains(last.out, "mostly of y2");
}

/* The misfit of the second datum makes the Hessian 300 at y1 = 0, three times that of Gauss and Newton. */
static void small_noise_keeps_the_whole_hessian_near_a_face(void **state) {
    (void)state;
    enum { STEPS = 4000 };
    double mass = 0, overlap = 0;
    for (size_t i = 0; i < STEPS; i++) {
        const double y = -0.15 + 1.15 * ((double)i + 0.5) / STEPS,
                     density = exp(-50 * (y * y + pow(y * y + 1, 2) - 1));
        mass += density * 1.15 / STEPS;
        overlap += sqrt(density * exp(-150 * y * y) * sqrt(150 / M_PI)) * 1.15 / STEPS;
    }
    write_file("p.yaml", "model: {type: formula, observe: [y1, y1^2]}\nparameters: [{range: [-0.15, "
                         "1]}]\ndata: [0, -1]\nnoise: {std: 0.1}\nstudy: {scales: [1, 0.5]}");
    assert_exits(0, "study", "small-noise", "p.yaml", "--json");
    assert_near(item_at("hellinger", 0) / sqrt(1 - overlap / sqrt(mass)), 1, 0.02);
}

/* The approximation is flat along y1 = -y2, and so has no mass within the ranges. */
static void small_noise_needs_no_integral_for_a_free_parameter(void **state) {
    (void)state;
    write_file("p.yaml",
               "model: {type: formula, observe: [y1+y2]}\nparameters: 2\ndata: [0.1]\nnoise: {std: 0.01}");
    assert_exits(0, "study", "small-noise", "p.yaml", "--json");
    assert_near(item_at("hellinger", 4), 1, 0);
    assert_near(number_at("work.evaluations"), 0, 0);
    assert_true(json_is_false(json_at("identified")));
}

/* With G = y1, the posterior of y1 has the variance 1/2 and the mean delta / 2, and y2 follows y1 by 0.6. */
static void the_studies_take_a_correlated_prior(void **state) {
    (void)state;
    write_file("p.yaml", "model: {type: linear, matrix: [[1, 0]]}\nparameters: {count: 2, normal: "
                         "{covariance: [[1, 0.6], [0.6, 4]]}}\n"
                         "data: [1]\nnoise: {std: 1}\nstudy: {sizes: [0.1], truth: [1, 0], tolerance: 0.01}");
    assert_exits(0, "study", "stability", "p.yaml", "--json");
    assert_near(item_at("hellinger", 0), sqrt(-expm1(-0.01 / 16)), item_at("error", 0) + 1e-9);
    assert_exits(0, "study", "stability", "p.yaml", "--json", "--set",
                 "model={type: formula, observe: [y1]}");
    assert_near(item_at("hellinger", 0), sqrt(-expm1(-0.01 / 16)), item_at("error", 0) + 1e-9);
    assert_exits(0, "study", "multilevel", "p.yaml", "--json");
    assert_near(item_at("qoi.mean", 0), 0.5, item_at("qoi.error", 0));
    assert_near(item_at("qoi.mean", 1), 0.3, item_at("qoi.error", 1));
}

/* y1 is N(1/2, 1/2) either way. Without its term, y2 is N(0, 1) in place of N(2/5, 1/5), and the gap is
 * (2 y2 - 1)^2 / 2, where 2 y2 - 1 is N(-1/5, 4/5). */
static void normal_posteriors_need_no_integral(void **state) {
    (void)state;
    write_file("p.yaml",
               "model: {type: linear, matrix: [[1, 0], [0, 2]]}\nparameters: {count: 2, normal: {}}\n"
               "data: [1, 1]\nnoise: {std: 1}");
    assert_exits(0, "study", "truncation", "p.yaml", "--json");
    assert_near(item_at("hellinger", 0), sqrt(1 - sqrt(2 * sqrt(0.2) / 1.2) * exp(-0.16 / 4.8)), 1e-13);
    assert_near(item_at("estimate", 0), sqrt((0.64 / 2 + 0.04 * 0.8) / 8), 1e-13);
    assert_near(number_at("work.evaluations"), 0, 0);
    assert_exits(0, "study", "small-noise", "p.yaml", "--json");
    assert_near(item_at("hellinger", 0), 0, 0);
    assert_near(item_at("spread", 0), M_SQRT1_2, 1e-13);
    assert_true(json_is_true(json_at("approaches")) && json_is_true(json_at("identified")));
}

static void bad_settings_are_named(void **state) {
    (void)state;
    write_file("p.yaml", ROD);
    const char *const faults[][3] = {
        {"truncation", "study.terms=[1, 4]", "study.terms: expected whole numbers from 0 to 3"},
        {"truncation", "study.term=1", "did you mean 'terms'"},
        {"stability", "study.direction=[1, 2]", "one value per observation (3)"},
        {"stability", "study.direction=[0, 0, 0]", "length 0"},
        {"stability", "data=null", "data: is missing"},
        {"mesh", "study.cells=[8, 8]", "listed twice"},
        {"multilevel", "study.truth=[1]", "one value per parameter"},
        {"convergence", "study.methods=[mc, sobol]", "study.methods[1]: unknown choice"},
        {"convergence", "study.cases={a: [study.repeats=2]}", "all cases share"},
        {"convergence", "method.rule=gauss-hermite", "the model uses none"},
        {"diffusion-limit", "study=null", "this study is for the model rte"},
        {"stabilty", "study=null", "did you mean 'stability'"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        assert_exits(2, "study", faults[i][0], "p.yaml", "--set", faults[i][1]);
        assert_contains(last.err, faults[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stability_has_the_gaussian_distances_from_tiny_to_far),
        cmocka_unit_test(a_narrow_posterior_with_many_observations_takes_few_solves),
        cmocka_unit_test(truncation_matches_a_direct_quadrature),
        cmocka_unit_test(no_bound_falls_below_the_measured_distance),
        cmocka_unit_test(the_terms_beyond_are_estimated_as_a_longer_model_measures_them),
        cmocka_unit_test(more_sizes_cost_hardly_more_solves),
        cmocka_unit_test(a_reduced_basis_gives_the_distances_of_the_model),
        cmocka_unit_test(a_study_keeps_to_its_budget_and_prints_however_small_that_is),
        cmocka_unit_test(the_mesh_converges_at_second_order),
        cmocka_unit_test(meshes_that_differ_by_rounding_are_given_up_early),
        cmocka_unit_test(no_rate_comes_from_saturated_or_lawless_distances),
        cmocka_unit_test(the_diffusion_limit_of_a_slab_has_the_published_gap),
        cmocka_unit_test(the_linearised_posterior_is_the_normal_one_of_the_tangent),
        cmocka_unit_test(small_noise_tells_when_the_posterior_turns_normal),
        cmocka_unit_test(small_noise_keeps_the_whole_hessian_near_a_face),
        cmocka_unit_test(small_noise_needs_no_integral_for_a_free_parameter),
        cmocka_unit_test(the_studies_take_a_correlated_prior),
        cmocka_unit_test(normal_posteriors_need_no_integral),
        cmocka_unit_test(bad_settings_are_named),
    };
    return find_program() ? cmocka_run_group_tests(tests, enter_scratch, leave_scratch) : 1;
}
