#include "cli/watch.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* In milliseconds. */
enum { FIRST_PROGRESS = 500, NEXT_PROGRESS = 100, SAME_INTERRUPT = 50 };

static volatile sig_atomic_t stop;
static atomic_long first_interrupt;

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* The second interrupt kills. One that follows at once is the first again: programs such as `timeout` send
 * theirs to both the process and its group. */
static void interrupt(int number) {
    long first = 0;
    stop = 1;
    if (atomic_compare_exchange_strong(&first_interrupt, &first, now()) || now() - first < SAME_INTERRUPT)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* One short of the terminal's, since a line that wraps cannot be overwritten. */
static int line_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

static void show_progress(void *user, const sbip_progress *progress) {
    cli_watch *watch = user;
    const long time = now();
    if (time < watch->due) return;
    watch->due = time + NEXT_PROGRESS;
    char error[64] = "", line[256];
    if (isfinite(progress->error))
        snprintf(error, sizeof error, ", error %.1e (goal %g)", progress->error, progress->tolerance);
    snprintf(line, sizeof line, "%ld s, %zu solves, %zu points%s: %s", (time - watch->began) / 1000,
             progress->solves, progress->evaluations, error, progress->stage);
    watch->shown = line_width();
    fprintf(stderr, "\r%-*.*s\r", watch->shown, watch->shown, line);
}

void cli_watch_begin(cli_watch *watch, bool quiet, sbip_control *control) {
    *watch = (cli_watch){.began = now(), .due = now() + FIRST_PROGRESS};
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, &watch->earlier_action);
    control->stop = &stop;
    control->user = watch;
    if (!quiet && isatty(STDERR_FILENO)) control->progress = show_progress;
}

void cli_watch_end(const cli_watch *watch) {
    if (watch->shown) fprintf(stderr, "\r%*s\r", watch->shown, "");
    /* The echo of an interrupt must not kill the result that the interrupt asked for. */
    if (!stop) sigaction(SIGINT, &watch->earlier_action, NULL);
}
