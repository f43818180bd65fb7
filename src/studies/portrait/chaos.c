/* The model as a polynomial over the prior. The polynomials are orthonormal, so a parameter's Sobol index is
 * the share of the squared coefficients in the terms that hold it. */
#include <cblas.h>
#include <string.h>

#include "inference/stand_in/interpolation.h"
#include "studies/portrait/portrait.h"

#define ACCURACY 3e-3
/* Of an output's deviation. With a larger error, the indices would be wrong in their first digit. */
#define WORST_ERROR 0.3
#define SECONDS 1.0

enum { MOST_NODES = 8192, MOST_VALUES = 1 << 26, MOST_LISTED = 64, MOST_GROUPS = 16 };

/* Errors count against each output's deviation over the prior. */
static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    const sbip_target *target = user;
    for (size_t o = 0; o < sbip_target_width(target); o++)
        scale[o] = fmax(sqrt(fabs(rms[o] * rms[o] - integral[o] * integral[o])), 1e-6 * rms[o]);
    const double spread = cblas_dnrm2((int)target->residuals, scale, 1);
    sbip_scale_row(target, target->qois, spread > 0 ? 1 / spread : 0, 1, scale, scale);
}

static sbip_status interpolate(sbip_portrait *p, bool *diverges, sbip_error *err) {
    sbip_target *target = &p->inquiry.full.target;
    const size_t least = 4 * target->dimension + 32;
    const size_t solves = sbip_portrait_solves(p, SECONDS, least,
                                               sbip_min(MOST_NODES, MOST_VALUES / sbip_target_width(target)));
    if (solves < least || least > MOST_VALUES / sbip_target_width(target)) return SBIP_OK;
    sbip_job_report(target->job, "interpolating for the Sobol indices", INFINITY);
    const size_t failures = p->inquiry.pardons.count;
    sbip_adaptive adaptive;
    const sbip_integrand rows = {
        .outputs = sbip_target_width(target), .function = sbip_target_evaluate, .user = target};
    sbip_status status = sbip_interpolate_target(&adaptive, target, rows, scale_outputs, err);
    if (status == SBIP_OK) status = sbip_adaptive_refine(&adaptive, ACCURACY, solves, err);
    *diverges = !(adaptive.error <= WORST_ERROR) || p->inquiry.pardons.count > failures;
    if (status == SBIP_OK) sbip_sketch_set_chaos(&p->sketch, &adaptive.sum);
    if (status == SBIP_OK && !p->sketch.degree) sbip_sketch_set_grid(&p->sketch, &adaptive.sum, NULL);
    sbip_adaptive_free(&adaptive);
    SBIP_TRY(status);
    return sbip_arena_check(&p->sketch.arena, "the pictures", err);
}

static const char *qoi_name(const sbip_portrait *p, size_t k) {
    const char *const *names = p->result->qoi.names;
    return names ? names[k] : sbip_say(p->document, "q%zu", k + 1);
}

static const char *term_name(const sbip_portrait *p, size_t t) {
    const sbip_full_model *full = &p->inquiry.full;
    const char *name = t ? "" : "1";
    for (size_t a = 0; a < sbip_keys_order(&p->sketch.terms, t); a++) {
        const sbip_pair pair = sbip_keys_pairs(&p->sketch.terms, t)[a];
        name = sbip_say(p->document, "%s%sP%u(%s)", name, a ? " " : "", sbip_pair_value(pair),
                        full->problem->prior.names[full->parameter[sbip_pair_dimension(pair)]]);
    }
    return name;
}

static sbip_status add_coefficients(const sbip_portrait *p, sbip_error *err) {
    const sbip_full_model *full = &p->inquiry.full;
    const sbip_likelihood *likelihood = &full->problem->likelihood;
    const size_t m = full->target.residuals, width = sbip_target_width(&full->target);
    const size_t observations = sbip_min(m, MOST_LISTED),
                 qois = full->target.qoi_is_field ? 0 : sbip_min(full->target.qois, MOST_LISTED);
    sbip_table *table;
    if (observations + qois == 0) return SBIP_OK;
    SBIP_TRY(sbip_add_table(p->document, "chaos", NULL, p->sketch.terms.count, NULL, &table, err));
    SBIP_TAKE(&p->document->arena, table->labels, table->rows);
    for (size_t k = 0; k < observations + qois; k++)
        sbip_add_column(p->document, table,
                        k < observations ? sbip_say(p->document, "observation %zu", k + 1)
                                         : qoi_name(p, k - observations));
    SBIP_TRY(sbip_arena_check(&p->document->arena, "the coefficients", err));
    for (size_t t = 0; t < table->rows; t++) {
        const double *row = p->sketch.coefficients + t * width;
        table->labels[t] = term_name(p, t);
        for (size_t k = 0; k < observations; k++)
            table->column[k].values[t] =
                sbip_likelihood_colour(likelihood, row, k) + (t ? 0 : likelihood->mean[k]);
        for (size_t k = 0; k < qois; k++)
            table->column[observations + k].values[t] = row[m + k] / full->qoi_factor[k];
    }
    return SBIP_OK;
}

/* Adds the first and the total indices of `count` outputs taken together. Returns the share of their variance
 * that the last quarter of the terms holds. */
static double add_indices(const sbip_portrait *p, sbip_table *table, const char *name, size_t from,
                          size_t count) {
    const sbip_keys *terms = &p->sketch.terms;
    double *first = sbip_add_column(p->document, table, sbip_say(p->document, "first order: %s", name));
    double *total = sbip_add_column(p->document, table, sbip_say(p->document, "total: %s", name)),
           variance = 0, late = 0;
    if (!first || !total) return 0;
    for (size_t c = 0; c < table->rows; c++) first[c] = total[c] = 0;
    for (size_t t = 1; t < terms->count; t++) {
        const double square = pow(
            cblas_dnrm2((int)count,
                        p->sketch.coefficients + t * sbip_target_width(&p->inquiry.full.target) + from, 1),
            2);
        variance += square;
        late += 4 * t >= 3 * terms->count ? square : 0;
        for (size_t a = 0; a < sbip_keys_order(terms, t); a++)
            total[sbip_pair_dimension(sbip_keys_pairs(terms, t)[a])] += square;
        if (sbip_keys_order(terms, t) == 1) first[sbip_pair_dimension(*sbip_keys_pairs(terms, t))] += square;
    }
    for (size_t c = 0; c < table->rows; c++) {
        first[c] /= variance;
        total[c] /= variance;
    }
    return late / variance;
}

static sbip_status add_parameter_table(const sbip_portrait *p, const char *name, sbip_table **table,
                                       sbip_error *err) {
    const sbip_full_model *full = &p->inquiry.full;
    double *number;
    SBIP_TRY(sbip_add_table(p->document, name, NULL, full->target.dimension,
                            (sbip_column_request[]){{"number", &number, NULL, SBIP_WHOLE}, {0}}, table, err));
    const char **labels = SBIP_TAKE(&p->document->arena, (*table)->labels, (*table)->rows);
    SBIP_TRY(sbip_arena_check(&p->document->arena, "a table", err));
    for (size_t c = 0; c < (*table)->rows; c++) {
        number[c] = (double)(full->parameter[c] + 1);
        labels[c] = full->problem->prior.names[full->parameter[c]];
    }
    return SBIP_OK;
}

static sbip_status add_sensitivities(const sbip_portrait *p, sbip_error *err) {
    const sbip_target *target = &p->inquiry.full.target;
    const size_t groups = target->qoi_is_field ? 1 : sbip_min(target->qois, MOST_GROUPS);
    sbip_table *table;
    SBIP_TRY(add_parameter_table(p, "sobol", &table, err));
    double late = target->residuals ? add_indices(p, table, "observations", 0, target->residuals) : 0;
    for (size_t k = 0; k < groups; k++)
        late = fmax(late, add_indices(p, table, target->qoi_is_field ? "field" : qoi_name(p, k),
                                      target->residuals + k, target->qoi_is_field ? target->qois : 1));
    SBIP_TRY(sbip_arena_check(&p->document->arena, "the Sobol indices", err));
    sbip_figure *figure =
        sbip_add_figure(p->document, "sobol",
                        sbip_say(p->document,
                                 "Total Sobol indices under the prior, from a polynomial of %zu terms. The "
                                 "last quarter of these holds at most %.1e of a variance.",
                                 p->sketch.terms.count, late));
    for (size_t k = 2; k < sbip_min(table->columns, 8); k += 2) {
        sbip_panel *panel =
            sbip_add_panel(figure, table->column[k].heading + strlen("total: "), "parameter", "total index");
        sbip_add_curve(
            panel, (sbip_curve){SBIP_MARKS, table->column->values, table->column[k].values, NULL, NULL, 1});
        if (panel) panel->log_y = table->rows > 4;
    }
    return SBIP_OK;
}

static sbip_status add_refinement(const sbip_portrait *p, sbip_error *err) {
    sbip_table *table;
    SBIP_TRY(add_parameter_table(p, "refinement", &table, err));
    sbip_figure *figure = sbip_add_figure(p->document, "refinement",
                                          "Which parameters the sparse grid refined. Where the run had no "
                                          "grid, it is that of the Sobol indices.");
    for (size_t k = 0; k < 2; k++) {
        const char *heading = k ? "nodes that move it" : "highest degree";
        double *values = sbip_add_column(p->document, table, heading);
        if (values) memcpy(values, k ? p->sketch.nodes : p->sketch.degree, table->rows * sizeof *values);
        sbip_add_curve(sbip_add_panel(figure, NULL, "parameter", heading),
                       (sbip_curve){SBIP_BARS, table->column->values, values, NULL, NULL, 1});
    }
    return SBIP_OK;
}

sbip_status sbip_portray_chaos(sbip_portrait *portrait, sbip_error *err) {
    if (portrait->inquiry.full.problem->prior.mixing)
        return SBIP_OK; /* the indices need independent parameters */
    /* The run's own interpolant is coarse over the prior, so a finer one is made if that is quick. */
    bool diverges = false;
    if (sbip_portrait_solves(portrait, SECONDS, 0, MOST_NODES) >= 4 * portrait->sketch.terms.count)
        SBIP_TRY(interpolate(portrait, &diverges, err));
    if (portrait->sketch.degree) SBIP_TRY(add_refinement(portrait, err));
    if (diverges || portrait->sketch.terms.count < 2) {
        sbip_add_text(portrait->document, SBIP_NOTE, "Pictures",
                      diverges
                          ? "no polynomial followed the model over the prior, so there are no Sobol indices"
                          : "there were too few solves left, or too many outputs, for Sobol indices");
        return SBIP_OK;
    }
    SBIP_TRY(add_coefficients(portrait, err));
    return add_sensitivities(portrait, err);
}
