#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ranks.h"

/* The launchers of MPICH and Open MPI say how many ranks there are, and one that uses PMIx only which this
 * is. */
static bool has_other_ranks(void) {
    const long ranks = cli_launched_ranks();
    return ranks ? ranks != 1 : getenv("PMIX_RANK") != NULL;
}

sbip_status cli_ranks_join(char **argv, cli_options *options, sbip_error *err) {
    (void)options;
    if (!has_other_ranks()) return SBIP_OK;
    static const char sibling[] = "smolyak-bip-mpi";
    char path[PATH_MAX + sizeof sibling];
    if (realpath("/proc/self/exe", path)) {
        memcpy(strrchr(path, '/') + 1, sibling, sizeof sibling);
        execv(path, argv);
    }
    return sbip_fail(err, SBIP_BAD_INPUT,
                     "cannot start %s for a run on several ranks (%s); it is built where configure finds MPI",
                     sibling, strerror(errno));
}

void cli_ranks_leave(cli_options *options) { (void)options; }
