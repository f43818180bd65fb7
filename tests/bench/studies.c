/* Each study on a cheap model and on a costly one, beside one plain run of the same problem. */
#include <jansson.h>
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/table.h"

typedef struct {
    const char *study;
    problem_spec spec;
} study_spec;

#define TRUTH "study.truth=[0.2,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]"

/* The exponential coefficient has no reduced basis, and the large plate has one. */
static const study_spec specs[] = {
    {"stability", {"rod-noise-0.1", {NULL}}},
    {"truncation", {"rod-noise-0.1", {NULL}}},
    {"mesh", {"rod-noise-0.1", {NULL}}},
    {"multilevel", {"rod-noise-0.1", {"parameters=16", TRUTH}}},
    {"convergence", {"rod-noise-0.1", {NULL}}},
    {"stability", {"plate", {"model.coefficient.form=exp"}}},
    {"truncation", {"plate", {"model.coefficient.form=exp"}}},
    {"mesh", {"plate", {"model.coefficient.form=exp", "study.cells=[16,32,64]"}}},
    {"multilevel", {"plate", {"model.coefficient.form=exp", TRUTH}}},
    {"convergence",
     {"plate", {"model.coefficient.form=exp", "study={methods: [auto, qmc, mc], max_solves: 1024}"}}},
    {"stability", {"plate", {"model.cells=128"}}},
    {"truncation", {"plate", {"model.cells=128"}}},
    {"mesh", {"plate", {"model.cells=128"}}},
    {"multilevel", {"plate", {"model.cells=128", TRUTH}}},
};

typedef struct {
    const char *path;
    const study_spec *spec;
} study_job;

static double run_study(const void *argument, void *solves) {
    const study_job *job = argument;
    const double start = wall_seconds();
    sbip_document *document;
    sbip_error err;
    const sbip_status status =
        sbip_study(job->spec->study, read_settings(job->path, &job->spec->spec), NULL, NULL, &document, &err);
    require(status == SBIP_OK ? status : SBIP_FAILED, &err);
    const double seconds = wall_seconds() - start;
    FILE *json = create_file("study.json");
    require(sbip_document_write(document, SBIP_JSON, json, &err), &err);
    fclose(json);
    *(double *)solves = json_number_value(
        json_object_get(json_object_get(json_load_file("study.json", 0, NULL), "work"), "solves"));
    return seconds;
}

bool bench_studies(const bench_setup *setup) {
    print_heading("Studies", "Wall time on all cores. The ratios are the study's cost over that of one run.");
    begin_table("Study | Problem | Solves | Time | Solves ratio | Time ratio", NULL);
    bool passed = true;
    for (const study_spec *spec = specs; spec < specs + LENGTH(specs); spec++) {
        char path[PATH_MAX];
        double solves;
        problem_path(setup, spec->spec.name, path);
        const measurement study =
            measure_once(run_study, &(study_job){path, spec}, NO_LIMIT, &solves, sizeof solves);
        const problem_run plain = run_problem(setup, &spec->spec, 0, wall_seconds);
        put_text("%s", spec->study);
        put_problem(&spec->spec);
        put_count(solves);
        put_seconds(study.seconds);
        put_ratio(solves, plain.solves);
        put_ratio(study.seconds, plain.seconds);
        end_row();
        passed &= isfinite(study.seconds);
    }
    return passed;
}
