/* Numbers for people, with as many digits as their errors warrant. NaN is shown as "-". */
#ifndef SBIP_REPORT_DIGITS_H
#define SBIP_REPORT_DIGITS_H

#include "report/output.h"

/* At most `digits` significant digits. */
sbip_word sbip_show(double value, int digits);
/* Two digits, with an exponent. */
sbip_word sbip_show_error(double error);
/* Down to the second digit of `error`; ten digits if that is zero or unknown. */
sbip_word sbip_show_within(double value, double error);
/* exp(logarithm), even beyond the range of a double. `error` is that of the logarithm. */
sbip_word sbip_show_exp(double logarithm, double error);
/* With commas between the thousands. */
sbip_word sbip_show_count(size_t count);

#endif
