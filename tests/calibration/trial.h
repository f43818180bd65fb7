/* Random problems whose answers are known without the library: from closed forms, or one-dimensional
 * integrals. */
#ifndef SBIP_TESTS_TRIAL_H
#define SBIP_TESTS_TRIAL_H

#include <stdbool.h>
#include <stdio.h>

#include "core/random.h"

enum { MOST_PARAMETERS = 64 };

typedef struct {
    sbip_random random;
    const char *family;
    bool is_routine; /* it is smooth, and expected to converge at a loose tolerance */
    size_t parameters;
    double noise; /* relative to the signal; 0 without data */
    FILE *yaml;   /* takes the problem file, all but its method */

    double log_evidence, mean[MOST_PARAMETERS], std[MOST_PARAMETERS]; /* with data, on [-1, 1] */
    double qoi_mean, qoi_std;
} trial;

static inline double uniform(trial *t, double lower, double upper) {
    return lower + (upper - lower) * sbip_random_uniform(&t->random);
}
static inline size_t below(trial *t, size_t count) { return sbip_random_bits(&t->random) % count; }

enum { GENZ_FAMILIES = 6, POSTERIOR_FAMILIES = 10 };

void draw_genz(trial *t, size_t family);
void draw_posterior(trial *t, size_t family);

/* Integrates the `count` functions that f writes, by a composite Gauss rule. It is graded toward each
 * landmark and each end, to resolve a peak, a step or a singularity there at any scale down to 1e-12. */
typedef void integrands(const void *context, double x, double *values);
void integrate_line(integrands *f, const void *context, size_t count, double lower, double upper,
                    size_t landmark_count, const double *landmarks, double *integrals);

#endif
