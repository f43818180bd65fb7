/* Lines of a table that were passed over as headings or comments, and could as well be rows of data. */
#ifndef SBIP_INPUT_STRAYS_H
#define SBIP_INPUT_STRAYS_H

#include "input/cells.h"

/* How a table was read. */
typedef struct {
    sbip_file start, after_headings;
    const char *const *picks; /* end with NULL */
    const size_t *source;     /* the cells that were read from each row */
    size_t columns;
} sbip_reading;

sbip_status sbip_refuse_strays(sbip_cells *cells, const sbip_reading *reading, sbip_error *err);

#endif
