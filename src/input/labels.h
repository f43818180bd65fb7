/* Rows whose label says that they are no measurements, such as a spreadsheet's sums. */
#ifndef SBIP_INPUT_LABELS_H
#define SBIP_INPUT_LABELS_H

#include "input/cells.h"

/* Some of a table's rows, with the place and the label of the first. */
typedef struct {
    size_t count, line;
    char label[64];
} sbip_odd_rows;

typedef struct {
    size_t first_read; /* the cell that gives the first column; labels stand before it, and notes after */
    sbip_odd_rows summaries;
    struct {
        size_t numbers;
        sbip_odd_rows words; /* that start their rows */
    } * column;              /* for each cell before the first that is read */
} sbip_labels;

sbip_status sbip_labels_open(const sbip_cells *cells, size_t first_read, sbip_labels *labels,
                             sbip_error *err);
/* Takes in the current row. */
void sbip_labels_note(sbip_labels *labels, const sbip_cells *cells);
sbip_status sbip_labels_check(const sbip_labels *labels, const sbip_cells *cells, size_t rows,
                              sbip_error *err);

#endif
