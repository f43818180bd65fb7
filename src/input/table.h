/* Tables of numbers as spreadsheets and scripts save them. What could be read in two ways is refused. */
#ifndef SBIP_INPUT_TABLE_H
#define SBIP_INPUT_TABLE_H

#include "input/file.h"
#include "input/matrix.h"

/* `picks` are the names or the numbers of the columns to read, and end with NULL. An empty list takes all. */
sbip_status sbip_table_read(const sbip_file *file, const char *const *picks, sbip_arena *arena,
                            sbip_dense *table, sbip_error *err);

#endif
