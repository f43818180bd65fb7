/* Models that no interpolant follows over their prior, against the midpoint rule. */
#include "core/random.h"
#include "tests/inference/solve.h"
#include "tests/models/fixture.h"

enum { MOST_PARAMETERS = 3, TIMES = 12 };

typedef struct {
    size_t dimension, steps;
    double lower[MOST_PARAMETERS], upper[MOST_PARAMETERS]; /* of a box that holds all the mass */
    void (*observe)(const double *y, double *g);
    double (*prior)(const double *y);
    double data[TIMES], noise;
} posterior;

/* The second parameter's square serves as a QoI. */
static void assert_matches(const sbip_result *result, const posterior *p, const double *unit) {
    assert_non_null(strstr(result->route, "fitted polynomial"));
    double mass = 0, first[MOST_PARAMETERS] = {0}, second[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < (size_t)pow((double)p->steps, (double)p->dimension); i++) {
        double y[MOST_PARAMETERS], g[TIMES], weight = 1;
        for (size_t j = 0, rest = i; j < p->dimension; j++, rest /= p->steps) {
            const double step = (p->upper[j] - p->lower[j]) / (double)p->steps;
            y[j] = p->lower[j] + step * ((double)(rest % p->steps) + 0.5);
            weight *= step;
        }
        p->observe(y, g);
        weight *= p->prior(y);
        for (size_t k = 0; k < TIMES; k++) weight *= exp(-pow((g[k] - p->data[k]) / p->noise, 2) / 2);
        mass += weight;
        for (size_t j = 0; j < p->dimension; j++)
            first[j] += weight * y[j], second[j] += weight * y[j] * y[j];
    }
    assert_near(result->log_evidence, log(mass), 1e-3);
    for (size_t j = 0; j < p->dimension; j++) {
        assert_near(result->parameters.mean[j], first[j] / mass, 1e-3 * unit[j]);
        assert_near(result->parameters.std[j], sqrt(second[j] / mass - pow(first[j] / mass, 2)),
                    3e-3 * unit[j]);
    }
    const double square = second[1] / mass;
    assert_near(result->qoi.mean[0], square, 1e-3 * square);
}

static void append_data(text *t, posterior *p, const double *truth, sbip_random *random) {
    p->observe(truth, p->data);
    append(t, "\nnoise: {std: %.17g}\ndata: [", p->noise);
    for (size_t k = 0; k < TIMES; k++)
        append(t, "%.17g,", p->data[k] += p->noise * (3 * sbip_random_uniform(random) - 1.5));
    append(t, "]\n");
}

static void growth(const double *y, double *g) {
    for (size_t k = 0; k < TIMES; k++)
        g[k] = exp(y[1]) / (1 + expm1(y[1] - y[2]) * exp(-exp(y[0]) * (double)(k + 1)));
}

static double growth_prior(const double *y) {
    return exp(-(y[0] * y[0] + pow(y[1] - 4, 2) + y[2] * y[2]) / 2) / pow(2 * M_PI, 1.5);
}

static void logistic_growth_under_lognormal_priors(void **state) {
    (void)state;
    posterior p = {3, 100, {-1, 4.3, -1.2}, {0.2, 5, 2.2}, growth, growth_prior, {0}, 3};
    text t = {0};
    append(&t,
           "model: {type: ode, states: {n: {initial: exp(c), rate: exp(a)*n*(1 - n/exp(b))}},"
           " observe: {at: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], values: n}, qoi: {at: 0, values: b^2}}\n"
           "parameters: [{name: a, normal: {}}, {name: b, normal: {mean: 4}}, {name: c, normal: {}}]\n"
           "method: {max_solves: 20000}");
    append_data(&t, &p, (double[]){-0.4, 4.6, 0.7}, &(sbip_random){.seed = 1});
    const run r = solve("%s", t.chars);
    assert_matches(r.result, &p, (double[]){1, 1, 1});
    finish(r);
    sbip_arena_free(&t.arena);
}

/* Its pitch is y1^2 + y2, so y1 has two modes if it may be negative, as it may for an odd seed. */
static void chirp(const double *y, double *g) {
    for (size_t k = 0; k < TIMES; k++) {
        const double time = (double)(k + 1) / 6;
        g[k] = tanh(3 * sin((y[0] * y[0] + y[1] * time) * time));
    }
}

static double chirp_prior(const double *y) {
    (void)y;
    return 1.0 / 12;
}

static run solve_chirp(posterior *p, uint64_t seed, size_t threads) {
    sbip_random random = {.seed = seed};
    const double truth[] = {0.8 + 0.6 * sbip_random_uniform(&random), 0.5 + 2 * sbip_random_uniform(&random)};
    const double lower = seed % 2 ? -2 : 0;
    *p = (posterior){2, 700, {lower, 0}, {lower + 4, 3}, chirp, chirp_prior, {0}, 0.1};
    text t = {0};
    append(&t,
           "parameters: [{range: [%g, %g]}, {range: [0, 3]}]\nmethod: {max_solves: 20000}\n"
           "model: {type: formula, qoi: y2^2, observe: [",
           lower, lower + 4);
    for (size_t k = 1; k <= TIMES; k++) append(&t, "tanh(3*sin((y1^2 + y2*%zu/6)*%zu/6)),", k, k);
    append(&t, "]}");
    append_data(&t, p, truth, &random);
    const run r = try_run(t.chars, NULL, &(sbip_control){.threads = threads});
    sbip_arena_free(&t.arena);
    return r;
}

static void a_square_wave_with_one_mode_or_two(void **state) {
    (void)state;
    for (uint64_t seed = 2; seed <= 4; seed++) {
        posterior p;
        const run r = solve_chirp(&p, seed, 0);
        assert_int_equal(r.status, SBIP_OK);
        assert_matches(r.result, &p, (double[MOST_PARAMETERS]){2, 1.5});
        finish(r);
    }
}

/* Two parameters with the deviations 0.00604 and 0.00226, about a = 1.39397. */
static run run_wave(const char *qoi, size_t budget) {
    const double times[] = {0.441, 1.309, 3.19, 3.588, 3.684, 4.614, 4.972, 5.572};
    text t = {0};
    append(&t, "model: {type: formula, qoi: '%s', observe: [", qoi);
    for (size_t k = 0; k < SBIP_COUNT(times); k++)
        append(&t, "a*exp(-0.1*%g)*sin(b*%g),", times[k], times[k]);
    append(&t,
           "]}\nparameters: [{name: a, range: [0.2, 3]}, {name: b, range: [0.5, 12]}]\n"
           "data: [-1.32288, 1.1051, 0.94233, -0.1505, 0.72824, -0.78799, 0.84909, 0.78064]\n"
           "noise: {std: 0.0109}\nmethod: {max_solves: %zu}",
           budget);
    const run r = try_run(t.chars, NULL, NULL);
    sbip_arena_free(&t.arena);
    return r;
}

/* The first steps at 3.8 deviations, where the chance is 7.2e-5. The second is lognormal, and e^150 at the
 * prior's end. With the budget for it, the model stands for itself. */
static void a_qoi_counts_where_there_is_little_mass(void **state) {
    (void)state;
    const char *const qois[] = {"1 + 100*(a > 1.41693)", "exp(min(97.19*(a - 1.3979), 200))"};
    const double deviations[] = {0.85, 0.52};
    const size_t budgets[] = {5000, 10000, 30000, 10000000};
    for (size_t k = 0; k < SBIP_COUNT(qois); k++)
        for (size_t b = 0; b < SBIP_COUNT(budgets); b++) {
            const run r = run_wave(qois[k], budgets[b]);
            if (r.status == SBIP_OK || budgets[b] > 1000000)
                assert_near(r.result->qoi.std[0], deviations[k], 0.02);
            else
                assert_int_equal(r.status, SBIP_NOT_CONVERGED);
            finish(r);
        }
}

static void threads_change_no_digit(void **state) {
    (void)state;
    posterior p;
    const run one = solve_chirp(&p, 0, 1), three = solve_chirp(&p, 0, 3);
    assert_non_null(strstr(one.result->route, "fitted polynomial"));
    assert_near(one.result->log_evidence, three.result->log_evidence, 0);
    assert_int_equal(one.result->solves, three.result->solves);
    finish(one);
    finish(three);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logistic_growth_under_lognormal_priors),
        cmocka_unit_test(a_square_wave_with_one_mode_or_two),
        cmocka_unit_test(a_qoi_counts_where_there_is_little_mass),
        cmocka_unit_test(threads_change_no_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
