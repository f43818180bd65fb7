#include "inference/chains/mixing.h"

#include <cblas.h>
#include <stdint.h>
#include <string.h>

#include "core/normal.h"
#include "core/vector.h"

/* Of centred chains. */
static double autocovariance(sbip_traces set, size_t lag) {
    double sum = 0;
    for (const double *x = set.values; x < set.values + set.chains * set.length; x += set.length)
        sum += cblas_ddot((int)(set.length - lag), x, 1, x + lag, 1);
    return sum / (double)(set.chains * set.length);
}

/* Centres each chain, and returns the variance of their means. */
static double centre_chains(sbip_traces set) {
    double mean_of_means = 0, squares = 0;
    for (size_t c = 0; c < set.chains; c++) {
        double *x = set.values + c * set.length, sum = 0;
        for (size_t i = 0; i < set.length; i++) sum += x[i] - x[0];
        const double mean = x[0] + sum / (double)set.length, step = mean - mean_of_means;
        for (size_t i = 0; i < set.length; i++) x[i] -= mean;
        mean_of_means += step / (double)(c + 1);
        squares += step * (mean - mean_of_means);
    }
    return squares / (double)(set.chains - 1);
}

sbip_mixing sbip_measure_mixing(sbip_traces set) {
    const double n = (double)set.length, count = n * (double)set.chains, between = centre_chains(set);
    const double within = autocovariance(set, 0) * n / (n - 1), variance = within * (n - 1) / n + between;
    if (!(variance > 0)) return (sbip_mixing){0, 1, count};
    /* Geyer's sum: pairs of autocorrelations, for as long as they are positive, and made to fall. */
    double time = -1, last = INFINITY;
    for (size_t lag = 0; lag + 1 < set.length; lag += 2) {
        const double even = lag ? within - autocovariance(set, lag) : 0;
        last = fmin(last, 2 - (even + within - autocovariance(set, lag + 1)) / variance);
        if (!(last > 0)) break;
        time += 2 * last;
    }
    return (sbip_mixing){variance, sqrt(variance / within), count / fmax(time, 1 / log10(count + 10))};
}

enum { DIGIT_BITS = 11, DIGITS = 6, BASE = 1 << DIGIT_BITS };

/* A digit of an integer that rises with the value. */
static size_t digit_of(double value, size_t place) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits ^= (0 - (bits >> 63)) | (uint64_t)1 << 63;
    return bits >> (place * DIGIT_BITS) & (BASE - 1);
}

/* A radix sort, several times faster than one by comparisons. Its passes alternate between the halves of
 * `order`, and end in the first. */
static void sort_indices(size_t count, const double *values, size_t *order) {
    for (size_t i = 0; i < count; i++) order[i] = i;
    for (size_t place = 0; place < DIGITS; place++) {
        const size_t *from = order + place % 2 * count;
        size_t *to = order + (1 - place % 2) * count, start[BASE + 1] = {0};
        for (size_t i = 0; i < count; i++) start[digit_of(values[i], place) + 1]++;
        for (size_t digit = 1; digit < BASE; digit++) start[digit] += start[digit - 1];
        for (size_t i = 0; i < count; i++) to[start[digit_of(values[from[i]], place)]++] = from[i];
    }
}

/* Ties, which rejected moves cause, share their mean rank. */
static void find_scores(size_t count, const double *values, const size_t *order, double *scores) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[order[end]] == values[order[first]]) end++;
        const double rank = (double)(first + 1 + end) / 2;
        for (size_t i = first; i < end; i++) scores[order[i]] = (rank - 0.375) / ((double)count + 0.25);
    }
    for (size_t i = count; i % SBIP_LANES; i++) scores[i] = 0.5;
    for (size_t i = 0; i < count; i += SBIP_LANES) sbip_normal_quantiles(scores + i, scores + i);
}

sbip_mixing sbip_measure_ranked_mixing(sbip_traces set, double *scores, size_t *order) {
    const size_t count = set.chains * set.length;
    const sbip_traces ranked = {set.chains, set.length, scores};
    sort_indices(count, set.values, order);
    find_scores(count, set.values, order, scores);
    sbip_mixing bulk = sbip_measure_mixing(ranked);

    const double median = set.values[order[count / 2]];
    for (size_t i = 0; i < count; i++) set.values[i] = fabs(set.values[i] - median);
    sort_indices(count, set.values, order);
    find_scores(count, set.values, order, scores);
    bulk.rhat = fmax(bulk.rhat, sbip_measure_mixing(ranked).rhat);
    return bulk;
}
