/* The `command` model's cost per point, beside a bare pipe to the same worker. */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <smolyak-bip/problem.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/table.h"

enum { POINTS = 65536, LONGEST_LINE = 1024 };

typedef struct {
    const char *program, *script; /* `script` may be NULL */
    size_t parameters;
} pipe_job;

/* A pipe is quickest on one core. There, the processor time of both sides is an idle machine's wall time. */
static void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    if (sched_setaffinity(0, sizeof cores, &cores)) quit("cannot keep to one core");
}

static double both_sides_seconds(void) {
    struct rusage workers;
    getrusage(RUSAGE_CHILDREN, &workers);
    return processor_seconds() + (double)(workers.ru_utime.tv_sec + workers.ru_stime.tv_sec) +
           1e-6 * (double)(workers.ru_utime.tv_usec + workers.ru_stime.tv_usec);
}

/* One line, written beforehand, goes out again and again, and no answer is parsed. */
static double bare_round_trips(const void *argument, void *result) {
    (void)result;
    const pipe_job *job = argument;
    char line[LONGEST_LINE], answer[LONGEST_LINE];
    size_t length = 0;
    for (size_t j = 1; j <= job->parameters; j++)
        length += (size_t)sprintf(line + length, "%.17g%c", sin((double)j), j < job->parameters ? ' ' : '\n');
    stay_on_this_core();
    const double start = both_sides_seconds();
    int in[2], out[2];
    if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC)) quit("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    const char *const words[] = {job->program, job->script, NULL};
    pid_t worker = 0;
    if (posix_spawnp(&worker, *words, &actions, NULL, (char *const *)words, environ))
        quit("cannot start the worker");
    close(out[1]);
    for (size_t i = 0; i < POINTS; i++) {
        if (write(in[1], line, length) < 0) quit("the worker has gone");
        for (ssize_t got = 0; got == 0 || answer[got - 1] != '\n';)
            if ((got = read(out[0], answer, sizeof answer)) <= 0) quit("the worker has gone");
    }
    close(in[1]);
    waitpid(worker, NULL, 0);
    return both_sides_seconds() - start;
}

static double whole_run(const void *argument, void *solves) {
    const pipe_job *job = argument;
    FILE *file = create_file("command.yaml");
    fprintf(file,
            "model: {type: command, run: ['%s', %s]}\nparameters: %zu\n"
            "method: {type: mc, samples: %d, max_solves: 1e6}\n",
            job->program, job->script ? job->script : "", job->parameters, POINTS);
    fclose(file);
    sbip_settings *settings = read_settings("command.yaml", &(problem_spec){0});
    stay_on_this_core();
    const double start = both_sides_seconds();
    sbip_problem *problem;
    sbip_result *result;
    sbip_error err;
    require(sbip_problem_new(settings, NULL, &problem, &err), &err);
    require(sbip_run(problem, &(sbip_control){.threads = 1}, &result, &err), &err);
    *(double *)solves = (double)result->solves;
    sbip_result_free(result);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return both_sides_seconds() - start;
}

static bool put_row(const char *name, pipe_job job) {
    double solves = 0;
    const double run = measure_best(whole_run, &job, NO_LIMIT, &solves, sizeof solves).seconds,
                 ours = run / solves;
    const double bare =
        measure_best(bare_round_trips, &job, NO_LIMIT, &solves, sizeof solves).seconds / POINTS;
    put_text("%s | %zu | %.1f µs | %.1f µs", name, job.parameters, 1e6 * ours, 1e6 * bare);
    put_ratio(bare, ours);
    end_row();
    return isfinite(ours);
}

bool bench_command(const bench_setup *setup) {
    print_heading(
        "A program as the model",
        "Processor time per point of a whole Monte Carlo run and its worker, on one core. The bare pipe\n"
        "sends the same worker a prepared line, and parses nothing.");
    begin_table("Worker | J | Per point | Bare pipe | Ratio", NULL);
    FILE *script = create_file("sum.py");
    fputs("import sys\nfor line in sys.stdin: print(sum(map(float, line.split())), flush=True)\n", script);
    fclose(script);
    bool passed = true;
    for (size_t parameters = 2; parameters <= 32; parameters *= 4) {
        passed &= put_row("`cat`", (pipe_job){"cat", NULL, parameters});
        passed &= put_row("a sum in Python", (pipe_job){setup->python, "sum.py", parameters});
    }
    return passed;
}
