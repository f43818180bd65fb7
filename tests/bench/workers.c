/* Many workers on a model that sleeps: as threads, as ranks, and in a simulation. */
#include <fcntl.h>
#include <jansson.h>
#include <smolyak-bip/smolyak-bip.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/measure.h"
#include "tests/bench/sleeper.h"
#include "tests/bench/table.h"

#define WORKERS "32"
enum { MOST_SOLVES = 8192, MOST_WORKERS = 1000 };

static const size_t crowds[] = {32, 100, 300, MOST_WORKERS};

static const struct {
    const char *name, *method;
} runs[] = {
    {"the default method", "{tolerance: 1.4e-5}"},
    {"the same, at its default tolerance", "{}"},
    {"a fixed grid", "{level: 3}"},
    {"`qmc`", "{type: qmc, samples: 5000}"},
};

static void write_problem(const char *path, const char *worker, const char *method) {
    FILE *file = create_file(path);
    if (worker) fprintf(file, "model: {type: command, run: ['%s']}\n", worker);
    fprintf(file, "parameters: %d\ndata: [0.9, 0.9, 1]\nnoise: {std: 0.2}\nmethod: %s\n", SLEEPER_PARAMETERS,
            method);
    fclose(file);
}

/* ---- The simulation ---- */

typedef struct {
    double solves, batches, alone, seconds[LENGTH(crowds)];
} schedule;

/* Each point goes to the worker that is free first, and the batch ends with its last. */
static double batch_seconds(size_t workers, size_t count, const double *y) {
    double busy[MOST_WORKERS] = {0}, end = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        for (size_t w = 1; w < workers; w++)
            if (busy[w] < busy[first]) first = w;
        end = fmax(end, busy[first] += sleeper_seconds(y + i * SLEEPER_PARAMETERS));
    }
    return end;
}

static sbip_status record_batch(void *state, size_t count, const double *y, double *f, sbip_error *err) {
    (void)err;
    schedule *s = state;
    s->solves += (double)count;
    s->batches++;
    s->alone += batch_seconds(1, count, y);
    for (size_t c = 0; c < LENGTH(crowds); c++) s->seconds[c] += batch_seconds(crowds[c], count, y);
    for (size_t i = 0; i < count; i++) sleeper_outputs(y + i * SLEEPER_PARAMETERS, f + i * SLEEPER_OUTPUTS);
    return SBIP_OK;
}

/* With so large a grain, each batch arrives whole. */
static double simulate(const void *method, void *result) {
    const sbip_model model = {.version = SBIP_MODEL_VERSION,
                              .parameters = SLEEPER_PARAMETERS,
                              .observations = SLEEPER_OUTPUTS,
                              .grain = MOST_SOLVES,
                              .state = result,
                              .solve = record_batch};
    sbip_error err;
    sbip_settings *settings;
    sbip_problem *problem;
    sbip_result *posterior;
    write_problem("simulated.yaml", NULL, method);
    require(sbip_settings_read("simulated.yaml", &settings, &err), &err);
    require(sbip_problem_new(settings, &model, &problem, &err), &err);
    require(sbip_run(problem, &(sbip_control){.threads = 1}, &posterior, &err), &err);
    sbip_result_free(posterior);
    sbip_problem_free(problem);
    sbip_settings_free(settings);
    return 0;
}

/* ---- Real runs ---- */

typedef struct {
    double seconds, processor; /* NaN after a failure. The processor time is that of all processes */
} cost;

static cost launch(const char *const *words, const char *output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const double start = wall_seconds();
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    if (posix_spawnp(&child, *words, &actions, NULL, (char *const *)words, environ) ||
        wait4(child, &status, 0, &usage) != child)
        quit("cannot run the program");
    posix_spawn_file_actions_destroy(&actions);
    if (!WIFEXITED(status) || (WEXITSTATUS(status) != SBIP_OK && WEXITSTATUS(status) != SBIP_NOT_CONVERGED))
        return (cost){NAN, NAN};
    return (cost){wall_seconds() - start,
                  (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                      1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec)};
}

#define LAUNCH(output, ...) launch((const char *const[]){__VA_ARGS__, NULL}, output)

/* The ranks must give the threads' digits, and both must make the solves that the simulation did, and one
 * that counts the outputs. */
static bool put_real_row(const bench_setup *setup, size_t r, const schedule *simulated, double start_up) {
    write_problem("sleeper.yaml", setup->sleeper, runs[r].method);
    const cost threads =
                   LAUNCH("threads.json", setup->program, "sleeper.yaml", "--json", "--threads", WORKERS),
               ranks = setup->mpiexec ? LAUNCH("ranks.json", setup->mpiexec, "-n", WORKERS, setup->program,
                                               "sleeper.yaml", "--json", "--threads", "1")
                                      : (cost){NAN, NAN};
    json_t *one = json_load_file("threads.json", 0, NULL), *other = json_load_file("ranks.json", 0, NULL);
    const double solves = json_number_value(json_object_get(json_object_get(one, "work"), "solves"));
    const bool agrees =
        fabs(solves - 1 - simulated->solves) < 0.5 && (!setup->mpiexec || json_equal(one, other));
    json_decref(one);
    json_decref(other);
    put_text("%s", runs[r].name);
    put_seconds(simulated->alone);
    put_seconds(threads.seconds);
    put_ratio(simulated->alone, threads.seconds);
    put_seconds(ranks.seconds);
    put_ratio(simulated->alone, ranks.seconds);
    put_ratio(simulated->alone, ranks.seconds - start_up);
    put_text("%s", agrees ? "equal" : "DIFFERENT");
    end_row();
    return agrees;
}

/* Rank 0 makes the only solve, of one second or of eleven, so the two runs differ by ten seconds of waiting.
 */
static bool put_idle_ranks(const bench_setup *setup) {
    cost waits[2];
    for (int i = 0; i < 2; i++) {
        FILE *file = create_file("idle.yaml");
        fprintf(file, "model: {type: command, run: [sh, -c, 'sleep %d; exec cat']}\nparameters: 1\n",
                1 + 10 * i);
        fclose(file);
        waits[i] = LAUNCH("idle.txt", setup->mpiexec, "-n", "4", setup->program, "forward", "idle.yaml");
    }
    printf("\nAn idle rank takes %.2f%% of a core.\n",
           100 * (waits[1].processor - waits[0].processor) / 10 / 4);
    return isfinite(waits[0].seconds + waits[1].seconds);
}

bool bench_workers(const bench_setup *setup) {
    print_heading(
        "Many workers",
        "A `command` model that sleeps 25 to 75 ms. One worker's time is the sum of the sleeps. The "
        "simulation\n"
        "deals each of a run's batches to the workers as they become free, and charges nothing else.");
    begin_table("Run | Solves | Batches | Speed-up of 32 | Of 100 | Of 300 | Of 1,000", NULL);
    schedule simulated[LENGTH(runs)];
    bool passed = true;
    for (size_t r = 0; r < LENGTH(runs); r++) {
        schedule *s = &simulated[r];
        passed &= measure_once(simulate, runs[r].method, NO_LIMIT, s, sizeof *s).ending == FINISHED;
        put_text("%s", runs[r].name);
        put_count(s->solves);
        put_count(s->batches);
        for (size_t c = 0; c < LENGTH(crowds); c++) put_ratio(s->alone, s->seconds[c]);
        end_row();
    }
    const double start_up =
        setup->mpiexec
            ? LAUNCH("idle.txt", setup->mpiexec, "-n", WORKERS, setup->program, "--version").seconds
            : NAN;
    if (setup->mpiexec) printf("\nStarting and ending " WORKERS " ranks takes %.2f s.\n", start_up);
    begin_table("Run | One worker | " WORKERS " threads | Ratio | " WORKERS
                " ranks | Ratio | Without their start | Digits",
                NULL);
    for (size_t r = 0; r < LENGTH(runs); r++) passed &= put_real_row(setup, r, &simulated[r], start_up);
    return (!setup->mpiexec || put_idle_ranks(setup)) && passed;
}
