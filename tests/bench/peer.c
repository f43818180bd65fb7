#include "tests/bench/peer.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/bench.h"
#include "tests/bench/measure.h"

static void *open_library(const char *prefix) {
    static const char *const folders[] = {"lib64", "lib"};
    void *library = NULL;
    for (size_t i = 0; !library && i < LENGTH(folders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/libtasmaniansparsegrid.so", prefix, folders[i]);
        library = dlopen(path, RTLD_NOW);
    }
    return library;
}

const peer_library *peer_open(const char *prefix) {
    static peer_library peer;
    static const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"tsgGetVersion", &peer.version},
        {"tsgIsAccelerationAvailable", &peer.has_acceleration},
        {"tsgConstructTasmanianSparseGrid", &peer.create},
        {"tsgDestructTasmanianSparseGrid", &peer.destroy},
        {"tsgEnableAcceleration", &peer.accelerate},
        {"tsgMakeGlobalGrid", &peer.make_global},
        {"tsgMakeSequenceGrid", &peer.make_sequence},
        {"tsgGetNumDimensions", &peer.dimension},
        {"tsgGetNumOutputs", &peer.outputs},
        {"tsgGetNumPoints", &peer.size},
        {"tsgGetNumNeeded", &peer.needed},
        {"tsgGetPointsStatic", &peer.nodes},
        {"tsgGetNeededPointsStatic", &peer.needed_nodes},
        {"tsgGetQuadratureWeightsStatic", &peer.weights},
        {"tsgLoadNeededValues", &peer.load},
        {"tsgIntegrate", &peer.integrate},
        {"tsgEvaluateBatch", &peer.evaluate},
        {"tsgSetAnisotropicRefinement", &peer.refine_anisotropic},
    };
    void *library = open_library(prefix);
    for (size_t i = 0; i < LENGTH(symbols); i++) {
        void *address = library ? dlsym(library, symbols[i].name) : NULL;
        if (!address) {
            fprintf(stderr, "bench: cannot load Tasmanian: %s\n", dlerror());
            return NULL;
        }
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    if (!peer.has_acceleration("cpu-blas"))
        fputs("bench: this Tasmanian was built without BLAS, so it is not at its best\n", stderr);
    return &peer;
}

void peer_fill(const peer_library *peer, void *grid, sbip_function *function, void *user) {
    const size_t count = (size_t)peer->needed(grid);
    double *y = new_doubles(count * (size_t)peer->dimension(grid));
    double *f = new_doubles(count * (size_t)peer->outputs(grid));
    sbip_error err;
    peer->needed_nodes(grid, y);
    require(function(user, count, y, f, &err), &err);
    peer->load(grid, f);
    free(f);
    free(y);
}
