/* Whole posteriors of initial value problems, against scipy's solve_ivp at the same points. */
#include <math.h>

#include "problem/problem.h"
#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/python.h"
#include "tests/bench/table.h"

/* ode_scipy.py states the same problems, and reads the points from NAME.txt. */
enum { FIN_STATES = 200 };

/* u_t = k u_xx - c u on (0, 1), with u = 0 at the ends, by the method of lines. */
static void write_fin(const char *path) {
    FILE *file = create_file(path);
    fputs("model:\n  type: ode\n  states:\n", file);
    for (int i = 1; i <= FIN_STATES; i++) {
        fprintf(file, "    u%d: {initial: sin(pi*%d/%d), rate: k*%d^2*(-2*u%d", i, i, FIN_STATES + 1,
                FIN_STATES + 1, i);
        if (i > 1) fprintf(file, " + u%d", i - 1);
        if (i < FIN_STATES) fprintf(file, " + u%d", i + 1);
        fprintf(file, ") - c*u%d}\n", i);
    }
    fputs("  observe: {at: [0.1, 0.3, 1], values: [u100]}\n"
          "  qoi: {at: 1, values: [u20]}\n"
          "parameters: [{name: k, range: [0.1, 0.3]}, {name: c, range: [1, 3]}]\n"
          "data: [0.69, 0.30, 0.03]\n"
          "noise: {std: 0.02}\n",
          file);
    fclose(file);
}

static struct {
    sbip_model model;
    FILE *file;
} recorder;

/* Solves, and writes a line for each point: its parameters, then its outputs. */
static sbip_status solve_and_record(void *workspace, size_t count, const double *y, double *f,
                                    sbip_error *err) {
    const size_t parameters = recorder.model.parameters,
                 width = recorder.model.observations + recorder.model.qois;
    SBIP_TRY(recorder.model.solve(workspace, count, y, f, err));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < parameters; j++) fprintf(recorder.file, "%.17g ", y[i * parameters + j]);
        for (size_t k = 0; k < width; k++) fprintf(recorder.file, "%.17g ", f[i * width + k]);
        fputc('\n', recorder.file);
    }
    return SBIP_OK;
}

typedef struct {
    const char *name, *path;
    int states;
} ode_case;

static double record_points(const void *job, void *unused) {
    (void)unused;
    const ode_case *c = job;
    sbip_settings *settings = read_settings(c->path, &(problem_spec){0});
    sbip_problem *problem;
    sbip_result *result;
    sbip_error err;
    char points[64];
    snprintf(points, sizeof points, "%s.txt", c->name);
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    recorder.model = problem->model;
    recorder.file = create_file(points);
    problem->model.solve = solve_and_record;
    require(sbip_run(problem, &(sbip_control){.threads = 1}, &result, &err), &err);
    fclose(recorder.file);
    sbip_result_free(result);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return 0;
}

static bool put_case(const bench_setup *setup, const ode_case *c, bool has_scipy) {
    const problem_run ours = run_file(c->path, &(problem_spec){0}, 1, processor_seconds);
    enum { SECONDS, DIFFERENCE };
    double theirs[2] = {0}, unused;
    put_text("%s", c->name);
    put_count(c->states);
    put_text("%s", ours.status);
    put_count(ours.solves);
    put_seconds(ours.seconds);
    if (has_scipy) {
        measure_once(record_points, c, NO_LIMIT, &unused, sizeof unused);
        python_run(setup, "ode_scipy.py", c->name, LENGTH(theirs), theirs);
        put_seconds(theirs[SECONDS]);
        put_ratio(theirs[SECONDS], ours.seconds);
        put_error(theirs[DIFFERENCE]);
    }
    end_row();
    return isfinite(ours.seconds) && isfinite(theirs[SECONDS]);
}

bool bench_ode(const bench_setup *setup) {
    print_heading("Initial value problems",
                  "One thread. Ours is the whole run. The baseline is the solves alone, scaled from an even\n"
                  "sample of our points, by the quickest of its methods.");
    const bool has_scipy = python_has(setup, "scipy");
    char example[PATH_MAX];
    snprintf(example, sizeof example, "%s/../../doc/examples/epidemic.yaml", setup->folder);
    const ode_case cases[] = {{"epidemic", example, 3}, {"fin", "fin.yaml", FIN_STATES}};
    write_fin(cases[1].path);
    begin_table("Problem | States | Status | Solves | Time",
                has_scipy ? "solve_ivp | Ratio | Largest difference" : NULL);
    bool passed = true;
    for (size_t i = 0; i < LENGTH(cases); i++) passed &= put_case(setup, &cases[i], has_scipy);
    return passed;
}
