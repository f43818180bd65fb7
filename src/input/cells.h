/* The rows of a table as cells of text. Comments and empty rows are passed over. */
#ifndef SBIP_INPUT_CELLS_H
#define SBIP_INPUT_CELLS_H

#include <csv.h>

#include "input/file.h"

/* A row as it is written. A cell in quotes may carry it over several lines. */
typedef struct {
    const char *text;
    size_t length;
    const char *comment; /* the text of a comment line directly above, or NULL */
    bool has_open_quote;
} sbip_row;

typedef struct {
    sbip_file file; /* stands after the current row */
    sbip_arena *arena;
    struct csv_parser parser;
    char delimiter;             /* ',', ';', '\t', or ' ' for any run of blanks */
    size_t width, filled_width; /* `count` and `filled` of a row of numbers */
    sbip_row row;
    size_t count;  /* cells in the current row; 0 at the end of the file */
    size_t filled; /* those up to the last that is not empty */
    size_t *start; /* where each of them starts in `text` */
    char *text;
    size_t used;
    bool keeps_empty; /* false between spaces, which may come in runs */
} sbip_cells;

/* Finds the delimiter and the width. Close the cells whatever the outcome. */
sbip_status sbip_cells_open(const sbip_file *file, sbip_arena *arena, sbip_cells *cells, sbip_error *err);
sbip_status sbip_cells_next(sbip_cells *cells, sbip_error *err);
/* Goes to the row that follows `place`, an earlier value of cells->file. */
sbip_status sbip_cells_seek(sbip_cells *cells, sbip_file place, sbip_error *err);
/* Makes the comment above the current row the current row. */
sbip_status sbip_cells_split_comment(sbip_cells *cells, sbip_error *err);
/* Goes on to the next comment line, and splits it, mark and all, as if it were a row. */
sbip_status sbip_cells_next_comment(sbip_cells *cells, sbip_error *err);
void sbip_cells_close(sbip_cells *cells);

/* Reads a cell of the current row, with either decimal mark that the delimiter allows. */
bool sbip_cell_number(const sbip_cells *cells, size_t index, double *value);

/* Empty past the end of the row. */
static inline const char *sbip_table_cell(const sbip_cells *cells, size_t index) {
    return index < cells->count ? cells->text + cells->start[index] : "";
}

/* Empty cells at the end of a row come and go. */
static inline bool sbip_row_fits(const sbip_cells *cells) {
    return cells->count >= cells->filled_width && cells->filled <= cells->width;
}

#endif
