#include <csv.h>
#include <math.h>
#include <string.h>

#include "report/document/formats.h"

/* A spreadsheet runs a cell that starts like a formula, even in quotes, but not after an apostrophe. */
static void write_text(const char *text, FILE *stream) {
    char cell[1024];
    snprintf(cell + 1, sizeof cell - 1, "%s", text);
    sbip_make_plain(cell + 1);
    cell[0] = '\'';
    const char first = cell[1 + strspn(cell + 1, " ")],
               *start = first && strchr("=+-@", first) ? cell : cell + 1;
    csv_fwrite(stream, start, strlen(start));
}

void sbip_write_csv(const void *subject, FILE *stream) {
    const sbip_table *table = subject;
    if (table->labels) fputs("\"name\",", stream);
    for (size_t c = 0; c < table->columns; c++) {
        write_text(table->column[c].heading, stream);
        fputc(c + 1 < table->columns ? ',' : '\n', stream);
    }
    for (size_t row = 0; row < table->rows; row++) {
        if (table->labels) {
            write_text(table->labels[row], stream);
            fputc(',', stream);
        }
        for (size_t c = 0; c < table->columns; c++) {
            const double value = table->column[c].values[row];
            if (isfinite(value))
                fprintf(stream, "%.17g", value);
            else
                fputs("NaN", stream);
            fputc(c + 1 < table->columns ? ',' : '\n', stream);
        }
    }
}
