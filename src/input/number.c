#include "input/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A double's exact expansion has at most 1074 decimals. Any larger exponent gives zero or infinity. */
enum { MAX_DIGITS = 1100, EXPONENT_DIGITS = 7, EXPONENT_CAP = 100000 };
/* What a long double holds exactly. */
enum { EXACT_DIGITS = LDBL_MANT_DIG < 64 ? 15 : 19, EXACT_POWER = LDBL_MANT_DIG < 64 ? 22 : 27 };

/* The number digits * 10^exponent. */
typedef struct {
    char digits[MAX_DIGITS + EXPONENT_DIGITS + sizeof "e-"];
    size_t count;
    long exponent;
} decimal;

static bool scan_sign(const char **text) {
    const bool negative = **text == '-';
    if (negative || **text == '+') ++*text;
    return negative;
}

static size_t scan_digits(const char **text, decimal *number) {
    const size_t before = number->count;
    while (sbip_is_digit(**text) && number->count < MAX_DIGITS) number->digits[number->count++] = *(*text)++;
    return number->count - before;
}

/* Past an exponent of 99, Fortran's third digit takes the place of the letter, as in 0.125-100. A short
 * number before it could be the start of a range. */
static bool is_bare_exponent(const char *text, const decimal *number) {
    return (*text == '-' || *text == '+') && number->exponent <= -3 && text[1] >= '1' && text[1] <= '3' &&
           strlen(text) == 4;
}

static bool scan_exponent(const char **text, decimal *number) {
    if (**text && strchr("eEdD", **text))
        ++*text;
    else if (!is_bare_exponent(*text, number))
        return true;
    const bool negative = scan_sign(text);
    if (!sbip_is_digit(**text)) return false;
    long exponent = 0;
    for (; sbip_is_digit(**text); ++*text)
        if (exponent < EXPONENT_CAP) exponent = 10 * exponent + (**text - '0');
    number->exponent += negative ? -exponent : exponent;
    return true;
}

/* Both factors are exact, so the one operation between them rounds correctly. So does the second rounding, to
 * a double, unless the first ends midway between two. */
static bool find_short_value(const decimal *number, double *value) {
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                         1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                         1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (number->count > EXACT_DIGITS || labs(number->exponent) > EXACT_POWER) return false;
    uint64_t whole = 0;
    for (size_t i = 0; i < number->count; i++) whole = 10 * whole + (uint64_t)(number->digits[i] - '0');
    const long double power = powers[labs(number->exponent)],
                      wide = number->exponent < 0 ? (long double)whole / power : (long double)whole * power;
    *value = (double)wide;
    const long double mirrored = wide + (wide - *value);
    return wide == *value || mirrored != (double)mirrored;
}

/* strtod is given no decimal mark, which is all that a locale changes. */
static double long_value(decimal *number) {
    char *suffix = number->digits + number->count;
    *suffix++ = 'e';
    *suffix++ = number->exponent < 0 ? '-' : '+';
    suffix[EXPONENT_DIGITS] = '\0';
    long rest = labs(number->exponent);
    for (size_t i = EXPONENT_DIGITS; i-- > 0; rest /= 10) suffix[i] = (char)('0' + rest % 10);
    return strtod(number->digits, NULL);
}

bool sbip_parse_number(const char *text, char point, double *number) {
    decimal read;
    read.count = 0;
    read.exponent = 0;
    const bool negative = scan_sign(&text);
    scan_digits(&text, &read);
    if (*text == point) {
        text++;
        read.exponent = -(long)scan_digits(&text, &read);
    }
    if (read.count == 0 || !scan_exponent(&text, &read) || *text) return false;
    for (; read.count > 1 && read.digits[read.count - 1] == '0'; read.count--) read.exponent++;
    double size;
    if (!find_short_value(&read, &size)) size = long_value(&read);
    *number = negative ? -size : size;
    return isfinite(size);
}

bool sbip_parse_whole(const char *text, size_t *whole) {
    *whole = 0;
    do {
        if (!sbip_is_digit(*text) || __builtin_mul_overflow(*whole, 10, whole) ||
            __builtin_add_overflow(*whole, *text - '0', whole))
            return false;
    } while (*++text);
    return true;
}

bool sbip_parse_count(const char *text, size_t *count) {
    if (sbip_parse_whole(text, count)) return true;
    double number = 0;
    if (!sbip_parse_number(text, '.', &number) || number < 0 || number > 0x1p53) return false;
    *count = (size_t)number;
    return number == floor(number);
}
