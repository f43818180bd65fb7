/* One radiative transfer solve with all its sources, against CHOLMOD. */
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <string.h>

#include "tests/bench/problem_run.h"
#include "tests/bench/rte_direct.h"
#include "tests/bench/table.h"

#define AGREEMENT 1e-9

enum { RUN_SECONDS = 300, LONGEST_SETTING = 48 };

typedef struct {
    const char *path;
    rte_job job;
} forward_job;

static double solve(const void *argument, void *observations) {
    const forward_job *forward = argument;
    char cells[LONGEST_SETTING], angles[LONGEST_SETTING], knudsen[LONGEST_SETTING];
    snprintf(cells, sizeof cells, "model.cells=%zu", forward->job.cells);
    snprintf(angles, sizeof angles, "model.angles=%zu", forward->job.angles);
    snprintf(knudsen, sizeof knudsen, "model.knudsen=%.17g", forward->job.knudsen);
    sbip_settings *settings =
        read_settings(forward->path, &(problem_spec){.settings = {cells, angles, knudsen}});
    sbip_problem *problem;
    sbip_solution *solution;
    sbip_error err;
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    const double start = processor_seconds();
    require(sbip_forward(problem, 0, NULL, &solution, &err), &err);
    const double seconds = processor_seconds() - start;
    memcpy(observations, solution->g, RTE_OBSERVATIONS * sizeof *solution->g);
    sbip_solution_free(solution);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return seconds;
}

/* Begins a row. */
static double time_ours(const char *path, rte_job job, double *g) {
    const measurement run =
        measure_best(solve, &(forward_job){path, job}, RUN_SECONDS, g, RTE_OBSERVATIONS * sizeof *g);
    put_count((double)job.cells);
    put_count((double)job.angles);
    put_text("%g", job.knudsen);
    put_seconds(run.seconds);
    put_mebibytes(run.mebibytes);
    return run.seconds;
}

static const char our_columns[] = "Cells | Angles | Knudsen | Time | Memory";

static bool against_the_coupled_system(const char *path) {
    static const rte_job jobs[] = {{16, 4, 0.25}, {16, 8, 0.25}, {32, 8, 1},
                                   {32, 8, 0.25}, {32, 8, 0.01}, {64, 8, 0.25}};
    begin_table(our_columns, "CHOLMOD | Time ratio | Largest difference");
    bool passed = true;
    for (const rte_job *job = jobs; job < jobs + LENGTH(jobs); job++) {
        double ours[RTE_OBSERVATIONS], theirs[RTE_OBSERVATIONS], gap = 0;
        const double seconds = time_ours(path, *job, ours),
                     direct = measure_best(solve_coupled, job, RUN_SECONDS, theirs, sizeof theirs).seconds;
        for (size_t o = 0; o < RTE_OBSERVATIONS; o++) {
            gap = fmax(gap, fabs(ours[o] - theirs[o]));
            passed &= fabs(ours[o] - theirs[o]) <= AGREEMENT;
        }
        put_seconds(direct);
        put_ratio(direct, seconds);
        put_error(gap);
        end_row();
        passed &= isfinite(seconds + direct);
    }
    return passed;
}

static bool against_the_angles(const char *path) {
    begin_table(our_columns, "Time for each angle");
    bool passed = true;
    for (size_t angles = 2; angles <= 128; angles *= 2) {
        double g[RTE_OBSERVATIONS];
        const double seconds = time_ours(path, (rte_job){32, angles, 0.25}, g);
        put_seconds(seconds / (double)angles);
        end_row();
        passed &= isfinite(seconds);
    }
    return passed;
}

static bool against_the_cells(const char *path) {
    begin_table(our_columns, "Growth | One direction's factorisation | Its growth");
    bool passed = true;
    double last = NAN, last_direct = NAN;
    for (rte_job job = {16, 8, 0.25}; job.cells <= 128; job.cells *= 2) {
        double g[RTE_OBSERVATIONS];
        const double seconds = time_ours(path, job, g),
                     direct = measure_best(factorise_one_direction, &job, RUN_SECONDS, g, sizeof g).seconds;
        put_ratio(seconds, last);
        put_seconds(direct);
        put_ratio(direct, last_direct);
        end_row();
        last = seconds;
        last_direct = direct;
        passed &= isfinite(seconds);
    }
    return passed;
}

bool bench_rte(const bench_setup *setup) {
    char path[PATH_MAX];
    problem_path(setup, "tomography", path);
    print_heading("Radiative transfer",
                  "One solve on the square with four sources, on one thread. CHOLMOD factorises "
                  "the same coupled system and substitutes; its assembly and analysis do not count.");
    bool passed = against_the_coupled_system(path);
    passed &= against_the_angles(path);
    passed &= against_the_cells(path);
    return passed;
}
