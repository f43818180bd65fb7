#include "input/table.h"

#include <string.h>

#include "input/cells.h"
#include "input/names.h"
#include "input/number.h"

static const char DIGITS[] = "0123456789";

typedef struct {
    sbip_cells cells;
    sbip_arena scratch, *arena;
    sbip_dense *table;
    sbip_error *err;
    const char **header; /* one name per cell and then NULL; NULL without a header */
    bool has_title;      /* a row of text that is no header */
    size_t *source;      /* the cell that each column of the table comes from */
    bool takes_all, has_labels;
    size_t point_line, comma_line; /* the last lines with each decimal mark; 0 while there is none */
    bool comma_is_decimal;         /* one comma cannot be a thousands separator */
    bool has_leading_zero;         /* in a second cell, as in 1,05 */
} reader;

/* ---- Titles and the header ---- */

/* A title may mention a number, if it starts with a word and does not have the shape of the table. */
static bool is_heading(const sbip_cells *cells) {
    size_t first = 0;
    while (first < cells->count && !*sbip_cell(cells, first)) first++;
    if (first == cells->count) return false;
    const size_t end = cells->count == cells->width ? cells->count : first + 1;
    for (size_t i = first; i < end; i++)
        if (sbip_looks_like_value(sbip_cell(cells, i))) return false;
    return true;
}

/* In a single column, nothing but its decimals tells a value such as "about 1.5" from a second heading. */
static bool is_spoilt_value(const reader *r) {
    if (r->cells.width != 1 || !r->header) return false;
    for (size_t i = 0; i < r->cells.count; i++) {
        const char *text = sbip_cell(&r->cells, i), *point = strrchr(text, '.');
        if (point && point > text && sbip_is_digit(point[-1]) && sbip_is_digit(point[1])) return true;
    }
    return false;
}

static size_t filled_cells(const sbip_cells *cells) {
    size_t filled = 0;
    for (size_t i = 0; i < cells->count; i++) filled += *sbip_cell(cells, i) != '\0';
    return filled;
}

static sbip_status copy_names(reader *r, const char ***names) {
    const sbip_cells *cells = &r->cells;
    char *text = sbip_take(&r->scratch, cells->used, 1);
    SBIP_TAKE(&r->scratch, *names, cells->count + 1);
    SBIP_TRY(sbip_arena_check(&r->scratch, cells->file.path, r->err));
    memcpy(text, cells->text, cells->used);
    for (size_t i = 0; i < cells->count; i++) (*names)[i] = text + cells->start[i];
    return SBIP_OK;
}

static bool names_any(const sbip_cells *cells, const char *const *picks) {
    size_t index = 0;
    for (size_t i = 0; i < cells->count; i++)
        if (sbip_find_name(sbip_cell(cells, i), picks, &index)) return true;
    return false;
}

/* numpy writes its header as a comment. */
static sbip_status read_commented_header(reader *r, sbip_file before_row) {
    sbip_cells *cells = &r->cells;
    const char *comment = cells->comment;
    SBIP_TRY(sbip_cells_split(cells, comment, strcspn(comment, "\r\n"), r->err));
    if (cells->count == cells->width && is_heading(cells)) SBIP_TRY(copy_names(r, &r->header));
    cells->file = before_row;
    return sbip_cells_next(cells, r->err);
}

/* Stops on the first row of values. Of the rows above it that are as wide, the header is the one that names
 * a picked column, or else the fullest. */
static sbip_status read_headings(reader *r, const char *const *picks) {
    sbip_cells *cells = &r->cells;
    for (size_t best = 0;;) {
        const sbip_file before_row = cells->file;
        SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->count == 0) return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has no numbers", before_row.path);
        if (!is_heading(cells) || is_spoilt_value(r))
            return !r->header && cells->comment ? read_commented_header(r, before_row) : SBIP_OK;
        r->has_title |= cells->count != cells->width;
        const size_t merit = filled_cells(cells) + (names_any(cells, picks) ? cells->width : 0);
        if (cells->count != cells->width || merit <= best) continue;
        best = merit;
        SBIP_TRY(copy_names(r, &r->header));
    }
}

/* pandas calls unnamed columns 0, 1, 2, ..., which would pass for a row of data. */
static sbip_status refuse_numbered_header(const reader *r) {
    const sbip_cells *cells = &r->cells;
    if (r->header || cells->count < 3) return SBIP_OK;
    for (size_t i = 0, number = 0; i < cells->count; i++)
        if (!sbip_parse_whole(sbip_cell(cells, i), &number) || number != i) return SBIP_OK;
    sbip_file ahead = cells->file;
    const char *line = "";
    size_t length = 0, points = 0;
    sbip_file_line(&ahead, &line, &length);
    for (size_t i = 0; i < length; i++) points += line[i] == '.';
    if (points < cells->count) return SBIP_OK;
    return sbip_file_fail(&cells->file, r->err,
                          "the row 0, 1, 2, ... could be a header or data; delete it, or write 0.0 for 0");
}

/* ---- The columns to read ---- */

static sbip_status find_column(const reader *r, const char *pick, size_t *cell) {
    const char *path = r->cells.file.path;
    if (sbip_parse_whole(pick, cell)) {
        if (--*cell < r->cells.width) return SBIP_OK;
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has the columns 1 to %zu, and no column %s", path,
                         r->cells.width, pick);
    }
    if (!r->header)
        return sbip_fail(r->err, SBIP_BAD_INPUT,
                         "%s has no header with a name for each column; pick '%.80s' by its number", path,
                         pick);
    if (!sbip_find_name(pick, r->header, cell))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has no column '%.80s'; %s", path, pick,
                         sbip_suggest(pick, r->header).text);
    for (size_t other = *cell + 1; r->header[other]; other++)
        if (strcmp(r->header[other], r->header[*cell]) == 0)
            return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has two columns '%.80s'; pick one by its number",
                             path, pick);
    return SBIP_OK;
}

static bool is_margin(const reader *r, size_t cell) {
    return !*sbip_cell(&r->cells, cell) && !(r->header && *r->header[cell]);
}

/* R and pandas put row labels in a first column that has no name. */
static bool has_row_labels(const reader *r) {
    if (!r->header || r->cells.width < 2 || *r->header[0] || !*r->header[1]) return false;
    const char *label = sbip_cell(&r->cells, 0);
    return !strcmp(label, "0") || !strcmp(label, "1") || (*label && !sbip_looks_like_value(label));
}

static sbip_status choose_columns(reader *r, const char *const *picks) {
    size_t count = 0;
    while (picks[count]) count++;
    SBIP_TAKE(&r->scratch, r->source, sbip_max(count, r->cells.width));
    SBIP_TRY(sbip_arena_check(&r->scratch, r->cells.file.path, r->err));
    for (size_t k = 0; k < count; k++) SBIP_TRY(find_column(r, picks[k], &r->source[k]));
    r->takes_all = count == 0;
    if (r->takes_all) {
        r->has_labels = has_row_labels(r);
        size_t first = r->has_labels, end = r->cells.width;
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
        if (*sbip_cell(&r->cells, i) && !sbip_looks_like_value(sbip_cell(&r->cells, i)))
            return "; start a heading with #, or pick the columns to read with {file: ..., column: ...}";
    for (; *text; text++)
        if ((unsigned char)*text > 0x7F) return "; it holds a character outside ASCII";
    return "";
}

static sbip_status read_value(reader *r, size_t cell, double *value) {
    const sbip_file *file = &r->cells.file;
    const char *text = sbip_cell(&r->cells, cell);
    if (sbip_parse_number(text, '.', value)) {
        if (strchr(text, '.')) r->point_line = file->line;
        return SBIP_OK;
    }
    if (r->cells.delimiter != ' ' && sbip_parse_number(text, ',', value)) {
        r->comma_line = file->line;
        r->comma_is_decimal |= r->cells.delimiter == ';' || !could_group_thousands(text);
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
    bool fits = cells->count >= end;
    for (size_t i = end; i < cells->count; i++) fits &= !*sbip_cell(cells, i);
    if (!fits)
        return sbip_file_fail(&cells->file, r->err, "this row has %zu cell%s, and the table has %zu",
                              cells->count, cells->count == 1 ? "" : "s", end);
    for (size_t i = r->has_labels; r->takes_all && i < r->source[0]; i++)
        if (*sbip_cell(cells, i))
            return sbip_file_fail(&cells->file, r->err,
                                  "column %zu has a value here, and is empty in the first row", i + 1);
    return SBIP_OK;
}

/* In some countries, a spreadsheet saves one column of decimals as lines such as 1,5. */
static void watch_for_one_column(reader *r) {
    const sbip_cells *cells = &r->cells;
    const char *whole = without_sign(sbip_cell(cells, 0)), *fraction = sbip_cell(cells, 1);
    r->table->may_be_one_column &=
        !whole[strspn(whole, DIGITS)] && sbip_is_digit(*fraction) && !strchr(fraction, '.');
    r->has_leading_zero |= fraction[0] == '0' && sbip_is_digit(fraction[1]);
}

static sbip_status read_rows(reader *r) {
    sbip_dense *table = r->table;
    table->may_be_one_column = r->cells.delimiter == ',' && r->cells.width == 2 && !r->header;
    for (; r->cells.count > 0; table->rows++) {
        SBIP_TRY(check_shape(r));
        SBIP_RESERVE(r->arena, table->value, (table->rows + 1) * table->columns);
        SBIP_TRY(sbip_arena_check(r->arena, r->cells.file.path, r->err));
        double *row = table->value + table->rows * table->columns;
        for (size_t k = 0; k < table->columns; k++) SBIP_TRY(read_value(r, r->source[k], &row[k]));
        if (table->may_be_one_column) watch_for_one_column(r);
        SBIP_TRY(sbip_cells_next(&r->cells, r->err));
    }
    return SBIP_OK;
}

static sbip_status check_commas(const reader *r) {
    sbip_file at = r->cells.file;
    if (r->table->may_be_one_column && (r->has_title || r->has_leading_zero || !r->takes_all))
        return sbip_fail(r->err, SBIP_BAD_INPUT, "%s: %s", at.path, SBIP_COMMA_DOUBT);
    at.line = r->comma_line;
    if (r->comma_line && r->point_line)
        return sbip_file_fail(&at, r->err,
                              "a number here has a comma and one on line %zu has a point; use one decimal "
                              "mark, and no thousands separators",
                              r->point_line);
    if (r->comma_line && !r->comma_is_decimal)
        return sbip_file_fail(&at, r->err,
                              "the comma in a number could mark decimals or thousands; use decimal points, "
                              "and no thousands separators");
    return SBIP_OK;
}

static sbip_status read_table(reader *r, const sbip_file *file, const char *const *picks) {
    SBIP_TRY(sbip_cells_open(file, &r->scratch, &r->cells, r->err));
    SBIP_TRY(read_headings(r, picks));
    SBIP_TRY(refuse_numbered_header(r));
    SBIP_TRY(choose_columns(r, picks));
    SBIP_TRY(read_rows(r));
    return check_commas(r);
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
