/* An error that falls as N^-r is 1 / (2^r - 1) of the change since N / 2 nodes, so twice that change covers
 * any r > 0.6. A kinked axis may have been left long before, and is judged by its own last term. */
#include "quadrature/hindsight.h"

#include <math.h>

#include "quadrature/forecast.h"

#define SAFETY 2.0
/* A kink's share of a term's integral depends on where it lies, and can be this many times too small. */
#define LUCK 16.0

static size_t first_of_later_half(const sbip_smolyak *sum) {
    size_t first = sum->summed;
    for (double nodes = 0; first > 0 && 2 * nodes < (double)sum->solved;) {
        sbip_key index;
        sbip_keys_get(&sum->indices, --first, &index);
        nodes += sbip_smolyak_block_size(sum, &index);
    }
    return first;
}

/* The furthest that any integral has been from its present value. A density's moments are kept unsigned. */
static double recent_change(const sbip_smolyak *sum) {
    const size_t outputs = sum->integrand.outputs, first = first_of_later_half(sum);
    double furthest = 0;
    for (size_t i = first; sum->integrand.has_density && i < sum->summed; i++)
        furthest += sum->integral_size[i];
    for (size_t o = 0; o < outputs; o++) {
        double change = 0;
        for (size_t i = sum->summed; i-- > first;) {
            change += sum->term_integrals[i * outputs + o];
            furthest = fmax(furthest, fabs(change) * sum->scale[o]);
        }
    }
    return furthest;
}

static double last_term_of_axis(const sbip_smolyak *sum, size_t j) {
    double size = 0;
    for (unsigned level = 1;; level++) {
        const size_t index = sbip_smolyak_axis(sum, sbip_pair_of(j, level));
        if (index >= sum->summed) return size;
        const double seen = sum->integral_size[index];
        size = fmax(seen, fmin(LUCK * seen, SBIP_KINK_SHARE * sum->function_size[index]));
    }
}

double sbip_hindsight_error(const sbip_smolyak *sum, const sbip_tail *tail) {
    double error = recent_change(sum) + sbip_tail_measure(tail, sum).integral;
    for (size_t j = 0; j < sum->integrand.dimension; j++) error += last_term_of_axis(sum, j);
    return SAFETY * error;
}
