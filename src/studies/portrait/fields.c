#include "studies/portrait/fields.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum { PIXELS = 96, DRAWN_KERNELS = 6 };

static const char *const axes[] = {"x1", "x2", "x3"};

static sbip_status start_table(sbip_document *document, const sbip_scene *scene, const char *name,
                               sbip_table **table, sbip_error *err) {
    const size_t dimension = scene->cells.dimension;
    SBIP_TRY(sbip_add_table(document, name, NULL, scene->vertices, NULL, table, err));
    for (size_t d = 0; d < sbip_min(dimension, SBIP_COUNT(axes)); d++) {
        double *x = sbip_add_column(document, *table, axes[d]);
        for (size_t v = 0; x && v < scene->vertices; v++) x[v] = scene->position[v * dimension + d];
    }
    return SBIP_OK;
}

static void add_field(sbip_document *document, sbip_table *table, const char *heading, const double *values) {
    double *column = sbip_add_column(document, table, heading);
    if (column) memcpy(column, values, table->rows * sizeof *values);
}

/* The first table on a mesh is the one that goes to ParaView. */
static sbip_status finish_table(sbip_document *document, const sbip_scene *scene, const sbip_table *table,
                                sbip_error *err) {
    const size_t corners = scene->cells.count * scene->cells.corners;
    size_t *vertex = sbip_take(&document->arena, corners, sizeof *vertex);
    SBIP_TRY(sbip_arena_check(&document->arena, "the fields", err));
    if (document->fields) return SBIP_OK;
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
        for (size_t k = 0; count && k + 2 < image->columns; k++) {
            double value = 0;
            for (size_t a = 0; a < count; a++)
                value += weight[a] * fields->column[dimension + k].values[vertex[a]];
            image->column[2 + k].values[pixel] = value;
        }
    }
}

/* Puts a table's first `count` fields on pixels. */
static sbip_status make_images(sbip_document *document, const sbip_scene *scene, const sbip_table *fields,
                               const char *name, size_t count, sbip_table **image, sbip_error *err) {
    SBIP_TRY(sbip_add_table(document, name, NULL, PIXELS * PIXELS, NULL, image, err));
    for (size_t k = 0; k < 2 + count; k++)
        sbip_add_column(document, *image, fields->column[k < 2 ? k : k + scene->cells.dimension - 2].heading);
    SBIP_TRY(sbip_arena_check(&document->arena, "the fields", err));
    sample_pixels(scene, fields, *image);
    return SBIP_OK;
}

static void draw_image(sbip_figure *figure, const char *title, const sbip_table *image, size_t field,
                       unsigned colour) {
    sbip_panel *panel = sbip_add_panel(figure, title, axes[0], axes[1]);
    sbip_add_curve(panel, (sbip_curve){SBIP_IMAGE, image->column[0].values, image->column[1].values,
                                       image->column[2 + field].values, NULL, colour});
    if (panel) panel->is_to_scale = true;
}

sbip_status sbip_portray_fields(sbip_document *document, const sbip_scene *scene, const double *mean,
                                const double *std, sbip_error *err) {
    sbip_table *table, *image;
    SBIP_TRY(start_table(document, scene, "fields", &table, err));
    for (size_t k = 0; k < 2 * scene->fields; k++)
        add_field(document, table, sbip_say(document, "%s_%s", scene->names[k / 2], k % 2 ? "std" : "mean"),
                  (k % 2 ? std : mean) + k / 2 * scene->vertices);
    SBIP_TRY(finish_table(document, scene, table, err));
    if (scene->cells.dimension == 1) {
        draw_curves(document, scene);
        return SBIP_OK;
    }
    SBIP_TRY(make_images(document, scene, table, "field-images", 2 * scene->fields, &image, err));
    sbip_figure *figure = sbip_add_figure(
        document, "fields",
        scene->cells.dimension == 2 ? "The fields' means and standard deviations."
                                    : "The fields' means and standard deviations, halfway along x3.");
    for (size_t k = 0; k < 2 * scene->fields; k++)
        draw_image(figure,
                   sbip_say(document, "%s: %s", scene->names[k / 2], k % 2 ? "standard deviation" : "mean"),
                   image, k, 1 + k % 2);
    return SBIP_OK;
}

static sbip_status sense(const sbip_scene *scene, const sbip_model *model, const double *y, double *kernels,
                         sbip_error *err) {
    void *workspace = model->state;
    if (model->open) SBIP_TRY(model->open(model->state, &workspace, err));
    const sbip_status status = scene->sense(workspace, y, kernels, err);
    if (model->open && model->close) model->close(workspace);
    return status;
}

sbip_status sbip_portray_kernels(sbip_document *document, const sbip_scene *scene, size_t count,
                                 const sbip_model *const *models, const char *const *labels, const double *y,
                                 sbip_error *err) {
    const size_t m = scene->model.observations, n = scene->vertices,
                 drawn = sbip_min(count * m, DRAWN_KERNELS);
    sbip_table *table, *image = NULL;
    double *kernels = sbip_take(&document->arena, count * m * n, sizeof *kernels);
    SBIP_TRY(sbip_arena_check(&document->arena, "the kernels", err));
    for (size_t i = 0; i < count; i++) SBIP_TRY(sense(scene, models[i], y, kernels + i * m * n, err));
    /* A kernel that is zero but for rounding would be drawn as noise at full contrast. */
    const double rounding = 1e-11 * fabs(kernels[cblas_idamax((int)(count * m * n), kernels, 1)]);
    for (size_t i = 0; i < count * m * n; i++) kernels[i] = fabs(kernels[i]) > rounding ? kernels[i] : 0;
    SBIP_TRY(start_table(document, scene, "kernels", &table, err));
    for (size_t k = 0; k < count * m; k++)
        add_field(document, table,
                  sbip_say(document, "kernel_%zu%s", k / count + 1, k % count ? "_limit" : ""),
                  kernels + (k % count * m + k / count) * n);
    sbip_release(&document->arena, kernels);
    SBIP_TRY(finish_table(document, scene, table, err));
    if (scene->cells.dimension > 1)
        SBIP_TRY(make_images(document, scene, table, "kernel-images", drawn, &image, err));
    sbip_figure *figure = sbip_add_figure(
        document, "kernels",
        sbip_say(document,
                 "Sensitivity kernels: a small change s of the logarithm of the %s changes an observation "
                 "by the integral of its kernel times s.",
                 scene->names[0]));
    for (size_t k = 0; k < drawn; k++) {
        const char *title = sbip_say(document, "observation %zu%s", k / count + 1, labels[k % count]);
        if (image)
            draw_image(figure, title, image, k, SBIP_SIGNED_COLOURS);
        else
            sbip_add_curve(
                sbip_add_panel(figure, title, axes[0], "kernel"),
                (sbip_curve){SBIP_LINE, table->column[0].values, table->column[1 + k].values, NULL, NULL, 1});
    }
    return SBIP_OK;
}
