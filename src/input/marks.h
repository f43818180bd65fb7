/* Whether the points or the commas in a table's numbers mark decimals. In 1.500, one could mark thousands. */
#ifndef SBIP_INPUT_MARKS_H
#define SBIP_INPUT_MARKS_H

#include "input/cells.h"

/* What some numbers show about a point or a comma. */
typedef struct {
    size_t line;     /* the first that has the mark; 0 while there is none */
    bool is_decimal; /* somewhere it cannot be a thousands separator */
} sbip_mark;

typedef struct {
    sbip_mark read[2], anywhere[2]; /* the point, and then the comma */
    bool has_unmarked_cell;
    struct {
        bool has_mark, has_hundreds;
    } * column; /* for each cell of a row */
} sbip_marks;

sbip_status sbip_marks_open(const sbip_cells *cells, sbip_marks *marks, sbip_error *err);
/* Takes in the current row, whose cells at `source` were read as numbers. */
void sbip_marks_note(sbip_marks *marks, const sbip_cells *cells, const size_t *source, size_t columns);
/* Fails if the numbers that were read could mean something else. */
sbip_status sbip_marks_check(const sbip_marks *marks, const sbip_cells *cells, sbip_error *err);

/* The most commas between the current row's cells that could as well stand inside numbers. */
size_t sbip_commas_in_doubt(const sbip_cells *cells);

#endif
