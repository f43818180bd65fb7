/* A smooth model whose solve takes 25 to 75 ms, by a hash of the point. */
#ifndef BENCH_SLEEPER_H
#define BENCH_SLEEPER_H

#include <math.h>
#include <stddef.h>
#include <xxhash.h>

enum { SLEEPER_PARAMETERS = 16, SLEEPER_OUTPUTS = 3 };

static inline double sleeper_seconds(const double *y) {
    return 0.025 + 0.05 * 0x1p-64 * (double)XXH3_64bits(y, SLEEPER_PARAMETERS * sizeof *y);
}

static inline void sleeper_outputs(const double *y, double *f) {
    for (size_t k = 0; k < SLEEPER_OUTPUTS; k++) {
        double a = 1;
        for (size_t j = 1; j <= SLEEPER_PARAMETERS; j++)
            a += 0.5 * y[j - 1] * sin((double)(j * (k + 1))) / (double)(j * j);
        f[k] = 1 / a;
    }
}

#endif
