/* The worker of the `workers` section's `command` model. */
#include "tests/bench/sleeper.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        double y[SLEEPER_PARAMETERS], f[SLEEPER_OUTPUTS];
        char *rest = line;
        for (size_t j = 0; j < SLEEPER_PARAMETERS; j++) y[j] = strtod(rest, &rest);
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * sleeper_seconds(y))}, NULL);
        sleeper_outputs(y, f);
        for (size_t k = 0; k < SLEEPER_OUTPUTS; k++) printf("%.17g ", f[k]);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
