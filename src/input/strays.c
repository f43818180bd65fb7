#include "input/strays.h"

#include <string.h>

#include "core/names.h"
#include "input/lookalike.h"
#include "input/number.h"

typedef struct {
    sbip_cells *cells;
    const sbip_reading *reading;
    sbip_error *err;
    bool *is_read, *is_numeric; /* for each column; the first row of values shows the latter */
    size_t first_line;          /* of that row */
} search;

static sbip_status survey_columns(search *s) {
    sbip_cells *cells = s->cells;
    SBIP_TAKE(cells->arena, s->is_read, cells->width);
    SBIP_TAKE(cells->arena, s->is_numeric, cells->width);
    SBIP_TRY(sbip_arena_check(cells->arena, cells->file.path, s->err));
    SBIP_TRY(sbip_cells_seek(cells, s->reading->after_headings, s->err));
    s->first_line = cells->file.line;
    for (size_t k = 0; k < s->reading->columns; k++) s->is_read[s->reading->source[k]] = true;
    for (size_t i = 0; i < cells->width; i++)
        s->is_numeric[i] = sbip_looks_like_value(sbip_table_cell(cells, i));
    return SBIP_OK;
}

/* ---- Headings ---- */

/* What a row of text has in the columns that are read. */
typedef struct {
    const char *first; /* NULL if they are all empty */
    size_t filled, no_results;
    bool are_distinct, name_pick;
} words;

static words read_words(const search *s) {
    const sbip_cells *cells = s->cells;
    words w = {0};
    for (size_t k = 0, index = 0; k < s->reading->columns; k++) {
        const char *text = sbip_table_cell(cells, s->reading->source[k]);
        if (!*text) continue;
        if (!w.first) w.first = text;
        w.filled++;
        /* In a single column, spaces split a phrase into cells. */
        w.no_results += cells->width == 1 && cells->count > 1
                            ? sbip_looks_like_no_result(cells->row.text, cells->row.length)
                            : sbip_looks_like_no_result(text, strlen(text));
        w.are_distinct |= strcmp(text, w.first) != 0;
        w.name_pick |= sbip_find_name(text, s->reading->picks, &index);
    }
    return w;
}

/* A capital in a column that is not read is more often a label than an ampere. */
static bool has_units(const search *s) {
    const sbip_cells *cells = s->cells;
    for (size_t i = 0; i < cells->count; i++) {
        const char *text = sbip_table_cell(cells, i);
        const size_t column = sbip_min(i, cells->width - 1);
        const bool is_label = !s->is_read[column] && *text >= 'A' && *text <= 'Z' && !text[1];
        if (sbip_same_name(text, "unit") || sbip_same_name(text, "units")) return true;
        if (s->is_numeric[column] && !is_label && sbip_looks_like_unit(text)) return true;
    }
    return false;
}

/* Under a header, text needs a sign that it is no row of data. */
static bool is_further_heading(const search *s, words w, bool follows_gap) {
    const sbip_cells *cells = s->cells;
    const bool is_title = cells->width > 1 && !sbip_row_fits(cells);
    const bool lacks_label = !s->is_numeric[0] && !*sbip_table_cell(cells, 0);
    const bool heads_values = follows_gap && cells->file.line + 1 == s->first_line;
    return !w.no_results &&
           (is_title || lacks_label || heads_values || (s->is_read[0] && w.are_distinct) || has_units(s));
}

static sbip_status check_headings(const search *s) {
    sbip_cells *cells = s->cells;
    SBIP_TRY(sbip_cells_seek(cells, s->reading->start, s->err));
    bool has_header = false;
    for (size_t above = 0; cells->count > 0 && cells->file.line < s->first_line;) {
        const words w = read_words(s);
        if (w.first && !w.name_pick &&
            (has_header ? !is_further_heading(s, w, cells->file.line > above + 1) : w.no_results == w.filled))
            return sbip_file_fail(&cells->file, s->err,
                                  "'%.*s' could be a heading, or a row that lacks a number; fill that in, or "
                                  "start the line with '# '",
                                  (int)sbip_min(cells->row.length, 60), cells->row.text);
        has_header |= sbip_row_fits(cells) && w.filled == s->reading->columns;
        if (cells->filled) above = cells->file.line;
        SBIP_TRY(sbip_cells_next(cells, s->err));
    }
    return SBIP_OK;
}

/* ---- Comments ---- */

/* A spreadsheet fills a cell that is too narrow for its number with #. */
static bool is_overflow(const char *cell) {
    const size_t marks = strspn(cell, "#");
    return marks >= 2 && !cell[marks];
}

static bool has_value_to_read(const search *s) {
    for (size_t k = 0; k < s->reading->columns; k++) {
        const char *text = sbip_table_cell(s->cells, s->reading->source[k]);
        if (is_overflow(text) || sbip_looks_like_value(text)) return true;
    }
    return false;
}

/* Among numbers, only the likes of #7 could be labels. */
static bool starts_with_label(const search *s) {
    const char *rest = sbip_table_cell(s->cells, 0) + 1;
    size_t number = 0;
    if (s->is_read[0] || !*rest || *rest == ' ' || sbip_label_meaning(rest) >= SBIP_AVERAGE) return false;
    return !s->is_numeric[0] || sbip_parse_whole(rest, &number);
}

/* "### 2 runs ###" is no row, though spaces split it like one. */
static bool starts_with_overflow(const search *s) {
    const sbip_cells *cells = s->cells;
    for (size_t i = 0; cells->delimiter == ' ' && i < cells->filled; i++) {
        const char *text = sbip_table_cell(cells, i);
        if (i < cells->width && s->is_numeric[i] && !is_overflow(text) && !sbip_looks_like_value(text))
            return false;
    }
    return is_overflow(sbip_table_cell(cells, 0));
}

/* Above a single column, lines of # may frame other comments. */
static sbip_status pass_banner(const search *s) {
    sbip_cells *cells = s->cells;
    bool has_text = false;
    cells->file = s->reading->after_headings;
    sbip_file end = cells->file;
    while (cells->width == 1 && s->reading->after_headings.line == 0) {
        SBIP_TRY(sbip_cells_next_comment(cells, s->err));
        if (cells->count == 0 || cells->file.line > s->first_line) break;
        has_text |= cells->count > 1 || !is_overflow(sbip_table_cell(cells, 0));
        if (has_text) end = cells->file;
    }
    cells->file = end;
    return SBIP_OK;
}

static sbip_status check_comments(const search *s) {
    sbip_cells *cells = s->cells;
    SBIP_TRY(pass_banner(s));
    for (;;) {
        SBIP_TRY(sbip_cells_next_comment(cells, s->err));
        if (cells->count == 0) return SBIP_OK;
        if (!sbip_row_fits(cells) || !has_value_to_read(s)) continue;
        const char *first = sbip_table_cell(cells, 0);
        if (starts_with_overflow(s))
            return sbip_file_fail(&cells->file, s->err,
                                  "'%.60s' could be a comment, or a value too wide for its cell; widen the "
                                  "column and save again, or start the line with '# '",
                                  first);
        if (starts_with_label(s))
            return sbip_file_fail(&cells->file, s->err,
                                  "'%.60s' could start a comment, or label a row; put a label in quotes, or "
                                  "start a comment with '# '",
                                  first);
    }
}

sbip_status sbip_refuse_strays(sbip_cells *cells, const sbip_reading *reading, sbip_error *err) {
    search s = {.cells = cells, .reading = reading, .err = err};
    SBIP_TRY(survey_columns(&s));
    SBIP_TRY(check_headings(&s));
    return check_comments(&s);
}
