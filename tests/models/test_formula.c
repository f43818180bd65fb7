#include "input/formula.h"
#include "tests/models/fixture.h"

static double value_of(const char *formula, double y1, double y2) {
    char keys[256];
    snprintf(keys, sizeof keys, "type: formula, qoi: '%s'", formula);
    fixture f = open_model(keys, 2);
    const double value = *solve_at(&f, (double[]){y1, y2});
    close_model(&f);
    return value;
}

static void operators_bind_as_in_mathematics(void **state) {
    (void)state;
    const double a = 1.5, b = 0.75;
    const struct {
        const char *formula;
        double value;
    } cases[] = {
        {"-y1^2", -a * a},
        {"-y1^3", -a * a * a},
        {"-2^2 - 2^4", -20},
        {"-(y1 + 1)^2", -6.25},
        {"y1^y2^3", pow(a, pow(b, 3))},
        {"y1^2^3", pow(a, 8)},
        {"y1^3^2", pow(a, 9)},
        {"y1 ^ 2.5 + y1^2e0 + y1^20", pow(a, 2.5) + a * a + pow(a, 20)},
        {"2^-y1*3", pow(2, -a) * 3},
        {"2^-y1^2", pow(2, -a * a)},
        {"sin (y1)^2", sin(a) * sin(a)},
        {"(y1^2)^2", pow(a, 4)},
        {"1/y1^2*y2", b / (a * a)},
        {"y1/y2/2", 1},
        {"1/-y1*3", -2},
        {"y1 - -y2 - +1 + --1", a + b},
        {"y1 + 1 > y2*3", 1},
        {"(y1 < y2) + 2*(y1 >= 1.5) + 4*(y1 == y2) + 8*(y1 != y2) + 16*(y1^2 <= -y2)", 10},
        {"2*(3*y1 + 1)/4 - (1 - y1)*3 + 2*y1 - y1", 2.75 + 1.5 + a},
        {".5 + 1. + 2E-1", 1.7},
        {"1.5D1 + 25d-2", 15.25},
        {"Sin(y1) + EXP (y2)*PI", sin(a) + exp(b) * M_PI},
        {"log(y1) + log10(100) + log2(8)", log(a) + 5},
        {"floor(-y1) + 10*ceil(y2) + 100*sign(-y1)", -92},
        {"erf(y2) + atan2(y1, -y2)", erf(b) + atan2(a, -b)},
        {"min(y1, y2, 1) + max(y1 < 2, y2 < 0)", b + 1},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++)
        assert_near(value_of(cases[i].formula, a, b), cases[i].value, 1e-15 * fabs(cases[i].value));
    assert_near(value_of("pi", 0, 0), M_PI, 0);
    assert_near(value_of("asinh(y1)", 1e-20, 0), 1e-20, 1e-35);
}

static void min_and_max_keep_nan(void **state) {
    (void)state;
    const char *const formulas[] = {"min(1, log(y1))", "min(log(y1), 1)", "max(1, log(y1), 2)",
                                    "max(log(y1), 1)"};
    for (size_t i = 0; i < SBIP_COUNT(formulas); i++) assert_true(isnan(value_of(formulas[i], -1, 0)));
}

static void mistakes_are_named(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"'y1 = 2'", "cannot assign"},
        {"'1,5'", "comma"},
        {"'(1,5)*y1'", "comma"},
        {"'0 < y1 < 1'", "(a < x)*(x < b)"},
        {"'y1 + z'", "unknown name z"},
        {"'y3'", "unknown name y3"},
        {"'ln(y1)'", "unknown function ln"},
        {"[max(y1, y2)]", "quote"},
        {"'y1)'", "brackets"},
        {"'y1 +'", "end of the formula"},
        {"'2 y1'", "at \"y1\""},
        {"'y1**2'", "a^b"},
        {"'sin y1'", "brackets"},
        {"'sin(y1, y2)'", "one argument"},
        {"'1e999'", "out of range"},
        {"[]", "neither"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        char keys[128];
        snprintf(keys, sizeof keys, "type: formula, qoi: %s", cases[i][0]);
        assert_refused(keys, 2, cases[i][1]);
    }
    assert_refused("type: formula,\n observe: [y1,\n  oops]", 1, ":3:");
    assert_true(sbip_formula_reserves("pi") && sbip_formula_reserves("exp") &&
                !sbip_formula_reserves("rate"));
}

static void long_sums_and_products_keep_their_order(void **state) {
    (void)state;
    enum { TERMS = SBIP_MAX_DIMENSION };
    static double y[TERMS];
    text keys = {0};
    double sum = 1, product = 1;
    append(&keys, "type: formula, qoi: ['1/(1");
    for (size_t j = 1; j <= TERMS; j++) {
        y[j - 1] = sin((double)j);
        append(&keys, " %c y%zu/%zu^2", j % 3 ? '+' : '-', j, j);
        sum += (j % 3 ? 1 : -1) * y[j - 1] / (double)(j * j);
    }
    append(&keys, ")', '3 - 1");
    for (size_t j = 1; j <= TERMS; j++) {
        append(&keys, "%c(1 + y%zu/%zu)", j % 3 ? '*' : '/', j, j);
        product *= pow(1 + y[j - 1] / (double)j, j % 3 ? 1 : -1);
    }
    append(&keys, " + 1']");
    fixture f = open_model(keys.chars, TERMS);
    const double *values = solve_at(&f, y);
    assert_near(values[0], 1 / sum, 1e-14);
    assert_near(values[1], 4 - product, 1e-12);
    close_model(&f);

    keys.length = 0;
    append(&keys, "type: formula, qoi: 'max(0");
    for (size_t j = 1; j <= TERMS; j++) append(&keys, ", y%zu", j);
    append(&keys, ")'");
    assert_refused(keys.chars, TERMS, "too long");
    sbip_arena_free(&keys.arena);
}

static void the_model_describes_its_outputs(void **state) {
    (void)state;
    fixture f = open_model("type: formula, observe: [y1, 2*y1], qoi: y3 + 1", 3);
    assert_int_equal(f.model.observations, 2);
    assert_int_equal(f.model.qois, 1);
    assert_string_equal(f.model.qoi_names[0], "y3 + 1");
    assert_true(!f.model.ignores[0] && f.model.ignores[1] && !f.model.ignores[2]);
    assert_memory_equal(solve_at(&f, (double[]){1, 2, 3}), ((double[]){1, 2, 4}), 3 * sizeof(double));
    close_model(&f);
}

typedef struct {
    sbip_arena arena;
    sbip_settings *settings;
    sbip_formulas formulas;
    sbip_calculator calculator;
} bench;

/* A calculator for the key `f`, in three variables. */
static void open_bench(const char *yaml, const char *const names[3], size_t restless, bool sweeps_grid,
                       bench *b) {
    *b = (bench){0};
    assert_ok(sbip_settings_parse(yaml, &b->settings, &err));
    assert_ok(sbip_formulas_init(3, names, &b->arena, &b->formulas, &err));
    b->formulas.restless = restless;
    b->formulas.sweeps_grid = sweeps_grid;
    assert_ok(sbip_formulas_add(&b->formulas, sbip_node_get(sbip_settings_root(b->settings), "f"), &err));
    assert_ok(sbip_calculator_open(&b->formulas, &b->calculator, &err));
}

static void close_bench(bench *b) {
    sbip_calculator_close(&b->calculator);
    sbip_settings_free(b->settings);
    sbip_arena_free(&b->arena);
}

static double wave(double a, double b, double j) {
    return sin(j * a) * cos(j * b) + exp(sin(a) * b) + atan2(b, -j) + fmax(sin(a), j * a) + sin(j * b);
}

/* Later rows meet remembered values, of which there are more than the calculator has room for. */
static void remembered_calls_keep_their_values(void **state) {
    (void)state;
    bench b;
    open_bench("f: sin(j*a)*cos(j*b) + exp(sin(a)*b) + atan2(b, -j) + max(sin(a), j*a) + sin(j*b)",
               (const char *const[]){"a", "b", "j"}, 2, true, &b);
    double *v = b.calculator.variables;
    for (size_t i = 0; i < 100000; i++) {
        const size_t row = i / 5000, sweep = row / 10;
        v[0] = (double)(i % 5000) / 5000;
        v[1] = row % 10 == 1 ? -0.0 : (double)(row % 10) / 10;
        v[2] = (double)(sweep + 1);
        assert_near(sbip_calculate(&b.calculator, 0), wave(v[0], v[1], v[2]), 1e-14);
    }
    close_bench(&b);
}

static void powers_and_calls_that_rest_follow_their_variables(void **state) {
    (void)state;
    bench b;
    open_bench("f: -j^1.5*x + 2^-j*3 - x/exp(k)^j^2 + max(j^k, x^k, -(k+1)^-0.5) + (x < k^3) + sin(j)^2",
               (const char *const[]){"x", "j", "k"}, 1, false, &b);
    for (size_t i = 0; i < 60; i++) {
        const size_t stretch = i / 3, era = i / 20;
        const double x = (double)(i % 7), j = (double)(stretch % 4), k = 0.7 * (double)era;
        memcpy(b.calculator.variables, (double[]){x, j, k}, 3 * sizeof x);
        assert_near(sbip_calculate(&b.calculator, 0),
                    -pow(j, 1.5) * x + 3 * pow(2, -j) - x / exp(k * j * j) + fmax(pow(j, k), pow(x, k)) +
                        (x < k * k * k) + sin(j) * sin(j),
                    1e-13);
    }
    close_bench(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mathematics),
        cmocka_unit_test(remembered_calls_keep_their_values),
        cmocka_unit_test(powers_and_calls_that_rest_follow_their_variables),
        cmocka_unit_test(min_and_max_keep_nan),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(long_sums_and_products_keep_their_order),
        cmocka_unit_test(the_model_describes_its_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
