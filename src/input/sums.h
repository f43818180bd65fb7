/* Whether a number in a table was worked out from others, as far as its digits tell. */
#ifndef SBIP_INPUT_SUMS_H
#define SBIP_INPUT_SUMS_H

#include "input/matrix.h"

/* Of some numbers. All zero is an empty one. */
typedef struct {
    double count, mean, squares; /* the latter are those of the distances from the mean */
} sbip_tally;

void sbip_tally_add(sbip_tally *tally, double value);

bool sbip_is_sum_or_mean(double value, sbip_tally others);
bool sbip_is_deviation(double value, sbip_tally others);

/* Whether the last row holds the sums of the columns, and chance is no fair account of that. */
bool sbip_ends_with_sums(const sbip_dense *table);

#endif
