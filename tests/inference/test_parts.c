/* Seeded properties of the pieces that the routes rest on. */
#include <gsl/gsl_cdf.h>

#include "core/normal.h"
#include "core/random.h"
#include "inference/blend/bump.h"
#include "inference/stand_in/subspace.h"
#include "inference/survey/least_squares.h"
#include "inference/survey/shape.h"
#include "inference/survey/truncated_normal.h"
#include "tests/support.h"

static double draw(sbip_random *random, double lower, double upper) {
    return lower + (upper - lower) * sbip_random_uniform(random);
}

/* A map's density is exact if it is the reciprocal of the map's slope, and the same when read back. */
static void truncated_normals_know_their_own_density(void **state) {
    (void)state;
    sbip_random random = {.seed = 1};
    for (size_t trial = 0; trial < 300; trial++) {
        const double precision = pow(10, draw(&random, -6, 8)), step = 1e-4;
        sbip_lanes tilt, t[3], u[3], drawn[3] = {{0}}, read = {0}, place;
        for (size_t lane = 0; lane < SBIP_LANES; lane++) {
            tilt[lane] = draw(&random, -1.5, 1.5) * (trial % 2 ? precision : sqrt(precision) + 1);
            t[1][lane] = draw(&random, 0.05, 0.95);
            t[0][lane] = t[1][lane] - step;
            t[2][lane] = t[1][lane] + step;
        }
        for (size_t i = 0; i < 4; i++) {
            const double *source = i < 3 ? t[i] : NULL;
            if (trial % 5)
                sbip_truncated_normal(precision, tilt, source, u[i < 3 ? i : 1], place,
                                      i < 3 ? drawn[i] : read);
            else
                sbip_tilted_uniform(tilt, source, u[i < 3 ? i : 1], place, i < 3 ? drawn[i] : read);
        }
        for (size_t lane = 0; lane < SBIP_LANES; lane++) {
            assert_near(exp(drawn[1][lane]) * (u[2][lane] - u[0][lane]) / (4 * step), 1, 1e-4);
            assert_near(read[lane], drawn[1][lane], 1e-12);
            assert_near(place[lane], t[1][lane], 1e-7);
        }
    }
}

static void shapes_know_their_own_density(void **state) {
    (void)state;
    sbip_random random = {.seed = 2};
    sbip_shape shape;
    double profile[SBIP_KNOTS] = {0};
    sbip_shape_init(&shape);
    sbip_shape_add(&shape, profile);
    assert_false(sbip_shape_finish(&shape));
    for (size_t k = 0; k < SBIP_KNOTS; k++) profile[k] = draw(&random, -3, 3);
    sbip_shape_add(&shape, profile);
    assert_true(sbip_shape_finish(&shape));
    sbip_lanes s[2], t[2], drawn[2] = {{0}}, read = {0};
    for (size_t lane = 0; lane < SBIP_LANES; lane++) {
        s[0][lane] = draw(&random, 0, 0.999);
        s[1][lane] = s[0][lane] + 1e-8;
    }
    for (size_t i = 0; i < 2; i++) sbip_shape_draw(&shape, s[i], t[i], drawn[i]);
    sbip_shape_weigh(&shape, t[0], read);
    for (size_t lane = 0; lane < SBIP_LANES; lane++) {
        assert_near(exp(drawn[0][lane]) * (t[1][lane] - t[0][lane]) / 1e-8, 1, 1e-5);
        assert_near(read[lane], drawn[0][lane], 1e-10);
    }
}

/* At the minimum, the gradient vanishes in free coordinates and points out of the box in the others. */
static void student_quantiles_invert_the_distribution(void **state) {
    (void)state;
    sbip_lanes p, t;
    for (size_t lane = 0; lane < SBIP_LANES; lane++)
        p[lane] = 0.5 * pow(2, -(double)lane) * (1 - 0.01 * (double)lane);
    sbip_student_quantiles(p, t);
    for (size_t lane = 0; lane < SBIP_LANES; lane++)
        assert_near(gsl_cdf_tdist_P(t[lane], SBIP_STUDENT_FREEDOM) / p[lane], 1, 1e-8);
}

/* The map is triangular, so its Jacobian is the product of each coordinate's slope in its own input. */
static void bumps_know_their_own_density(void **state) {
    (void)state;
    static double rows[SBIP_MAX_BLENDED * SBIP_MAX_FEATURES];
    static sbip_lanes uniform[SBIP_MAX_BLENDED], values[SBIP_MAX_FEATURES];
    sbip_random random = {.seed = 5};
    for (size_t d = 1; d <= SBIP_MAX_BLENDED; d += 1 + d / 3) {
        const sbip_features features = sbip_features_of(d);
        const sbip_bump bump = {.rows = rows};
        for (size_t i = 0; i < d * features.count; i++) rows[i] = draw(&random, -0.05, 0.05);
        for (size_t j = 0; j < d; j++) {
            rows[j * features.count + features.place[j]] = draw(&random, 1, 3);
            for (size_t lane = 0; lane < SBIP_LANES; lane++) uniform[j][lane] = draw(&random, 0.01, 0.99);
        }
        sbip_lanes volume;
        sbip_bump_draw(&features, &bump, uniform, 1e6, values);
        sbip_bump_weigh(&features, &bump, 1, values, volume);
        for (size_t j = 0; j < d; j++) {
            sbip_lanes before;
            memcpy(before, values[features.place[j]], sizeof before);
            for (size_t lane = 0; lane < SBIP_LANES; lane++) uniform[d - 1 - j][lane] += 1e-7;
            sbip_bump_draw(&features, &bump, uniform, 1e6, values);
            for (size_t lane = 0; lane < SBIP_LANES; lane++)
                volume[lane] *= (values[features.place[j]][lane] - before[lane]) / 1e-7;
        }
        for (size_t lane = 0; lane < SBIP_LANES; lane++) assert_near(volume[lane], 1, 1e-4);
    }
}

static void least_squares_meet_the_optimality_conditions(void **state) {
    (void)state;
    enum { MOST = 14 };
    sbip_random random = {.seed = 3};
    for (size_t trial = 0; trial < 400; trial++) {
        const size_t rows = 1 + sbip_random_bits(&random) % MOST,
                     columns = 1 + sbip_random_bits(&random) % MOST;
        const double damping = pow(10, draw(&random, -5, 0));
        double a[MOST * MOST] = {0}, r[MOST] = {0}, u[MOST] = {0}, step[MOST] = {0};
        for (size_t i = 0; i < rows * columns; i++) a[i] = draw(&random, -10, 10) / (double)(1 + i % columns);
        for (size_t i = 0; i < rows; i++) r[i] = draw(&random, -10, 10);
        for (size_t j = 0; j < columns; j++) u[j] = draw(&random, -1, 1);
        sbip_arena arena = {0};
        sbip_least_squares problem;
        const sbip_target target = {.residuals = rows, .dimension = columns};
        assert_ok(sbip_least_squares_init(&problem, &target, &arena, &err));
        sbip_least_squares_set(&problem, r, a);
        assert_true(sbip_least_squares_solve(&problem, u, damping, step) >= 0);
        for (size_t i = 0; i < rows * columns; i++) r[i / columns] += a[i] * step[i % columns];
        for (size_t j = 0; j < columns; j++) {
            double gradient = damping * step[j];
            for (size_t i = 0; i < rows; i++) gradient += a[i * columns + j] * r[i];
            assert_true(fabs(u[j] + step[j]) <= 1 + 1e-14);
            if (fabs(u[j] + step[j]) < 1 - 1e-12 || gradient * (u[j] + step[j]) > 0)
                assert_near(gradient, 0, 1e-6);
        }
        sbip_arena_free(&arena);
    }
}

static void a_subspace_finds_the_rank(void **state) {
    (void)state;
    enum { COUNT = 20, LENGTH = 50 };
    double vectors[COUNT][LENGTH], lifted[LENGTH];
    for (size_t i = 0; i < (size_t)COUNT * LENGTH; i++) {
        const size_t row = i / LENGTH, entry = i % LENGTH;
        vectors[row][entry] =
            sin((double)row + 0.3 * (double)entry) + 1e-3 * (double)(row * row) / (double)(1 + entry);
    }

    sbip_arena arena = {0};
    sbip_subspace subspace = {.length = LENGTH, .count = COUNT};
    assert_ok(sbip_subspace_take(&subspace, 2, vectors[0], LENGTH, 1e-10, true, &arena, &err));
    assert_ok(sbip_subspace_take(&subspace, COUNT - 2, vectors[2], LENGTH, 1e-10, true, &arena, &err));
    assert_int_equal(subspace.rank, 3);
    for (size_t i = 0; i < COUNT; i++) {
        const double *c = subspace.coordinates + i;
        sbip_subspace_lift(&subspace, (double[]){c[0], c[COUNT], c[(size_t)2 * COUNT]}, lifted);
        for (size_t e = 0; e < LENGTH; e++) assert_near(lifted[e], vectors[i][e], 1e-10);
    }
    sbip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(truncated_normals_know_their_own_density),
        cmocka_unit_test(shapes_know_their_own_density),
        cmocka_unit_test(student_quantiles_invert_the_distribution),
        cmocka_unit_test(bumps_know_their_own_density),
        cmocka_unit_test(least_squares_meet_the_optimality_conditions),
        cmocka_unit_test(a_subspace_finds_the_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
