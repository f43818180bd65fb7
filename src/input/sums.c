#include "input/sums.h"

#include <math.h>

enum { FEWEST_TERMS = 4, MOST_DIGITS = 6 };
static const double NEGLIGIBLE_CHANCE = 1e-4;

void sbip_tally_add(sbip_tally *tally, double value) {
    const double step = value - tally->mean;
    tally->mean += step / ++tally->count;
    tally->squares += step * (value - tally->mean);
}

/* What the last digit of a number counts, such as 0.01 for 1.25. Zeros within the first three digits of a
 * whole number are taken as meant. */
static double last_place(double value) {
    if (value == 0) return 0;
    double place = pow(10, floor(log10(fabs(value))));
    place = fmin(place, fmax(place / 100, 1));
    for (size_t i = 1; i < MOST_DIGITS && fabs(remainder(value, place)) > 1e-9 * fabs(value); i++)
        place /= 10;
    return place;
}

/* The value was rounded, and so were the terms, whose errors grow by `gain` in the exact result. */
static bool rounds_to(double exact, double value, double gain) {
    return fabs(exact - value) <= last_place(value) * (1 + gain) / 2;
}

static bool is_sum(double value, sbip_tally others) {
    return rounds_to(others.count * others.mean, value, sqrt(others.count));
}

bool sbip_is_sum_or_mean(double value, sbip_tally others) {
    return others.count >= 2 &&
           (is_sum(value, others) || rounds_to(others.mean, value, 1 / sqrt(others.count)));
}

/* Measurements are often of their own spread's size, so one digit shows nothing. */
bool sbip_is_deviation(double value, sbip_tally others) {
    const double n = others.count;
    if (n < 2 || value <= 10 * last_place(value)) return false;
    return rounds_to(sqrt(others.squares / (n - 1)), value, 1 / sqrt(n)) ||
           rounds_to(sqrt(others.squares / n), value, 1 / sqrt(n));
}

/* Euclid's, for whole numbers. Of others it leaves next to nothing. */
static double common_divisor(double a, double b) { return b == 0 ? fabs(a) : common_divisor(b, fmod(a, b)); }

/* The chance that one more measurement lies as far out as the sum, by Chebyshev's bound, and then as near to
 * it as `value` does. Chosen times or doses, such as 0, 60, 120, ..., are all multiples of a `step`. */
static double chance_of_sum(double value, double step, sbip_tally others) {
    const double place = fmax(last_place(value), step), miss = fabs(others.count * others.mean - value),
                 spread = fmax(sqrt(others.squares / (others.count - 1)), place),
                 distance = fmax(fabs(value - others.mean), spread);
    return value == 0 ? 1 : fmin(fmax(2 * miss, place) / distance, 1) * pow(spread / distance, 2);
}

bool sbip_ends_with_sums(const sbip_dense *table) {
    if (table->rows <= FEWEST_TERMS) return false;
    const size_t terms = table->rows - 1, stride = table->columns;
    double chance = 1;
    for (size_t k = 0; k < stride; k++) {
        const double *column = table->value + k, last = column[terms * stride];
        /* Design, and not chance, makes a series double, or a symmetric vector end as it starts. */
        bool is_pattern = fabs(last - 2 * column[(terms - 1) * stride]) < fabs(last) / 10;
        sbip_tally others = {0};
        double step = last;
        for (size_t i = 0; i < terms; i++) {
            sbip_tally_add(&others, column[i * stride]);
            step = common_divisor(step, column[i * stride]);
            is_pattern |= fabs(column[i * stride] - last) <= fabs(last) * 1e-6;
        }
        if (!is_sum(last, others)) return false;
        if (!is_pattern) chance *= chance_of_sum(last, step, others);
    }
    return chance < NEGLIGIBLE_CHANCE;
}
