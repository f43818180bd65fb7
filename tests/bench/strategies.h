/* Tasmanian's adaptive quadrature, under each of its strategies that do well on the test function. */
#ifndef BENCH_STRATEGIES_H
#define BENCH_STRATEGIES_H

#include "tests/bench/arrival.h"
#include "tests/bench/peer.h"

/* Anisotropic refinement of a Leja sequence grid. README.md says what else was tried. */
typedef struct {
    const char *selection;
    int growth; /* the least new nodes in a step, in percent */
} strategy;

typedef struct {
    double cost;
    const strategy *by; /* NULL, with an infinite cost, if no strategy arrived */
} peer_record;

typedef struct {
    peer_record evaluations, seconds; /* the best of each, which need not come from one run */
    size_t cut_off;                   /* strategies that a time limit stopped or left out */
} peer_records;

peer_records try_strategies(const peer_library *peer, const quadrature_goal *goal);

#endif
