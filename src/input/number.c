#include "input/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A double's exact expansion has at most 1074 decimals. Any larger exponent gives zero or infinity. */
enum { MAX_DIGITS = 1100, EXPONENT_DIGITS = 7, EXPONENT_CAP = 100000, EXACT_DIGITS = 15, EXACT_POWER = 22 };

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

static bool scan_exponent(const char **text, decimal *number) {
    if (!**text || !strchr("eEdD", **text)) return true;
    ++*text;
    const bool negative = scan_sign(text);
    if (!sbip_is_digit(**text)) return false;
    long exponent = 0;
    for (; sbip_is_digit(**text); ++*text)
        if (exponent < EXPONENT_CAP) exponent = 10 * exponent + (**text - '0');
    number->exponent += negative ? -exponent : exponent;
    return true;
}

/* Both factors are exact doubles, so the one operation between them rounds correctly. */
static double short_value(const decimal *number) {
    static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t whole = 0;
    for (size_t i = 0; i < number->count; i++) whole = 10 * whole + (number->digits[i] - '0');
    const double power = powers[labs(number->exponent)];
    return number->exponent < 0 ? (double)whole / power : (double)whole * power;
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
    const bool is_short = read.count <= EXACT_DIGITS && labs(read.exponent) <= EXACT_POWER;
    const double size = is_short ? short_value(&read) : long_value(&read);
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
