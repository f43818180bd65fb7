/* How well Markov chains have mixed, by the diagnostics of Vehtari, Gelman, Simpson, Carpenter and Buerkner.
 * The caller splits each chain in two, so that a drift shows as a disagreement. */
#ifndef SBIP_INFERENCE_MIXING_H
#define SBIP_INFERENCE_MIXING_H

#include <stddef.h>

/* One quantity's values, chain after chain. */
typedef struct {
    size_t chains, length; /* at least 2 each */
    double *values;
} sbip_traces;

typedef struct {
    double variance; /* of a value, counting that between the chains */
    double rhat, ess;
} sbip_mixing;

/* Overwrites the values. A constant has R-hat 1, and as many effective values as there are. */
sbip_mixing sbip_measure_mixing(sbip_traces set);

/* The same for the normal scores of the values' ranks. R-hat is the larger of theirs, and that of the
 * distances from the median. `scores` has room for as many values in whole tiles, and `order` for twice as
 * many indices. */
sbip_mixing sbip_measure_ranked_mixing(sbip_traces set, double *scores, size_t *order);

#endif
