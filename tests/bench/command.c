/* The `command` model's cost per point, beside a bare pipe to the same worker. */
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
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

/* One line, written beforehand, goes out again and again, and no answer is parsed. */
static double bare_round_trips(const void *argument, void *result) {
    (void)result;
    const pipe_job *job = argument;
    char line[LONGEST_LINE], answer[LONGEST_LINE];
    size_t length = 0;
    for (size_t j = 1; j <= job->parameters; j++)
        length += (size_t)sprintf(line + length, "%.17g%c", sin((double)j), j < job->parameters ? ' ' : '\n');
    const double start = wall_seconds();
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
    return wall_seconds() - start;
}

static bool put_row(const char *name, pipe_job job) {
    FILE *file = create_file("command.yaml");
    fprintf(file,
            "model: {type: command, run: ['%s', %s]}\nparameters: %zu\n"
            "method: {type: mc, samples: %d, max_solves: 1e6}\n",
            job.program, job.script ? job.script : "", job.parameters, POINTS);
    fclose(file);
    const problem_run run = run_file("command.yaml", &(problem_spec){0}, 1, wall_seconds);
    char unused;
    const double ours = run.seconds / run.solves,
                 bare =
                     measure_best(bare_round_trips, &job, NO_LIMIT, &unused, sizeof unused).seconds / POINTS;
    put_text("%s | %zu | %.1f µs | %.1f µs", name, job.parameters, 1e6 * ours, 1e6 * bare);
    put_ratio(bare, ours);
    end_row();
    return isfinite(ours);
}

bool bench_command(const bench_setup *setup) {
    print_heading(
        "A program as the model",
        "Wall time per point of a whole Monte Carlo run on one thread. The bare pipe sends the same\n"
        "worker a prepared line, and parses nothing.");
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
