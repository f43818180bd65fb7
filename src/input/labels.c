#include "input/labels.h"

#include <stdio.h>
#include <string.h>

#include "input/lookalike.h"
#include "input/number.h"
#include "input/sums.h"

/* A column is one of numbers if they fill a third of it: a short table may have more summaries than data. */
enum { MOST_ROWS_PER_NUMBER = 3, SHORTEST_HASH = 6 };

typedef struct sbip_row_label {
    sbip_meaning meaning; /* the most suspect among the row's cells */
    unsigned cell;        /* which has it */
    bool follows_gap;     /* an empty row or a comment */
} row_label;

typedef struct sbip_label_column {
    size_t numbers;
    size_t word_row; /* the first that starts with a word here, counted from 1 */
} label_column;

sbip_status sbip_labels_open(const sbip_cells *cells, sbip_file start, size_t first_read, sbip_labels *labels,
                             sbip_error *err) {
    *labels = (sbip_labels){.start = start, .first_read = first_read, .next = cells->row.text};
    SBIP_TAKE(cells->arena, labels->column, first_read);
    return sbip_arena_check(cells->arena, cells->file.path, err);
}

/* A hash or a UUID starts with a digit or a letter by chance. */
static bool is_hash(const char *cell) {
    const size_t digits = strspn(cell, "0123456789abcdefABCDEF-");
    return !cell[digits] && digits >= SHORTEST_HASH;
}

/* A control, or a result below a limit, has a place among numbers, unless a gap sets it apart. */
static bool is_odd_among_numbers(const char *cell, bool follows_gap) {
    if (!sbip_is_word(cell) || is_hash(cell)) return false;
    return follows_gap || !(sbip_names_control(cell) || sbip_looks_like_no_result(cell, strlen(cell)));
}

sbip_status sbip_labels_note(sbip_labels *labels, const sbip_cells *cells, sbip_error *err) {
    SBIP_RESERVE(cells->arena, labels->row, labels->rows + 1);
    SBIP_TRY(sbip_arena_check(cells->arena, cells->file.path, err));
    row_label *row = &labels->row[labels->rows++];
    *row = (row_label){.follows_gap = cells->row.text != labels->next};
    labels->gaps += row->follows_gap;
    labels->next = cells->file.next;
    bool starts_row = true;
    for (size_t i = 0; i < labels->first_read; i++) {
        const char *text = sbip_table_cell(cells, i);
        label_column *column = &labels->column[i];
        column->numbers += sbip_starts_like_number(text);
        if (starts_row && !column->word_row && is_odd_among_numbers(text, row->follows_gap))
            column->word_row = labels->rows;
        starts_row &= !*text;
    }
    for (unsigned i = 0; i < cells->count; i++) {
        const char *text = sbip_table_cell(cells, i);
        if (sbip_is_digit(text[*text == '-'])) continue;
        const sbip_meaning meaning =
            i < labels->first_read ? sbip_label_meaning(text) : sbip_note_meaning(text);
        if (meaning > row->meaning) *row = (row_label){meaning, i, row->follows_gap};
    }
    return SBIP_OK;
}

/* ---- Summaries ---- */

typedef struct {
    const sbip_labels *labels;
    const sbip_dense *table;
    size_t footer; /* the first of the rows at the end whose labels are all suspect */
    bool has_grades;
    sbip_tally *plain; /* of the other rows, for each column */
} survey;

static bool is_suspect(const sbip_labels *labels, size_t row) {
    return labels->row[row].meaning >= SBIP_STATISTIC;
}

/* Where summaries stand: at either end, or beside a gap, unless all rows have those. */
static bool is_set_apart(const survey *s, size_t row) {
    const sbip_labels *labels = s->labels;
    if (row == 0 || row >= s->footer) return true;
    return labels->gaps + 1 < labels->rows &&
           (labels->row[row].follows_gap || labels->row[row + 1].follows_gap);
}

/* Whether some column has the sum or the mean of all plain rows, or of those next above or below. */
static bool restates_others(const survey *s, size_t row) {
    const sbip_dense *table = s->table;
    for (size_t k = 0; k < table->columns; k++) {
        const double *column = table->value + k, value = column[row * table->columns];
        sbip_tally above = {0}, below = {0};
        for (size_t i = row; i-- > 0 && !is_suspect(s->labels, i);)
            sbip_tally_add(&above, column[i * table->columns]);
        for (size_t i = row + 1; i < table->rows && !is_suspect(s->labels, i); i++)
            sbip_tally_add(&below, column[i * table->columns]);
        if (sbip_is_sum_or_mean(value, above) || sbip_is_sum_or_mean(value, below) ||
            sbip_is_sum_or_mean(value, s->plain[k]))
            return true;
    }
    return false;
}

static bool gives_spread(const survey *s, size_t row) {
    for (size_t k = 0; k < s->table->columns; k++)
        if (!sbip_is_deviation(s->table->value[row * s->table->columns + k], s->plain[k])) return false;
    return true;
}

/* What shows a row to be a summary, or NULL. Numbers alone never clear one: it may be weighted, or leave rows
 * out. */
static const char *evidence_against(const survey *s, size_t row) {
    const sbip_meaning meaning = s->labels->row[row].meaning;
    if (meaning < SBIP_STATISTIC) return NULL;
    if (meaning == SBIP_SUMMARY || (meaning == SBIP_AVERAGE && !s->has_grades)) return "its label";
    const bool is_apart = is_set_apart(s, row);
    if (meaning == SBIP_STATISTIC)
        return is_apart && gives_spread(s, row) ? "its label and its numbers" : NULL;
    if (meaning == SBIP_COMPOUND && restates_others(s, row)) return "its label and its numbers";
    return is_apart ? "its label and its place, at an end or beside an empty row or a comment" : NULL;
}

/* False for a table that holds nothing but means, or the like. */
static bool survey_rows(survey *s) {
    const sbip_dense *table = s->table;
    size_t summaries = 0;
    for (size_t i = 0; i < table->rows; i++) {
        s->has_grades |= s->labels->row[i].meaning == SBIP_GRADE;
        summaries += s->labels->row[i].meaning > SBIP_STATISTIC;
        if (is_suspect(s->labels, i)) continue;
        s->footer = i + 1;
        for (size_t k = 0; k < table->columns; k++)
            sbip_tally_add(&s->plain[k], table->value[i * table->columns + k]);
    }
    return summaries < table->rows;
}

static sbip_status refuse(const sbip_labels *labels, sbip_cells *cells, size_t row, size_t cell,
                          const char *cause, const char *remedy, sbip_error *err) {
    cells->file = labels->start;
    for (size_t i = 0; i <= row; i++) SBIP_TRY(sbip_cells_next(cells, err));
    return sbip_file_fail(&cells->file, err, "the row '%.60s' %s; start it with '# ', or %s",
                          sbip_table_cell(cells, cell), cause, remedy);
}

sbip_status sbip_labels_check(const sbip_labels *labels, sbip_cells *cells, const sbip_dense *table,
                              sbip_error *err) {
    const size_t enough = sbip_max(sbip_shares(table->rows, MOST_ROWS_PER_NUMBER), 2);
    for (size_t i = 0; i < labels->first_read; i++)
        if (labels->column[i].word_row && labels->column[i].numbers >= enough)
            return refuse(labels, cells, labels->column[i].word_row - 1, i,
                          "has a word where others have a number, and may be no measurement",
                          "give it a number", err);
    survey s = {.labels = labels, .table = table};
    SBIP_TAKE(cells->arena, s.plain, table->columns);
    SBIP_TRY(sbip_arena_check(cells->arena, cells->file.path, err));
    if (!survey_rows(&s)) return SBIP_OK;
    for (size_t row = 0; row < table->rows; row++) {
        const char *evidence = evidence_against(&s, row);
        if (!evidence) continue;
        char cause[128];
        snprintf(cause, sizeof cause, "seems to sum up the others, by %s", evidence);
        return refuse(labels, cells, row, labels->row[row].cell, cause, "rename it", err);
    }
    return SBIP_OK;
}
