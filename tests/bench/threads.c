/* Two threads against one. */
#include <math.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/table.h"

/* The exponential coefficient has no reduced basis, so its fixed grid is made of full solves. */
static const problem_spec specs[] = {
    {"rod-noise-0.1", {"method.tolerance=1e-4"}},
    {"plate", {"model.cells=128"}},
    {"cookies", {"model.cells=120", "model.coefficient.form=exp", "method.level=2"}},
    {"ring", {NULL}},
};

bool bench_threads(const bench_setup *setup) {
    print_heading("Threads",
                  "Wall time, so the machine must be idle. Every digit of the two results is compared.");
    begin_table("Problem | Status | Solves | One thread | Two threads | Ratio | Digits", NULL);
    bool passed = true;
    for (const problem_spec *spec = specs; spec < specs + LENGTH(specs); spec++) {
        const problem_run one = run_problem(setup, spec, 1, wall_seconds);
        const problem_run two = run_problem(setup, spec, 2, wall_seconds);
        const bool finished = isfinite(one.seconds + two.seconds), same = one.digest == two.digest;
        put_problem(spec);
        put_text("%s", one.status);
        put_count(one.solves);
        put_seconds(one.seconds);
        put_seconds(two.seconds);
        put_ratio(one.seconds, two.seconds);
        put_text("%s", !finished ? "-" : same ? "equal" : "DIFFERENT");
        end_row();
        passed &= finished && same;
    }
    return passed;
}
