#include "report/text.h"

#include <stdarg.h>
#include <string.h>

enum { MARGIN = 12, PAGE_WIDTH = 80, LONGEST_NAME = 32, GAP = 2 };

static bool continues_character(char c) { return (c & 0xC0) == 0x80; }

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++) width += !continues_character(*text);
    return width;
}

static void pad(FILE *stream, size_t spaces) { fprintf(stream, "%*s", (int)spaces, ""); }

void sbip_text_item(FILE *stream, const char *label, const char *format, ...) {
    char text[2048], *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    sbip_print_list_to(text, sizeof text, format, arguments);
    va_end(arguments);
    sbip_make_plain(text);
    size_t column = sbip_max(strlen(label), MARGIN - 1);
    fprintf(stream, "%-*s", MARGIN - 1, label);
    const char *first = strtok_r(text, " ", &rest);
    for (const char *word = first; word; word = strtok_r(NULL, " ", &rest)) {
        if (word != first && column + 1 + width_of(word) > PAGE_WIDTH) {
            fputc('\n', stream);
            pad(stream, column = MARGIN - 1);
        }
        fprintf(stream, " %s", word);
        column += 1 + width_of(word);
    }
    fputc('\n', stream);
}

void sbip_text_posedness(FILE *stream, const sbip_posedness *posedness) {
    static const char *const verdicts[] = {
        [SBIP_UNPROVEN] = "not proven", [SBIP_WELL_POSED] = "yes", [SBIP_ILL_POSED] = "NO"};
    sbip_text_item(stream, "Well posed", "%s%s%s", verdicts[posedness->verdict],
                   *posedness->reason ? ": " : "", posedness->reason);
}

void sbip_text_headings(sbip_text_table *table, const char *const *headings) {
    table->rows = 1;
    for (table->columns = 0; *headings; headings++)
        table->cell[0][table->columns++] = sbip_word_of("%s", *headings);
}

sbip_word *sbip_text_row(sbip_text_table *table, sbip_word name) {
    sbip_word *row = table->cell[table->rows++];
    row[0] = name;
    return row + 1;
}

/* The characters before and from the decimal point; no width at all for a column that is left out. */
typedef struct {
    size_t whole, fraction;
} extent;

static extent extent_of(const char *number) {
    const size_t whole = strcspn(number, ".e");
    return (extent){whole, strlen(number) - whole};
}

static extent measure(const sbip_text_table *table, size_t column) {
    extent widest = {0, 0};
    bool has_value = false;
    for (size_t i = 1; i < table->rows; i++) {
        const char *text = table->cell[i][column].text;
        widest.whole = sbip_max(widest.whole, extent_of(text).whole);
        widest.fraction = sbip_max(widest.fraction, extent_of(text).fraction);
        has_value |= strcmp(text, "-") != 0;
    }
    const size_t width = sbip_max(widest.whole + widest.fraction, strlen(table->cell[0][column].text));
    return has_value ? (extent){width - widest.fraction, widest.fraction} : (extent){0, 0};
}

/* Spaces are owed until something follows them, so that no line ends in one. */
static void write_row(FILE *stream, const sbip_text_table *table, size_t row, size_t name_width) {
    fputs(table->cell[row][0].text, stream);
    size_t owed = name_width - width_of(table->cell[row][0].text);
    for (size_t j = 1; j < table->columns; j++) {
        const extent column = measure(table, j);
        if (column.whole == 0) continue;
        const char *text = table->cell[row][j].text;
        const size_t after = row == 0 ? 0 : column.fraction - extent_of(text).fraction;
        pad(stream, owed + GAP + column.whole + column.fraction - after - strlen(text));
        fputs(text, stream);
        owed = after;
    }
    fputc('\n', stream);
}

void sbip_text_table_write(FILE *stream, const sbip_text_table *table) {
    size_t name_width = MARGIN - GAP;
    for (size_t i = 0; i < table->rows; i++)
        name_width = sbip_max(name_width, width_of(table->cell[i][0].text));
    fputc('\n', stream);
    for (size_t i = 0; i < table->rows; i++) write_row(stream, table, i, name_width);
}

sbip_word sbip_text_name(const char *const *names, char prefix, size_t index) {
    if (!names) return sbip_word_of("%c%zu", prefix, index + 1);
    sbip_word name = sbip_word_of("%s", names[index]);
    if (strlen(name.text) > LONGEST_NAME) {
        size_t cut = LONGEST_NAME - strlen("...");
        while (cut > 0 && continues_character(name.text[cut])) cut--;
        name = sbip_word_of("%.*s...", (int)cut, name.text);
    }
    sbip_make_plain(name.text);
    return name;
}
