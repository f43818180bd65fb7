/* Fields on a mesh: a table at the vertices, and a figure. A solid is cut through its middle. */
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "studies/portrait/portrait.h"

enum { PIXELS = 96 };

static const char *const axes[] = {"x1", "x2", "x3"};

static sbip_status tabulate(sbip_document *document, const sbip_scene *scene, const double *mean,
                            const double *std, sbip_error *err) {
    const size_t n = scene->vertices, dimension = scene->cells.dimension,
                 corners = scene->cells.count * scene->cells.corners;
    sbip_table *table;
    SBIP_TRY(sbip_add_table(document, "fields", NULL, n, NULL, &table, err));
    for (size_t d = 0; d < dimension; d++) {
        double *x = sbip_add_column(document, table, axes[d]);
        for (size_t v = 0; x && v < n; v++) x[v] = scene->position[v * dimension + d];
    }
    for (size_t k = 0; k < 2 * scene->fields; k++) {
        double *values = sbip_add_column(
            document, table, sbip_say(document, "%s_%s", scene->names[k / 2], k % 2 ? "std" : "mean"));
        if (values) memcpy(values, (k % 2 ? std : mean) + k / 2 * n, n * sizeof *values);
    }
    size_t *vertex = sbip_take(&document->arena, corners, sizeof *vertex);
    SBIP_TRY(sbip_arena_check(&document->arena, "the fields", err));
    document->fields = table;
    document->cells = scene->cells;
    document->cells.vertex = memcpy(vertex, scene->cells.vertex, corners * sizeof *vertex);
    return SBIP_OK;
}

static void draw_curves(sbip_document *document, const sbip_scene *scene) {
    const sbip_column *column = document->fields->column;
    sbip_figure *figure =
        sbip_add_figure(document, "fields", "The fields' means, with one standard deviation either way.");
    for (size_t k = 0; k < scene->fields; k++) {
        sbip_panel *panel = sbip_add_panel(figure, NULL, axes[0], scene->names[k]);
        sbip_add_curve(panel, (sbip_curve){SBIP_BAND, column->values, column[1 + 2 * k].values,
                                           column[2 + 2 * k].values, NULL, 1});
        sbip_add_curve(panel,
                       (sbip_curve){SBIP_LINE, column->values, column[1 + 2 * k].values, NULL, NULL, 1});
    }
}

static void sample_pixels(const sbip_scene *scene, const sbip_table *fields, const sbip_table *image) {
    const size_t dimension = scene->cells.dimension;
    double lower[3] = {0}, upper[3] = {0};
    for (size_t d = 0; d < dimension; d++)
        gsl_stats_minmax(lower + d, upper + d, fields->column[d].values, 1, fields->rows);
    for (size_t pixel = 0; pixel < image->rows; pixel++) {
        const size_t row = pixel / PIXELS;
        const double share[] = {((double)(pixel % PIXELS) + 0.5) / PIXELS, ((double)row + 0.5) / PIXELS, 0.5};
        double x[3], weight[SBIP_MAX_SHAPES];
        size_t vertex[SBIP_MAX_SHAPES];
        for (size_t d = 0; d < 3; d++) x[d] = lower[d] + share[d] * (upper[d] - lower[d]);
        const size_t count = scene->locate(scene->model.state, x, vertex, weight);
        for (size_t d = 0; d < 2; d++) image->column[d].values[pixel] = x[d];
        for (size_t k = 0; count && k < 2 * scene->fields; k++) {
            double value = 0;
            for (size_t a = 0; a < count; a++)
                value += weight[a] * fields->column[dimension + k].values[vertex[a]];
            image->column[2 + k].values[pixel] = value;
        }
    }
}

static sbip_status draw_images(sbip_document *document, const sbip_scene *scene, sbip_error *err) {
    const size_t dimension = scene->cells.dimension;
    sbip_table *image;
    SBIP_TRY(sbip_add_table(document, "field-images", NULL, PIXELS * PIXELS, NULL, &image, err));
    for (size_t k = 0; k < 2 + 2 * scene->fields; k++)
        sbip_add_column(document, image, document->fields->column[k < 2 ? k : k + dimension - 2].heading);
    SBIP_TRY(sbip_arena_check(&document->arena, "the fields", err));
    sample_pixels(scene, document->fields, image);
    sbip_figure *figure =
        sbip_add_figure(document, "fields",
                        dimension == 2 ? "The fields' means and standard deviations."
                                       : "The fields' means and standard deviations, halfway along x3.");
    for (size_t k = 0; k < 2 * scene->fields; k++) {
        sbip_panel *panel = sbip_add_panel(
            figure, sbip_say(document, "%s: %s", scene->names[k / 2], k % 2 ? "standard deviation" : "mean"),
            axes[0], axes[1]);
        sbip_add_curve(panel, (sbip_curve){SBIP_IMAGE, image->column[0].values, image->column[1].values,
                                           image->column[2 + k].values, NULL, 1 + k % 2});
        if (panel) panel->is_to_scale = true;
    }
    return SBIP_OK;
}

sbip_status sbip_portray_fields(sbip_document *document, const sbip_scene *scene, const double *mean,
                                const double *std, sbip_error *err) {
    SBIP_TRY(tabulate(document, scene, mean, std, err));
    if (scene->cells.dimension > 1) return draw_images(document, scene, err);
    draw_curves(document, scene);
    return SBIP_OK;
}
