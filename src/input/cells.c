#include "input/cells.h"

#include <string.h>

#include "input/lookalike.h"
#include "input/number.h"

enum { MOST_LINES_IN_CELL = 64, MOST_SAMPLES = 64 };

/* ---- Rows ---- */

/* Drops a comment after the numbers of a line. */
static size_t without_comment(const char *line, size_t length) {
    if (!memchr(line, '#', length)) return length;
    const size_t numbers = strspn(line, "0123456789+-.eEdD,; \t");
    const char *mark = line + numbers;
    const bool is_set_off = numbers > 0 && (mark[-1] == ' ' || mark[-1] == '\t');
    return is_set_off && *mark == '#' && !sbip_starts_with_fault(mark) ? numbers : length;
}

/* A lone "" is how a table of one column marks an empty cell. */
static bool is_lone_empty_cell(const char *line, size_t length) {
    return length == 2 && strncmp(line, "\"\"", 2) == 0;
}

/* A quote inside a word, as in 5", opens nothing. */
static bool ends_in_quotes(const char *line, size_t length, bool is_open) {
    const char *end = line + length;
    for (const char *at = line; at < end && (at = memchr(at, '"', (size_t)(end - at))); at++)
        if (!is_open)
            is_open = at == line || strchr(",; \t", at[-1]);
        else if (at[1] == '"')
            at++;
        else
            is_open = false;
    return is_open;
}

/* Extends a row to its closing quote, but not over a line that could be a row of numbers. */
static bool close_quote(sbip_file *file, sbip_row *row) {
    sbip_file ahead = *file;
    const char *line = NULL;
    size_t length = 0;
    for (size_t lines = 1; lines < MOST_LINES_IN_CELL && sbip_file_line(&ahead, &line, &length); lines++) {
        if (*line != '"' && sbip_starts_like_number(line)) break;
        if (ends_in_quotes(line, length, true)) continue;
        row->length = (size_t)(line + length - row->text);
        *file = ahead;
        return true;
    }
    return false;
}

static bool is_comment(const char *first) {
    return (*first == '#' || *first == '%') && !sbip_starts_with_fault(first);
}

static bool next_row(sbip_file *file, sbip_row *row) {
    *row = (sbip_row){.text = ""};
    while (sbip_file_line(file, &row->text, &row->length)) {
        const char *first = row->text + strspn(row->text, " \t");
        if (is_comment(first)) {
            row->comment = first + 1;
        } else if (strspn(row->text, " \t,;\"") < row->length || is_lone_empty_cell(row->text, row->length)) {
            row->length = without_comment(row->text, row->length);
            row->has_open_quote = ends_in_quotes(row->text, row->length, false) && !close_quote(file, row);
            return true;
        }
    }
    return false;
}

/* ---- Cells ---- */

/* Semicolons and tabs come before commas, which beside them are decimal marks. */
static char delimiter_of(const char *line, size_t length) {
    bool quoted = false, has_tab = false, has_comma = false;
    for (size_t i = 0; i < length; i++) {
        quoted ^= line[i] == '"';
        if (quoted) continue;
        if (line[i] == ';') return ';';
        has_tab |= line[i] == '\t' && !(i > 0 && line[i - 1] == ',');
        has_comma |= line[i] == ',';
    }
    if (has_tab) return '\t';
    return has_comma ? ',' : ' ';
}

static void add_cell(void *bytes, size_t length, void *user) {
    sbip_cells *cells = user;
    const char *text = bytes;
    if (length == 0 && !cells->keeps_empty) return;
    for (; length > 0 && *text == ' '; length--) text++;
    while (length > 0 && text[length - 1] == ' ') length--;
    SBIP_RESERVE(cells->arena, cells->start, cells->count + 1);
    SBIP_RESERVE(cells->arena, cells->text, cells->used + length + 1);
    if (sbip_arena_check(cells->arena, "", NULL) != SBIP_OK) return;
    cells->start[cells->count++] = cells->used;
    /* Nordic locales and typeset pages have a minus sign of three bytes. */
    if (length > 3 && memcmp(text, "\xE2\x88\x92", 3) == 0 && sbip_is_digit(text[3])) {
        cells->text[cells->used++] = '-';
        text += 3;
        length -= 3;
    }
    if (length) {
        memcpy(cells->text + cells->used, text, length);
        cells->filled = cells->count;
    }
    cells->text[cells->used + length] = '\0';
    cells->used += length + 1;
}

static sbip_status split(sbip_cells *cells, sbip_error *err) {
    const char *line = cells->row.text;
    const size_t length = cells->row.length;
    /* Tabs and spaces may alternate from line to line. Two tabs enclose an empty cell, two spaces do not. */
    char delimiter = cells->delimiter;
    if (delimiter == ' ' || delimiter == '\t') delimiter = memchr(line, '\t', length) ? '\t' : ' ';
    csv_set_delim(&cells->parser, (unsigned char)delimiter);
    /* libcsv grows its buffer by this much at a time, so a long cell would otherwise take quadratic time. */
    csv_set_blk_size(&cells->parser, length + 1);
    cells->count = cells->filled = cells->used = 0;
    cells->keeps_empty = delimiter != ' ' || is_lone_empty_cell(line, length);
    if (csv_parse(&cells->parser, line, length, add_cell, NULL, cells) != length) {
        sbip_memory_blame(cells->file.path, (double)length, err);
        return SBIP_FAILED;
    }
    csv_fini(&cells->parser, add_cell, NULL, cells);
    return sbip_arena_check(cells->arena, cells->file.path, err);
}

sbip_status sbip_cells_next(sbip_cells *cells, sbip_error *err) {
    cells->count = cells->filled = 0;
    return next_row(&cells->file, &cells->row) ? split(cells, err) : SBIP_OK;
}

sbip_status sbip_cells_seek(sbip_cells *cells, sbip_file place, sbip_error *err) {
    cells->file = place;
    return sbip_cells_next(cells, err);
}

sbip_status sbip_cells_split_comment(sbip_cells *cells, sbip_error *err) {
    cells->row = (sbip_row){.text = cells->row.comment, .length = strcspn(cells->row.comment, "\r\n")};
    return split(cells, err);
}

sbip_status sbip_cells_next_comment(sbip_cells *cells, sbip_error *err) {
    cells->count = cells->filled = 0;
    sbip_row *row = &cells->row;
    while (sbip_file_line(&cells->file, &row->text, &row->length)) {
        if (is_comment(row->text + strspn(row->text, " \t"))) return split(cells, err);
        if (ends_in_quotes(row->text, row->length, false)) close_quote(&cells->file, row);
    }
    return SBIP_OK;
}

bool sbip_cell_number(const sbip_cells *cells, size_t index, double *value) {
    const char *text = sbip_table_cell(cells, index);
    return sbip_parse_number(text, '.', value) ||
           (cells->delimiter != ' ' && sbip_parse_number(text, ',', value));
}

/* ---- The table's shape ---- */

static sbip_status take_shape(sbip_cells *cells, sbip_row row, sbip_error *err) {
    cells->row = row;
    cells->delimiter = delimiter_of(row.text, row.length);
    SBIP_TRY(split(cells, err));
    cells->width = cells->count;
    cells->filled_width = cells->filled;
    return SBIP_OK;
}

/* A first row that is narrower than both the header and a row soon after it is the one at fault. */
static sbip_status pass_short_rows(sbip_cells *cells, sbip_row header, sbip_file ahead, sbip_row *sample,
                                   sbip_error *err) {
    SBIP_TRY(take_shape(cells, header, err));
    const char delimiter = cells->delimiter;
    const size_t width = cells->filled;
    sbip_row row = *sample;
    for (size_t i = 0; i < MOST_SAMPLES; i++) {
        SBIP_TRY(take_shape(cells, row, err));
        if (cells->filled == width && cells->delimiter == delimiter) *sample = row;
        if (cells->count >= width || !next_row(&ahead, &row)) break;
    }
    return SBIP_OK;
}

sbip_status sbip_cells_open(const sbip_file *file, sbip_arena *arena, sbip_cells *cells, sbip_error *err) {
    *cells = (sbip_cells){.file = *file, .arena = arena};
    csv_init(&cells->parser, 0);
    /* The sample is the first line that starts with a number, or the last if rows start with labels. */
    sbip_file ahead = *file;
    sbip_row above = {.text = ""}, sample = above;
    for (sbip_row row; !sbip_starts_like_number(sample.text) && next_row(&ahead, &row); sample = row)
        above = sample;
    SBIP_TRY(pass_short_rows(cells, above, ahead, &sample, err));
    return take_shape(cells, sample, err);
}

void sbip_cells_close(sbip_cells *cells) { csv_free(&cells->parser); }
