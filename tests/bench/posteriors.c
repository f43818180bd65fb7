/* Whole inverse problems with informative data, against nested sampling. */
#include <math.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/python.h"
#include "tests/bench/table.h"

typedef struct {
    const char *name;
    /* By importance sampling on 8 scrambled Sobol sets: of 2^19 points for a rod, and 2^14 for the plate. */
    double log_evidence;
    bool is_rod;
} posterior;

static const posterior posteriors[] = {
    {"rod-noise-0.1", -6.239560704, true},
    {"rod-noise-0.01", -14.309261581, true},
    {"rod-noise-0.001", -29.248348623, true},
    {"plate", -6.469990995, false},
};

static problem_run run_dynesty(const bench_setup *setup, const posterior *problem) {
    char path[PATH_MAX];
    double values[3];
    problem_path(setup, problem->name, path);
    python_run(setup, "rod_dynesty.py", path, LENGTH(values), values);
    problem_run run = {.log_evidence = values[0], .solves = values[1], .seconds = values[2]};
    run.status = isnan(run.seconds) ? "failed" : isnan(run.log_evidence) ? "cut off" : "finished";
    return run;
}

static void put_run(const problem_run *run, const posterior *problem) {
    put_text("%s", run->status);
    put_count(run->solves);
    put_error(run->log_evidence - problem->log_evidence);
    put_seconds(run->seconds);
}

static bool print_rows(const bench_setup *setup, const posterior *problem, bool has_dynesty) {
    const problem_spec specs[] = {{problem->name, {"method.max_solves=5000"}}, {problem->name, {NULL}}};
    const problem_run theirs = has_dynesty && problem->is_rod
                                   ? run_dynesty(setup, problem)
                                   : (problem_run){"not run", NAN, NAN, NAN, NAN, 0};
    bool passed = true;
    for (size_t i = 0; i < LENGTH(specs); i++) {
        const problem_run ours = run_problem(setup, &specs[i], 1, processor_seconds);
        passed &= isfinite(ours.seconds);
        put_problem(&specs[i]);
        put_run(&ours, problem);
        if (has_dynesty) {
            put_run(&theirs, problem);
            put_ratio(theirs.solves, ours.solves);
            put_ratio(theirs.seconds, ours.seconds);
        }
        end_row();
    }
    return passed;
}

bool bench_posteriors(const bench_setup *setup) {
    print_heading(
        "Posteriors",
        "One thread, processor time, tolerance 1e-3. dynesty has its defaults and a minute for each\n"
        "rod; where it is cut off, the ratios are lower bounds. It is not run on the plate.");
    const bool has_dynesty = python_has(setup, "dynesty");
    begin_table("Problem | Status | Solves | Error of log Z | Time",
                has_dynesty ? "dynesty: status | Solves | Error of log Z | Time | Solves ratio | Time ratio"
                            : NULL);
    bool passed = true;
    for (size_t i = 0; i < LENGTH(posteriors); i++) passed &= print_rows(setup, &posteriors[i], has_dynesty);
    return passed;
}
