/* Markdown tables on the standard output. A value that is not finite shows as a dash. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <stddef.h>

void print_heading(const char *title, const char *method);

/* Each string holds column names with " | " between them. `more_columns` may be NULL. */
void begin_table(const char *columns, const char *more_columns);

void put_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void put_count(double count);
void put_seconds(double seconds);
void put_mebibytes(double mebibytes);
void put_error(double error);
void put_ratio(double theirs, double ours);
void end_row(void);

#endif
