/* Evaluating an interpolant of the reciprocal function at many points. */
#include <gsl/gsl_rng.h>
#include <math.h>
#include <smolyak-bip/quadrature.h>
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "tests/bench/reciprocal.h"
#include "tests/bench/table.h"

enum { DIMENSION = 16, OUTPUTS = 10, DECAY = 2, NODES = 2052, POINTS = 16384, PASSES = 3 };

typedef struct {
    const peer_library *peer;
    reciprocal *function;
    size_t batch, nodes; /* the points in a call, and the size to aim at */
} evaluation_job;

typedef struct {
    size_t nodes, batch;
    double seconds, error; /* for all the points; the error is their root mean square */
} evaluation;

typedef void batch_call(const evaluation_job *job, void *interpolant, const double *y, double *f);

static double *random_points(void) {
    double *y = new_doubles(POINTS * DIMENSION);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t i = 0; i < POINTS * DIMENSION; i++) y[i] = 2 * gsl_rng_uniform(random) - 1;
    gsl_rng_free(random);
    return y;
}

static double rms_error(reciprocal *function, const double *y, const double *f) {
    double squares = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double exact[OUTPUTS];
        reciprocal_values(function, 1, y + i * DIMENSION, exact, NULL);
        for (size_t o = 0; o < OUTPUTS; o++) squares += pow(f[i * OUTPUTS + o] - exact[o], 2);
    }
    return sqrt(squares / (POINTS * OUTPUTS));
}

static evaluation time_calls(const evaluation_job *job, batch_call *call, void *interpolant, size_t nodes) {
    double *y = random_points(), *f = new_doubles(POINTS * OUTPUTS), seconds = INFINITY;
    for (size_t pass = 0; pass < PASSES; pass++) {
        const double start = processor_seconds();
        for (size_t i = 0; i < POINTS; i += job->batch)
            call(job, interpolant, y + i * DIMENSION, f + i * OUTPUTS);
        seconds = fmin(seconds, processor_seconds() - start);
    }
    const evaluation result = {nodes, job->batch, seconds, rms_error(job->function, y, f)};
    free(f);
    free(y);
    return result;
}

static void call_ours(const evaluation_job *job, void *interpolant, const double *y, double *f) {
    sbip_error err;
    require(sbip_interpolant_evaluate(interpolant, job->batch, y, f, &err), &err);
}

static void call_peers(const evaluation_job *job, void *grid, const double *y, double *f) {
    job->peer->evaluate(grid, y, (int)job->batch, f);
}

/* Audits take a part of the budget, so it rises until the interpolant is large enough. */
static double evaluate_ours(const void *argument, void *result) {
    const evaluation_job *job = argument;
    sbip_options options = {.tolerance = 1e-14, .max_evaluations = job->nodes, .threads = 1};
    sbip_interpolant *interpolant = NULL;
    size_t nodes = 0;
    for (; nodes < job->nodes && options.max_evaluations < 2 * job->nodes;
         options.max_evaluations += job->nodes - nodes) {
        sbip_error err;
        sbip_interpolant_free(interpolant);
        require(sbip_interpolant_new(DIMENSION, OUTPUTS, reciprocal_values, job->function, &options,
                                     &interpolant, &err),
                &err);
        nodes = sbip_interpolant_size(interpolant);
    }
    *(evaluation *)result = time_calls(job, call_ours, interpolant, nodes);
    sbip_interpolant_free(interpolant);
    return 0;
}

/* The deepest sequence grid within the size, weighted by the function's decay. Sequence grids are Tasmanian's
 * fastest polynomial interpolants. */
static double evaluate_peers(const void *argument, void *result) {
    enum { WEIGHT_SCALE = 100 };
    const evaluation_job *job = argument;
    const peer_library *peer = job->peer;
    int weights[DIMENSION], depth = 0;
    for (size_t j = 0; j < DIMENSION; j++) weights[j] = (int)(WEIGHT_SCALE * log(2 / job->function->a[j]));
    void *grid = peer->create();
    do peer->make_sequence(grid, DIMENSION, OUTPUTS, ++depth, "level", "leja", weights, NULL);
    while ((size_t)peer->size(grid) <= job->nodes);
    peer->make_sequence(grid, DIMENSION, OUTPUTS, depth - 1, "level", "leja", weights, NULL);
    peer_fill(peer, grid, reciprocal_values, job->function);
    while ((size_t)peer->size(grid) < job->nodes) {
        peer->refine_anisotropic(grid, "iptotal", 1, 0, NULL);
        if ((size_t)peer->size(grid) + (size_t)peer->needed(grid) > job->nodes) break;
        peer_fill(peer, grid, reciprocal_values, job->function);
    }
    peer->accelerate(grid, "cpu-blas");
    *(evaluation *)result = time_calls(job, call_peers, grid, (size_t)peer->size(grid));
    peer->destroy(grid);
    return 0;
}

/* Prints a side's cells at its best batch size. */
static evaluation put_side(timed_task *task, evaluation_job job) {
    evaluation best = {.seconds = NAN, .error = NAN};
    for (job.batch = 4; job.batch <= POINTS; job.batch *= 4) {
        evaluation trial;
        if (measure_once(task, &job, NO_LIMIT, &trial, sizeof trial).ending != FINISHED) continue;
        if (isnan(best.seconds) || trial.seconds < best.seconds) best = trial;
    }
    put_text("%zu | %zu", best.nodes, best.batch);
    put_error(best.error);
    put_count(POINTS / best.seconds);
    return best;
}

bool bench_evaluate(const bench_setup *setup) {
    reciprocal function = reciprocal_make(DIMENSION, OUTPUTS, DECAY);
    const evaluation_job job = {.peer = setup->peer, .function = &function, .nodes = NODES};
    print_heading(
        "Evaluating an interpolant",
        "J = 16, 10 outputs, one thread, processor time, each side at its best batch size.\n"
        "Tasmanian uses a Leja sequence grid and BLAS. The ratio is of the times per point and node.");
    begin_table("Nodes | Batch | RMS error | Points a second",
                setup->peer ? "Tasmanian: nodes | Batch | RMS error | Points a second | Ratio" : NULL);
    const evaluation ours = put_side(evaluate_ours, job);
    if (setup->peer) {
        const evaluation theirs = put_side(evaluate_peers, job);
        put_ratio(theirs.seconds / (double)theirs.nodes, ours.seconds / (double)ours.nodes);
    }
    end_row();
    return isfinite(ours.seconds);
}
