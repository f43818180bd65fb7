#include "tests/bench/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void print_heading(const char *title, const char *method) { printf("\n## %s\n\n%s\n", title, method); }

static void print_rules(const char *columns) {
    if (!columns) return;
    fputs("|---", stdout);
    for (; *columns; columns++)
        if (*columns == '|') fputs("|---", stdout);
}

void begin_table(const char *columns, const char *more_columns) {
    printf("\n| %s ", columns);
    if (more_columns) put_text("%s", more_columns);
    end_row();
    print_rules(columns);
    print_rules(more_columns);
    end_row();
}

void put_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("| ", stdout);
    vprintf(format, arguments);
    putchar(' ');
    va_end(arguments);
}

/* Three significant digits, or all those before the point. */
static void put_number(double value, const char *unit) {
    if (!isfinite(value))
        put_text("-");
    else if (value >= 100)
        put_text("%.0f%s", value, unit);
    else
        put_text("%.3g%s", value, unit);
}

void put_count(double count) { put_number(round(count), ""); }

void put_seconds(double seconds) {
    if (seconds < 1)
        put_number(1e3 * seconds, " ms");
    else
        put_number(seconds, " s");
}

void put_mebibytes(double mebibytes) { put_number(mebibytes, " MiB"); }

void put_error(double error) {
    if (isfinite(error))
        put_text("%.1e", fabs(error));
    else
        put_text("-");
}

void put_ratio(double theirs, double ours) { put_number(theirs / ours, ""); }

void end_row(void) {
    puts("|");
    fflush(stdout);
}
