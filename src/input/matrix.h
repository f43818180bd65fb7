/* Vectors and matrices from the settings: inline, or in a Matrix Market file or a table. */
#ifndef SBIP_INPUT_MATRIX_H
#define SBIP_INPUT_MATRIX_H

#include "input/node.h"

/* Compressed rows. Columns rise within a row, zeros are left out, and a symmetric file is stored whole. */
typedef struct {
    size_t rows, columns;
    size_t *start; /* rows + 1 */
    size_t *column;
    double *value;
} sbip_sparse;

/* Row-major. */
typedef struct {
    size_t rows, columns;
    double *value;
    bool may_be_one_column; /* from a file whose rows, such as 1,5, could have decimal commas */
    bool ends_with_sums;    /* from a file whose last row is the sum of the others */
} sbip_dense;

#define SBIP_SUMS_DOUBT                                                                                      \
    "holds the sum of those above it; start it with '# ', or if it is data, give the numbers inline or as "  \
    "Matrix Market"
#define SBIP_COMMA_DOUBT                                                                                     \
    "rows such as 1,5 could be two columns, or one with decimal commas; name the two columns in a header, "  \
    "or use decimal points"

/* A lone number is 1 x 1, a flat list is one row, and {file, column} picks columns of a table. Results live
 * in `arena`; all entries are finite. */
sbip_status sbip_node_sparse(sbip_node node, sbip_arena *arena, sbip_sparse *matrix, sbip_error *err);
sbip_status sbip_node_dense(sbip_node node, sbip_arena *arena, sbip_dense *matrix, sbip_error *err);
/* One row or one column. */
sbip_status sbip_node_vector(sbip_node node, sbip_arena *arena, size_t *count, double **values,
                             sbip_error *err);
/* The file `name`, relative to the problem file. A failure is reported at `node`. */
sbip_status sbip_node_sparse_file(sbip_node node, const char *name, sbip_arena *arena, sbip_sparse *matrix,
                                  sbip_error *err);

#endif
