/* Posteriors with many modes, or with a faint one, against a plain rule in the first parameter. */
#include "core/random.h"
#include "tests/inference/solve.h"

enum { TIMES = 12, STEPS = 100000 };

static const double NOISE = 0.15;

/* Sums over the first parameter x, of the density with the others integrated out. */
typedef struct {
    double mass, first, second;
} marginal;

static void add_point(marginal *m, double x, double mass) {
    *m = (marginal){m->mass + mass, m->first + mass * x, m->second + mass * x * x};
}

static void assert_marginal(run r, marginal m, double half_range) {
    const double mean = m.first / m.mass, tolerance = r.result->tolerance;
    assert_near(r.result->log_evidence, log(m.mass), tolerance);
    assert_near(r.result->parameters.mean[0], mean, tolerance * half_range);
    assert_near(r.result->parameters.std[0], sqrt(m.second / m.mass - mean * mean),
                3 * tolerance * half_range);
    finish(r);
}

typedef struct {
    double angle[TIMES], value[TIMES]; /* 2 pi t, and the datum */
    char yaml[2048];                   /* all but the parameters */
} series;

/* A sine with a frequency between 1/4 and 1, at random times unless there is a `step`. The model has the
 * period P, or the frequency f and two amplitudes. */
static series measure(uint64_t seed, double step, bool has_amplitudes) {
    sbip_random random = {.seed = seed};
    const double frequency = 0.25 + 0.75 * sbip_random_uniform(&random);
    series s = {0};
    FILE *yaml = fmemopen(s.yaml, sizeof s.yaml, "w");
    fputs("model: {type: formula, observe: [", yaml);
    for (size_t i = 0; i < TIMES; i++) {
        s.angle[i] = 2 * M_PI * (step > 0 ? step * ((double)i - 5) : 100 * sbip_random_uniform(&random) - 50);
        s.value[i] = sin(frequency * s.angle[i]) + NOISE * sbip_random_normal(&random);
        if (has_amplitudes)
            fprintf(yaml, "a*sin(%.17g*f)+b*cos(%.17g*f), ", s.angle[i], s.angle[i]);
        else
            fprintf(yaml, "sin(%.17g/P), ", s.angle[i]);
    }
    fputs("]}\ndata: [", yaml);
    for (size_t i = 0; i < TIMES; i++) fprintf(yaml, "%.17g, ", s.value[i]);
    fprintf(yaml, "]\nnoise: {std: %g}\n", NOISE);
    fclose(yaml);
    return s;
}

/* Short periods oscillate many times between the nodes of a first partition. */
static void a_short_period_in_a_wide_range(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        const series s = measure(seed, 0, false);
        marginal m = {0};
        for (size_t step = 0; step < STEPS; step++) {
            const double period = pow(1000, ((double)step + 0.5) / STEPS);
            double potential = 0;
            for (size_t i = 0; i < TIMES; i++)
                potential += pow((sin(s.angle[i] / period) - s.value[i]) / NOISE, 2) / 2;
            add_point(&m, period, exp(-potential) * period * log(1000) / STEPS / 999);
        }
        assert_marginal(solve("%sparameters: [{name: P, range: [1, 1000]}]", s.yaml), m, 499.5);
    }
}

/* With standard normal amplitudes, the data are normal with the covariance of the noise plus B B^T. */
static void assert_frequency(const series *s, double highest, double tolerance) {
    marginal m = {0};
    for (size_t step = 0; step < STEPS; step++) {
        const double f = highest * ((double)step + 0.5) / STEPS;
        double ss = 1, sc = 0, cc = 1, sd = 0, cd = 0, dd = 0;
        for (size_t i = 0; i < TIMES; i++) {
            const double sine = sin(f * s->angle[i]) / NOISE, cosine = cos(f * s->angle[i]) / NOISE,
                         datum = s->value[i] / NOISE;
            ss += sine * sine, sc += sine * cosine, cc += cosine * cosine;
            sd += sine * datum, cd += cosine * datum, dd += datum * datum;
        }
        const double determinant = ss * cc - sc * sc,
                     fitted = (cc * sd * sd - 2 * sc * sd * cd + ss * cd * cd) / determinant;
        add_point(&m, f, exp((fitted - dd) / 2) / sqrt(determinant) / STEPS);
    }
    assert_marginal(
        solve("%sparameters: [{name: f, range: [0, %g]}, {name: a, normal: {}}, {name: b, normal: {}}]\n"
              "method: {tolerance: %g}",
              s->yaml, highest, tolerance),
        m, highest / 2);
}

/* There are some 2,000 minima, and the first descents may miss the lowest. */
static void a_frequency_among_thousands_of_minima(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed < 4; seed++) {
        const series s = measure(seed, 0, true);
        assert_frequency(&s, 20, 1e-2);
    }
}

static void every_alias_of_regular_times_counts(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed < 4; seed++) {
        const series s = measure(seed, 3, true);
        assert_frequency(&s, 1, 1e-2);
    }
}

/* The prior's own points meet the second mode too seldom to weigh it, and a grid through the first never
 * does.
 */
static void a_light_mode_beside_a_narrow_one(void **state) {
    (void)state;
    static const struct {
        double narrow, tilt, wide;
    } cases[] = {{0.0067, 0.315, 0.6}, {0.009, 0.266, 0.34}, {0.0041, 0.252, 0.265}, {0.002, 0.21, 0.1}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const double wide = cases[c].wide, others = pow(wide * sqrt(M_PI / 2) * erf(M_SQRT1_2 / wide), 4);
        marginal m = {0};
        for (size_t step = 0; step < STEPS; step++) {
            const double x = (2 * (double)step + 1) / STEPS - 1;
            const double square =
                pow((x * x - 0.25) / cases[c].narrow, 2) + pow((x - 0.5) / cases[c].tilt, 2);
            add_point(&m, x, others * exp(-square / 2) / STEPS);
        }
        assert_marginal(solve("model: {type: formula, observe: [y1^2, y1, y2, y3, y4, y5]}\nparameters: 5\n"
                              "data: [0.25, 0.5, 0, 0, 0, 0]\nnoise: {std: [%g, %g, %g, %g, %g, %g]}",
                              cases[c].narrow, cases[c].tilt, wide, wide, wide, wide),
                        m, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_period_in_a_wide_range),
        cmocka_unit_test(a_frequency_among_thousands_of_minima),
        cmocka_unit_test(every_alias_of_regular_times_counts),
        cmocka_unit_test(a_light_mode_beside_a_narrow_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
