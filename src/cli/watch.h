/* The user's view of a run in progress: a line on the terminal, and Ctrl-C to end it early. */
#ifndef SBIP_CLI_WATCH_H
#define SBIP_CLI_WATCH_H

#include <smolyak-bip/problem.h>

typedef struct {
    long began, due; /* milliseconds */
    int shown;       /* characters now on the terminal */
    struct sigaction earlier_action;
} cli_watch;

/* Sets the control's stop flag and, on a terminal, its progress function. */
void cli_watch_begin(cli_watch *watch, bool quiet, sbip_control *control);
/* Erases the line, and lets Ctrl-C kill again. */
void cli_watch_end(const cli_watch *watch);

#endif
