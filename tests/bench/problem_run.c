#include "tests/bench/problem_run.h"

#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <stdlib.h>

#include "tests/bench/measure.h"
#include "tests/bench/table.h"

enum { RUN_SECONDS = 300 };

typedef struct {
    const char *path;
    const problem_spec *spec;
    sbip_control control;
    double (*clock)(void);
} problem_job;

void problem_path(const bench_setup *setup, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/problems/%s.yaml", setup->folder, name);
}

sbip_settings *read_settings(const char *path, const problem_spec *spec) {
    sbip_settings *settings;
    sbip_error err;
    require(sbip_settings_read(path, &settings, &err), &err);
    for (size_t i = 0; i < MOST_SETTINGS && spec->settings[i]; i++)
        require(sbip_settings_set(settings, spec->settings[i], &err), &err);
    return settings;
}

static sbip_problem *read_problem(const problem_job *job) {
    sbip_settings *settings = read_settings(job->path, job->spec);
    sbip_problem *problem;
    sbip_error err;
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    sbip_settings_free(settings);
    return problem;
}

/* The FNV-1a hash of the result's JSON. */
static uint64_t digest(const sbip_result *result) {
    char *text;
    size_t length;
    sbip_error err = {"no memory for a result's text"};
    FILE *stream = open_memstream(&text, &length);
    require(stream ? sbip_result_write(result, SBIP_JSON, stream, &err) : SBIP_FAILED, &err);
    if (stream) fclose(stream);
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
    free(text);
    return hash;
}

static double solve(const void *argument, void *summary) {
    static const char *const statuses[] = {
        [SBIP_CONVERGED] = "converged", [SBIP_UNCONVERGED] = "not converged", [SBIP_FIXED] = "fixed grid"};
    const problem_job *job = argument;
    const double start = job->clock();
    sbip_problem *problem = read_problem(job);
    sbip_result *result;
    sbip_error err;
    require(sbip_run(problem, &job->control, &result, &err), &err);
    const double seconds = job->clock() - start;
    *(problem_run *)summary = (problem_run){.status = statuses[result->outcome],
                                            .seconds = seconds,
                                            .solves = (double)result->solves,
                                            .log_evidence = result->log_evidence,
                                            .qoi_mean = result->qoi.mean[0],
                                            .digest = digest(result)};
    sbip_result_free(result);
    sbip_problem_free(problem);
    return seconds;
}

problem_run run_problem(const bench_setup *setup, const problem_spec *spec, size_t threads,
                        double (*clock)(void)) {
    char path[PATH_MAX];
    problem_path(setup, spec->name, path);
    return run_file(path, spec, threads, clock);
}

problem_run run_file(const char *path, const problem_spec *spec, size_t threads, double (*clock)(void)) {
    const problem_job job = {.path = path, .spec = spec, .control.threads = threads, .clock = clock};
    problem_run run;
    const ending end = measure_best(solve, &job, RUN_SECONDS, &run, sizeof run).ending;
    if (end == FINISHED) return run;
    return (problem_run){end == CUT_OFF ? "cut off" : "failed", NAN, NAN, NAN, NAN, 0};
}

void put_problem(const problem_spec *spec) {
    put_text("%s", spec->name);
    for (size_t i = 0; i < MOST_SETTINGS && spec->settings[i]; i++) printf("`%s` ", spec->settings[i]);
}
