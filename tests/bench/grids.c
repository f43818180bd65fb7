/* The nodes and weights of fixed Clenshaw-Curtis grids. */
#include <math.h>
#include <smolyak-bip/quadrature.h>
#include <stdlib.h>

#include "core/sum.h"
#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "tests/bench/table.h"

enum { BLOCK_DOUBLES = 16384, PEER_SECONDS = 120, PEER_MOST_DIMENSIONS = 100 };

typedef struct {
    size_t dimension;
    unsigned level;
    const peer_library *peer;
} grid_job;

typedef struct {
    size_t size;
    double sum_error;
    double weights_seconds; /* before any coordinate is written */
} grid_result;

static double sum_less_one(size_t count, const double *weights, double scale) {
    sbip_sum sum = {0};
    sbip_sum_add(&sum, -1);
    for (size_t i = 0; i < count; i++) sbip_sum_add(&sum, scale * weights[i]);
    return sbip_sum_value(sum);
}

static double build_ours(const void *argument, void *result) {
    const grid_job *job = argument;
    const double start = processor_seconds();
    sbip_grid *grid;
    sbip_error err;
    require(sbip_grid_new("clenshaw-curtis", job->dimension, job->level, NULL, &grid, &err), &err);
    const double *weights = sbip_grid_weights(grid);
    const double weights_seconds = processor_seconds() - start;
    const size_t size = sbip_grid_size(grid), block = BLOCK_DOUBLES / job->dimension;
    double *y = new_doubles(BLOCK_DOUBLES);
    for (size_t first = 0; first < size; first += block)
        sbip_grid_nodes(grid, first, size - first < block ? size - first : block, y);
    const double seconds = processor_seconds() - start;
    *(grid_result *)result = (grid_result){size, sum_less_one(size, weights, 1), weights_seconds};
    free(y);
    sbip_grid_free(grid);
    return seconds;
}

static double build_peers(const void *argument, void *result) {
    const grid_job *job = argument;
    const peer_library *peer = job->peer;
    const int dimension = (int)job->dimension;
    const double start = processor_seconds();
    void *grid = peer->create();
    peer->make_global(grid, dimension, 0, (int)job->level, "level", "clenshaw-curtis", NULL, 0, 0, NULL,
                      NULL);
    const size_t size = (size_t)peer->size(grid);
    double *weights = new_doubles(size);
    peer->weights(grid, weights);
    const double weights_seconds = processor_seconds() - start;
    double *y = new_doubles(size * job->dimension);
    peer->nodes(grid, y);
    const double seconds = processor_seconds() - start;
    const double sum_error = sum_less_one(size, weights, ldexp(1, -dimension));
    *(grid_result *)result = (grid_result){size, sum_error, weights_seconds};
    free(y);
    free(weights);
    peer->destroy(grid);
    return seconds;
}

/* Measures one side, and prints its cells. Without a task, they are blank. */
static measurement put_side(timed_task *task, const grid_job *job, unsigned limit) {
    grid_result result = {0};
    const measurement run =
        task ? measure_best(task, job, limit, &result, sizeof result) : (measurement){FAILED, NAN, NAN};
    const bool known = run.ending == FINISHED;
    if (run.ending == CUT_OFF)
        put_text("cut off at %u s", limit);
    else
        put_count(known ? (double)result.size : NAN);
    put_seconds(run.seconds);
    put_seconds(known ? result.weights_seconds : NAN);
    put_mebibytes(run.mebibytes);
    put_error(known ? result.sum_error : NAN);
    return run;
}

bool bench_grids(const bench_setup *setup) {
    const peer_library *peer = setup->peer;
    const grid_job jobs[] = {{10, 7, peer}, {20, 5, peer}, {100, 3, peer}, {1000, 2, peer}};
    print_heading(
        "Fixed grids",
        "Clenshaw-Curtis, one thread, processor time. The time includes writing every node's\n"
        "coordinates: ours in blocks of 128 KiB, and Tasmanian's at once, as its interface has it.\n"
        "Tasmanian is not run at J = 1000, where the coordinates alone take 15 GiB.");
    begin_table("J | Level | Nodes | Time | Without coordinates | Memory | Error of the weights' sum",
                peer ? "Tasmanian: nodes | Time | Without coordinates | Memory | Error of the weights' sum | "
                       "Time ratio | Memory ratio"
                     : NULL);
    bool passed = true;
    for (const grid_job *job = jobs; job < jobs + LENGTH(jobs); job++) {
        put_text("%zu | %u", job->dimension, job->level);
        const measurement ours = put_side(build_ours, job, NO_LIMIT);
        passed &= ours.ending == FINISHED;
        if (peer) {
            timed_task *task = job->dimension <= PEER_MOST_DIMENSIONS ? build_peers : NULL;
            const measurement theirs = put_side(task, job, PEER_SECONDS);
            put_ratio(theirs.seconds, ours.seconds);
            put_ratio(theirs.mebibytes, ours.mebibytes);
        }
        end_row();
    }
    return passed;
}
