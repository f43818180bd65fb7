/* As it loads, OpenBLAS starts a thread for each core, and each maps 128 MiB. Under ulimit -v or -d they use
 * up the addresses, or wait for them for ever. The library has no use for these threads, but only a variable
 * that is set before the program starts can prevent them. So under such a limit it starts itself again. */
#include "cli/restart.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

/* The zero tells it from a setting of the user's. */
static char one_thread[] = "OPENBLAS_NUM_THREADS=01";

static bool is_limited(unsigned resource) {
    struct rlimit set;
    return getrlimit(resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY;
}

static bool has_restarted(char *const *environment) {
    return *environment && strcmp(*environment, one_thread) == 0;
}

static void restart(int count, char **arguments, char **environment) {
    (void)count;
    if (!(is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) || has_restarted(environment)) return;
    size_t variables = 0;
    while (environment[variables]) variables++;
    char **longer = calloc(variables + 2, sizeof *longer);
    if (!longer) return;
    longer[0] = one_thread;
    memcpy(longer + 1, environment, variables * sizeof *longer);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval gives the program's path as a number */
    execve((const char *)getauxval(AT_EXECFN), arguments, longer);
    free(longer);
}

/* The loader calls this before any library's constructor. */
__attribute__((section(".preinit_array"), used)) static void (*const early)(int, char **, char **) = restart;

void cli_restore_environment(void) { environ += has_restarted(environ); }
