#include "input/market.h"

#include <string.h>

#include "core/names.h"
#include "input/lookalike.h"
#include "input/number.h"

enum { MAX_SIDE = 100000000, MAX_WORDS = 5, MAX_LINE = 2048 };

typedef enum { COORDINATE, ARRAY } layout;
typedef enum { REAL, DOUBLE, INTEGER, UNSIGNED, PATTERN } field;
typedef enum { GENERAL, SYMMETRIC, SKEW } symmetry;

typedef struct {
    sbip_file *file;
    sbip_arena *arena;
    sbip_triplets *matrix;
    sbip_error *err;
    layout layout;
    field field;
    symmetry symmetry;
    size_t declared;     /* entries */
    bool has_side[2];    /* an entry below the diagonal, and one above */
    char text[MAX_LINE]; /* the current line, cut into words */
    const char *word[MAX_WORDS];
    size_t words; /* on the line, kept or not; 0 at the end of the file */
} reader;

static const char *skip_blanks(const char *text) {
    while (*text == ' ' || *text == '\t') text++;
    return text;
}

static bool is_banner(const char *line) {
    const char *start = line + strspn(line, "% \t");
    if (!memchr(line, '%', (size_t)(start - line))) return false;
    char name[sizeof "MatrixMarket"] = "";
    memcpy(name, start, strnlen(start, sizeof name - 1));
    return sbip_same_name(name, "MatrixMarket");
}

static bool holds_numbers(const char *line) { return !strchr("%#\r\n", *skip_blanks(line)); }

/* Stops after the banner. False if it does not come before the first numbers. */
static bool find_banner(sbip_file *file, const char **line, size_t *length) {
    while (sbip_file_line(file, line, length) && !sbip_starts_like_number(*line))
        if (is_banner(*line)) return true;
    return false;
}

bool sbip_is_market(const sbip_file *file) {
    const char *extension = strrchr(file->path, '.'), *line = NULL;
    sbip_file ahead = *file;
    size_t length = 0;
    return (extension && sbip_same_name(extension, ".mtx")) || find_banner(&ahead, &line, &length);
}

static sbip_status split(reader *r, const char *line, size_t length) {
    if (length >= MAX_LINE)
        return sbip_file_fail(r->file, r->err, "the line has %zu characters, and the limit is %d", length,
                              MAX_LINE - 1);
    r->words = 0;
    bool in_word = false;
    for (size_t i = 0; i < length; i++) {
        const bool blank = line[i] == ' ' || line[i] == '\t';
        r->text[i] = (char)(blank ? '\0' : line[i]);
        if (!blank && !in_word && r->words++ < MAX_WORDS) r->word[r->words - 1] = r->text + i;
        in_word = !blank;
    }
    r->text[length] = '\0';
    return SBIP_OK;
}

static sbip_status next_numbers(reader *r) {
    const char *line = NULL;
    size_t length = 0;
    r->words = 0;
    while (sbip_file_line(r->file, &line, &length))
        if (holds_numbers(line)) return split(r, line, length);
    return SBIP_OK;
}

static sbip_status choose(const reader *r, size_t place, const char *const *choices, size_t *index) {
    if (sbip_find_name(r->word[place], choices, index)) return SBIP_OK;
    return sbip_file_fail(r->file, r->err, "'%.40s' in the banner is not supported; %s", r->word[place],
                          sbip_suggest(r->word[place], choices).text);
}

static sbip_status read_banner(reader *r) {
    const char *line = NULL;
    size_t length = 0, chosen[4] = {0};
    if (find_banner(r->file, &line, &length)) {
        const size_t marks = strspn(line, "% \t");
        SBIP_TRY(split(r, line + marks, length - marks));
    }
    if (r->words != MAX_WORDS)
        return sbip_file_fail(r->file, r->err,
                              "expected a banner such as '%%%%MatrixMarket matrix coordinate real general'");
    SBIP_TRY(choose(r, 1, (const char *[]){"matrix", NULL}, &chosen[0]));
    SBIP_TRY(choose(r, 2, (const char *[]){"coordinate", "array", NULL}, &chosen[1]));
    SBIP_TRY(choose(r, 3, (const char *[]){"real", "double", "integer", "unsigned-integer", "pattern", NULL},
                    &chosen[2]));
    SBIP_TRY(choose(r, 4, (const char *[]){"general", "symmetric", "skew-symmetric", NULL}, &chosen[3]));
    r->layout = (layout)chosen[1];
    r->field = (field)chosen[2];
    r->symmetry = (symmetry)chosen[3];
    if (r->layout == ARRAY && r->field == PATTERN)
        return sbip_file_fail(r->file, r->err, "an array cannot be a pattern");
    return SBIP_OK;
}

static sbip_status read_whole(const reader *r, size_t place, const char *what, size_t most, size_t *value) {
    if (sbip_parse_count(r->word[place], value) && *value >= 1 && *value <= most) return SBIP_OK;
    return sbip_file_fail(r->file, r->err, "the %s must be a whole number from 1 to %zu, not '%.40s'", what,
                          most, r->word[place]);
}

static sbip_status read_size(reader *r) {
    sbip_triplets *matrix = r->matrix;
    SBIP_TRY(next_numbers(r));
    if (r->layout == ARRAY ? r->words != 2 : r->words != 3 || !sbip_parse_count(r->word[2], &r->declared))
        return sbip_file_fail(r->file, r->err, "expected the numbers of %s",
                              r->layout == ARRAY ? "rows and columns" : "rows, columns and entries");
    SBIP_TRY(read_whole(r, 0, "number of rows", MAX_SIDE, &matrix->rows));
    SBIP_TRY(read_whole(r, 1, "number of columns", MAX_SIDE, &matrix->columns));
    const size_t n = matrix->rows;
    if (r->symmetry != GENERAL && n != matrix->columns)
        return sbip_file_fail(r->file, r->err, "a %zu x %zu matrix has no symmetry", n, matrix->columns);
    const size_t array_entries[] = {
        [GENERAL] = n * matrix->columns, [SYMMETRIC] = n * (n + 1) / 2, [SKEW] = n * (n - 1) / 2};
    if (r->layout == ARRAY) r->declared = array_entries[r->symmetry];
    return SBIP_OK;
}

/* Stores an entry, and its mirror image if the file implies one. */
static sbip_status store(reader *r, size_t row, size_t column, double value) {
    sbip_triplets *matrix = r->matrix;
    if (value == 0) return SBIP_OK;
    SBIP_RESERVE(r->arena, matrix->entry, matrix->count + 2);
    SBIP_TRY(sbip_arena_check(r->arena, r->file->path, r->err));
    matrix->entry[matrix->count++] = (sbip_triplet){(uint32_t)row, (uint32_t)column, value};
    if (r->symmetry == SKEW && row == column)
        return sbip_file_fail(r->file, r->err, "a skew-symmetric matrix has a zero diagonal");
    if (r->symmetry == GENERAL || row == column) return SBIP_OK;
    r->has_side[row < column] = true;
    if (r->has_side[0] && r->has_side[1])
        return sbip_file_fail(r->file, r->err,
                              "there are entries on both sides of the diagonal, which would count twice; "
                              "keep one triangle, or declare the matrix general");
    const double mirrored = r->symmetry == SKEW ? -value : value;
    matrix->entry[matrix->count++] = (sbip_triplet){(uint32_t)column, (uint32_t)row, mirrored};
    return SBIP_OK;
}

/* Moves to entry number `index`, which has `indices` words before its value. */
static sbip_status next_entry(reader *r, size_t index, size_t indices, double *value) {
    const size_t words = indices + (r->field != PATTERN);
    SBIP_TRY(next_numbers(r));
    if (r->words == 0)
        return sbip_file_fail(r->file, r->err, "the file ends after %zu of the %zu entries that it declares",
                              index, r->declared);
    if (r->words != words)
        return sbip_file_fail(r->file, r->err, "each entry is a line of %zu number%s, and this line has %zu",
                              words, words == 1 ? "" : "s", r->words);
    *value = 1;
    if (r->field == PATTERN || sbip_parse_number(r->word[indices], '.', value)) return SBIP_OK;
    return sbip_file_fail(r->file, r->err, "'%.40s' is not a finite number", r->word[indices]);
}

static sbip_status read_coordinates(reader *r) {
    for (size_t k = 0; k < r->declared; k++) {
        size_t row = 0, column = 0;
        double value = 0;
        SBIP_TRY(next_entry(r, k, 2, &value));
        SBIP_TRY(read_whole(r, 0, "row index", r->matrix->rows, &row));
        SBIP_TRY(read_whole(r, 1, "column index", r->matrix->columns, &column));
        SBIP_TRY(store(r, row - 1, column - 1, value));
    }
    return SBIP_OK;
}

/* Column by column; with a symmetry, only the lower triangle. */
static sbip_status read_array(reader *r) {
    for (size_t column = 0, k = 0; column < r->matrix->columns; column++) {
        const size_t top = r->symmetry == GENERAL ? 0 : column + (r->symmetry == SKEW);
        for (size_t row = top; row < r->matrix->rows; row++) {
            double value = 0;
            SBIP_TRY(next_entry(r, k++, 0, &value));
            SBIP_TRY(store(r, row, column, value));
        }
    }
    return SBIP_OK;
}

sbip_status sbip_market_read(sbip_file *file, sbip_arena *arena, sbip_triplets *matrix, sbip_error *err) {
    *matrix = (sbip_triplets){0};
    reader r = {.file = file, .arena = arena, .matrix = matrix, .err = err};
    SBIP_TRY(read_banner(&r));
    SBIP_TRY(read_size(&r));
    SBIP_TRY(r.layout == ARRAY ? read_array(&r) : read_coordinates(&r));
    SBIP_TRY(next_numbers(&r));
    if (r.words == 0) return SBIP_OK;
    return sbip_file_fail(file, err, "there are more entries than the %zu that the file declares",
                          r.declared);
}
