/* The layout of text reports: labelled paragraphs and small tables. All text is made plain on the way. */
#ifndef SBIP_REPORT_TEXT_H
#define SBIP_REPORT_TEXT_H

#include "report/digits.h"

/* The label in the left margin, and the text wrapped beside it. */
void sbip_text_item(FILE *stream, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The verdict and its reason. */
void sbip_text_posedness(FILE *stream, const sbip_posedness *posedness);

enum { SBIP_TEXT_ROWS = 24, SBIP_TEXT_COLUMNS = 8 };

/* Row 0 holds the headings and column 0 the names. Numbers line up at their decimal points. */
typedef struct {
    size_t rows, columns;
    sbip_word cell[SBIP_TEXT_ROWS][SBIP_TEXT_COLUMNS];
} sbip_text_table;

/* Starts a table with the headings of a NULL-ended list. */
void sbip_text_headings(sbip_text_table *table, const char *const *headings);
/* Adds a row, and gives its cells to fill. */
sbip_word *sbip_text_row(sbip_text_table *table, sbip_word name);
/* Writes an empty line, then the table. A column with nothing but "-" is left out. */
void sbip_text_table_write(FILE *stream, const sbip_text_table *table);

/* names[index], cut to fit a table, or a numbered name such as y3 if `names` is NULL. */
sbip_word sbip_text_name(const char *const *names, char prefix, size_t index);

#endif
