/* Histograms of the weighted points. */
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>

#include "studies/portrait/portrait.h"

/* A window spans this many deviations either way, or the whole range if that is not much more. */
#define REACH 4.5

enum {
    MOST_MARGINALS = 9,
    MOST_PAIRED = 4,
    MOST_WRITTEN = 1 << 14,
    WRITTEN_VALUES = 1 << 19,
    LEAST_EFFECTIVE = 30
};

/* Equal bins on one coordinate. */
typedef struct {
    size_t coordinate, parameter, bins;
    double lower, width;
} window;

static size_t dimension_of(const sbip_portrait *p) { return p->inquiry.full.target.dimension; }
static const sbip_prior *prior_of(const sbip_portrait *p) { return &p->inquiry.full.problem->prior; }

static window window_on(const sbip_portrait *p, size_t coordinate, size_t bins) {
    const double *u = p->x + coordinate,
                 mean = gsl_stats_wmean(p->weight, 1, u, dimension_of(p), p->sketch.points);
    const double reach =
        REACH *
        fmax(gsl_stats_wsd_with_fixed_mean(p->weight, 1, u, dimension_of(p), p->sketch.points, mean), 1e-14);
    const bool is_normal = sbip_is_normal(prior_of(p), p->inquiry.full.parameter[coordinate]);
    const double lower = is_normal     ? mean - reach
                         : reach > 0.5 ? -1
                                       : fmax(mean - reach, -1),
                 upper = is_normal     ? mean + reach
                         : reach > 0.5 ? 1
                                       : fmin(mean + reach, 1);
    return (window){coordinate, p->inquiry.full.parameter[coordinate], bins, lower,
                    (upper - lower) / (double)bins};
}

/* `bins` for a point outside. */
static size_t bin_of(const sbip_portrait *p, window w, size_t point) {
    const double place = (p->x[point * dimension_of(p) + w.coordinate] - w.lower) / w.width;
    return place >= 0 && place < (double)w.bins ? (size_t)place : w.bins;
}

static double middle_of(const sbip_portrait *p, window w, size_t bin) {
    return prior_of(p)->centre[w.parameter] +
           prior_of(p)->half_width[w.parameter] * (w.lower + ((double)bin + 0.5) * w.width);
}

static double span_of(const sbip_portrait *p, window w) {
    return prior_of(p)->half_width[w.parameter] * w.width;
}

static sbip_status add_marginals(const sbip_portrait *p, size_t count, const size_t *chosen,
                                 sbip_error *err) {
    sbip_document *document = p->document;
    sbip_table *table;
    SBIP_TRY(sbip_add_table(document, "marginals", NULL, (size_t)fmin(1.5 * cbrt(p->effective) + 4, 80), NULL,
                            &table, err));
    sbip_figure *figure =
        sbip_add_figure(document, "marginals",
                        "The marginal densities of the best-informed parameters, with their priors dashed.");
    for (size_t k = 0; k < count; k++) {
        const window w = window_on(p, chosen[k], table->rows);
        const char *name = prior_of(p)->names[w.parameter];
        double *x = sbip_add_column(document, table, name),
               *posterior = sbip_add_column(document, table, sbip_say(document, "%s posterior", name)),
               *prior = sbip_add_column(document, table, sbip_say(document, "%s prior", name));
        SBIP_TRY(sbip_arena_check(&document->arena, "the marginals", err));
        for (size_t bin = 0; bin < w.bins; bin++) {
            x[bin] = middle_of(p, w, bin);
            posterior[bin] = 0;
            prior[bin] = sbip_prior_density(prior_of(p), w.parameter, x[bin]);
        }
        for (size_t i = 0, bin; i < p->sketch.points; i++)
            if ((bin = bin_of(p, w, i)) < w.bins) posterior[bin] += p->weight[i] / span_of(p, w);
        sbip_panel *panel = sbip_add_panel(figure, NULL, name, "density");
        sbip_add_curve(panel, (sbip_curve){SBIP_BARS, x, posterior, NULL, NULL, 1});
        sbip_add_curve(panel, (sbip_curve){SBIP_DASHES, x, prior, NULL, NULL, 0});
    }
    return SBIP_OK;
}

static sbip_status add_pair(const sbip_portrait *p, sbip_table *table, sbip_figure *figure, window a,
                            window b, sbip_error *err) {
    sbip_document *document = p->document;
    const char *names[] = {prior_of(p)->names[a.parameter], prior_of(p)->names[b.parameter]};
    double *x = sbip_add_column(document, table, names[0]), *y = sbip_add_column(document, table, names[1]),
           *density =
               sbip_add_column(document, table, sbip_say(document, "%s %s density", names[0], names[1]));
    SBIP_TRY(sbip_arena_check(&document->arena, "the pairs", err));
    for (size_t cell = 0; cell < table->rows; cell++) {
        x[cell] = middle_of(p, a, cell % a.bins);
        y[cell] = middle_of(p, b, cell / a.bins);
        density[cell] = 0;
    }
    for (size_t i = 0; i < p->sketch.points; i++)
        if (bin_of(p, a, i) < a.bins && bin_of(p, b, i) < b.bins)
            density[bin_of(p, b, i) * a.bins + bin_of(p, a, i)] +=
                p->weight[i] / (span_of(p, a) * span_of(p, b));
    sbip_add_curve(sbip_add_panel(figure, NULL, names[0], names[1]),
                   (sbip_curve){SBIP_IMAGE, x, y, density, NULL, 1});
    return SBIP_OK;
}

static sbip_status add_pairs(const sbip_portrait *p, size_t count, const size_t *chosen, sbip_error *err) {
    const size_t bins = (size_t)fmin(2.5 * pow(p->effective, 0.25) + 4, 64);
    sbip_table *table;
    SBIP_TRY(sbip_add_table(p->document, "pairs", NULL, bins * bins, NULL, &table, err));
    sbip_figure *figure = sbip_add_figure(p->document, "pairs",
                                          "The joint densities of pairs of the best-informed parameters.");
    for (size_t b = 1; b < count; b++)
        for (size_t a = 0; a < b; a++)
            SBIP_TRY(add_pair(p, table, figure, window_on(p, chosen[a], bins), window_on(p, chosen[b], bins),
                              err));
    return SBIP_OK;
}

/* The points come in independent groups, so the first of them are a fair sample too. */
static sbip_status add_points(const sbip_portrait *p, sbip_error *err) {
    const size_t d = dimension_of(p),
                 rows = sbip_min(p->sketch.points, sbip_min(MOST_WRITTEN, WRITTEN_VALUES / d));
    const double total = (double)rows * gsl_stats_mean(p->weight, 1, rows);
    double *weight;
    sbip_table *table;
    SBIP_TRY(sbip_add_table(p->document, "points", NULL, rows,
                            (sbip_column_request[]){{"weight", &weight, NULL, SBIP_ROUGH}, {0}}, &table,
                            err));
    for (size_t i = 0; i < rows; i++) weight[i] = p->weight[i] / total;
    for (size_t c = 0; c < d; c++) {
        const size_t j = p->inquiry.full.parameter[c];
        double *y = sbip_add_column(p->document, table, prior_of(p)->names[j]);
        for (size_t i = 0; y && i < rows; i++)
            y[i] = prior_of(p)->centre[j] + prior_of(p)->half_width[j] * p->x[i * d + c];
    }
    return SBIP_OK;
}

static void normalise_weights(sbip_portrait *p) {
    const size_t count = p->sketch.points;
    const double highest = gsl_stats_max(p->sketch.log_weight, 1, count);
    double total = 0, square = 0;
    for (size_t i = 0; i < count; i++) total += p->weight[i] = exp(p->sketch.log_weight[i] - highest);
    for (size_t i = 0; i < count; i++) square += pow(p->weight[i] /= total, 2);
    p->effective = 1 / square;
}

sbip_status sbip_portray_densities(sbip_portrait *portrait, sbip_error *err) {
    sbip_portrait *p = portrait;
    const size_t d = dimension_of(p);
    double *narrowing = sbip_take(&p->sketch.arena, d, sizeof *narrowing);
    SBIP_TAKE(&p->sketch.arena, p->weight, p->sketch.points);
    p->x =
        prior_of(p)->mixing ? sbip_take(&p->sketch.arena, p->sketch.points * d, sizeof *p->x) : p->sketch.u;
    SBIP_TRY(sbip_arena_check(&p->sketch.arena, "the pictures", err));
    if (prior_of(p)->mixing) sbip_prior_mix(prior_of(p), p->sketch.points, p->sketch.u, p->x);
    if (p->sketch.points) normalise_weights(p);
    if (!p->result->has_data) return SBIP_OK;
    if (!(p->effective >= LEAST_EFFECTIVE)) {
        p->effective = 0;
        sbip_add_text(p->document, SBIP_NOTE, "Pictures",
                      "this run left too few points of the posterior to draw it");
        return SBIP_OK;
    }
    size_t chosen[MOST_MARGINALS];
    for (size_t c = 0; c < d; c++)
        narrowing[c] = p->result->parameters.std[p->inquiry.full.parameter[c]] /
                       p->result->prior_std[p->inquiry.full.parameter[c]];
    gsl_sort_smallest_index(chosen, sbip_min(d, MOST_MARGINALS), narrowing, 1, d);
    SBIP_TRY(add_marginals(p, sbip_min(d, MOST_MARGINALS), chosen, err));
    if (d > 1) SBIP_TRY(add_pairs(p, sbip_min(d, MOST_PAIRED), chosen, err));
    return add_points(p, err);
}
