#include "input/table.h"

#include <math.h>
#include <string.h>

#include "input/headings.h"
#include "input/lookalike.h"
#include "input/names.h"
#include "input/number.h"
#include "input/strays.h"

static const char DIGITS[] = "0123456789";

/* What the numbers so far show about a point or a comma. */
typedef struct {
    size_t line;     /* the last that has the mark; 0 while there is none */
    bool is_decimal; /* somewhere it cannot be a thousands separator */
} mark;

typedef struct {
    sbip_cells cells;
    sbip_arena scratch, *arena;
    sbip_dense *table;
    sbip_error *err;
    sbip_headings headings;
    size_t *source; /* the cell that each column of the table comes from */
    bool takes_all;
    mark point, comma;
    bool has_hundreds;     /* a whole number of three digits */
    bool has_leading_zero; /* in a second cell, as in 1,05 */
    bool has_plain_row;
    sbip_error summary; /* names the first row that is not plain, but a total or a mean */
} reader;

/* ---- The columns to read ---- */

static sbip_status find_column(const reader *r, const char *pick, size_t *cell) {
    const char *path = r->cells.file.path;
    if (sbip_parse_whole(pick, cell)) {
        if (--*cell < r->cells.width) return SBIP_OK;
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has the columns 1 to %zu, and no column %s", path,
                         r->cells.width, pick);
    }
    if (!r->headings.names)
        return sbip_fail(r->err, SBIP_BAD_INPUT,
                         "%s has no header with a name for each column; pick '%.80s' by its number", path,
                         pick);
    if (!sbip_find_name(pick, r->headings.names, cell))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has no column '%.80s'; %s", path, pick,
                         sbip_suggest(pick, r->headings.names).text);
    for (size_t other = *cell + 1; r->headings.names[other]; other++)
        if (strcmp(r->headings.names[other], r->headings.names[*cell]) == 0)
            return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has two columns '%.80s'; pick one by its number",
                             path, pick);
    return SBIP_OK;
}

static bool is_margin(const reader *r, size_t cell) {
    return !*sbip_table_cell(&r->cells, cell) && !(r->headings.names && *r->headings.names[cell]);
}

static sbip_status refuse_first_column(const reader *r) {
    return sbip_fail(
        r->err, SBIP_BAD_INPUT,
        "%s: the first column has no name, and could hold values or the rows' labels; name it in a "
        "header, or pick the columns to read with {file: ..., column: ...}",
        r->cells.file.path);
}

static bool has_labels(const reader *r) { return r->headings.first_column == SBIP_LABELS; }

static sbip_status choose_columns(reader *r, const char *const *picks) {
    size_t count = 0;
    while (picks[count]) count++;
    SBIP_TAKE(&r->scratch, r->source, sbip_max(count, r->cells.width));
    SBIP_TRY(sbip_arena_check(&r->scratch, r->cells.file.path, r->err));
    for (size_t k = 0; k < count; k++) SBIP_TRY(find_column(r, picks[k], &r->source[k]));
    r->takes_all = count == 0;
    if (r->takes_all) {
        if (r->headings.first_column == SBIP_MAYBE_LABELS) return refuse_first_column(r);
        size_t first = has_labels(r), end = r->cells.width;
        while (first + 1 < end && is_margin(r, first)) first++;
        while (first + 1 < end && is_margin(r, end - 1)) end--;
        while (first < end) r->source[count++] = first++;
    }
    r->table->columns = count;
    return SBIP_OK;
}

/* ---- The values ---- */

static const char *without_sign(const char *text) { return text + (*text == '-' || *text == '+'); }

static bool could_group_thousands(const char *text) {
    text = without_sign(text);
    const size_t before = strspn(text, DIGITS);
    return *text != '0' && before >= 1 && before <= 3 && strspn(text + before + 1, DIGITS) == 3 &&
           !text[before + 4];
}

static const char *advice_on(const reader *r, const char *text) {
    for (size_t i = 0; r->table->rows == 0 && r->takes_all && i < r->cells.count; i++)
        if (*sbip_table_cell(&r->cells, i) && !sbip_looks_like_value(sbip_table_cell(&r->cells, i)))
            return "; start a heading with #, or pick the columns to read with {file: ..., column: ...}";
    if (r->table->rows == 0 && r->headings.names && strcmp(text, "-") == 0)
        return "; start a row of units with #";
    if (r->cells.delimiter == ',' && strchr(text, ' ') && !text[strspn(text, "0123456789+-eE ")])
        return "; decimal commas need semicolons or tabs between the cells";
    for (; *text; text++)
        if ((unsigned char)*text > 0x7F) return "; it holds a character outside ASCII";
    return "";
}

static void note_mark(const reader *r, mark *seen, const char *text) {
    seen->line = r->cells.file.line;
    seen->is_decimal = seen->is_decimal || !could_group_thousands(text);
}

static sbip_status read_value(reader *r, size_t cell, double *value) {
    const sbip_file *file = &r->cells.file;
    const char *text = sbip_table_cell(&r->cells, cell);
    if (sbip_parse_number(text, '.', value)) {
        if (strchr(text, '.'))
            note_mark(r, &r->point, text);
        else
            r->has_hundreds |= fabs(*value) >= 100 && fabs(*value) < 1000;
        return SBIP_OK;
    }
    if (r->cells.delimiter != ' ' && sbip_parse_number(text, ',', value)) {
        note_mark(r, &r->comma, text);
        return SBIP_OK;
    }
    if (!*text) return sbip_file_fail(file, r->err, "the cell in column %zu is empty", cell + 1);
    return sbip_file_fail(file, r->err, "'%.60s' in column %zu is not a finite number%s", text, cell + 1,
                          advice_on(r, text));
}

/* A row may lack or add only empty cells at its end, and has nothing in the table's margins. */
static sbip_status check_shape(const reader *r) {
    const sbip_cells *cells = &r->cells;
    const size_t end = r->takes_all ? r->source[r->table->columns - 1] + 1 : cells->width;
    if (cells->row.has_open_quote) return sbip_file_fail(&cells->file, r->err, "a quote is not closed");
    bool fits = cells->count >= end;
    for (size_t i = end; i < cells->count; i++) fits &= !*sbip_table_cell(cells, i);
    if (!fits)
        return sbip_file_fail(&cells->file, r->err, "this row has %zu cell%s, and the table has %zu",
                              cells->count, cells->count == 1 ? "" : "s", end);
    for (size_t i = has_labels(r); r->takes_all && i < r->source[0]; i++)
        if (*sbip_table_cell(cells, i))
            return sbip_file_fail(&cells->file, r->err,
                                  "column %zu has a value here, and is empty in the first row", i + 1);
    return SBIP_OK;
}

/* A cell that is not read and calls its row a total or a mean, or NULL. Those past the labels may be notes.
 */
static const char *summary_label(const reader *r) {
    for (size_t i = 0; r->cells.count > r->table->columns && i < r->cells.count; i++) {
        const char *text = sbip_table_cell(&r->cells, i);
        if (!sbip_is_digit(*text) && sbip_names_summary(text, i >= r->source[0])) return text;
    }
    return NULL;
}

/* A spreadsheet's row of sums would pass for one more measurement. A table may hold nothing but means. */
static sbip_status refuse_summary(reader *r) {
    const char *label = summary_label(r);
    r->has_plain_row |= !label;
    if (label && !*r->summary.message)
        sbip_file_fail(&r->cells.file, &r->summary,
                       "the row '%.60s' seems to sum up the others; start it with '# ', or rename it", label);
    return r->has_plain_row && *r->summary.message
               ? sbip_fail(r->err, SBIP_BAD_INPUT, "%s", r->summary.message)
               : SBIP_OK;
}

/* In some countries, a spreadsheet saves one column of decimals as lines such as 1,5. */
static void watch_for_one_column(reader *r) {
    const sbip_cells *cells = &r->cells;
    const char *whole = without_sign(sbip_table_cell(cells, 0)), *fraction = sbip_table_cell(cells, 1);
    r->table->may_be_one_column &=
        !whole[strspn(whole, DIGITS)] && sbip_is_digit(*fraction) && !strchr(fraction, '.');
    r->has_leading_zero |= fraction[0] == '0' && sbip_is_digit(fraction[1]);
}

static sbip_status read_rows(reader *r) {
    sbip_dense *table = r->table;
    table->may_be_one_column = r->cells.delimiter == ',' && r->cells.width == 2 && !r->headings.names;
    for (; r->cells.count > 0; table->rows++) {
        SBIP_TRY(check_shape(r));
        SBIP_TRY(refuse_summary(r));
        SBIP_RESERVE(r->arena, table->value, (table->rows + 1) * table->columns);
        SBIP_TRY(sbip_arena_check(r->arena, r->cells.file.path, r->err));
        double *row = table->value + table->rows * table->columns;
        for (size_t k = 0; k < table->columns; k++) SBIP_TRY(read_value(r, r->source[k], &row[k]));
        if (table->may_be_one_column) watch_for_one_column(r);
        SBIP_TRY(sbip_cells_next(&r->cells, r->err));
    }
    return SBIP_OK;
}

/* ---- What could be read in two ways ---- */

static sbip_status refuse_mark(const reader *r, const mark *seen, const char *name, const char *advice) {
    sbip_file at = r->cells.file;
    at.line = seen->line;
    return sbip_file_fail(
        &at, r->err, "the %s in a number could mark decimals or thousands; %s, and no thousands separators",
        name, advice);
}

/* Semicolons come from countries that write 1,5 and 1.000. */
static sbip_status check_marks(const reader *r) {
    sbip_file at = r->cells.file;
    const bool has_semicolons = r->cells.delimiter == ';';
    if (r->table->may_be_one_column && (r->headings.has_title || r->has_leading_zero || !r->takes_all))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s: %s", at.path, SBIP_COMMA_DOUBT);
    at.line = r->comma.line;
    if (r->comma.line && r->point.line)
        return sbip_file_fail(&at, r->err,
                              "a number here has a comma and one on line %zu has a point; use one decimal "
                              "mark, and no thousands separators",
                              r->point.line);
    if (r->comma.line && !r->comma.is_decimal && !has_semicolons)
        return refuse_mark(r, &r->comma, "comma", "use decimal points");
    if (r->point.line && !r->point.is_decimal && has_semicolons && r->has_hundreds)
        return refuse_mark(r, &r->point, "point", "use decimal commas beside semicolons");
    return SBIP_OK;
}

static sbip_status check_row_numbers(const reader *r) {
    const sbip_dense *table = r->table;
    if (r->headings.first_column != SBIP_MAYBE_ROW_NUMBERS || !r->takes_all || table->rows < 2)
        return SBIP_OK;
    for (size_t i = 1; i < table->rows; i++)
        if (table->value[i * table->columns] != table->value[0] + (double)i) return SBIP_OK;
    return refuse_first_column(r);
}

static sbip_status read_table(reader *r, const sbip_file *file, const char *const *picks) {
    SBIP_TRY(sbip_cells_open(file, &r->scratch, &r->cells, r->err));
    SBIP_TRY(sbip_headings_read(&r->cells, picks, &r->headings, r->err));
    SBIP_TRY(choose_columns(r, picks));
    SBIP_TRY(read_rows(r));
    const sbip_reading reading = {*file, r->headings.end, picks, r->source, r->table->columns};
    SBIP_TRY(sbip_refuse_strays(&r->cells, &reading, r->err));
    SBIP_TRY(check_marks(r));
    return check_row_numbers(r);
}

sbip_status sbip_table_read(const sbip_file *file, const char *const *picks, sbip_arena *arena,
                            sbip_dense *table, sbip_error *err) {
    *table = (sbip_dense){0};
    reader r = {.arena = arena, .table = table, .err = err};
    const sbip_status status = read_table(&r, file, picks);
    sbip_cells_close(&r.cells);
    sbip_arena_free(&r.scratch);
    return status;
}
