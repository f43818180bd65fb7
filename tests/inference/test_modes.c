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

/* The residual dips toward 0 again at `place` deviations, and turns there without reaching it. */
static void a_second_mode_a_few_deviations_away(void **state) {
    (void)state;
    static const struct {
        double std, place, width, depth, tolerance;
        int others, budget;
    } cases[] = {{0.0165, 5.45, 0.73, 0.88, 1e-3, 2, 10000000},
                 {0.0198, 6.06, 0.195, 0.725, 1e-3, 2, 10000000},
                 {0.0003, 9.23, 0.476, 0.826, 1e-4, 1, 10000000},
                 {0.0224, 7.17, 0.836, 0.987, 1e-2, 1, 30000}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const double others = pow(0.7 * sqrt(M_PI / 2) * erf(M_SQRT1_2 / 0.7), cases[c].others);
        marginal m = {0};
        for (size_t step = 0; step < STEPS; step++) {
            const double z = 40 * ((double)step + 0.5) / STEPS - 20,
                         r = z * (1 - cases[c].depth * exp(-pow((z - cases[c].place) / cases[c].width, 2)));
            add_point(&m, z * cases[c].std, others * exp(-r * r / 2) * 20 * cases[c].std / STEPS);
        }
        assert_marginal(
            solve(
                "model: {type: formula, observe: [0.7*y1/%g*(1-%g*exp(-((y1/%g-%g)/%g)^2)), y2, %s]}\n"
                "parameters: %d\ndata: [0, 0, 0]\nnoise: {std: 0.7}\nmethod: {tolerance: %g, max_solves: %d}",
                cases[c].std, cases[c].depth, cases[c].std, cases[c].place, cases[c].width,
                cases[c].others > 1 ? "y3" : "0", 1 + cases[c].others, cases[c].tolerance, cases[c].budget),
            m, 1);
    }
}

/* y1 is normal, and the step lies 4.5 deviations out. A run may stop short of so rare an event, but not miss
 * it. */
static void a_step_in_a_qoi_far_out_in_the_posterior(void **state) {
    (void)state;
    const double chance = erfc(4.5 / M_SQRT2) / 2, density = exp(-4.5 * 4.5 / 2) / sqrt(2 * M_PI),
                 square = 0.04 * 0.04 + 200 * 0.04 * density + 1e4 * chance;
    const run r = try_run(
        "model: {type: formula, observe: [y1, y2, y3], qoi: [y1+100*(y1>0.18)]}\nparameters: 3\n"
        "data: [0, 0, 0]\nnoise: {std: [0.04, 0.3, 0.3]}\nmethod: {tolerance: 0.01, max_solves: 2000000}",
        NULL, NULL);
    assert_near(r.result->qoi.std[0] / sqrt(square), 1, r.status == SBIP_OK ? 0.03 : 0.3);
    finish(r);
}

/* The likelihood is level from y1 = 1 on, so the mass of exp(2 c y1) lies near 2 c, up to 14 deviations out.
 */
static void a_growing_qoi_on_a_plateau_under_a_normal_prior(void **state) {
    (void)state;
    static const double rates[] = {2.9, 3.4, 7};
    for (size_t c = 0; c < sizeof rates / sizeof *rates; c++) {
        marginal m = {0};
        for (size_t step = 0; step < STEPS; step++) {
            const double y = 30 * ((double)step + 0.5) / STEPS - 5;
            add_point(&m, exp(rates[c] * y), exp(-y * y / 2 - pow((tanh(5 * y) - 0.96) / 0.01, 2) / 2));
        }
        const run r = solve("model: {type: formula, observe: [tanh(5*y1)], qoi: [exp(%g*y1)]}\nparameters: "
                            "{count: 1, normal: {}}\n"
                            "data: [0.96]\nnoise: {std: 0.01}",
                            rates[c]);
        assert_near(hypot(r.result->qoi.mean[0], r.result->qoi.std[0]) / sqrt(m.second / m.mass), 1, 3e-3);
        finish(r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_period_in_a_wide_range),
        cmocka_unit_test(a_frequency_among_thousands_of_minima),
        cmocka_unit_test(every_alias_of_regular_times_counts),
        cmocka_unit_test(a_light_mode_beside_a_narrow_one),
        cmocka_unit_test(a_second_mode_a_few_deviations_away),
        cmocka_unit_test(a_step_in_a_qoi_far_out_in_the_posterior),
        cmocka_unit_test(a_growing_qoi_on_a_plateau_under_a_normal_prior),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
