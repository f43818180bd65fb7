#include "input/marks.h"

#include <string.h>

#include "input/number.h"

enum { POINT, COMMA };

static const char DIGITS[] = "0123456789";

static const char *without_sign(const char *text) { return text + (*text == '-' || *text == '+'); }

static bool could_group_thousands(const char *digits) {
    const size_t before = strspn(digits, DIGITS);
    return *digits != '0' && before >= 1 && before <= 3 && strspn(digits + before + 1, DIGITS) == 3 &&
           !digits[before + 4];
}

static void note_mark(sbip_mark *seen, const char *digits, size_t line) {
    if (!seen->line) seen->line = line;
    seen->is_decimal = seen->is_decimal || !could_group_thousands(digits);
}

/* The mark of a cell such as 0,5 or 1.234,5. NULL for text, for a date, and for an ordinal such as "1.". */
static const char *last_mark(const char *digits) {
    if (!sbip_is_digit(*digits) || digits[strspn(digits, "0123456789.,eE+-")]) return NULL;
    const char *mark = strpbrk(digits, ".,");
    for (const char *next; mark && (next = strpbrk(mark + 1, ".,"));) mark = next;
    return mark && strchr(digits, *mark) == mark && sbip_is_digit(mark[1]) ? mark : NULL;
}

sbip_status sbip_marks_open(const sbip_cells *cells, sbip_marks *marks, sbip_error *err) {
    *marks = (sbip_marks){0};
    SBIP_TAKE(cells->arena, marks->column, cells->width);
    return sbip_arena_check(cells->arena, cells->file.path, err);
}

void sbip_marks_note(sbip_marks *marks, const sbip_cells *cells, const size_t *source, size_t columns) {
    for (size_t k = 0; k < columns; k++) {
        const char *digits = without_sign(sbip_table_cell(cells, source[k])), *mark = strpbrk(digits, ".,");
        if (mark) note_mark(&marks->read[*mark == ','], digits, cells->file.line);
        marks->column[source[k]].has_mark |= mark != NULL;
        marks->column[source[k]].has_hundreds |= !mark && strlen(digits) == 3;
    }
    if (marks->read[POINT].is_decimal || marks->read[COMMA].is_decimal) return;
    for (size_t i = 0; i < cells->filled; i++) {
        const char *digits = without_sign(sbip_table_cell(cells, i)), *mark = last_mark(digits);
        if (mark) note_mark(&marks->anywhere[*mark == ','], digits, cells->file.line);
        marks->has_unmarked_cell |= !mark && *digits;
    }
}

/* Why numbers that all look like 1.500 may not be decimals, or NULL. Semicolons come from countries that
 * write 1,5 and 1.000, or from a script, which gives every cell the same format. */
static const char *doubt_about(size_t mark, const sbip_marks *marks, const sbip_cells *cells) {
    const sbip_mark *same = &marks->anywhere[mark], *other = &marks->anywhere[!mark];
    if (same->is_decimal && !other->is_decimal) return NULL;
    if (other->line) return mark == POINT ? "another column has commas" : "another column has points";
    if (mark == POINT && cells->delimiter == ',' && cells->width > 1) return NULL;
    for (size_t i = 0; i < cells->width; i++)
        if (marks->column[i].has_mark && marks->column[i].has_hundreds)
            return "its column has whole numbers such as 750";
    if (cells->delimiter != ';') return mark == COMMA ? "no semicolons separate the cells" : NULL;
    return mark == POINT && marks->has_unmarked_cell ? "semicolons separate the cells" : NULL;
}

sbip_status sbip_marks_check(const sbip_marks *marks, const sbip_cells *cells, sbip_error *err) {
    const size_t mark = marks->read[COMMA].line ? COMMA : POINT;
    sbip_file at = cells->file;
    at.line = marks->read[mark].line;
    if (mark == COMMA && marks->read[POINT].line)
        return sbip_file_fail(&at, err,
                              "a number here has a comma and one on line %zu has a point; use one decimal "
                              "mark, and no thousands separators",
                              marks->read[POINT].line);
    const char *doubt = at.line && !marks->read[mark].is_decimal ? doubt_about(mark, marks, cells) : NULL;
    if (!doubt) return SBIP_OK;
    return sbip_file_fail(&at, err,
                          "the %s in a number could mark decimals or thousands, since three digits always "
                          "follow it and %s; save without thousands separators, or with a fourth decimal",
                          mark == COMMA ? "comma" : "point", doubt);
}

/* A number has one decimal comma, as in 1,5e3, or any count before groups of three, as in 1,234,567.5. */
size_t sbip_commas_in_doubt(const sbip_cells *cells) {
    size_t commas = 0;
    for (size_t i = 1; cells->delimiter == ',' && i < cells->filled; i++) {
        const char *left = without_sign(sbip_table_cell(cells, i - 1)), *right = sbip_table_cell(cells, i);
        if (left[strspn(left, DIGITS)]) continue;
        const bool is_group = strspn(right, DIGITS) == 3 && strlen(left) <= 3 && strcmp(left, "0") != 0,
                   is_fraction = !is_group && sbip_is_digit(*right) && !strchr(right, '.');
        commas += is_group || is_fraction;
        i += is_fraction;
    }
    return commas;
}
