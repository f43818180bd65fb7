#include "input/labels.h"

#include <stdio.h>
#include <string.h>

#include "input/lookalike.h"
#include "input/number.h"

/* A column is one of numbers if they fill a third of it: a short table may have more summaries than data. */
enum { MOST_ROWS_PER_NUMBER = 3, SHORTEST_HASH = 6 };

static void add_row(sbip_odd_rows *rows, const sbip_cells *cells, const char *label) {
    if (rows->count++) return;
    rows->line = cells->file.line;
    snprintf(rows->label, sizeof rows->label, "%s", label);
}

/* A hash or a UUID starts with a digit or a letter by chance. */
static bool is_word(const char *cell) {
    const size_t digits = strspn(cell, "0123456789abcdefABCDEF-");
    return *cell && !sbip_looks_like_value(cell) && (cell[digits] || digits < SHORTEST_HASH);
}

sbip_status sbip_labels_open(const sbip_cells *cells, size_t first_read, sbip_labels *labels,
                             sbip_error *err) {
    *labels = (sbip_labels){.first_read = first_read};
    SBIP_TAKE(cells->arena, labels->column, first_read);
    return sbip_arena_check(cells->arena, cells->file.path, err);
}

void sbip_labels_note(sbip_labels *labels, const sbip_cells *cells) {
    bool starts_row = true;
    for (size_t i = 0; i < labels->first_read; i++) {
        const char *text = sbip_table_cell(cells, i);
        labels->column[i].numbers += sbip_starts_like_number(text);
        if (starts_row && is_word(text)) add_row(&labels->column[i].words, cells, text);
        starts_row &= !*text;
    }
    for (size_t i = 0; i < cells->count; i++) {
        const char *text = sbip_table_cell(cells, i);
        if (sbip_is_digit(*text) || !sbip_names_summary(text, i >= labels->first_read)) continue;
        add_row(&labels->summaries, cells, text);
        return;
    }
}

static sbip_status refuse(const sbip_odd_rows *rows, const sbip_cells *cells, const char *sign,
                          const char *remedy, sbip_error *err) {
    sbip_file at = cells->file;
    at.line = rows->line;
    return sbip_file_fail(&at, err, "the row '%s' %s; start it with '# ', or %s", rows->label, sign, remedy);
}

/* Among labels that are all words, only their meaning tells. A table may hold nothing but means. */
sbip_status sbip_labels_check(const sbip_labels *labels, const sbip_cells *cells, size_t rows,
                              sbip_error *err) {
    const size_t enough = sbip_max(sbip_shares(rows, MOST_ROWS_PER_NUMBER), 2);
    for (size_t i = 0; i < labels->first_read; i++)
        if (labels->column[i].words.count && labels->column[i].numbers >= enough)
            return refuse(&labels->column[i].words, cells,
                          "has a word where others have a number, and may be no measurement",
                          "give it a number", err);
    if (labels->summaries.count && labels->summaries.count < rows)
        return refuse(&labels->summaries, cells, "seems to sum up the others", "rename it", err);
    return SBIP_OK;
}
