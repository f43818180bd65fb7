/* What the tests of the studies share. */
#ifndef SBIP_TESTS_STUDIES_H
#define SBIP_TESTS_STUDIES_H

#include "tests/cli/program.h"

/* A budget this small makes the studies interpolate the model. */
static const char *const budgets[] = {"method.max_solves=1e7", "method.max_solves=4000"};

static inline double item_at(const char *key, size_t index) {
    char path[128];
    snprintf(path, sizeof path, "%s.%zu", key, index);
    return number_at(path);
}

#define ROD                                                                                                  \
    "model: {type: diffusion, domain: interval, cells: 32, source: 100*x1, observe: {points: [0.25, 0.5, "   \
    "0.75]},\n"                                                                                              \
    "  coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)/j^3}, qoi: {integrals: [1]}}\nparameters: 4\n"         \
    "data: {truth: [0.3, -0.4, 0.2, 0], seed: 2}\nnoise: {std: 0.2}\nmethod: {max_solves: 5000}\n"

#endif
