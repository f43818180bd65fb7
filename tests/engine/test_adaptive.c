/* Smolyak sums on arbitrary index sets, and the adaptive loop through the public API. */
#include "core/random.h"
#include "quadrature/adaptive.h"
#include "quadrature/extrapolate.h"
#include "tests/support.h"

enum { MOST = 6, MONOMIALS = 12 };

/* Output 0 has the degrees that the index set promises to interpolate, output 1 those that it promises to
 * integrate. Both are sums of products of Chebyshev polynomials. */
typedef struct {
    size_t dimension, degree[2][MONOMIALS][MOST];
} polynomial;

static sbip_status evaluate_polynomial(void *user, size_t count, const double *y, double *f,
                                       sbip_error *err) {
    (void)err;
    const polynomial *p = user;
    for (size_t i = 0; i < 2 * count; i++) {
        f[i] = 0;
        for (size_t m = 0; m < MONOMIALS; m++) {
            double term = 1;
            for (size_t j = 0; j < p->dimension; j++)
                term *= cos((double)p->degree[i % 2][m][j] * acos(y[i / 2 * p->dimension + j]));
            f[i] += term;
        }
    }
    return SBIP_OK;
}

static void random_index_sets_keep_their_promises(void **state) {
    (void)state;
    const sbip_rule_type *const all[] = {&sbip_clenshaw_curtis, &sbip_gauss_patterson, &sbip_gauss_legendre,
                                         &sbip_leja, &sbip_interior_leja};
    sbip_random random = {.seed = 2};
    for (size_t trial = 0; trial < 150; trial++) {
        polynomial p = {.dimension = 1 + trial % MOST};
        const sbip_rule_type *types[MOST];
        for (size_t j = 0; j < MOST; j++)
            types[j] = all[(trial % 2 ? trial / 2 : sbip_random_bits(&random)) % 5];
        const sbip_integrand integrand = {.dimension = p.dimension,
                                          .outputs = 2,
                                          .function = evaluate_polynomial,
                                          .user = &p,
                                          .types = types};
        sbip_smolyak sum;
        assert_ok(sbip_smolyak_init(&sum, &integrand, &err));
        double exact = 0;
        for (size_t m = 0; m < MONOMIALS; m++) {
            unsigned level[MOST] = {0};
            sbip_key index = {0};
            for (size_t step = sbip_random_bits(&random) % 6; step > 0; step--) {
                const size_t j = sbip_random_bits(&random) % p.dimension;
                level[j] += sbip_key_raise(&index, j);
            }
            bool planned;
            assert_ok(sbip_smolyak_plan(&sum, &index, SIZE_MAX, &planned, &err));
            double mean = 1;
            for (size_t j = 0; j < p.dimension; j++) {
                p.degree[0][m][j] = sbip_rule_degree(types[j], level[j]);
                const size_t degree = p.degree[1][m][j] = types[j]->exactness(level[j]) / 2 * 2;
                mean /= 1 - pow((double)degree, 2);
            }
            exact += mean;
        }
        assert_ok(sbip_smolyak_update(&sum, &err));
        assert_near(sbip_sum_value(sum.integral[1]), exact, 1e-12);
        double by_weights = 0;
        for (size_t i = 0; i < sum.solved; i++) by_weights += sum.node_weights[i] * sum.values[2 * i + 1];
        assert_near(by_weights, exact, 1e-12);

        sbip_expansion expansion = {0};
        assert_ok(sbip_expansion_make(&expansion, &sum, &err));
        double y[5 * MOST], got[5][2], want[5][2];
        for (size_t i = 0; i < SBIP_COUNT(y); i++) y[i] = 2 * sbip_random_uniform(&random) - 1;
        assert_ok(sbip_expansion_evaluate(&expansion, 5, y, got[0], &err));
        assert_ok(evaluate_polynomial(&p, 5, y, want[0], &err));
        for (size_t i = 0; i < 5; i++) assert_near(got[i][0], want[i][0], 1e-11);
        sbip_expansion_free(&expansion);
        sbip_smolyak_free(&sum);
    }
}

typedef struct {
    size_t dimension;
    double (*formula)(size_t dimension, const double *y);
} scalar;

static sbip_status evaluate_scalar(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    const scalar *s = user;
    for (size_t i = 0; i < count; i++) f[i] = s->formula(s->dimension, y + i * s->dimension);
    return SBIP_OK;
}

static size_t assert_integral(scalar s, sbip_options options, double exact) {
    double integral, error;
    size_t evaluations = 0;
    assert_ok(
        sbip_integrate(s.dimension, 1, evaluate_scalar, &s, &options, &integral, &error, &evaluations, &err));
    assert_near(integral, exact, error);
    assert_true(error <= options.tolerance * 2 * fmax(fabs(exact), 1));
    return evaluations;
}

static double decaying(size_t dimension, const double *y) {
    double sum = 0;
    for (size_t j = 0; j < dimension; j++) sum += y[j] / (double)((j + 1) * (j + 1) * (j + 1));
    return exp(sum);
}

static double mean_of_decaying(size_t dimension) {
    double mean = 1;
    for (size_t j = 1; j <= dimension; j++) mean *= sinh(pow((double)j, -3)) * pow((double)j, 3);
    return mean;
}

static void every_rule_meets_every_tolerance(void **state) {
    (void)state;
    for (size_t r = 0; strcmp(sbip_rule_entry(r)->name, "gauss-hermite") != 0; r++)
        for (int digits = 2; digits <= 10; digits += 2)
            assert_integral((scalar){8, decaying},
                            (sbip_options){.rule = sbip_rule_entry(r)->name, .tolerance = pow(10, -digits)},
                            mean_of_decaying(8));
    const char *const mixed[] = {"leja", NULL, "gauss-legendre", "clenshaw-curtis"};
    assert_integral((scalar){4, decaying}, (sbip_options){.rules = mixed, .tolerance = 1e-10},
                    mean_of_decaying(4));
}

static void weak_axes_need_no_nodes_of_their_own(void **state) {
    (void)state;
    const size_t evaluations =
        assert_integral((scalar){SBIP_MAX_DIMENSION, decaying}, (sbip_options){.tolerance = 1e-6},
                        mean_of_decaying(SBIP_MAX_DIMENSION));
    assert_in_range(evaluations, 1, SBIP_MAX_DIMENSION / 2);
}

static double strong_last(size_t dimension, const double *y) {
    return decaying(dimension - 1, y) * exp(y[dimension - 1]);
}
static double faint_last(size_t dimension, const double *y) {
    return decaying(dimension, y) + 1e-5 * pow(y[dimension - 1], 2);
}
/* The last two parameters cancel at the nodes of Clenshaw and Curtis's first level. */
static double cancelling(size_t dimension, const double *y) {
    return decaying(4, y) + pow(y[dimension - 2], 2) - pow(y[dimension - 1], 4);
}

static void a_parameter_that_matters_is_found_in_the_tail(void **state) {
    (void)state;
    assert_integral((scalar){500, strong_last}, (sbip_options){.tolerance = 1e-6},
                    mean_of_decaying(499) * sinh(1));
    assert_integral((scalar){500, faint_last}, (sbip_options){.tolerance = 1e-6},
                    mean_of_decaying(500) + 1e-5 / 3);
    assert_integral((scalar){500, cancelling}, (sbip_options){.tolerance = 1e-6, .rule = "clenshaw-curtis"},
                    mean_of_decaying(4) + 1.0 / 3 - 1.0 / 5);
}

/* The relative errors of the plain sum and of the extrapolated one, on a budget that ends the run. */
typedef struct {
    double plain, extrapolated;
} errors;

static errors errors_on_budget(scalar s, size_t evaluations, double exact) {
    const sbip_integrand integrand = {.dimension = s.dimension,
                                      .outputs = 1,
                                      .function = evaluate_scalar,
                                      .user = &s,
                                      .type = &sbip_gauss_patterson};
    sbip_adaptive adaptive;
    assert_ok(sbip_adaptive_init(&adaptive, &integrand, &(sbip_strategy){.goal = SBIP_INTEGRAL, .threads = 1},
                                 &err));
    assert_ok(sbip_adaptive_grow(&adaptive, 0, evaluations, &err));
    double integral = adaptive.integral[0];
    assert_ok(sbip_extrapolate(&adaptive.sum, INFINITY, &integral, &err));
    const errors found = {fabs(adaptive.integral[0] / exact - 1), fabs(integral / exact - 1)};
    sbip_adaptive_free(&adaptive);
    return found;
}

/* Nearly all second levels of the axes are negligible, and would take 400 nodes. */
static void a_small_budget_goes_to_the_likely_terms(void **state) {
    (void)state;
    assert_true(errors_on_budget((scalar){100, decaying}, 600, mean_of_decaying(100)).plain < 1e-8);
}

static double slow_wave(size_t dimension, const double *y) {
    double sum = 1;
    for (size_t j = 0; j < dimension; j++) sum += y[j] / (double)(j + 1);
    return cos(sum);
}

static void extrapolation_gains_a_digit_on_terms_of_either_sign(void **state) {
    (void)state;
    double exact = cos(1);
    for (size_t j = 1; j <= 12; j++) exact *= sin(1 / (double)j) * (double)j;
    const errors wave = errors_on_budget((scalar){12, slow_wave}, 2000, exact);
    assert_true(wave.extrapolated < wave.plain / 10);
    const errors growth = errors_on_budget((scalar){30, decaying}, 400, mean_of_decaying(30));
    assert_true(growth.extrapolated < growth.plain / 10);
}

/* Each pair of parameters interacts with a sign of its own, which no product law predicts. */
static double lawless(size_t dimension, const double *y) {
    sbip_random random = {.seed = 5};
    double sum = 1;
    for (size_t j = 0; j < dimension; j++) {
        sum += y[j] * y[j] / 10;
        for (size_t i = 0; i < j; i++)
            sum += (sbip_random_uniform(&random) - 0.5) * pow(y[i] * y[j], 2) / 100;
    }
    return sum;
}

static void a_law_that_has_missed_is_not_extrapolated(void **state) {
    (void)state;
    const errors found = errors_on_budget((scalar){20, lawless}, 500, 1);
    assert_near(found.extrapolated, found.plain, 0);
}

static double off_the_axes(size_t dimension, const double *y) {
    return 1 + pow(y[3] * y[10] * y[dimension - 1], 2);
}
static double amid_others(size_t dimension, const double *y) {
    return decaying(dimension, y) + 0.05 * pow(y[4] * y[8] * y[9], 2);
}
static double zero_at_first(size_t dimension, const double *y) {
    return pow(sin(M_PI * y[dimension - 1]), 2);
}
static double additive(size_t dimension, const double *y) {
    double sum = 0;
    for (size_t j = 0; j < dimension; j++) sum += y[j] * y[j];
    return sum;
}
static double tiny(size_t dimension, const double *y) { return 1e-250 * decaying(dimension, y); }
static double huge(size_t dimension, const double *y) { return 1e250 * decaying(dimension, y); }

static void the_audit_finds_what_the_nodes_miss(void **state) {
    (void)state;
    assert_integral((scalar){300, off_the_axes}, (sbip_options){.tolerance = 1e-10}, 1 + 1.0 / 27);
    assert_integral((scalar){12, amid_others}, (sbip_options){.tolerance = 1e-4},
                    mean_of_decaying(12) + 0.05 / 27);
    assert_integral((scalar){5, zero_at_first}, (sbip_options){.tolerance = 1e-9, .rule = "clenshaw-curtis"},
                    0.5);
}

static void the_audit_overrules_a_gloomy_forecast(void **state) {
    (void)state;
    assert_in_range(assert_integral((scalar){400, additive}, (sbip_options){.tolerance = 1e-9}, 400.0 / 3),
                    800, 10000);
}

static void the_size_of_an_output_does_not_matter(void **state) {
    (void)state;
    const sbip_options options = {.tolerance = 1e-8};
    const size_t plain = assert_integral((scalar){6, decaying}, options, mean_of_decaying(6));
    assert_in_range(assert_integral((scalar){6, tiny}, options, 1e-250 * mean_of_decaying(6)), plain / 2,
                    2 * plain);
    assert_in_range(assert_integral((scalar){6, huge}, options, 1e250 * mean_of_decaying(6)), plain / 2,
                    2 * plain);
}

static double weak_kinks(size_t dimension, const double *y) {
    double sum = decaying(dimension, y);
    for (size_t j = 4; j < dimension; j++) sum += 1e-4 * fabs(y[j] - 0.85);
    return sum;
}

/* The first nodes of an axis lie inside +-0.78, and see these kinks as straight lines. */
static void weak_kinks_beyond_the_first_nodes_are_counted(void **state) {
    (void)state;
    assert_integral((scalar){12, weak_kinks}, (sbip_options){.tolerance = 1e-6},
                    mean_of_decaying(12) + 8e-4 * (1 + 0.85 * 0.85) / 2);
}

static double jump(size_t dimension, const double *y) { return y[0] + y[dimension - 1] > 0.3; }
static double root(size_t dimension, const double *y) { return sqrt(0.5 + y[dimension - 1]); }

static void failures_say_why(void **state) {
    (void)state;
    double integral, error;
    size_t evaluations;
    const sbip_options options = {.tolerance = 1e-6, .max_evaluations = 5000};
    assert_fails(sbip_integrate(2, 1, evaluate_scalar, &(scalar){2, jump}, &options, &integral, &error,
                                &evaluations, &err),
                 SBIP_NOT_CONVERGED, "evaluations");
    assert_near(integral, 1.7 * 1.7 / 8, error);
    assert_in_range(evaluations, 1, 5000);
    assert_fails(sbip_integrate(2, 1, evaluate_scalar, &(scalar){2, root}, NULL, &integral, NULL, NULL, &err),
                 SBIP_FAILED, "output 1 is not finite (NaN) at y1 = 0, y2 = -0.77");
    assert_fails(sbip_integrate(2, 0, evaluate_scalar, NULL, NULL, &integral, NULL, NULL, &err),
                 SBIP_BAD_INPUT, "output");
}

static void interpolants_meet_their_tolerance_with_the_same_digits_on_any_threads(void **state) {
    (void)state;
    enum { DIMENSION = 12, POINTS = 1000 };
    static double y[POINTS * DIMENSION], f[2][POINTS], exact[POINTS];
    sbip_random random = {.seed = 3};
    for (size_t i = 0; i < SBIP_COUNT(y); i++) y[i] = 2 * sbip_random_uniform(&random) - 1;
    scalar s = {DIMENSION, amid_others};
    assert_ok(evaluate_scalar(&s, POINTS, y, exact, &err));
    double estimate = 0, square = 0;
    for (size_t run = 0; run < 2; run++) {
        sbip_interpolant *interpolant;
        const sbip_options options = {.tolerance = 1e-7, .threads = 1 + 2 * run};
        assert_ok(sbip_interpolant_new(DIMENSION, 1, evaluate_scalar, &s, &options, &interpolant, &err));
        const size_t split = 37 * run;
        assert_ok(sbip_interpolant_evaluate(interpolant, split, y, f[run], &err));
        assert_ok(sbip_interpolant_evaluate(interpolant, POINTS - split, y + split * DIMENSION,
                                            f[run] + split, &err));
        sbip_interpolant_error(interpolant, &estimate);
        sbip_interpolant_free(interpolant);
    }
    assert_memory_equal(f[0], f[1], sizeof f[0]);
    for (size_t i = 0; i < POINTS; i++) square += pow(f[0][i] - exact[i], 2) / POINTS;
    assert_true(sqrt(square) <= estimate && estimate <= 1.5e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_index_sets_keep_their_promises),
        cmocka_unit_test(every_rule_meets_every_tolerance),
        cmocka_unit_test(weak_axes_need_no_nodes_of_their_own),
        cmocka_unit_test(a_parameter_that_matters_is_found_in_the_tail),
        cmocka_unit_test(a_small_budget_goes_to_the_likely_terms),
        cmocka_unit_test(extrapolation_gains_a_digit_on_terms_of_either_sign),
        cmocka_unit_test(a_law_that_has_missed_is_not_extrapolated),
        cmocka_unit_test(the_audit_finds_what_the_nodes_miss),
        cmocka_unit_test(the_audit_overrules_a_gloomy_forecast),
        cmocka_unit_test(the_size_of_an_output_does_not_matter),
        cmocka_unit_test(weak_kinks_beyond_the_first_nodes_are_counted),
        cmocka_unit_test(failures_say_why),
        cmocka_unit_test(interpolants_meet_their_tolerance_with_the_same_digits_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
