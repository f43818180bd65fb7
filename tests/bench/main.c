/* Prints each figure of speed beside its peer or baseline from the same run. See README.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"

typedef struct {
    const char *name;
    bool (*run)(const bench_setup *setup);
} section;

static const section sections[] = {
    {"grids", bench_grids},           {"adaptive", bench_adaptive}, {"evaluate", bench_evaluate},
    {"posteriors", bench_posteriors}, {"cookies", bench_cookies},   {"threads", bench_threads},
    {"sizes", bench_sizes},           {"studies", bench_studies},   {"rte", bench_rte},
    {"operators", bench_operators},   {"ode", bench_ode},           {"besov", bench_besov},
    {"command", bench_command},       {"workers", bench_workers},   {"store", bench_store},
};

static int usage(void) {
    fputs("usage: bench [-t TASMANIAN_PREFIX] [-p PYTHON] [-m MPIEXEC] -f FOLDER -x PROGRAM -s SLEEPER "
          "[SECTION]...\nsections:",
          stderr);
    for (size_t s = 0; s < LENGTH(sections); s++) fprintf(stderr, " %s", sections[s].name);
    fputc('\n', stderr);
    return 2;
}

static const section *find_section(const char *name) {
    for (size_t s = 0; s < LENGTH(sections); s++)
        if (strcmp(sections[s].name, name) == 0) return &sections[s];
    return NULL;
}

int main(int argc, char **argv) {
    bench_setup setup = {.python = "python3"};
    const char *prefix = "";
    for (int option; (option = getopt(argc, argv, "t:p:f:x:s:m:")) != -1;) {
        switch (option) {
        case 't': prefix = optarg; break;
        case 'p': setup.python = optarg; break;
        case 'f': setup.folder = optarg; break;
        case 'x': setup.program = optarg; break;
        case 's': setup.sleeper = optarg; break;
        case 'm': setup.mpiexec = optarg; break;
        default: return usage();
        }
    }
    if (!setup.folder || !setup.program || !setup.sleeper) return usage();
    for (int i = optind; i < argc; i++)
        if (!find_section(argv[i])) return usage();
    if (*prefix && !(setup.peer = peer_open(prefix))) return EXIT_FAILURE;

    printf("# smolyak-bip %s", sbip_version());
    if (setup.peer) printf(" and Tasmanian %s", setup.peer->version());
    printf("\n\nA ratio is the other side's cost over ours.\n");
    bool passed = true;
    for (size_t s = 0; optind == argc && s < LENGTH(sections); s++) passed &= sections[s].run(&setup);
    for (int i = optind; i < argc; i++) passed &= find_section(argv[i])->run(&setup);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
