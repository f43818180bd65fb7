/* What stands above a table's values: titles, and a header that names the columns. */
#ifndef SBIP_INPUT_HEADINGS_H
#define SBIP_INPUT_HEADINGS_H

#include "input/cells.h"

/* What the first column is. R and pandas put the rows' labels there, and give it no name. */
typedef enum {
    SBIP_VALUES,
    SBIP_LABELS,
    SBIP_MAYBE_LABELS,
    SBIP_MAYBE_ROW_NUMBERS /* values, unless they count the rows */
} sbip_first_column;

typedef struct {
    const char **names; /* one for each cell of a row, and then NULL; NULL without a header */
    size_t line;        /* of the header */
    bool has_title;     /* a row of text that is no header */
    sbip_first_column first_column;
    sbip_file start, end; /* the places before the first heading, and after the last */
} sbip_headings;

/* Leaves the cells on the first row of values. `picks` end with NULL, and help to tell the header from a
 * title. The names live in the cells' arena. */
sbip_status sbip_headings_read(sbip_cells *cells, const char *const *picks, sbip_headings *headings,
                               sbip_error *err);

/* Whether the current row has the table's shape, and words alone. */
bool sbip_is_header(const sbip_cells *cells);

#endif
