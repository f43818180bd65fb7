/* Fields as an unstructured grid in VTK's legacy text format. */
#include "report/document/formats.h"

enum { LINE = 3, TRIANGLE = 5, QUAD = 9, TETRA = 10, HEXAHEDRON = 12 };

void sbip_write_vtk(const void *subject, FILE *stream) {
    const sbip_document *document = subject;
    const sbip_table *table = document->fields;
    const sbip_mesh_cells *cells = &document->cells;
    const bool is_simplex = cells->corners == cells->dimension + 1;
    fprintf(stream,
            "# vtk DataFile Version 3.0\nsmolyak-bip fields\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS %zu "
            "double\n",
            table->rows);
    for (size_t v = 0; v < table->rows; v++)
        for (size_t d = 0; d < 3; d++)
            fprintf(stream, "%.17g%c", d < cells->dimension ? table->column[d].values[v] : 0,
                    d < 2 ? ' ' : '\n');
    fprintf(stream, "CELLS %zu %zu\n", cells->count, cells->count * (1 + cells->corners));
    for (const size_t *vertex = cells->vertex; vertex < cells->vertex + cells->count * cells->corners;
         vertex += cells->corners) {
        fprintf(stream, "%zu", cells->corners);
        /* VTK goes round each face of a box, so every second pair of corners swaps. */
        for (size_t a = 0; a < cells->corners; a++)
            fprintf(stream, " %zu", vertex[is_simplex ? a : a ^ (a >> 1 & 1)]);
        fputc('\n', stream);
    }
    const int type = cells->dimension == 1   ? LINE
                     : cells->dimension == 2 ? (is_simplex ? TRIANGLE : QUAD)
                     : is_simplex            ? TETRA
                                             : HEXAHEDRON;
    fprintf(stream, "CELL_TYPES %zu\n", cells->count);
    for (size_t cell = 0; cell < cells->count; cell++) fprintf(stream, "%d\n", type);
    fprintf(stream, "POINT_DATA %zu\n", table->rows);
    for (const sbip_column *column = table->column + cells->dimension;
         column < table->column + table->columns; column++) {
        fprintf(stream, "SCALARS %s double 1\nLOOKUP_TABLE default\n", column->heading);
        for (size_t v = 0; v < table->rows; v++) fprintf(stream, "%.17g\n", column->values[v]);
    }
}
