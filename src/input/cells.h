/* The rows of a table as cells of text. Comments and empty rows are passed over. */
#ifndef SBIP_INPUT_CELLS_H
#define SBIP_INPUT_CELLS_H

#include <csv.h>

#include "input/file.h"

typedef struct {
    sbip_file file;
    sbip_arena *arena;
    struct csv_parser parser;
    char delimiter;      /* ',', ';', '\t', or ' ' for any run of blanks */
    size_t width;        /* of a row of numbers */
    const char *comment; /* the text of a comment line directly above the current row, or NULL */
    size_t count;        /* cells in the current row; 0 at the end of the file */
    size_t *start;       /* where each of them starts in `text` */
    char *text;
    size_t used;
    bool keeps_empty; /* false between spaces, which may come in runs */
} sbip_cells;

/* Finds the delimiter and the width. Close the cells whatever the outcome. */
sbip_status sbip_cells_open(const sbip_file *file, sbip_arena *arena, sbip_cells *cells, sbip_error *err);
sbip_status sbip_cells_next(sbip_cells *cells, sbip_error *err);
/* Makes a line of the caller's the current row. */
sbip_status sbip_cells_split(sbip_cells *cells, const char *line, size_t length, sbip_error *err);
void sbip_cells_close(sbip_cells *cells);

/* Empty past the end of the row. */
static inline const char *sbip_cell(const sbip_cells *cells, size_t index) {
    return index < cells->count ? cells->text + cells->start[index] : "";
}

/* True for a number, a spoilt one such as "5 kg" or "<3", and the usual marks of a missing one. A row with
 * such a cell must never be passed over as a heading. */
bool sbip_looks_like_value(const char *cell);

#endif
