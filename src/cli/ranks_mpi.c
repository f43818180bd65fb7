/* The cluster's messages, by MPI. A fault in MPI itself ends all ranks, which is its default. */
#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ranks.h"

/* A message that has not left yet. */
typedef struct letter {
    struct letter *next;
    MPI_Request request;
    void *bytes;
} letter;

static letter *outbox;

static _Noreturn void end_all(const char *cause) {
    fprintf(stderr, "smolyak-bip: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, SBIP_FAILED);
    exit(SBIP_FAILED);
}

static void clear_outbox(void) {
    for (letter **link = &outbox; *link;) {
        letter *one = *link;
        int has_left;
        MPI_Test(&one->request, &has_left, MPI_STATUS_IGNORE);
        if (!has_left) {
            link = &one->next;
            continue;
        }
        *link = one->next;
        free(one->bytes);
        free(one);
    }
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): clear_outbox completes the request */
static void send(void *user, size_t rank, void *bytes, size_t size) {
    (void)user;
    letter *one = malloc(sizeof *one);
    if (!one || size > INT_MAX) end_all("a message between ranks is too large");
    *one = (letter){.next = outbox, .bytes = bytes};
    outbox = one;
    MPI_Isend(bytes, (int)size, MPI_BYTE, (int)rank, 0, MPI_COMM_WORLD, &one->request);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* A probe may only set a message moving, for the next to find. */
static bool receive(void *user, size_t *rank, void **bytes, size_t *size) {
    (void)user;
    int has_come = 0, count;
    MPI_Status about;
    clear_outbox();
    for (int probe = 0; probe < 2 && !has_come; probe++)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &about);
    if (!has_come) return false;
    MPI_Get_count(&about, MPI_BYTE, &count);
    *rank = (size_t)about.MPI_SOURCE;
    *size = (size_t)count;
    if (!(*bytes = malloc(*size))) end_all("no memory for a message between ranks");
    MPI_Recv(*bytes, count, MPI_BYTE, about.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return true;
}

/* MPI spins in its collective calls, which takes seconds where ranks outnumber cores. So does MPICH while it
 * sets up shared memory, and our few messages can do without that. All ranks must agree on it, which is
 * certain only on one machine. */
static void start_mpi(long launched, long neighbours) {
    static const char unshared[] = "MPIR_CVAR_NOLOCAL";
    const bool is_crowded =
        launched == neighbours && neighbours > sysconf(_SC_NPROCESSORS_ONLN) && !getenv(unshared);
    int provided;
    if (is_crowded) setenv(unshared, "1", 1);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (is_crowded) unsetenv(unshared);
    if (provided < MPI_THREAD_SERIALIZED) end_all("this MPI library does not allow threads");
}

static long count_neighbours(void) {
    MPI_Comm machine;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    return neighbours;
}

/* The ranks on one machine share its cores, unless each is bound to fewer. */
static size_t share_of_cores(long neighbours) {
    cpu_set_t bound;
    long cores = sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
    if (sched_getaffinity(0, sizeof bound, &bound) == 0 && CPU_COUNT(&bound) < cores)
        cores = CPU_COUNT(&bound);
    return cores > 1 ? (size_t)cores : 1;
}

sbip_status cli_ranks_join(char **argv, cli_options *options, sbip_error *err) {
    (void)argv;
    const long launched = cli_launched_ranks(),
               neighbours = cli_launcher_says("MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE");
    start_mpi(launched, neighbours);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (launched && launched != ranks)
        end_all("mpiexec belongs to another MPI library than the one that this program was built with");
    const size_t cores = share_of_cores(neighbours > 0 ? neighbours : count_neighbours());
    if (!options->threads && !getenv("OMP_NUM_THREADS")) options->threads = cores;
    const sbip_post post = {(size_t)ranks, NULL, send, receive};
    if (rank == 0) {
        if (sbip_cluster_new(&post, &options->cluster, err) != SBIP_OK) end_all(err->message);
        return SBIP_OK;
    }
    signal(SIGINT, SIG_IGN); /* rank 0 takes the interrupt, and dismisses the others */
    if (sbip_cluster_serve(&post, options->threads, err) != SBIP_OK) end_all(err->message);
    cli_ranks_leave(options);
    free(options->settings);
    exit(SBIP_OK);
}

void cli_ranks_leave(cli_options *options) {
    sbip_cluster_free(options->cluster);
    while (outbox) clear_outbox();
    MPI_Finalize();
}
