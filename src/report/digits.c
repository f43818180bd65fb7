#include "report/digits.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_DIGITS = 10, MOST_DIGITS = 14, MOST_LEADING_ZEROS = 3, MOST_WHOLE_DIGITS = 7 };

static double order_of(double value) { return floor(log10(fabs(value))); }

sbip_word sbip_show(double value, int digits) {
    return isnan(value) ? sbip_word_of("-") : sbip_word_of("%.*g", digits, value == 0 ? 0 : value);
}

sbip_word sbip_show_error(double error) {
    return isfinite(error) && error != 0 ? sbip_word_of("%.1e", error) : sbip_show(error, 1);
}

sbip_word sbip_show_within(double value, double error) {
    if (!isfinite(value) || !isfinite(error) || error <= 0) return sbip_show(value, DEFAULT_DIGITS);
    const double last =
        fmax(order_of(error) - 1, order_of(value) + 1 - MOST_DIGITS); /* the last digit's place */
    if (fabs(value) <= pow(10, last) / 2) return sbip_word_of("0");
    const double first = fmax(order_of(value), last);
    if (last <= 0 && first < MOST_WHOLE_DIGITS && first >= -MOST_LEADING_ZEROS - 1)
        return sbip_word_of("%.*f", (int)-last, value);
    return sbip_word_of("%.*e", (int)(first - last), value);
}

sbip_word sbip_show_exp(double logarithm, double error) {
    const double value = exp(logarithm);
    if (!isfinite(logarithm)) return sbip_show(value, 1);
    if (fabs(logarithm) < log(DBL_MAX) / 2) return sbip_show_within(value, value * (error > 1 ? 1 : error));
    /* The logarithm's own rounding error limits the digits too. */
    const double relative = fmax(error > 0 ? error : pow(10, 2 - DEFAULT_DIGITS), fabs(logarithm) * 1e-14);
    if (relative > 1) return sbip_word_of("exp(%s)", sbip_show_within(logarithm, relative).text);
    const double exponent = floor(logarithm / M_LN10), mantissa = exp(logarithm - exponent * M_LN10);
    /* Rounding may carry the mantissa to 10. */
    sbip_word word = sbip_word_of("%.*e", (int)fmax(1 - order_of(relative * mantissa), 0), mantissa);
    char *mark = strchr(word.text, 'e');
    *mark = '\0';
    return sbip_word_of("%se%+.0f", word.text, exponent + strtod(mark + 1, NULL));
}

sbip_word sbip_show_count(size_t count) {
    if (count < 1000) return sbip_word_of("%zu", count);
    return sbip_word_of("%s,%03zu", sbip_show_count(count / 1000).text, count % 1000);
}
