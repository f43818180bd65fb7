/* A linear system's checks, against singular values from LAPACK. */
#include <lapacke.h>
#include <stdlib.h>

#include "problems/linear_system/linear_system.h"
#include "problems/proof/family.h"
#include "tests/models/fixture.h"

enum { MOST = 6, MOST_TERMS = 4 };
typedef enum { DEFINITE, NEGATIVE, INDEFINITE, UNSYMMETRIC, KINDS } kind;

typedef struct {
    size_t n, terms;
    double lower, upper;
    double matrices[(MOST_TERMS + 1) * MOST * MOST];
} sample;

static double least_singular_value(const sample *s, const double *y) {
    const size_t entries = s->n * s->n;
    const int n = (int)s->n;
    double a[MOST * MOST], values[MOST], work[MOST];
    for (size_t e = 0; e < entries; e++) {
        a[e] = s->matrices[e];
        for (size_t j = 0; j < s->terms; j++) a[e] += y[j] * s->matrices[(j + 1) * entries + e];
    }
    assert_int_equal(LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'N', n, n, a, n, values, NULL, 1, NULL, 1, work),
                     0);
    return values[s->n - 1];
}

/* Over the corners and some random points. */
static double measure_least(const sample *s) {
    sbip_random random = {0};
    double least = INFINITY, y[MOST_TERMS];
    for (size_t k = 0; k < 60; k++) {
        for (size_t j = 0; j < s->terms; j++)
            y[j] = k >> s->terms ? draw(&random, s->lower, s->upper) : k >> j & 1 ? s->upper : s->lower;
        least = fmin(least, least_singular_value(s, y));
    }
    return least;
}

static sample draw_sample(size_t seed) {
    sbip_random random = {.seed = seed};
    const kind k = (kind)(seed % KINDS);
    sample s = {.n = 1 + sbip_random_bits(&random) % MOST,
                .terms = 1 + sbip_random_bits(&random) % MOST_TERMS};
    s.lower = draw(&random, -1, 0.5);
    s.upper = s.lower + draw(&random, 0.5, 2);
    const double strength = draw(&random, 0.5, 4) / sqrt((double)(s.n * s.terms));
    for (size_t j = 0; j <= s.terms; j++) {
        double *a = s.matrices + j * s.n * s.n;
        for (size_t i = 0; i < s.n; i++) {
            for (size_t c = 0; c <= i; c++) {
                a[i * s.n + c] = draw(&random, -1, 1) * (j ? strength : k < INDEFINITE ? 0.5 : 2);
                a[c * s.n + i] =
                    k == UNSYMMETRIC ? draw(&random, -1, 1) * (j ? strength : 2) : a[i * s.n + c];
            }
            if (j == 0 && k < INDEFINITE) a[i * s.n + i] += k == NEGATIVE ? -2 : 2;
        }
    }
    return s;
}

static fixture open_system(size_t n, size_t terms, const double *matrices, double lower, double upper) {
    text keys = {0};
    append_system(&keys, n, terms, matrices);
    const fixture f = open_model_on(keys.chars, terms, lower, upper);
    sbip_arena_free(&keys.arena);
    return f;
}

static void assert_witness_holds(const sample *s, const char *reason) {
    double y[MOST_TERMS];
    char *next = strchr(reason, '(');
    for (size_t j = 0; j < s->terms; j++) {
        y[j] = strtod(next + 1, &next);
        assert_true(y[j] >= s->lower - 1e-5 && y[j] <= s->upper + 1e-5);
    }
    assert_near(least_singular_value(s, y), 0, 1e-4);
}

static void random_systems_are_settled_and_never_wrongly(void **state) {
    (void)state;
    size_t verdicts[3] = {0};
    for (size_t seed = 0; seed < 400; seed++) {
        const sample s = draw_sample(seed);
        fixture f = open_system(s.n, s.terms, s.matrices, s.lower, s.upper);
        const sbip_posedness posedness = check_model(&f);
        verdicts[posedness.verdict]++;
        if (posedness.verdict == SBIP_ILL_POSED) assert_witness_holds(&s, posedness.reason);
        if (posedness.verdict == SBIP_WELL_POSED)
            assert_true(posedness.coercivity > 0 && posedness.coercivity <= measure_least(&s));
        close_model(&f);
    }
    assert_in_range(verdicts[SBIP_UNPROVEN], 0, 2);
    assert_in_range(verdicts[SBIP_WELL_POSED], 100, 300);
}

/* Each proof alone, on an ill-posed family too, and also by the route that large matrices take. */
static void no_proof_claims_too_much(void **state) {
    (void)state;
    sbip_proof *const proofs[] = {sbip_prove_dominant, sbip_prove_definite_quickly, sbip_prove_definite,
                                  sbip_prove_near_centre, sbip_prove_by_subdivision};
    size_t successes[2][SBIP_COUNT(proofs)] = {{0}};
    for (size_t seed = 1000; seed < 1200; seed++) {
        const sample s = draw_sample(seed);
        fixture f = open_system(s.n, s.terms, s.matrices, s.lower, s.upper);
        const double least = check_model(&f).verdict == SBIP_ILL_POSED ? 0 : measure_least(&s);
        sbip_matrix_family family;
        assert_ok(sbip_matrix_family_init(&((sbip_linear_system *)f.model.state)->stated, &f.box, 0, &f.arena,
                                          &family, &err));
        family.effort = 1e6;
        for (size_t k = 0; k < 2 * SBIP_COUNT(proofs); k++) {
            double bound = NAN;
            family.small = k % 2;
            assert_ok(proofs[k / 2](&family, &bound, &err));
            assert_true(bound >= 0 && bound <= least);
            successes[family.small][k / 2] += bound > 0;
        }
        close_model(&f);
    }
    for (size_t k = 0; k < SBIP_COUNT(proofs); k++) {
        assert_true(successes[true][k] >= 20);
        assert_true(successes[false][k] >= 20 || proofs[k] == sbip_prove_by_subdivision);
    }
}

static sbip_posedness check_keys(const char *matrices, size_t terms) {
    char keys[256];
    snprintf(keys, sizeof keys, "type: linear-system, %s", matrices);
    fixture f = open_model(keys, terms);
    const sbip_posedness posedness = check_model(&f);
    close_model(&f);
    return posedness;
}

static void singular_points_that_change_no_sign_are_found(void **state) {
    (void)state;
    const char *const cases[][2] = {
        /* Two eigenvalues cross together: in the same direction, in opposite ones, and as a Jordan block. */
        {"mean: [[1, 2], [-2, 1]], modes: [[[3, 6], [-6, 3]]], rhs: [1, 1]", "(-0.33333"},
        {"mean: [[0, 1], [1, 0]], modes: [[[0, -1.6], [-1.6, 0]]], rhs: [1, 1]", "(0.625)"},
        {"mean: [[1, 1], [-1, 3]], modes: [[[-3, 0], [0, -3]]], rhs: [1, 1]", "(0.66666"},
        /* Singular only at a corner, where rounding leaves a tiny positive pivot. */
        {"mean: [[0.1, 0], [0, 2.1]], modes: [[[0, 0], [0, 2.0999999999999996]]], rhs: [1, 1]", "(-1)"},
        {"mean: [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]], "
         "modes: [[[0, 0, 0], [0, 0, 0], [0, 0, 0]]], rhs: [1, 1, 1]",
         "(0)"},
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++) {
        const sbip_posedness posedness = check_keys(cases[i][0], 1);
        assert_int_equal(posedness.verdict, SBIP_ILL_POSED);
        assert_contains(posedness.reason, cases[i][1]);
    }
}

static void large_modes_and_bad_scaling_are_no_obstacle(void **state) {
    (void)state;
    const char *const cases[] = {
        "mean: [[1, 0], [0, 1]], modes: [[[0, 50], [-50, 0]]], rhs: [1, 1]",
        "mean: [[1, 0], [0, 1]], modes: [[[0, 50], [0, 0]]], rhs: [1, 1]",
        "mean: [[1, 0], [0, 1]], modes: [[[0, 50], [-0.5, 0]]], rhs: [1, 1]",
        "mean: [[1e-30, 0], [0, 1]], modes: [[[5e-31, 0], [0, 0.5]]], rhs: [1, 1]",
        "mean: [[1e-20, 2e-20], [3, 4]], modes: [[[1e-21, 0], [0, 0.1]]], rhs: [1, 1]",
    };
    for (size_t i = 0; i < SBIP_COUNT(cases); i++)
        assert_int_equal(check_keys(cases[i], 1).verdict, SBIP_WELL_POSED);
}

/* A chain of unit springs, less `shift` times the identity. Mode j changes every third spring. */
static sbip_posedness check_chain(size_t n, double strength, double shift) {
    enum { TERMS = 3 };
    sbip_arena arena = {0};
    double *matrices = take_doubles(&arena, (TERMS + 1) * n * n);
    for (size_t k = 0; k < 2 * (n + 1); k++) {
        const size_t spring = k / 2;
        double *a = matrices + (k % 2 ? 1 + spring % TERMS : 0) * n * n;
        const double stiffness = k % 2 ? strength : 1;
        if (spring < n) a[spring * (n + 1)] += stiffness - (k % 2 ? 0 : shift);
        if (spring > 0) a[(spring - 1) * (n + 1)] += stiffness;
        if (spring > 0 && spring < n) a[spring * (n + 1) - 1] = a[spring * (n + 1) - n] = -stiffness;
    }
    fixture f = open_system(n, TERMS, matrices, -1, 1);
    const sbip_posedness posedness = check_model(&f);
    close_model(&f);
    sbip_arena_free(&arena);
    return posedness;
}

static void a_long_chain_has_its_known_eigenvalues(void **state) {
    (void)state;
    enum { N = 100 };
    const double first = 2 - 2 * cos(M_PI / (N + 1)), second = 2 - 2 * cos(2 * M_PI / (N + 1));
    const double bound = check_chain(N, 0.9, 0).coercivity;
    assert_true(bound <= 0.1 * first && bound >= 0.098 * first);
    assert_int_equal(check_chain(N, 1.01, 0).verdict, SBIP_ILL_POSED);
    /* Between the two lowest resonances, with and without room for the modes. */
    assert_int_equal(check_chain(N, 0.2, (first + second) / 2).verdict, SBIP_WELL_POSED);
    assert_int_equal(check_chain(N, 0.4, (first + second) / 2).verdict, SBIP_ILL_POSED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_systems_are_settled_and_never_wrongly),
        cmocka_unit_test(no_proof_claims_too_much),
        cmocka_unit_test(singular_points_that_change_no_sign_are_found),
        cmocka_unit_test(large_modes_and_bad_scaling_are_no_obstacle),
        cmocka_unit_test(a_long_chain_has_its_known_eigenvalues),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
