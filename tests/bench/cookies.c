/* The published level 5 grid of the cookies problem, against one sparse LU solve for each point. */
#include <math.h>
#include <stdio.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/python.h"
#include "tests/bench/table.h"

enum { CORES = 2, POINTS = 15713 };

/* The QoI's mean on this grid, as the UM-Bridge benchmark collection gives it. */
#define PUBLISHED_MEAN 0.064202367186117

static double superlu_seconds(const bench_setup *setup) {
    char processes[16];
    double seconds;
    snprintf(processes, sizeof processes, "%d", CORES);
    python_run(setup, "cookies_superlu.py", processes, 1, &seconds);
    return seconds;
}

bool bench_cookies(const bench_setup *setup) {
    print_heading(
        "Cookies",
        "15,713 points and 159,201 unknowns, two cores, wall time. Ours is the whole run. The baseline\n"
        "is scaled from the quickest of a few SuperLU solves, two at once, and leaves out assembly.");
    const bool has_scipy = python_has(setup, "scipy");
    begin_table("Status | Full solves | Error against the published mean | Time",
                has_scipy ? "SuperLU: one solve | All points | Ratio" : NULL);
    const problem_run ours = run_problem(setup, &(problem_spec){.name = "cookies"}, CORES, wall_seconds);
    put_text("%s", ours.status);
    put_count(ours.solves);
    put_error(ours.qoi_mean - PUBLISHED_MEAN);
    put_seconds(ours.seconds);
    if (has_scipy) {
        const double one = superlu_seconds(setup), all = one * POINTS / CORES;
        put_seconds(one);
        put_seconds(all);
        put_ratio(all, ours.seconds);
    }
    end_row();
    return isfinite(ours.seconds);
}
