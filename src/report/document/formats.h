/* The files that a document becomes. Each is an sbip_writer. */
#ifndef SBIP_REPORT_FORMATS_H
#define SBIP_REPORT_FORMATS_H

#include "document/document.h"
#include "report/document/draft.h"

/* The subject is a table. */
sbip_writer sbip_write_csv;

/* The subject is a document that has fields. */
sbip_writer sbip_write_vtk;

typedef struct {
    const sbip_document *document;
    const sbip_figure *figure;
} sbip_illustration;

/* Whether any of its curves has a point that its axes can show. */
bool sbip_figure_has_points(sbip_illustration illustration);
/* The subject is an sbip_illustration. The script reads the tables' files, and writes NAME.svg, or with the
 * variable `piped` its standard output. */
sbip_writer sbip_write_gnuplot;

typedef struct {
    const sbip_document *document;
    const char *summary;       /* the text report */
    const char *const *images; /* for each figure, its SVG or NULL */
    const sbip_draft *draft;   /* whose last file is the page */
} sbip_page;

/* The subject is an sbip_page. */
sbip_writer sbip_write_html;

#endif
