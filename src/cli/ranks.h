/* The program under mpiexec. It comes in two builds, so that a plain run need not load MPI: smolyak-bip hands
 * over to smolyak-bip-mpi. */
#ifndef SBIP_CLI_RANKS_H
#define SBIP_CLI_RANKS_H

#include <stdlib.h>

#include "cli/options.h"

/* What the launcher of MPICH or of Open MPI has put in the environment, or 0. */
static inline long cli_launcher_says(const char *mpich, const char *open_mpi) {
    const char *value = getenv(mpich) ? getenv(mpich) : getenv(open_mpi);
    return value ? strtol(value, NULL, 10) : 0;
}

static inline long cli_launched_ranks(void) { return cli_launcher_says("PMI_SIZE", "OMPI_COMM_WORLD_SIZE"); }

/* Sets options->cluster, and the default of options->threads, if there are other ranks. On those it does not
 * return. */
sbip_status cli_ranks_join(char **argv, cli_options *options, sbip_error *err);
void cli_ranks_leave(cli_options *options);

#endif
