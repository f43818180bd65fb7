/* Compensated summation. Smolyak weights are large and alternate in sign, so plain sums lose digits. */
#ifndef SBIP_CORE_SUM_H
#define SBIP_CORE_SUM_H

typedef struct {
    double rounded, lost;
} sbip_sum;

/* Knuth's two-sum recovers the rounding error of an addition exactly. */
static inline void sbip_sum_add(sbip_sum *sum, double term) {
    const double total = sum->rounded + term, kept = total - sum->rounded;
    sum->lost += (sum->rounded - (total - kept)) + (term - kept);
    sum->rounded = total;
}

static inline double sbip_sum_value(sbip_sum sum) { return sum.rounded + sum.lost; }

#endif
