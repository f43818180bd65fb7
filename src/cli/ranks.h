/* The program under mpiexec. It comes in two builds, so that a plain run need not load MPI: smolyak-bip hands
 * over to smolyak-bip-mpi. */
#ifndef SBIP_CLI_RANKS_H
#define SBIP_CLI_RANKS_H

#include "cli/options.h"

/* Sets options->cluster, and the default of options->threads, if there are other ranks. On those it does not
 * return. */
sbip_status cli_ranks_join(char **argv, cli_options *options, sbip_error *err);
void cli_ranks_leave(cli_options *options);

#endif
