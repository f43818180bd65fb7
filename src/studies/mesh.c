/* How the evidence and the posterior move as the mesh is refined. */
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "studies/distance.h"

#define LOWEST_RATE 0.05
#define HIGHEST_RATE 12.0
#define RATE_STEP 0.005
/* Distances that stray further from the best law, in their logarithms, follow none. */
#define MOST_SCATTER 0.2

/* An error C N^-p puts a mesh at C (N^-p - finest^-p) from the finest, so a plain slope would overstate p. */
static sbip_law fit_order(size_t count, const double *cells, double finest, const double *distance,
                          const double *error) {
    sbip_law best = {NAN, NAN};
    double least = INFINITY, logs[SBIP_MAX_LIST];
    for (size_t step = 0; LOWEST_RATE + (double)step * RATE_STEP <= HIGHEST_RATE; step++) {
        const double p = LOWEST_RATE + (double)step * RATE_STEP;
        size_t used = 0;
        for (size_t k = 0; k < count; k++)
            if (sbip_tells_a_rate(distance[k], error[k]))
                logs[used++] = log(distance[k] / (pow(cells[k], -p) - pow(finest, -p)));
        if (used < 2 || gsl_stats_variance(logs, 1, used) >= least) continue;
        least = gsl_stats_variance(logs, 1, used);
        best = (sbip_law){-p, exp(gsl_stats_mean(logs, 1, used))};
    }
    const bool is_inner = -best.slope > LOWEST_RATE + RATE_STEP && -best.slope < HIGHEST_RATE - RATE_STEP;
    return is_inner && sqrt(least) <= MOST_SCATTER ? best : (sbip_law){NAN, NAN};
}

/* A mesh from a file has no cells a side, and is subdivided instead. */
static const char *key_of_mesh(const sbip_studio *studio) {
    const sbip_node model = sbip_node_get(sbip_settings_root(studio->settings), "model");
    return sbip_node_exists(sbip_node_get(model, "domain")) &&
                   !sbip_node_exists(sbip_node_get(model, "cells"))
               ? "subdivide"
               : "cells";
}

/* By default, the model's own mesh, two that are coarser, and one that is finer; or a file's and two finer
 * ones. */
static sbip_status read_cells(sbip_studio *studio, sbip_list *cells, sbip_error *err) {
    const sbip_node own =
        sbip_node_get(sbip_node_get(sbip_settings_root(studio->settings), "model"), "cells");
    size_t side = 0;
    if (strcmp(key_of_mesh(studio), "cells") != 0)
        *cells = (sbip_list){3, {1, 2, 4}};
    else if (sbip_node_exists(own))
        SBIP_TRY(sbip_node_count(own, 1, SIZE_MAX / 2, &side, err));
    else
        return sbip_node_fail(own, err, "is missing, so the model has no mesh that this study could refine");
    for (size_t divisor = 8; divisor > 0; divisor /= 2) {
        const size_t coarser = 2 * side / divisor;
        if (coarser >= 2) cells->value[cells->count++] = (double)coarser;
    }
    SBIP_TRY(sbip_read_list(studio, "cells", 1, 1e9, true, cells, err));
    return cells->count >= 2
               ? SBIP_OK
               : sbip_node_fail(sbip_node_get(studio->options, "cells"), err, "expected at least two meshes");
}

static void conclude(sbip_document *document, sbip_law law, double finest, bool is_measured) {
    const double remaining = law.factor * pow(finest, law.slope);
    sbip_add_value(document, SBIP_NUMBER, "rate", -law.slope);
    sbip_add_value(document, SBIP_NUMBER, "beyond", remaining);
    if (!is_measured) return;
    sbip_add_text(document, SBIP_NOTE, "Rate",
                  isnan(law.slope)
                      ? "none: too few distances follow one power of the cells. Try finer meshes, "
                        "with the observed points on the nodes of each"
                      : sbip_say(document, "%.2f, the p of cells^-p", -law.slope));
    if (isfinite(remaining))
        sbip_add_text(document, SBIP_NOTE, "Finest",
                      sbip_say(document,
                               "at that rate, the posterior on %.0f cells lies about %.2g from the limit",
                               finest, remaining));
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    sbip_document *document = studio->document;
    sbip_list sides = {0};
    SBIP_TRY(sbip_require_data(studio, err));
    SBIP_TRY(read_cells(studio, &sides, err));
    const size_t finest = gsl_stats_max_index(sides.value, 1, sides.count);
    sbip_variant variants[SBIP_MAX_LIST] = {{0}};
    for (size_t k = 0; k < sides.count; k++) {
        const char *assignment = sbip_say(document, "model.%s=%.0f", key_of_mesh(studio), sides.value[k]);
        const sbip_status status = sbip_vary_problem(
            studio, 1, &assignment, true, &variants[k == finest ? 0 : k + (k < finest)].problem, err);
        SBIP_TRY(sbip_blame(sbip_node_get(studio->options, "cells"), status, err));
    }
    sbip_comparison comparison = {.evidence_tolerance = studio->job.settings->tolerance};
    SBIP_TRY(sbip_compare_posteriors(studio, sides.count, variants, &comparison, err));

    double *cells, *evidence, *change, *hellinger, *error;
    SBIP_TRY(sbip_add_table(
        document, "mesh", "Against the finest mesh", sides.count,
        (sbip_column_request[]){{"cells", &cells, "cells", SBIP_WHOLE},
                                {"log Z", &evidence, "log_evidence", SBIP_FINE},
                                {"change of log Z", &change, "log_evidence_change", SBIP_ROUGH},
                                {"Hellinger", &hellinger, "hellinger", SBIP_ROUGH},
                                {"error", &error, "error", SBIP_ROUGH},
                                {0}},
        NULL, err));
    for (size_t k = 0; k < sides.count; k++) {
        const sbip_distance found = k == finest ? (sbip_distance){0} : comparison.distance[k - (k > finest)];
        cells[k] = sides.value[k];
        evidence[k] = comparison.log_evidence + found.log_evidence;
        change[k] = fabs(found.log_evidence);
        hellinger[k] = found.hellinger;
        error[k] = found.error;
    }
    const sbip_law law = fit_order(sides.count, cells, cells[finest], hellinger, error);
    conclude(document, law, cells[finest], sbip_is_measured(&comparison));
    sbip_add_value(document, SBIP_NUMBER, "log_evidence_error", comparison.log_evidence_error);
    if (sbip_is_measured(&comparison))
        sbip_add_text(
            document, SBIP_NOTE, "Evidence",
            sbip_say(document, "all values of log Z share an error of %.1e", comparison.log_evidence_error));
    sbip_panel *panel = sbip_add_log_panel(
        sbip_add_figure(document, "mesh",
                        "How far the posterior and the evidence lie from those on the finest mesh."),
        NULL, strcmp(key_of_mesh(studio), "cells") == 0 ? "cells a side" : "parts of each edge",
        "distance from the finest mesh");
    sbip_add_curve(panel,
                   (sbip_curve){SBIP_MARKED_LINE, cells, hellinger, NULL,
                                sbip_say(document, "Hellinger, rate %s", sbip_say_rate(document, -law.slope)),
                                1});
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, cells, change, NULL, "log Z", 2});
    return SBIP_OK;
}

const sbip_study_type sbip_mesh_study = {{"mesh", "How the posterior moves as the mesh is refined", NULL},
                                         (const char *const[]){"cells", NULL},
                                         run};
