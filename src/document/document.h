/* What a study or a run has to show, in no format yet. All of it lives in the document's arena, which also
 * records a lack of memory. Names and keys are the program's own; any other text may be the user's. */
#ifndef SBIP_DOCUMENT_DOCUMENT_H
#define SBIP_DOCUMENT_DOCUMENT_H

#include <smolyak-bip/study.h>

#include "core/arena.h"

typedef enum { SBIP_NUMBER, SBIP_COUNTED, SBIP_FLAG, SBIP_WORDS, SBIP_NOTE } sbip_fact_kind;

/* A value for JSON, under a dotted key in which a number picks an item of a list. NaN is null. A note is for
 * people instead, and its key is its label. */
typedef struct {
    sbip_fact_kind kind;
    const char *key, *text;
    double number;
} sbip_fact;

/* How many digits people are shown. */
typedef enum { SBIP_ROUGH, SBIP_FINE, SBIP_WHOLE } sbip_precision;

typedef struct {
    const char *heading;
    double **values; /* gets the column, filled with NaN */
    const char *key; /* for JSON, or NULL. A step * puts each value into an item of a list */
    sbip_precision precision;
} sbip_column_request;

typedef struct {
    const char *heading, *key;
    double *values;
    sbip_precision precision;
} sbip_column;

typedef struct sbip_table {
    struct sbip_table *next;
    const char *name;  /* of its file */
    const char *title; /* NULL if it is too long to show to people */
    size_t rows, columns;
    sbip_column *column;
    const char **labels;   /* a first column of text, or NULL. In a table that is drawn, it has no commas */
    const char *label_key; /* for JSON; may be NULL */
} sbip_table;

typedef enum {
    SBIP_LINE,
    SBIP_DASHES,
    SBIP_MARKED_LINE,
    SBIP_MARKS,
    SBIP_ERROR_BARS,
    SBIP_BAND,
    SBIP_BARS,
    SBIP_IMAGE
} sbip_stroke;

/* The arrays are columns of one table. z is the half-height of a band or an error bar, or an image's value at
 * the points of a grid on which x runs fastest. */
typedef struct {
    sbip_stroke stroke;
    const double *x, *y, *z;
    const char *label; /* NULL: not in the legend */
    unsigned colour;   /* 0 is grey */
} sbip_curve;

/* An image's colour is 1 or 2, or this for values of either sign. */
enum { SBIP_SIGNED_COLOURS = 3 };

enum { SBIP_MAX_CURVES = 16, SBIP_MAX_PANELS = 12 };

typedef struct {
    const char *title, *x_label, *y_label;
    bool log_x, log_y;
    bool is_to_scale; /* both axes are lengths */
    size_t count;
    sbip_curve curves[SBIP_MAX_CURVES];
} sbip_panel;

typedef struct sbip_figure {
    struct sbip_figure *next;
    const char *name, *caption;
    size_t count;
    sbip_panel panels[SBIP_MAX_PANELS];
} sbip_figure;

struct sbip_document {
    sbip_arena arena;
    const char *title;
    const sbip_result *result; /* of a run, which then stands for the facts; NULL for a study */
    size_t fact_count;
    sbip_fact *facts;
    sbip_table *tables;
    sbip_figure *figures;
    /* Values at the vertices of a mesh: a table whose first columns are the coordinates, and the cells. */
    const sbip_table *fields;
    sbip_mesh_cells cells;
};

sbip_status sbip_document_new(const char *title, sbip_document **document, sbip_error *err);

/* Text that lives as long as the document. Empty when memory has run out. */
const char *sbip_say(sbip_document *document, const char *format, ...) __attribute__((format(printf, 2, 3)));

void sbip_add_value(sbip_document *document, sbip_fact_kind kind, const char *key, double number);
void sbip_add_text(sbip_document *document, sbip_fact_kind kind, const char *key, const char *text);

/* The requests end with a NULL heading. `table` may be NULL. */
sbip_status sbip_add_table(sbip_document *document, const char *name, const char *title, size_t rows,
                           const sbip_column_request *requests, sbip_table **table, sbip_error *err);
/* NULL `names` are q1, q2, ... */
void sbip_label_rows(sbip_document *document, sbip_table *table, const char *key, const char *const *names);
/* Appends a column, and returns its values; NULL when memory has run out. */
double *sbip_add_column(sbip_document *document, sbip_table *table, const char *heading);

/* These return NULL when memory or room has run out, and do nothing for NULL. */
sbip_figure *sbip_add_figure(sbip_document *document, const char *name, const char *caption);
sbip_panel *sbip_add_panel(sbip_figure *figure, const char *title, const char *x_label, const char *y_label);
/* The same with two logarithmic axes. */
sbip_panel *sbip_add_log_panel(sbip_figure *figure, const char *title, const char *x_label,
                               const char *y_label);
void sbip_add_curve(sbip_panel *panel, sbip_curve curve);

#endif
