/* Rows that seem to be no measurements, such as a spreadsheet's sums. Their labels, their places and their
 * numbers tell. */
#ifndef SBIP_INPUT_LABELS_H
#define SBIP_INPUT_LABELS_H

#include "input/cells.h"
#include "input/matrix.h"

typedef struct {
    sbip_file start;   /* the place before the first row */
    size_t first_read; /* the cell that gives the first column; labels stand before it, and notes after */
    size_t rows, gaps;
    const char *next; /* where a row would start that follows no gap */
    struct sbip_row_label *row;
    struct sbip_label_column *column; /* for each cell before the first that is read */
} sbip_labels;

sbip_status sbip_labels_open(const sbip_cells *cells, sbip_file start, size_t first_read, sbip_labels *labels,
                             sbip_error *err);
/* Takes in the current row. */
sbip_status sbip_labels_note(sbip_labels *labels, const sbip_cells *cells, sbip_error *err);
/* `table` holds what was read from the rows. */
sbip_status sbip_labels_check(const sbip_labels *labels, sbip_cells *cells, const sbip_dense *table,
                              sbip_error *err);

#endif
