/* A figure as a gnuplot script. All text stands in single quotes, where gnuplot neither runs backticks nor
 * expands macros, and enhanced text is off. */
#include <math.h>

#include "report/document/formats.h"

enum { PANEL_WIDTH = 440, PANEL_HEIGHT = 380, LONE_WIDTH = 640, LONE_HEIGHT = 500, LONGEST_TITLE = 60 };

/* Grey, and then Okabe and Ito's colours, which stay distinct to the colour-blind. */
static const char *const colours[] = {"#666666", "#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
static const char *const palettes[] = {"0 '#ffffff', 1 '#9ecae1', 2 '#2b7bba', 3 '#08306b'",
                                       "0 '#ffffff', 1 '#fdbe85', 2 '#e6550d', 3 '#7f2704'",
                                       "0 '#08306b', 1 '#6baed6', 2 '#ffffff', 3 '#fd8d3c', 4 '#7f2704'"};

static void write_quoted(const char *text, FILE *stream) {
    char plain[LONGEST_TITLE + 1];
    snprintf(plain, sizeof plain, "%s", text ? text : "");
    sbip_make_plain(plain);
    fputc('\'', stream);
    /* The SVG terminal passes what looks like an entity on as it is, and takes a backslash for an escape. */
    for (const char *c = plain; *c; c++) {
        if (*c == '\'') fputc('\'', stream);
        fputs(*c == '&' ? "\uFF06" : *c == '\\' ? "\u29F5" : (char[]){*c, '\0'}, stream);
    }
    fputc('\'', stream);
}

static const sbip_table *table_of(const sbip_document *document, const double *values) {
    for (const sbip_table *table = document->tables; table; table = table->next)
        for (size_t c = 0; c < table->columns; c++)
            if (table->column[c].values == values) return table;
    return NULL;
}

static size_t column_of(const sbip_table *table, const double *values) {
    size_t c = 0;
    while (table->column[c].values != values) c++;
    return c + (table->labels ? 2 : 1);
}

typedef struct {
    double lowest[2], highest[2];
} extent;

/* Widens the extent by the points that the axes can show, and gives their number. */
static size_t take_in(const sbip_document *document, const sbip_panel *panel, const sbip_curve *curve,
                      extent *e) {
    const sbip_table *table = table_of(document, curve->x);
    size_t points = 0;
    for (size_t i = 0; table && curve->y && i < table->rows; i++) {
        const double point[] = {curve->x[i], curve->y[i]};
        if (!isfinite(point[0] + point[1]) || (panel->log_x && point[0] <= 0) ||
            (panel->log_y && point[1] <= 0))
            continue;
        points++;
        for (size_t axis = 0; axis < 2; axis++) {
            e->lowest[axis] = fmin(e->lowest[axis], point[axis]);
            e->highest[axis] = fmax(e->highest[axis], point[axis]);
        }
    }
    return points;
}

static bool measure(const sbip_document *document, const sbip_panel *panel, extent *e) {
    bool has_points = false;
    *e = (extent){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (size_t k = 0; k < panel->count; k++)
        has_points |= take_in(document, panel, &panel->curves[k], e) > 0;
    return has_points;
}

static size_t count_panels(sbip_illustration illustration) {
    size_t count = 0;
    extent e;
    for (size_t k = 0; k < illustration.figure->count; k++)
        count += measure(illustration.document, &illustration.figure->panels[k], &e);
    return count;
}

bool sbip_figure_has_points(sbip_illustration illustration) { return count_panels(illustration) > 0; }

static void write_curve(const sbip_table *table, const sbip_curve *curve, FILE *stream) {
    static const char *const styles[] = {
        [SBIP_LINE] = "lines lw 2",
        [SBIP_DASHES] = "lines lw 1.5 dt 2",
        [SBIP_MARKED_LINE] = "linespoints lw 2 ps 0.6",
        [SBIP_MARKS] = "points ps 0.7",
        [SBIP_ERROR_BARS] = "yerrorbars ps 0.5",
        [SBIP_BAND] = "filledcurves fs transparent solid 0.25 noborder",
        [SBIP_BARS] = "boxes fs solid 0.55 noborder",
        [SBIP_IMAGE] = "image",
    };
    const size_t y = column_of(table, curve->y), z = curve->z ? column_of(table, curve->z) : 0;
    fprintf(stream, "'%s.csv' skip 1 using %zu:", table->name, column_of(table, curve->x));
    if (curve->stroke == SBIP_BAND)
        fprintf(stream, "($%zu-$%zu):($%zu+$%zu)", y, z, y, z);
    else
        fprintf(stream, z ? "%zu:%zu" : "%zu", y, z);
    fprintf(stream, " with %s", styles[curve->stroke]);
    if (curve->stroke != SBIP_IMAGE)
        fprintf(stream, " lc rgb '%s'", colours[curve->colour % SBIP_COUNT(colours)]);
    if (curve->stroke >= SBIP_MARKED_LINE && curve->stroke <= SBIP_ERROR_BARS)
        fprintf(stream, " pt %u", 5 + 2 * (curve->colour % 5));
    fputs(" title ", stream);
    write_quoted(curve->label, stream);
    fputs(" noenhanced", stream);
}

static void write_axis(char axis, const char *label, bool is_log, double lowest, double highest,
                       FILE *stream) {
    fprintf(stream, "set %clabel ", axis);
    write_quoted(label, stream);
    fputs(" noenhanced\n", stream);
    if (!is_log) return;
    fprintf(stream, "set logscale %c\nset %crange [%.6g:%.6g]\n", axis, axis, lowest / 1.6, highest * 1.6);
    /* Without a start, gnuplot may count its ticks from the end of the range, and label them as powers. */
    const double decade = pow(10, floor(log10(lowest / 1.6)));
    if (highest > 20 * lowest) {
        fprintf(stream, "set format %c '10^{%%T}'\nset %ctics %g, %g\n", axis, axis, decade,
                pow(10, ceil(log10(highest / lowest) / 7)));
        return;
    }
    fprintf(stream, "set %ctics (", axis);
    for (size_t i = 0; i < 9; i++)
        fprintf(stream, "%g%s", (double[]){1, 2, 5, 10, 20, 50, 100, 200, 500}[i] * decade,
                i < 8 ? ", " : ")\n");
}

/* A scale that spans no more than rounding errors would draw them at full contrast. */
static void write_palette(const sbip_curve *image, size_t pixels, FILE *stream) {
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < pixels; i++) {
        lowest = fmin(lowest, image->z[i]);
        highest = fmax(highest, image->z[i]);
    }
    const double size = fmax(-lowest, highest) > 0 ? fmax(-lowest, highest) : 1;
    fprintf(stream, "set autoscale fix\nunset grid\nset palette defined (%s)\n",
            palettes[(image->colour - 1) % SBIP_COUNT(palettes)]);
    if (image->colour == SBIP_SIGNED_COLOURS)
        fprintf(stream, "set cbrange [%.6g:%.6g]\n", -size, size);
    else if (highest - lowest < 1e-9 * size && lowest <= highest)
        fprintf(stream, "set cbrange [%.6g:%.6g]\n", lowest - size / 10, highest + size / 10);
}

static void write_panel(const sbip_document *document, const sbip_panel *panel, extent e, FILE *stream) {
    const sbip_curve *first = panel->curves;
    fputs("\nreset\n@style\nset title ", stream);
    write_quoted(panel->title, stream);
    fputs(" noenhanced\n", stream);
    write_axis('x', panel->x_label, panel->log_x, e.lowest[0], e.highest[0], stream);
    write_axis('y', panel->y_label, panel->log_y, e.lowest[1], e.highest[1], stream);
    if (!panel->log_x) fputs("set autoscale xfix\n", stream);
    if (first->stroke == SBIP_IMAGE) write_palette(first, table_of(document, first->z)->rows, stream);
    if (first->stroke == SBIP_BARS) fputs("set yrange [*<0:0<*]\n", stream);
    if (panel->is_to_scale) fputs("set size ratio -1\n", stream);
    if (!panel->log_x && first->stroke != SBIP_IMAGE && first->stroke != SBIP_BAND)
        fputs("set offsets graph 0.03, graph 0.03, graph 0.1, 0\n", stream);
    const char *joint = "plot ";
    for (const sbip_curve *curve = first; curve < first + panel->count; curve++) {
        const size_t points = take_in(document, panel, curve, &e);
        if (points == 0) continue;
        /* A line through one point would not show. */
        sbip_curve shown = *curve;
        if (points == 1 && (shown.stroke == SBIP_LINE || shown.stroke == SBIP_DASHES))
            shown.stroke = SBIP_MARKS;
        fputs(joint, stream);
        write_curve(table_of(document, curve->x), &shown, stream);
        joint = ", \\\n    ";
    }
    fputc('\n', stream);
}

void sbip_write_gnuplot(const void *subject, FILE *stream) {
    const sbip_illustration *illustration = subject;
    const sbip_figure *figure = illustration->figure;
    const size_t count = count_panels(*illustration), columns = count == 4 ? 2 : sbip_min(count, 3),
                 rows = sbip_shares(count, sbip_max(columns, 1));
    fprintf(stream,
            "# gnuplot %s.gp draws %s.svg\n"
            "set encoding utf8\n"
            "set terminal svg size %zu,%zu dynamic font 'Helvetica,13' background 'white'\n"
            "if (!exists('piped')) set output '%s.svg'\n"
            "style = \"set datafile separator ','; set border 3; set tics nomirror out; set grid lc rgb "
            "'#dddddd' lt 1; set key below reverse Left samplen 2; set boxwidth 0.9 relative\"\n"
            "set multiplot layout %zu,%zu\n",
            figure->name, figure->name, count == 1 ? LONE_WIDTH : PANEL_WIDTH * columns,
            count == 1 ? LONE_HEIGHT : PANEL_HEIGHT * rows, figure->name, rows, columns);
    extent e;
    for (size_t k = 0; k < figure->count; k++)
        if (measure(illustration->document, &figure->panels[k], &e))
            write_panel(illustration->document, &figure->panels[k], e, stream);
    fputs("unset multiplot\n", stream);
}
