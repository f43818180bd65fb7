#include "input/table.h"

#include <string.h>

#include "core/names.h"
#include "input/headings.h"
#include "input/labels.h"
#include "input/lookalike.h"
#include "input/marks.h"
#include "input/number.h"
#include "input/strays.h"
#include "input/sums.h"

typedef struct {
    sbip_cells cells;
    sbip_arena scratch, *arena;
    sbip_dense *table;
    sbip_error *err;
    sbip_headings headings;
    size_t *source; /* the cell that each column of the table comes from */
    bool takes_all;
    sbip_marks marks;
    sbip_labels labels;
    sbip_file last_row;
    bool has_leading_zero; /* in a second cell, as in 1,05 */
} reader;

/* ---- The columns to read ---- */

static sbip_status find_column(const reader *r, const char *pick, size_t *cell) {
    const char *path = r->cells.file.path;
    if (sbip_parse_whole(pick, cell)) {
        if (--*cell < r->cells.width) return SBIP_OK;
        return sbip_fail(
            r->err, SBIP_BAD_INPUT,
            "%s has the columns 1 to %zu, and no column %s; a number picks by place, not by name", path,
            r->cells.width, pick);
    }
    if (!r->headings.names)
        return sbip_fail(
            r->err, SBIP_BAD_INPUT,
            "%s has no header with a name for each column; add one, or pick '%.80s' by its number", path,
            pick);
    if (!sbip_find_name(pick, r->headings.names, cell))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has no column '%.80s' in its header on line %zu; %s",
                         path, pick, r->headings.line, sbip_suggest(pick, r->headings.names).text);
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

static const char *advice_on(const reader *r, const char *text) {
    for (size_t i = 0; r->table->rows == 0 && r->takes_all && i < r->cells.count; i++)
        if (sbip_is_word(sbip_table_cell(&r->cells, i)))
            return "; start a heading with #, or pick the columns to read with {file: ..., column: ...}";
    if (r->table->rows == 0 && r->headings.names && strcmp(text, "-") == 0)
        return "; start a row of units with #";
    if (r->table->rows > 0 && sbip_is_header(&r->cells))
        return "; if this line is the header, start those above it with '# '";
    if (r->cells.delimiter == ',' && strchr(text, ' ') && !text[strspn(text, "0123456789+-eE ")])
        return "; decimal commas need semicolons or tabs between the cells";
    for (; *text; text++)
        if ((unsigned char)*text > 0x7F) return "; it holds a character outside ASCII";
    return "";
}

static sbip_status read_value(const reader *r, size_t cell, double *value) {
    const sbip_file *file = &r->cells.file;
    const char *text = sbip_table_cell(&r->cells, cell);
    if (sbip_cell_number(&r->cells, cell, value)) return SBIP_OK;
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

/* In some countries, a spreadsheet saves one column of decimals as lines such as 1,5. */
static void watch_for_one_column(reader *r) {
    const char *fraction = sbip_table_cell(&r->cells, 1);
    r->table->may_be_one_column &= sbip_commas_in_doubt(&r->cells) > 0 && !strchr(fraction, '.');
    r->has_leading_zero |= fraction[0] == '0' && sbip_is_digit(fraction[1]);
}

static bool has_unread_columns(const reader *r) { return r->cells.width > r->table->columns; }

static sbip_status read_rows(reader *r) {
    sbip_dense *table = r->table;
    table->may_be_one_column = r->cells.delimiter == ',' && r->cells.width == 2 && !r->headings.names;
    SBIP_TRY(sbip_marks_open(&r->cells, &r->marks, r->err));
    SBIP_TRY(sbip_labels_open(&r->cells, r->headings.end, r->source[0], &r->labels, r->err));
    for (; r->cells.count > 0; table->rows++) {
        SBIP_TRY(check_shape(r));
        if (has_unread_columns(r)) SBIP_TRY(sbip_labels_note(&r->labels, &r->cells, r->err));
        SBIP_RESERVE(r->arena, table->value, (table->rows + 1) * table->columns);
        SBIP_TRY(sbip_arena_check(r->arena, r->cells.file.path, r->err));
        double *row = table->value + table->rows * table->columns;
        for (size_t k = 0; k < table->columns; k++) SBIP_TRY(read_value(r, r->source[k], &row[k]));
        sbip_marks_note(&r->marks, &r->cells, r->source, table->columns);
        if (table->may_be_one_column) watch_for_one_column(r);
        r->last_row = r->cells.file;
        SBIP_TRY(sbip_cells_next(&r->cells, r->err));
    }
    return SBIP_OK;
}

/* ---- What could be read in two ways ---- */

static sbip_status check_one_column(const reader *r) {
    if (r->table->may_be_one_column && (r->headings.has_title || r->has_leading_zero || !r->takes_all))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s: %s", r->cells.file.path, SBIP_COMMA_DOUBT);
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

/* In a bare matrix, as a script saves it, a row may be the sum of the others by design. */
static sbip_status check_last_row(const reader *r) {
    const bool is_bare_matrix = r->takes_all && r->table->columns > 1 && !r->headings.names;
    r->table->ends_with_sums = sbip_ends_with_sums(r->table);
    if (is_bare_matrix || !r->table->ends_with_sums) return SBIP_OK;
    return sbip_file_fail(&r->last_row, r->err, "this row " SBIP_SUMS_DOUBT);
}

static sbip_status read_table(reader *r, const sbip_file *file, const char *const *picks) {
    SBIP_TRY(sbip_cells_open(file, &r->scratch, &r->cells, r->err));
    SBIP_TRY(sbip_headings_read(&r->cells, picks, &r->headings, r->err));
    SBIP_TRY(choose_columns(r, picks));
    SBIP_TRY(read_rows(r));
    const sbip_reading reading = {r->headings.start, r->headings.end, picks, r->source, r->table->columns};
    SBIP_TRY(sbip_refuse_strays(&r->cells, &reading, r->err));
    if (has_unread_columns(r)) SBIP_TRY(sbip_labels_check(&r->labels, &r->cells, r->table, r->err));
    SBIP_TRY(check_one_column(r));
    SBIP_TRY(sbip_marks_check(&r->marks, &r->cells, r->err));
    SBIP_TRY(check_row_numbers(r));
    return check_last_row(r);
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
