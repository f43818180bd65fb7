/* How far the posterior moves with the data. If a ball of radius R in the noise's norm holds every G(y), then
 * d_H <= R |delta - delta'| / sqrt(8). */
#include <cblas.h>
#include <string.h>

#include "input/matrix.h"
#include "studies/distance.h"

/* By default every observation moves alike, and a size of 1 is one unit of the noise's norm. */
static sbip_status read_direction(sbip_studio *studio, double **direction, double *norm, sbip_error *err) {
    const sbip_likelihood *likelihood = &studio->problem->likelihood;
    const sbip_node node = sbip_node_get(studio->options, "direction");
    const size_t m = likelihood->observations;
    size_t count = m;
    double *whitened = sbip_take(&studio->arena, m, sizeof *whitened);
    SBIP_TAKE(&studio->arena, *direction, m);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    for (size_t i = 0; i < m; i++) (*direction)[i] = 1;
    if (sbip_node_exists(node)) SBIP_TRY(sbip_node_vector(node, &studio->arena, &count, direction, err));
    if (count != m)
        return sbip_node_fail(node, err, "expected one value per observation (%zu), not %zu", m, count);
    sbip_likelihood_whiten(likelihood, 1, memcpy(whitened, *direction, m * sizeof *whitened));
    *norm = cblas_dnrm2((int)m, whitened, 1);
    if (!(*norm > 0 && isfinite(*norm)))
        return sbip_node_fail(node, err, "has the length %g in units of the noise", *norm);
    if (sbip_node_exists(node)) return SBIP_OK;
    cblas_dscal((int)m, 1 / *norm, *direction, 1);
    *norm = 1;
    return SBIP_OK;
}

static sbip_status shift_data(sbip_studio *studio, const double *direction, double size,
                              sbip_variant *variant, sbip_error *err) {
    const sbip_likelihood *likelihood = &studio->problem->likelihood;
    sbip_problem *moved = sbip_take(&studio->arena, 1, sizeof *moved);
    double *mean = sbip_take(&studio->arena, likelihood->observations, sizeof *mean);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    for (size_t i = 0; i < likelihood->observations; i++) mean[i] = likelihood->mean[i] + size * direction[i];
    *moved = *studio->problem;
    moved->likelihood.mean = mean;
    *variant = (sbip_variant){.problem = moved};
    return SBIP_OK;
}

static sbip_status find_constant(const sbip_problem *problem, double *constant, sbip_error *err) {
    sbip_checks *checks;
    SBIP_TRY(sbip_check(problem, &checks, err));
    *constant = checks->truncation.radius * sqrt((double)problem->likelihood.rows / 8);
    sbip_checks_free(checks);
    return SBIP_OK;
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    sbip_document *document = studio->document;
    sbip_list sizes = {4, {1e-3, 1e-2, 1e-1, 1}};
    double *direction, norm = 0, constant = NAN;
    SBIP_TRY(sbip_require_data(studio, err));
    SBIP_TRY(sbip_read_list(studio, "sizes", -1e100, 1e100, false, &sizes, err));
    SBIP_TRY(read_direction(studio, &direction, &norm, err));
    SBIP_TRY(find_constant(studio->problem, &constant, err));
    sbip_variant variants[SBIP_MAX_LIST + 1] = {{.problem = studio->problem}};
    for (size_t k = 0; k < sizes.count; k++)
        SBIP_TRY(shift_data(studio, direction, sizes.value[k], &variants[k + 1], err));
    sbip_comparison comparison = {0};
    SBIP_TRY(sbip_compare_posteriors(studio, sizes.count + 1, variants, &comparison, err));

    double *size, *distance, *hellinger, *error, *bound;
    SBIP_TRY(sbip_add_table(document, "stability", "The data move by size x direction", sizes.count,
                            (sbip_column_request[]){{"size", &size, "sizes", SBIP_ROUGH},
                                                    {"distance", &distance, "distance", SBIP_ROUGH},
                                                    {"Hellinger", &hellinger, "hellinger", SBIP_ROUGH},
                                                    {"error", &error, "error", SBIP_ROUGH},
                                                    {"bound", &bound, "bound", SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    for (size_t k = 0; k < sizes.count; k++) {
        size[k] = sizes.value[k];
        distance[k] = fabs(size[k]) * norm;
        hellinger[k] = comparison.distance[k].hellinger;
        error[k] = comparison.distance[k].error;
        bound[k] = constant * distance[k] > 1 ? 1 : constant * distance[k];
    }
    const double rate = sbip_fit_law(sizes.count, distance, hellinger, error).slope;
    sbip_add_value(document, SBIP_NUMBER, "rate", rate);
    sbip_add_value(document, SBIP_NUMBER, "constant", constant);
    sbip_add_text(document, SBIP_NOTE, "Rate",
                  sbip_say(document, "%s, as a power of the distance between the data in the noise's norm",
                           sbip_say_rate(document, rate)));
    sbip_add_text(document, SBIP_NOTE, "Bound",
                  isnan(constant) ? "none is proven for this model"
                                  : sbip_say(document, "%.4g times that distance is proven", constant));
    sbip_panel *panel = sbip_add_log_panel(
        sbip_add_figure(document, "stability",
                        "The Hellinger distance between the posteriors of two data, and its proven bound."),
        NULL, "distance between the data, in the noise's norm", "Hellinger distance");
    sbip_add_curve(panel,
                   (sbip_curve){SBIP_MARKED_LINE, distance, hellinger, NULL,
                                sbip_say(document, "measured, rate %s", sbip_say_rate(document, rate)), 1});
    sbip_add_curve(panel, (sbip_curve){SBIP_DASHES, distance, bound, NULL, "proven bound", 0});
    return SBIP_OK;
}

const sbip_study_type sbip_stability_study = {
    {"stability", "How far the posterior moves with the data", NULL},
    (const char *const[]){"direction", "sizes", NULL},
    run};
