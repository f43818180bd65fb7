/* A document on one screen. */
#include <math.h>

#include "report/document/facts_json.h"
#include "report/text.h"

enum { ROUGH_DIGITS = 3, FINE_DIGITS = 7, MOST_SHOWN = SBIP_TEXT_ROWS - 1 };

static void write_table(const sbip_table *table, FILE *stream) {
    const size_t first = table->labels ? 0 : 1;
    const char *headings[SBIP_TEXT_COLUMNS + 1] = {"QoI"};
    for (size_t c = 0; c < table->columns; c++) headings[c + 1 - first] = table->column[c].heading;
    sbip_text_table text;
    sbip_text_headings(&text, headings);
    for (size_t row = 0; row < sbip_min(table->rows, MOST_SHOWN); row++) {
        sbip_word *cell =
            sbip_text_row(&text, table->labels ? sbip_text_name(table->labels, 'q', row) : (sbip_word){""}) -
            first;
        for (size_t c = 0; c < table->columns; c++) {
            const sbip_column *column = &table->column[c];
            const double value = column->values[row];
            cell[c] = column->precision == SBIP_WHOLE && isfinite(value)
                          ? sbip_show_count((size_t)value)
                          : sbip_show(value, column->precision == SBIP_FINE ? FINE_DIGITS : ROUGH_DIGITS);
        }
    }
    fprintf(stream, "\n%s:", table->title);
    sbip_text_table_write(stream, &text);
    if (table->rows > MOST_SHOWN)
        fprintf(stream, "(%s more; --json gives all)\n", sbip_show_count(table->rows - MOST_SHOWN).text);
}

static void write_text(const void *subject, FILE *stream) {
    const sbip_document *document = subject;
    if (!document->result) fprintf(stream, "%s\n", document->title);
    for (const sbip_table *table = document->tables; table; table = table->next)
        if (table->title) write_table(table, stream);
    if (!document->result) fputc('\n', stream);
    for (const sbip_fact *fact = document->facts; fact < document->facts + document->fact_count; fact++)
        if (fact->kind == SBIP_NOTE) sbip_text_item(stream, fact->key, "%s", fact->text);
}

sbip_status sbip_document_write(const sbip_document *document, sbip_format format, FILE *stream,
                                sbip_error *err) {
    if (document->result) SBIP_TRY(sbip_result_write(document->result, format, stream, err));
    if (format == SBIP_TEXT) return sbip_output(write_text, document, stream, err);
    return document->result ? SBIP_OK : sbip_json_write(sbip_facts_json(document), stream, err);
}
