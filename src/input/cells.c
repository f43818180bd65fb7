#include "input/cells.h"

#include <string.h>

#include "input/names.h"
#include "input/number.h"

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

/* What a spreadsheet writes for a failed formula. It starts like a comment. */
static bool is_failed_cell(const char *text) {
    static const char *const marks[] = {"#N/A", "#NV", "#NAME?"};
    for (size_t i = 0; i < SBIP_COUNT(marks); i++)
        if (starts_with(text, marks[i])) return true;
    const size_t length = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return length >= 3 && text[1 + length] == '!';
}

static bool starts_like_number(const char *text) {
    text += strspn(text, " \t\"'+-.,;<>=~$(");
    const bool is_typeset_minus = starts_with(text, "\xE2\x88\x92");
    const bool is_wide_digit = starts_with(text, "\xEF\xBC") && (unsigned char)text[2] - 0x90U <= 9;
    return sbip_is_digit(*text) || is_typeset_minus || is_wide_digit;
}

bool sbip_looks_like_value(const char *cell) {
    static const char *const missing[] = {"nan",  "inf",  "infinity", "na", "n/a",
                                          "null", "none", "missing",  NULL};
    size_t index = 0;
    const char *word = cell + strspn(cell, "+-.?*"); /* Fortran fills a field that overflows with stars */
    return starts_like_number(cell) || is_failed_cell(cell) || (*cell && !*word) ||
           sbip_find_name(word, missing, &index);
}

/* Drops a comment after the numbers of a line. */
static size_t without_comment(const char *line, size_t length) {
    const size_t numbers = memchr(line, '#', length) ? strspn(line, "0123456789+-.eEdD,; \t") : 0;
    const bool is_set_off = numbers > 0 && (line[numbers - 1] == ' ' || line[numbers - 1] == '\t');
    return is_set_off && line[numbers] == '#' && !is_failed_cell(line + numbers) ? numbers : length;
}

/* A lone "" is how a table of one column marks an empty cell. */
static bool is_lone_empty_cell(const char *line, size_t length) {
    return length == 2 && starts_with(line, "\"\"");
}

static bool next_line(sbip_file *file, const char **line, size_t *length, const char **comment) {
    *comment = NULL;
    while (sbip_file_line(file, line, length)) {
        const char *first = *line + strspn(*line, " \t");
        if ((*first == '#' || *first == '%') && !is_failed_cell(first)) {
            *comment = first + 1;
        } else if (strspn(*line, " \t,;\"") < *length || is_lone_empty_cell(*line, *length)) {
            *length = without_comment(*line, *length);
            return true;
        }
    }
    return false;
}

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

static void add_cell(void *text, size_t length, void *user) {
    sbip_cells *cells = user;
    if (length == 0 && !cells->keeps_empty) return;
    SBIP_RESERVE(cells->arena, cells->start, cells->count + 1);
    SBIP_RESERVE(cells->arena, cells->text, cells->used + length + 1);
    if (sbip_arena_check(cells->arena, "", NULL) != SBIP_OK) return;
    cells->start[cells->count++] = cells->used;
    if (length) memcpy(cells->text + cells->used, text, length);
    cells->text[cells->used + length] = '\0';
    cells->used += length + 1;
}

sbip_status sbip_cells_split(sbip_cells *cells, const char *line, size_t length, sbip_error *err) {
    /* Tabs and spaces may alternate from line to line. Two tabs enclose an empty cell, two spaces do not. */
    char delimiter = cells->delimiter;
    if (delimiter == ' ' || delimiter == '\t') delimiter = memchr(line, '\t', length) ? '\t' : ' ';
    csv_set_delim(&cells->parser, (unsigned char)delimiter);
    /* libcsv grows its buffer by this much at a time, so a long cell would otherwise take quadratic time. */
    csv_set_blk_size(&cells->parser, length + 1);
    cells->count = cells->used = 0;
    cells->keeps_empty = delimiter != ' ' || is_lone_empty_cell(line, length);
    if (csv_parse(&cells->parser, line, length, add_cell, NULL, cells) != length)
        return sbip_fail(err, SBIP_FAILED, "no memory for a line of %s", cells->file.path);
    csv_fini(&cells->parser, add_cell, NULL, cells);
    return sbip_arena_check(cells->arena, cells->file.path, err);
}

sbip_status sbip_cells_next(sbip_cells *cells, sbip_error *err) {
    const char *line = NULL;
    size_t length = 0;
    cells->count = 0;
    if (!next_line(&cells->file, &line, &length, &cells->comment)) return SBIP_OK;
    return sbip_cells_split(cells, line, length, err);
}

sbip_status sbip_cells_open(const sbip_file *file, sbip_arena *arena, sbip_cells *cells, sbip_error *err) {
    *cells = (sbip_cells){.file = *file, .arena = arena};
    csv_init(&cells->parser, 0);
    /* The sample is the first line that starts with a number, or the last if rows start with labels. */
    sbip_file ahead = *file;
    const char *sample = "", *line = NULL, *comment = NULL;
    size_t sample_length = 0, length = 0;
    while (!starts_like_number(sample) && next_line(&ahead, &line, &length, &comment)) {
        sample = line;
        sample_length = length;
    }
    cells->delimiter = delimiter_of(sample, sample_length);
    SBIP_TRY(sbip_cells_split(cells, sample, sample_length, err));
    cells->width = cells->count;
    return SBIP_OK;
}

void sbip_cells_close(sbip_cells *cells) { csv_free(&cells->parser); }
