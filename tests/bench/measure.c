#include "tests/bench/measure.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RUNS = 5, LARGEST_RESULT = 256, MOST_ARGUMENTS = 16 };

/* A task is repeated while its runs so far have taken less than this. */
#define REPEAT_SECONDS 2.0

typedef struct {
    double seconds;
    _Alignas(max_align_t) unsigned char result[LARGEST_RESULT];
} mailbox;

_Noreturn void quit(const char *cause) {
    fprintf(stderr, "bench: %s\n", cause);
    _exit(EXIT_FAILURE);
}

void require(sbip_status status, const sbip_error *err) {
    if (status != SBIP_OK && status != SBIP_NOT_CONVERGED) quit(err->message);
}

double *new_doubles(size_t count) {
    double *values = malloc((count ? count : 1) * sizeof *values);
    if (!values) quit("out of memory");
    return values;
}

FILE *create_file(const char *name) {
    FILE *file = fopen(name, "w");
    if (!file) quit(strerror(errno));
    return file;
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double processor_seconds(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

double wall_seconds(void) { return read_clock(CLOCK_MONOTONIC); }

/* A NULL task makes an idle child. */
static measurement run_child(timed_task *task, const void *job, unsigned limit, mailbox *box) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = limit}, NULL);
        if (task) box->seconds = task(job, box->result);
        _exit(EXIT_SUCCESS);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) quit(strerror(errno));
    if (status == 0) return (measurement){FINISHED, box->seconds, (double)usage.ru_maxrss / 1024};
    return (measurement){WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF ? CUT_OFF : FAILED, NAN, NAN};
}

measurement measure_once(timed_task *task, const void *job, unsigned limit, void *result, size_t size) {
    mailbox *box = mmap(NULL, sizeof *box, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (box == MAP_FAILED || size > LARGEST_RESULT) quit("no room for a measurement's result");
    const double idle = run_child(NULL, NULL, NO_LIMIT, box).mebibytes;
    measurement run = run_child(task, job, limit, box);
    run.mebibytes -= idle;
    memcpy(result, box->result, size);
    munmap(box, sizeof *box);
    return run;
}

measurement measure_best(timed_task *task, const void *job, unsigned limit, void *result, size_t size) {
    const double end = wall_seconds() + REPEAT_SECONDS;
    measurement best = measure_once(task, job, limit, result, size);
    for (size_t i = 1; i < MOST_RUNS && isfinite(best.seconds) && wall_seconds() < end; i++) {
        unsigned char other[LARGEST_RESULT];
        const measurement run = measure_once(task, job, limit, other, size);
        if (!(run.seconds < best.seconds)) continue;
        best = run;
        memcpy(result, other, size);
    }
    return best;
}

static double run_program(const void *arguments, void *result) {
    (void)result;
    char *const *words = arguments;
    const double start = wall_seconds();
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(create_file("/dev/null")), STDOUT_FILENO);
        execv(words[0], words);
        quit(strerror(errno));
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) quit("the program failed");
    return wall_seconds() - start;
}

measurement measure_program(const bench_setup *setup, const char *const *arguments) {
    const char *words[MOST_ARGUMENTS + 2] = {setup->program};
    for (size_t i = 0; i < MOST_ARGUMENTS && arguments[i]; i++) words[i + 1] = arguments[i];
    char unused;
    return measure_best(run_program, words, NO_LIMIT, &unused, sizeof unused);
}
