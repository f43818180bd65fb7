/* Deconvolution under a Besov prior with s = 2 and p = 1: effective samples a second. */
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <gsl/gsl_wavelet.h>
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <stdlib.h>

#include "inference/chains/mixing.h"
#include "tests/bench/dense_rto.h"
#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/table.h"

#define BLUR 0.02
#define NOISE 0.02
#define SMOOTHNESS 2.0

enum { POINTS = 128, FINE_GRID = 16384, DENSE_SIZE = 512, DENSE_DRAWS = 1000, RUN_SECONDS = 300 };

typedef struct {
    size_t n, order; /* of the wavelet; 1 is Haar */
    const char *method;
    double data[POINTS], std;
} deconvolution;

typedef struct {
    double draws, acceptance, ess, error;
} outcome;

static double place_of(size_t i, size_t count) { return ((double)i + 0.5) / (double)count; }

static double truth(double x) {
    return (x > 0.1 && x < 0.3) + (x > 0.4 && x < 0.6) * 4 * (0.4 - x) + 0.7 * exp(-pow((x - 0.8) / 0.06, 2));
}

static double blur_weight(size_t point, size_t j, size_t n) {
    const double gap = remainder(place_of(point, POINTS) - place_of(j, n), 1) / BLUR;
    return exp(-gap * gap / 2) / (BLUR * sqrt(2 * M_PI) * (double)n);
}

/* On a finer grid than any that is inverted. */
static void make_data(deconvolution *job) {
    double square = 0;
    for (size_t i = 0; i < POINTS; i++) {
        job->data[i] = 0;
        for (size_t j = 0; j < FINE_GRID; j++)
            job->data[i] += blur_weight(i, j, FINE_GRID) * truth(place_of(j, FINE_GRID));
        square += job->data[i] * job->data[i] / POINTS;
    }
    job->std = NOISE * sqrt(square);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t i = 0; i < POINTS; i++) job->data[i] += gsl_ran_gaussian(random, job->std);
    gsl_rng_free(random);
}

static double relative_error(size_t n, const double *mean) {
    double miss = 0, size = 0;
    for (size_t j = 0; j < n; j++) {
        miss = hypot(miss, mean[j] - truth(place_of(j, n)));
        size = hypot(size, truth(place_of(j, n)));
    }
    return miss / size;
}

static void write_problem(const deconvolution *job, const char *path) {
    FILE *file = create_file(path);
    fprintf(file,
            "model: {type: linear, blur: {std: %g, points: %d}}\n"
            "parameters: {count: %zu, besov: {s: %g, p: 1, wavelet: db%zu}}\n"
            "noise: {std: %.17g}\nmethod: %s\ndata:\n",
            BLUR, POINTS, job->n, SMOOTHNESS, job->order, job->std, job->method);
    for (size_t i = 0; i < POINTS; i++) fprintf(file, "  - %.17g\n", job->data[i]);
    fclose(file);
}

static double run_ours(const void *argument, void *found) {
    const deconvolution *job = argument;
    write_problem(job, "besov.yaml");
    const double start = processor_seconds();
    sbip_settings *settings = read_settings("besov.yaml", &(problem_spec){0});
    sbip_problem *problem;
    sbip_result *result;
    sbip_error err;
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    require(sbip_run(problem, &(sbip_control){.threads = 1}, &result, &err) ? SBIP_FAILED : SBIP_OK, &err);
    const double seconds = processor_seconds() - start;
    const sbip_summary *f = &result->parameters;
    double *ess = new_doubles(job->n);
    for (size_t j = 0; j < job->n; j++)
        ess[j] = pow(result->diagnostics.coverage * f->std[j] / f->error[j], 2);
    *(outcome *)found = (outcome){(double)result->diagnostics.samples, result->diagnostics.acceptance_rate,
                                  gsl_stats_median(ess, 1, job->n), relative_error(job->n, f->mean)};
    free(ess);
    return seconds;
}

static double amplitude(size_t h, size_t n) {
    return sqrt((double)n) * exp2(-(h ? logb((double)h) : 0) * (SMOOTHNESS - 0.5));
}

static double run_dense(const void *argument, void *found) {
    const deconvolution *job = argument;
    const size_t n = job->n;
    gsl_wavelet *wavelet =
        gsl_wavelet_alloc(job->order > 1 ? gsl_wavelet_daubechies : gsl_wavelet_haar, 2 * job->order);
    gsl_wavelet_workspace *work = gsl_wavelet_workspace_alloc(n);
    double *matrix = new_doubles(POINTS * n), *draws = new_doubles(DENSE_DRAWS * n), data[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        double *row = matrix + i * n;
        for (size_t j = 0; j < n; j++) row[j] = blur_weight(i, j, n) / job->std;
        gsl_wavelet_transform_forward(wavelet, row, 1, n, work);
        for (size_t h = 0; h < n; h++) row[h] *= amplitude(h, n);
        data[i] = job->data[i] / job->std;
    }
    double acceptance, trace[DENSE_DRAWS], *mean = new_doubles(n), *ess = new_doubles(n);
    const double seconds =
        dense_rto(&(laplace_regression){POINTS, (int)n, matrix, data}, DENSE_DRAWS, draws, &acceptance);
    for (double *draw = draws; draw < draws + DENSE_DRAWS * n; draw += n) {
        for (size_t h = 0; h < n; h++) draw[h] *= amplitude(h, n);
        gsl_wavelet_transform_inverse(wavelet, draw, 1, n, work);
    }
    for (size_t j = 0; j < n; j++) {
        for (size_t k = 0; k < DENSE_DRAWS; k++) trace[k] = draws[k * n + j];
        mean[j] = gsl_stats_mean(trace, 1, DENSE_DRAWS);
        ess[j] = sbip_measure_mixing((sbip_traces){2, DENSE_DRAWS / 2, trace}).ess;
    }
    *(outcome *)found =
        (outcome){DENSE_DRAWS, acceptance, gsl_stats_median(ess, 1, n), relative_error(n, mean)};
    return seconds;
}

/* Returns the seconds that an effective sample takes. */
static double put_row(const deconvolution *job, const char *name, timed_task *task, double baseline) {
    outcome found;
    const double seconds = measure_once(task, job, RUN_SECONDS, &found, sizeof found).seconds;
    put_count((double)job->n);
    put_text("%s", job->order > 1 ? "db4" : "haar");
    put_text("%s", name);
    put_count(found.draws);
    put_text("%.2f", found.acceptance);
    put_text("%.3f", found.error);
    put_seconds(seconds);
    put_count(round(found.ess / seconds));
    put_ratio(baseline, seconds / found.ess);
    end_row();
    return seconds / found.ess;
}

bool bench_besov(const bench_setup *setup) {
    (void)setup;
    print_heading("Besov priors", "One thread. ESS is the median over the signal's values. Our time is that "
                                  "of a whole run, and the dense RTO's that of its draws alone.");
    begin_table(
        "n | Wavelet | Sampler | Draws | Acceptance | Error of the mean | Time | ESS a second | Ratio", NULL);
    deconvolution job = {0};
    make_data(&job);
    bool passed = true;
    for (job.n = DENSE_SIZE; job.n <= 4096; job.n *= 8)
        for (job.order = 1; job.order <= 4; job.order += 3) {
            const double baseline = job.n == DENSE_SIZE ? put_row(&job, "dense RTO", run_dense, NAN) : NAN;
            job.method = "{type: rto, samples: 40000}";
            passed &= isfinite(put_row(&job, "`rto`", run_ours, baseline));
            job.method = "{tolerance: 2e-3}";
            passed &= isfinite(put_row(&job, "`auto`", run_ours, baseline));
        }
    return passed;
}
