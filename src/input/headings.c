#include "input/headings.h"

#include <math.h>
#include <string.h>

#include "core/names.h"
#include "input/lookalike.h"
#include "input/marks.h"
#include "input/number.h"

typedef struct {
    sbip_cells *cells;
    const char *const *picks;
    sbip_headings *found;
    sbip_error *err;
    sbip_file before_values, before_last; /* the latter is before the last heading, if there is one */
    bool has_heading, last_is_header;
} reader;

/* ---- Rows of text ---- */

static bool holds_value(const sbip_cells *cells) {
    for (size_t i = 0; i < cells->count; i++)
        if (sbip_looks_like_value(sbip_table_cell(cells, i))) return true;
    return false;
}

/* A title may mention a number, if it starts with a word and does not have the shape of the table. */
static bool is_heading(const sbip_cells *cells) {
    if (cells->filled == 0 || sbip_starts_like_number(cells->row.text)) return false;
    if (sbip_row_fits(cells)) return !holds_value(cells);
    size_t first = 0;
    while (!*sbip_table_cell(cells, first)) first++;
    return !sbip_looks_like_value(sbip_table_cell(cells, first));
}

bool sbip_is_header(const sbip_cells *cells) { return sbip_row_fits(cells) && is_heading(cells); }

static bool names_pick(const reader *r) {
    for (size_t i = 0, index = 0; i < r->cells->count; i++)
        if (sbip_find_name(sbip_table_cell(r->cells, i), r->picks, &index)) return true;
    return false;
}

/* In a single column, nothing but its decimals tells a value such as "about 1.5" from a second heading. */
static bool is_spoilt_value(const reader *r) {
    if (r->cells->width != 1 || !r->found->names) return false;
    for (size_t i = 0; i < r->cells->count; i++) {
        const char *text = sbip_table_cell(r->cells, i), *point = strrchr(text, '.');
        if (point && point > text && sbip_is_digit(point[-1]) && sbip_is_digit(point[1])) return true;
    }
    return false;
}

/* The current row's cells, after `shift` empty ones, cut or padded to the table's width. */
static sbip_status copy_row(const reader *r, size_t shift, const char ***copy) {
    const sbip_cells *cells = r->cells;
    char *text = sbip_take(cells->arena, cells->used, 1);
    SBIP_TAKE(cells->arena, *copy, cells->width + 1);
    SBIP_TRY(sbip_arena_check(cells->arena, cells->file.path, r->err));
    memcpy(text, cells->text, cells->used);
    for (size_t i = 0; i < cells->width; i++)
        (*copy)[i] = i >= shift && i - shift < cells->count ? text + cells->start[i - shift] : "";
    return SBIP_OK;
}

/* Of the rows that are as wide as the table, the header is the one that names a picked column, or else the
 * fullest. */
static size_t merit_as_header(const reader *r) {
    size_t filled = 0;
    for (size_t i = 0; i < r->cells->count; i++) filled += *sbip_table_cell(r->cells, i) != '\0';
    return filled + (names_pick(r) ? r->cells->width : 0);
}

static sbip_status take_header(const reader *r, size_t shift) {
    r->found->line = r->cells->file.line;
    return copy_row(r, shift, &r->found->names);
}

/* A title that a spreadsheet has padded with empty cells does not. */
static bool names_last_column(const reader *r) {
    return r->found->names && *r->found->names[sbip_max(r->cells->filled_width, 1) - 1];
}

/* Goes to the first row of words that names a picked column, above any row that starts with a number. */
static sbip_status seek_picked_name(const reader *r, sbip_file *before, bool *is_found) {
    sbip_cells *cells = r->cells;
    *is_found = false;
    cells->file = r->found->start;
    while (*r->picks && !*is_found) {
        *before = cells->file;
        SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->count == 0 || sbip_starts_like_number(cells->row.text)) break;
        *is_found = names_pick(r) && !holds_value(cells);
    }
    return SBIP_OK;
}

/* Instruments write lines such as "Gain,10" above the header. Where the table's rows start with words too,
 * those could be rows that were sorted above it. */
static sbip_status pass_preamble(const reader *r) {
    sbip_cells *cells = r->cells;
    sbip_file before;
    bool is_found = false;
    SBIP_TRY(seek_picked_name(r, &before, &is_found));
    if (is_found && sbip_row_fits(cells)) {
        while (cells->count > 0 && is_heading(cells)) SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->count > 0 && sbip_starts_like_number(cells->row.text)) r->found->start = before;
    }
    cells->file = r->found->start;
    return SBIP_OK;
}

static sbip_status refuse_lack_of_numbers(const reader *r) {
    return sbip_fail(r->err, SBIP_BAD_INPUT, "%s has no numbers%s", r->cells->file.path,
                     r->cells->row.comment ? " outside comments; put a label such as #1 in quotes" : "");
}

static sbip_status pass_headings(reader *r) {
    sbip_cells *cells = r->cells;
    for (size_t best = 0;; r->has_heading = true) {
        r->before_values = cells->file;
        SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->count == 0) return refuse_lack_of_numbers(r);
        /* An empty cell above a heading is an empty row, and above a value it is a missing one. */
        while (cells->count > 0 && cells->filled == 0) SBIP_TRY(sbip_cells_next(cells, r->err));
        if (!is_heading(cells) || is_spoilt_value(r)) return SBIP_OK;
        r->before_last = r->before_values;
        r->found->has_title |= !sbip_row_fits(cells);
        r->last_is_header = sbip_row_fits(cells) && merit_as_header(r) > best;
        if (!r->last_is_header) continue;
        best = merit_as_header(r);
        SBIP_TRY(take_header(r, 0));
    }
}

/* Where rows start with a word, one that has lost its numbers looks like a heading. A true one has a word
 * above some number, unless it is a title with no header above it. */
static sbip_status refuse_lost_row(reader *r) {
    sbip_cells *cells = r->cells;
    if (!r->has_heading || r->last_is_header || !sbip_is_word(sbip_table_cell(cells, 0))) return SBIP_OK;
    const char **values = NULL;
    SBIP_TRY(copy_row(r, 0, &values));
    SBIP_TRY(sbip_cells_seek(cells, r->before_last, r->err));
    for (size_t i = 0; i < cells->width; i++)
        if (sbip_looks_like_value(values[i]) && sbip_is_word(sbip_table_cell(cells, i))) return SBIP_OK;
    if (!r->found->names && !holds_value(cells)) return SBIP_OK;
    return sbip_file_fail(
        &cells->file, r->err,
        "this row lacks numbers that the next one has; fill them in, or start it with '# '");
}

/* ---- Headers in other forms ---- */

/* Beside a word that is picked, numbers are names too, as in "sample,y,450". */
static bool is_mixed_header(const reader *r) {
    for (size_t i = 0, index = 0; i < r->cells->count; i++) {
        const char *text = sbip_table_cell(r->cells, i);
        if (sbip_is_word(text) && sbip_find_name(text, r->picks, &index)) return sbip_row_fits(r->cells);
    }
    return false;
}

/* Such a row must stand directly above the values: higher up, it could be a setting such as "Gain,10". */
static sbip_status read_mixed_header(reader *r) {
    sbip_cells *cells = r->cells;
    if (names_last_column(r) || !is_mixed_header(r)) return SBIP_OK;
    SBIP_TRY(take_header(r, 0));
    r->has_heading = r->last_is_header = true;
    r->before_last = r->before_values;
    r->before_values = cells->file;
    SBIP_TRY(sbip_cells_next(cells, r->err));
    return cells->count > 0 ? SBIP_OK : refuse_lack_of_numbers(r);
}

/* numpy writes its header as a comment. */
static sbip_status read_commented_header(reader *r) {
    if (r->found->names || !r->cells->row.comment) return SBIP_OK;
    SBIP_TRY(sbip_cells_split_comment(r->cells, r->err));
    return sbip_is_header(r->cells) || is_mixed_header(r) ? take_header(r, 0) : SBIP_OK;
}

static bool counts_from_zero(const sbip_cells *cells, size_t first) {
    for (size_t i = first, number = 0; i < cells->count; i++)
        if (!sbip_parse_whole(sbip_table_cell(cells, i), &number) || number != i - first) return false;
    return cells->count >= 2;
}

/* Whether the rows below a first row 0, 1, ... could be a frame with decimals from pandas. Each of its
 * columns has whole numbers alone, or none. A format such as %g mixes them, so the first column must also go
 * on rising to rule it out. */
static sbip_status could_be_frame(const reader *r, bool *could) {
    enum { WHOLE = 1, DECIMAL = 2, MIXED = 3 };
    sbip_cells *cells = r->cells;
    unsigned *kinds = sbip_take(cells->arena, cells->filled_width, sizeof *kinds), seen = 0;
    SBIP_TRY(sbip_arena_check(cells->arena, cells->file.path, r->err));
    bool is_mixed = false, rises = true;
    double last = 0, value = 0;
    while (cells->count > 0) {
        for (size_t i = 0; i < cells->filled_width; i++) {
            seen |= kinds[i] |= strpbrk(sbip_table_cell(cells, i), ".,e") ? DECIMAL : WHOLE;
            is_mixed |= kinds[i] == MIXED;
        }
        rises &= sbip_cell_number(cells, 0, &value) && value > last;
        last = value;
        SBIP_TRY(sbip_cells_next(cells, r->err));
    }
    *could = (seen & DECIMAL) && !(is_mixed && rises);
    return SBIP_OK;
}

/* pandas calls unnamed columns 0, 1, 2, ... The empty cell above its labels tells that from a row of data. */
static sbip_status read_numbered_header(reader *r) {
    sbip_cells *cells = r->cells;
    const bool has_gap = !*sbip_table_cell(cells, 0);
    if (r->found->names || !counts_from_zero(cells, has_gap)) return SBIP_OK;
    const sbip_file after = cells->file;
    const char **names = NULL;
    SBIP_TRY(copy_row(r, 0, &names));
    SBIP_TRY(sbip_cells_next(cells, r->err));
    if (has_gap && *sbip_table_cell(cells, 0)) {
        r->found->names = names;
        r->found->line = after.line;
        r->before_values = after;
    }
    bool is_in_doubt = false;
    if (!has_gap) SBIP_TRY(could_be_frame(r, &is_in_doubt));
    if (!is_in_doubt) return SBIP_OK;
    return sbip_file_fail(&after, r->err,
                          "the row 0, 1, ... could be a header or data; delete it, or write 0.0 for 0");
}

/* Years and wavelengths name columns. They are whole, rise along their row, and dwarf the values below. */
static sbip_status refuse_numbers_as_names(reader *r) {
    enum { LEAST_NAME = 100, FEWEST_ROWS = 2, DWARFS = 10 };
    sbip_cells *cells = r->cells;
    const size_t first = !sbip_starts_like_number(sbip_table_cell(cells, 0)), end = cells->filled;
    if (r->found->names || end < first + 2) return SBIP_OK;
    size_t least = 0, rows = 0;
    for (size_t i = first, name = 0, before = LEAST_NAME - 1; i < end; i++, before = name) {
        if (!sbip_parse_whole(sbip_table_cell(cells, i), &name) || name <= before) return SBIP_OK;
        if (i == first) least = name;
    }
    const sbip_file after = cells->file;
    for (;; rows++) {
        SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->count == 0) break;
        double value = 0;
        for (size_t i = first; i < end; i++)
            if (sbip_cell_number(cells, i, &value) && DWARFS * fabs(value) > (double)least) return SBIP_OK;
    }
    if (rows < FEWEST_ROWS) return SBIP_OK;
    return sbip_file_fail(&after, r->err,
                          "this row could be a header or data; start it with '# ', or write %zu.0 for %zu",
                          least, least);
}

/* ---- Row labels ---- */

/* The row starts with a quote, and does not have them around every cell. */
static bool quotes_only_text(const sbip_cells *cells) {
    size_t quotes = 0;
    for (size_t i = 0; i < cells->row.length; i++) quotes += cells->row.text[i] == '"';
    return *cells->row.text == '"' && quotes < 2 * cells->filled;
}

/* What the first cell of the current row is, if its column has no name. */
static sbip_first_column judge_first_cell(const sbip_cells *cells) {
    const char *cell = sbip_table_cell(cells, 0);
    size_t number = 0;
    double value = 0;
    if (!*cell || cells->filled_width < 2) return SBIP_VALUES;
    if (!sbip_cell_number(cells, 0, &value)) return SBIP_LABELS;
    if (quotes_only_text(cells) && !strchr(cell, ',')) return SBIP_LABELS;
    return sbip_parse_whole(cell, &number) && number <= 1 ? SBIP_MAYBE_ROW_NUMBERS : SBIP_MAYBE_LABELS;
}

/* R's write.table leaves no cell above the labels. Without its quotes, such a header may be a title. */
static sbip_status read_short_header(reader *r, sbip_first_column first) {
    sbip_cells *cells = r->cells;
    const bool is_quoted = first == SBIP_LABELS && *cells->row.text == '"';
    if (is_quoted && sbip_is_digit(*sbip_table_cell(cells, 0)) && !strchr(sbip_table_cell(cells, 0), ','))
        r->found->first_column = SBIP_MAYBE_LABELS;
    if (!r->has_heading || (!is_quoted && first != SBIP_MAYBE_ROW_NUMBERS)) return SBIP_OK;
    SBIP_TRY(sbip_cells_seek(cells, r->before_last, r->err));
    if (cells->count + 1 != cells->width || holds_value(cells) || (is_quoted && *cells->row.text != '"'))
        return SBIP_OK;
    r->found->first_column = first;
    return is_quoted ? take_header(r, 1) : SBIP_OK;
}

static sbip_status find_labels(reader *r) {
    const sbip_first_column first = judge_first_cell(r->cells);
    const char *const *names = r->found->names;
    if (!names) return read_short_header(r, first);
    if (first != SBIP_VALUES && !*names[0] && *names[1] && names_last_column(r))
        r->found->first_column = first == SBIP_MAYBE_ROW_NUMBERS ? SBIP_LABELS : first;
    return SBIP_OK;
}

/* ---- Headers that do not suit the rows ---- */

static sbip_status refuse_width(const reader *r, const sbip_file *at, size_t width, const char *advice) {
    return sbip_file_fail(at, r->err, "the header has %zu cell%s, and the rows have %zu; %s", width,
                          width == 1 ? "" : "s", r->cells->filled_width, advice);
}

/* Without quotes, decimal commas make rows wider than their header, and move the cells that follow them. */
static sbip_status refuse_split_numbers(reader *r) {
    sbip_cells *cells = r->cells;
    if (!r->has_heading || cells->filled_width < 2 || names_last_column(r)) return SBIP_OK;
    SBIP_TRY(sbip_cells_seek(cells, r->before_last, r->err));
    const sbip_file header = cells->file;
    const size_t width = cells->filled;
    if (cells->count >= cells->filled_width) return SBIP_OK;
    do {
        SBIP_TRY(sbip_cells_next(cells, r->err));
        if (cells->filled > width + sbip_commas_in_doubt(cells)) return SBIP_OK;
    } while (cells->count > 0);
    return refuse_width(r, &header, width,
                        "write numbers with points, not with decimal commas or thousands separators; or else "
                        "name every column, or start a title with '# '");
}

/* A name that is picked, and stands in a row that was not taken for the header. */
static sbip_status refuse_unfit_header(reader *r) {
    sbip_cells *cells = r->cells;
    for (size_t k = 0, index = 0; r->found->names && r->picks[k]; k++)
        if (sbip_find_name(r->picks[k], r->found->names, &index)) return SBIP_OK;
    sbip_file before;
    bool is_found = false;
    SBIP_TRY(seek_picked_name(r, &before, &is_found));
    if (!is_found) return SBIP_OK;
    if (sbip_row_fits(cells))
        return sbip_file_fail(
            &cells->file, r->err,
            "this header stands below rows with numbers; start those with '# ', or move it up");
    return refuse_width(r, &cells->file, cells->filled, "give each column one name, or pick by number");
}

sbip_status sbip_headings_read(sbip_cells *cells, const char *const *picks, sbip_headings *headings,
                               sbip_error *err) {
    /* Each step after the first starts on the first row of values. */
    static sbip_status (*const steps[])(reader *) = {
        pass_headings,         read_mixed_header,    refuse_lost_row,
        read_commented_header, read_numbered_header, refuse_numbers_as_names,
        find_labels,           refuse_split_numbers, refuse_unfit_header};
    *headings = (sbip_headings){.start = cells->file};
    reader r = {.cells = cells, .picks = picks, .found = headings, .err = err};
    SBIP_TRY(pass_preamble(&r));
    for (size_t i = 0; i < SBIP_COUNT(steps); i++) {
        SBIP_TRY(steps[i](&r));
        SBIP_TRY(sbip_cells_seek(cells, r.before_values, err));
    }
    headings->end = r.before_values;
    return SBIP_OK;
}
