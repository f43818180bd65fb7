/* Decimal numbers, read the same in every locale. */
#ifndef SBIP_INPUT_NUMBER_H
#define SBIP_INPUT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

/* True if all of `text` is one finite number, with `point` as its decimal mark and e, E, d or D before its
 * exponent. The value is correctly rounded. */
bool sbip_parse_number(const char *text, char point, double *number);

/* True if all of `text` is digits, and their value fits. */
bool sbip_parse_whole(const char *text, size_t *whole);

/* The same, or a form such as 1e6 or 2.0 while doubles hold every whole number. */
bool sbip_parse_count(const char *text, size_t *count);

static inline bool sbip_is_digit(char c) { return c >= '0' && c <= '9'; }

#endif
