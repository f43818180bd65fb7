/* The part of Tasmanian's C interface that the benchmark calls, loaded at run time. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <smolyak-bip/status.h>

typedef struct {
    const char *(*version)(void);
    int (*has_acceleration)(const char *name);
    void *(*create)(void);
    void (*destroy)(void *grid);
    void (*accelerate)(void *grid, const char *name);
    void (*make_global)(void *grid, int dimension, int outputs, int depth, const char *selection,
                        const char *rule, const int *weights, double alpha, double beta, const char *file,
                        const int *limits);
    void (*make_sequence)(void *grid, int dimension, int outputs, int depth, const char *selection,
                          const char *rule, const int *weights, const int *limits);
    int (*dimension)(void *grid);
    int (*outputs)(void *grid);
    int (*size)(void *grid);
    int (*needed)(void *grid);
    void (*nodes)(void *grid, double *y);
    void (*needed_nodes)(void *grid, double *y);
    void (*weights)(void *grid, double *weights); /* they sum to the box's volume */
    void (*load)(void *grid, const double *f);
    void (*integrate)(void *grid, double *integral);
    void (*evaluate)(void *grid, const double *y, int count, double *f);
    void (*refine_anisotropic)(void *grid, const char *selection, int least_growth, int output,
                               const int *limits);
} peer_library;

/* Loads the copy installed under `prefix`, or prints why not and returns NULL. */
const peer_library *peer_open(const char *prefix);

/* Gives the grid the function's values at the nodes that lack them. */
void peer_fill(const peer_library *peer, void *grid, sbip_function *function, void *user);

#endif
